"""Setting Lightning's trainer up, and running it from the start or from a checkpoint."""

import gc
import io
import logging
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
from lightning.pytorch.plugins import TorchCheckpointIO
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from torch.utils.data import DataLoader, Dataset

from avalign.errors import AvalignError, Stopped
from avalign.orphans import outlast_sigterm
from avalign.training.batch import Batch
from avalign.training.feed import Feed
from avalign.training.keeper import CHECKPOINT_FILE, Keeper
from avalign.training.module import TrainingModule
from avalign.training.plan import Plan
from avalign.training.precision import has_bfloat16
from avalign.training.ranks import uses_gpu
from avalign.training.settings import TrainerSettings

LOG_FOLDER = "logs"

_LOG_EVERY_STEPS = 10
_MOST_WORKERS = 12


def fit(module: TrainingModule, keeper: Keeper, feed: Feed, plan: Plan, out: Path) -> int:
    """Train until the budget is spent. Returns the number of steps taken."""
    settings = module.settings.trainer
    on_gpu = uses_gpu(settings)
    # The tails of the time prior are denormal numbers, which are slow on a CPU.
    torch.set_flush_denormal(True)
    # cuDNN compiles its attention anew for each shape, and every batch has a new one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        # Advice on workers, epochs and resumed loaders that does not apply to an endless feed.
        warnings.filterwarnings("ignore", module="lightning")
        trainer = _trainer(settings, on_gpu, keeper, out)
        # On a CPU, workers would only take cores from the model.
        spare_cores = min(torch.get_num_threads(), _MOST_WORKERS) if on_gpu else 0
        keeper.workers = spare_cores if settings.workers is None else settings.workers
        if keeper.workers:
            # Or each worker's collector would touch, and so copy, the whole index.
            gc.freeze()
        batches = DataLoader(
            _OwnShares(feed, trainer.global_rank, trainer.world_size),
            batch_size=None,
            sampler=_FromCurrentStep(plan, trainer),
            num_workers=keeper.workers,
            worker_init_fn=outlast_sigterm,
        )
        try:
            trainer.fit(module, batches, ckpt_path=_checkpoint(out), weights_only=True)
        except SystemExit:
            # Lightning answers a signal by exiting, and after SIGTERM with a status of success.
            raise Stopped.early(out) from None
        finally:
            # Or a recipe would keep each of its runs' networks and noise in memory.
            gc.unfreeze()
    return trainer.global_step


@dataclass
class _OwnShares(Dataset[list[Batch]]):
    """A step's utterances are dealt out in turn, so all shares are of nearly one size."""

    feed: Feed
    rank: int
    ranks: int

    def __getitem__(self, planned: tuple[int, list[int]]) -> list[Batch]:
        step, numbers = planned
        shares = self.ranks * self.feed.settings.trainer.accumulate
        own = (slice(first, None, shares) for first in range(self.rank, shares, self.ranks))
        return list(filter(None, (self.feed.batch(step, numbers, share) for share in own)))


@dataclass
class _FromCurrentStep:
    plan: Plan
    trainer: Trainer

    def __iter__(self) -> Iterator[tuple[int, list[int]]]:
        return self.plan.from_step(self.trainer.global_step)


class _SavedInPlace(TorchCheckpointIO):
    """Lightning goes by way of the temporary folder, which is often small, and a kill litters."""

    def save_checkpoint(self, checkpoint: Any, path: Any, storage_options: Any = None) -> None:
        torch.save(checkpoint, saved := io.BytesIO())
        Path(path).write_bytes(saved.getbuffer())


def _trainer(settings: TrainerSettings, on_gpu: bool, keeper: Keeper, out: Path) -> Trainer:
    # Without video in a batch, or while they are frozen, parts of a network go unused.
    spread = DDPStrategy(find_unused_parameters=True, broadcast_buffers=False)
    return Trainer(
        accelerator="cuda" if on_gpu else "cpu",
        devices=settings.devices,
        num_nodes=settings.nodes,
        strategy=spread if settings.devices * settings.nodes > 1 else "auto",
        use_distributed_sampler=False,
        # Our own processes, whatever a cluster's variables say about tasks.
        plugins=[LightningEnvironment(), _SavedInPlace()],
        precision=_precision(settings, on_gpu),  # type: ignore[arg-type]
        max_epochs=-1,
        callbacks=[keeper],
        logger=[CSVLogger(out, LOG_FOLDER), TensorBoardLogger(out, LOG_FOLDER, "tensorboard")],
        log_every_n_steps=_LOG_EVERY_STEPS,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=False,
    )


def _checkpoint(out: Path) -> Path | None:
    if not (path := out / CHECKPOINT_FILE).exists():
        return None
    try:
        torch.load(path, "meta", weights_only=True, mmap=True)["callbacks"]["Keeper"]["snapshots"]
    except Exception as error:  # A damaged file raises whatever its parser likes.
        raise AvalignError(
            f"{path}: damaged, or written by another release; the best model so far still loads. "
            "Go on from it in a new folder with start_from.run=, or start again with overwrite=true"
        ) from error
    return path


def _precision(settings: TrainerSettings, on_gpu: bool) -> str:
    if settings.precision != "auto":
        return settings.precision
    if has_bfloat16("cuda" if on_gpu else "cpu"):
        return "bf16-mixed"
    return "16-mixed" if on_gpu else "32-true"
