"""Standing between a command and its folder, to see each state of it or to fill the disk."""

import errno
import io
import os
import shutil
import threading
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

from avalign import files


@contextmanager
def watching(folder, on_write, on_change=lambda: None):
    """Call `on_write(path)` halfway through each write, and `on_change()` before any removal."""
    real_open = io.open

    class Watched(io.FileIO):
        def write(self, data):
            half = super().write(data[: len(data) // 2])
            # TensorBoard writes from a thread, at times that no test could repeat.
            if threading.current_thread() is threading.main_thread():
                on_write(Path(self.name))
            return half + super().write(data[half:])

    def watched_open(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, **kw):
        if "r" in mode or isinstance(file, int) or folder not in Path(os.fsdecode(file)).parents:
            return real_open(file, mode, buffering, encoding, errors, newline, **kw)
        binary = io.BufferedWriter(Watched(os.fsdecode(file), mode.strip("bt")))
        return binary if "b" in mode else io.TextIOWrapper(binary, encoding, errors, newline)

    def announced(function):
        return lambda *args, **kw: (on_change(), function(*args, **kw))[1]

    with ExitStack() as patches:
        for name in ("io.open", "builtins.open"):
            patches.enter_context(patch(name, watched_open))
        for name in ("replace", "rename", "unlink"):
            patches.enter_context(patch.object(os, name, announced(getattr(os, name))))
        yield


def contents(folder):
    """What a kill would leave: bytes that are still in a buffer are not among them."""
    paths = (p for p in sorted(folder.rglob("*")) if p.is_file() and not p.name.endswith(".lock"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def states_of(folder, run, minor=()):
    """Call `run`, and return what a kill at each point would have left.

    States that differ only in scratch files, or in the folders `minor`, have one to stand for them.
    """
    states = []

    def look(*_):
        states.append(contents(folder))

    def essence(state):
        return {n: b for n, b in state.items() if ".partial" not in n and not n.startswith(minor)}

    with watching(folder, look, look):
        run()
    alike = (list(group) for _, group in groupby(states, essence))
    return [group[len(group) // 2] for group in alike]


def restore(folder, state):
    """As a new process finds the folder."""
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in state.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        os.utime(folder / name, (0, 0))
    files._scratch_files.cache_clear()


@contextmanager
def filling_up(folder, is_last_straw):
    """From the first write whose path `is_last_straw`, every write fails."""
    refused = []

    def refuse(path):
        if refused or is_last_straw(path):
            refused.append(path)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with watching(folder, refuse):
        yield refused
