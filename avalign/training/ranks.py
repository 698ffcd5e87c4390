"""The processes of a run on several devices: starting them, and what they tell each other."""

import os
import pickle
import signal
import sys
import tempfile
from collections.abc import Callable, Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import torch
from lightning.pytorch.plugins.environments import SLURMEnvironment
from torch import Tensor, distributed, multiprocessing
from torch.multiprocessing.spawn import ProcessException

from avalign.errors import AvalignError, UsageError
from avalign.orphans import exit_with_parent
from avalign.training.settings import TrainerSettings

Result = TypeVar("Result")

# The first process may be writing a large checkpoint, or a node may start late.
_PATIENCE = timedelta(minutes=30)
_GRACE_S = 10


def uses_gpu(settings: TrainerSettings) -> bool:
    wanted = settings.device == "cuda" or (settings.device == "auto" and torch.cuda.is_available())
    if wanted and (found := torch.cuda.device_count()) < settings.devices:
        raise UsageError(
            f"training asks for {settings.devices} GPUs, and PyTorch finds {found} here"
        )
    return wanted


def node_rank(settings: TrainerSettings) -> int:
    return int(_meeting(settings)["NODE_RANK"])


def on_each_device(job: Callable[[], Result], settings: TrainerSettings) -> Result:
    """Run `job` in a process for each of this node's devices, and return the first one's result."""
    if settings.devices * settings.nodes == 1:
        return _minding_memory(job)
    with tempfile.TemporaryDirectory() as scratch:
        arguments = job, settings, _meeting(settings), Path(scratch)
        ranks = multiprocessing.start_processes(_run_rank, arguments, settings.devices, join=False)
        # Told to stop, the ranks save a checkpoint first.
        usual = signal.signal(signal.SIGTERM, lambda *_: [p.terminate() for p in ranks.processes])
        try:
            while not ranks.join(grace_period=_GRACE_S):
                pass
        except ProcessException as error:
            # When one rank fails, the others only complain that it has gone.
            for path in Path(scratch).glob("error*"):
                raise pickle.loads(path.read_bytes()) from None
            if isinstance(error, multiprocessing.ProcessRaisedException):
                raise
            raise AvalignError(f"{error}; run the same command to resume") from None
        finally:
            signal.signal(signal.SIGTERM, usual)
        return torch.load(Path(scratch, "result"), weights_only=False)


def from_all_ranks(items: list[Any]) -> list[Any]:
    if not distributed.is_initialized():
        return items
    gathered: list[Any] = [None] * distributed.get_world_size()
    distributed.all_gather_object(gathered, items)
    return [item for each in gathered for item in each]


def take_first_ranks(tensors: Iterable[Tensor]) -> None:
    """Give `tensors` the values that they have in the first process."""
    for tensor in tensors if distributed.is_initialized() else []:
        shared = tensor.detach().contiguous()
        distributed.broadcast(shared, 0)
        tensor.detach().copy_(shared)


def _minding_memory(job: Callable[[], Result]) -> Result:
    try:
        return job()
    except torch.OutOfMemoryError:
        raise AvalignError(
            "the GPU ran out of memory; run the command again with a higher trainer.accumulate, "
            "or with trainer.recompute=true, and it resumes"
        ) from None


def _meeting(settings: TrainerSettings) -> dict[str, str]:
    """The variables that tell this node its place, and where to find the others."""
    if settings.nodes == 1:
        # No other machine has any business with these processes.
        private = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
        return {"NODE_RANK": "0"} | (private if sys.platform == "linux" else {})
    if all(name in os.environ for name in ("NODE_RANK", "MASTER_ADDR", "MASTER_PORT")):
        return {"NODE_RANK": os.environ["NODE_RANK"]}
    if os.environ.get("SLURM_NTASKS") == os.environ.get("SLURM_NNODES") == str(settings.nodes):
        # srun sets this only for --ntasks-per-node, and Lightning fails without it.
        os.environ.setdefault("SLURM_NTASKS_PER_NODE", "1")
        slurm = SLURMEnvironment(auto_requeue=False)
        place = {"NODE_RANK": slurm.node_rank(), "MASTER_PORT": slurm.main_port}
        return {"MASTER_ADDR": slurm.main_address} | {k: str(v) for k, v in place.items()}
    raise UsageError(
        f"trainer.nodes={settings.nodes} needs this command run once on each node: through "
        "srun --ntasks-per-node=1, or with NODE_RANK, MASTER_ADDR and MASTER_PORT set"
    )


def _run_rank(
    local_rank: int,
    job: Callable[[], Any],
    settings: TrainerSettings,
    meeting: dict[str, str],
    scratch: Path,
) -> None:
    exit_with_parent()
    # A spawned process spawns its own too, and each loader would then copy the index and the noise.
    multiprocessing.set_start_method(None, force=True)
    # With LOCAL_RANK set, Lightning starts no processes of its own.
    os.environ.update(meeting, LOCAL_RANK=str(local_rank))
    torch.set_num_threads(max(torch.get_num_threads() // settings.devices, 1))
    if on_gpu := uses_gpu(settings):
        torch.cuda.set_device(local_rank)
    distributed.init_process_group(
        "nccl" if on_gpu else "gloo",
        (scratch / "meeting").as_uri() if settings.nodes == 1 else "env://",
        _PATIENCE,
        world_size=settings.devices * settings.nodes,
        rank=int(meeting["NODE_RANK"]) * settings.devices + local_rank,
    )
    try:
        result = _minding_memory(job)
    except (AvalignError, OSError) as error:
        (scratch / f"error{local_rank}").write_bytes(pickle.dumps(error))
        sys.exit(1)
    if local_rank == 0:
        torch.save(result, scratch / "result")
    distributed.destroy_process_group()
