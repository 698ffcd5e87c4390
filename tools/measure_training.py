"""Run `avalign train`, and report its start-up time, speed, padding and memory.

python tools/measure_training.py experiment=lrs_conformer_av store=STORE out=RUN trainer.epochs=1

With --loader-only, the batches are made and not learnt from, and nothing is validated.
"""

import sys
import time
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil

from avalign.cli.main import main as avalign
from avalign.cli.main import slow_the_collector
from avalign.timeline import SAMPLE_RATE

WARM_UP_STEPS = 10
MEMORY_EVERY_S = 10


@dataclass
class Step:
    started_s: float
    ended_s: float
    speech_s: float
    padded_s: float


def memory_gb(processes: list[psutil.Process]) -> float:
    """Pages that processes share count once."""
    return sum(process.memory_full_info().pss for process in processes) / 1e9


def skip_step(module: Any, _: list) -> None:
    module.optimizers().step()


def main() -> None:
    slow_the_collector()  # Before the heavy imports, as in the command.
    import torch

    from avalign.training.keeper import Keeper
    from avalign.training.module import TrainingModule

    steps: list[Step] = []
    memory: dict[float, tuple[float, float]] = {}
    take_step, this, overrides = TrainingModule.training_step, psutil.Process(), sys.argv[1:]
    if "--loader-only" in overrides:
        overrides.remove("--loader-only")
        take_step = skip_step
        patch.object(Keeper, "_validate", return_value={"cer": 100, "wer_clean": 100}).start()

    def timed_step(module: TrainingModule, shares: list) -> None:
        started_s = time.time()
        take_step(module, shares)
        samples = sum(int(share.inputs.samples.sum()) for share in shares)
        padded = sum(share.inputs.sound.numel() for share in shares)
        if len(steps) >= WARM_UP_STEPS and started_s - max(memory, default=0) > MEMORY_EVERY_S:
            memory[started_s] = memory_gb([this]), memory_gb(this.children())
        steps.append(Step(started_s, time.time(), samples / SAMPLE_RATE, padded / SAMPLE_RATE))

    with patch.object(TrainingModule, "training_step", timed_step):
        avalign(["train", *overrides])
    print(f"First batch after {steps[0].started_s - this.create_time():.1f} s")
    report(steps[min(WARM_UP_STEPS, len(steps) - 1) :])
    for name, sizes in zip(
        ("trainer", "workers"), zip(*memory.values(), strict=True), strict=False
    ):
        fifths = [part.mean() for part in np.array_split(sizes, min(5, len(sizes)))]
        print(f"GB in the {name}, from start to end: {', '.join(f'{gb:.2f}' for gb in fifths)}")
    if torch.cuda.is_initialized():
        print(f"{torch.cuda.get_device_name()}: {torch.cuda.max_memory_allocated() / 1e9:.1f} GB")


def report(steps: list[Step]) -> None:
    whole_s = steps[-1].ended_s - steps[0].started_s
    busy_s = sum(step.ended_s - step.started_s for step in steps)
    speech_s = sum(step.speech_s for step in steps)
    padding = np.mean([1 - step.speech_s / step.padded_s for step in steps])
    print(f"{len(steps)} steps of {whole_s / len(steps):.3f} s")
    print(f"{speech_s / whole_s:.0f} s of speech a second")
    print(f"Between steps {1 - busy_s / whole_s:.1%} of the time; padding {padding:.1%} of a batch")


if __name__ == "__main__":
    main()
