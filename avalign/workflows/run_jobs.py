"""Training many runs: one at a time on each set of local GPUs, or else one after another.

Run as a module, it is one such job, and reads its settings from a line of standard input.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import torch
from pydantic import TypeAdapter

from avalign.errors import AvalignError, explain
from avalign.orphans import stop_when_input_ends
from avalign.progress import console, with_progress
from avalign.training.settings import TrainSettings
from avalign.workflows.processes import usable_cores
from avalign.workflows.train import train

LOG_FILE = "train.log"

_SETTINGS = TypeAdapter(TrainSettings)


def train_all(runs: Sequence[TrainSettings]) -> None:
    gpus, devices = gpus_for(runs), max(run.trainer.devices for run in runs)
    sets = [",".join(gpus[n * devices : (n + 1) * devices]) for n in range(len(gpus) // devices)]
    if min(len(sets), len(runs)) > 1:
        _side_by_side(runs, sets[: len(runs)])
        return
    for run in runs:
        console.print(f"Training {run.out.name}")
        train(run)


def gpus_for(runs: Sequence[TrainSettings]) -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them, and only those that it allows."""
    if any(run.trainer.device == "cpu" for run in runs):
        return []
    count, allowed = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return allowed.split(",")[:count] if allowed else [str(number) for number in range(count)]


def _side_by_side(runs: Sequence[TrainSettings], gpus: Sequence[str]) -> None:
    """A failed run costs only itself: the others finish before the error is raised."""
    free: SimpleQueue[str] = SimpleQueue()
    for gpu in gpus:
        free.put(gpu)

    def on_a_free_gpu(run: TrainSettings) -> str | None:
        gpu = free.get()
        try:
            console.print(f"Training {run.out.name} on GPU {gpu}; see {run.out / LOG_FILE}")
            return train_apart(run, gpu, max(usable_cores() // len(gpus), 1))
        finally:
            free.put(gpu)

    pool = ThreadPoolExecutor(len(gpus))
    try:
        ends = with_progress(pool.map(on_a_free_gpu, runs), "Training", len(runs))
        failures = list(filter(None, ends))
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise AvalignError(f"{len(failures)} of {len(runs)} runs failed; {failures[0]}")


def train_apart(run: TrainSettings, gpu: str, cores: int) -> str | None:
    """Train in a process that sees only `gpu`, such as "2,3". Returns what went wrong, if any."""
    log = run.out / LOG_FILE
    log.parent.mkdir(parents=True, exist_ok=True)
    with (
        log.open("ab") as output,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=os.environ | {"CUDA_VISIBLE_DEVICES": gpu, "OMP_NUM_THREADS": str(cores)},
        ) as job,
    ):
        assert job.stdin
        job.stdin.write(_SETTINGS.dump_json(run) + b"\n")
        job.stdin.flush()
        status = job.wait()
    last_line = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
    return f"{log} ends with status {status}: {last_line}" if status else None


if __name__ == "__main__":
    settings = _SETTINGS.validate_json(sys.stdin.buffer.readline())
    stop_when_input_ends()
    try:
        train(settings)
    except (AvalignError, OSError) as error:
        sys.exit(explain(error))
