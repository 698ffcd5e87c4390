"""Running one side of a comparison as a new process, and what that cost."""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

HERE = Path(__file__).parent
AVALIGN = [sys.executable, "-m", "avalign"]

_MEMORY_EVERY_S = 0.05


@dataclass(frozen=True)
class Setting:
    """What every job is told."""

    data: Path
    peer_python: Path
    whisperx_python: Path | None
    scratch: Path
    device: str
    model: Path | None
    store: Path | None


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float
    printed: str = ""


@dataclass(frozen=True)
class Row:
    job: str
    peer_name: str
    ours: Cost
    peer: Cost


def whole_process(*command: object) -> Cost:
    """From start to exit. Its memory is the most that it and its children held at once."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started_s, peak = time.perf_counter(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=errors)
        while True:
            try:
                status = process.wait(_MEMORY_EVERY_S)
                break
            except subprocess.TimeoutExpired:
                peak = max(peak, _resident_bytes(process.pid))
        seconds = time.perf_counter() - started_s
        out.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{' '.join(map(str, command[:4]))} failed:\n{errors.read()}")
        return Cost(seconds, peak / 1e6, out.read())


def self_timed(*command: object) -> Cost:
    """For a script that times the call alone, and ends by printing `{"seconds": ...}`."""
    cost = whole_process(*command)
    return replace(cost, **json.loads(cost.printed.splitlines()[-1]))


def _resident_bytes(pid: int) -> int:
    try:
        process = psutil.Process(pid)
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0
