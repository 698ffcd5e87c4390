"""One job per file, spread over processes, where a bad file costs only itself."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from avalign.errors import AvalignError, is_full_disk
from avalign.orphans import exit_with_parent

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_processes(
    job: Callable[[Item], Result], items: Iterable[Item], processes: int
) -> Iterator[tuple[Item, Result | AvalignError]]:
    """Each item with its result, or with the error that stopped it, as they finish."""
    waiting = deque(items)
    if processes == 1:
        yield from ((item, _attempt(job, item)) for item in waiting)
        return
    while waiting:
        suspects: list[Item] = []
        yield from _until_a_crash(job, waiting, processes, suspects)
        # A native crash takes the whole pool with it, so find the culprit by trying each alone.
        for suspect in suspects:
            crashed: list[Item] = []
            yield from _until_a_crash(job, deque([suspect]), 1, crashed)
            if crashed:
                yield suspect, AvalignError("the worker process died on this file")


def _until_a_crash(
    job: Callable[[Item], Result], waiting: deque[Item], processes: int, lost: list[Item]
) -> Iterator[tuple[Item, Result | AvalignError]]:
    running: dict[Future, Item] = {}
    with ProcessPoolExecutor(
        processes, multiprocessing.get_context("spawn"), _start_worker
    ) as pool:
        try:
            while waiting or running:
                # Only a few at a time, since finished results wait in memory.
                while waiting and len(running) < 2 * processes:
                    future = pool.submit(_attempt, job, waiting[0])
                    running[future] = waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    result = future.result()
                    yield running.pop(future), result
        except BrokenProcessPool:
            lost.extend(running.values())


def _attempt(job: Callable[[Item], Result], item: Item) -> Result | AvalignError:
    try:
        return job(item)
    except AvalignError as error:
        return error
    except Exception as error:
        if is_full_disk(error):
            raise
        # Whatever else went wrong with one file, thousands of others are waiting.
        return AvalignError(f"{type(error).__name__}: {error}")


def _start_worker() -> None:
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_parent()
