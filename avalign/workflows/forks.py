"""Sharing a small model's work over forked processes, which start at once with all that is loaded.

Its products are too small to keep several threads busy, and much of the rest is Python.
"""

import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

from avalign.errors import AvalignError
from avalign.orphans import exit_with_parent

Result = TypeVar("Result")

_tasks: Sequence[Callable[[], Any]] = ()


@contextmanager
def in_forks(tasks: Sequence[Callable[[], Result]], processes: int) -> Iterator[Iterator[Result]]:
    """The tasks' results, in order. Enter it before starting a thread, as a progress bar does."""
    if min(processes, len(tasks)) < 2 or sys.platform != "linux":
        yield (task() for task in tasks)
        return
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(processes, len(tasks)), context, _start, (tasks,))
    # A child that collected one of FFmpeg's filters would wait for ever for that filter's threads.
    gc.freeze()
    try:
        yield pool.map(_run, range(len(tasks)))
    except BrokenProcessPool as error:
        raise AvalignError(
            "a worker process died, perhaps for want of memory; run the command again with jobs=1"
        ) from error
    finally:
        gc.unfreeze()
        pool.shutdown(cancel_futures=True)


def _start(tasks: Sequence[Callable[[], Any]]) -> None:
    global _tasks
    _tasks = tasks
    # The parent's threads do not come along, and PyTorch would wait for them.
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_parent()


def _run(number: int) -> Any:
    return _tasks[number]()
