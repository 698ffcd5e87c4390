"""Time one search, and the memory that it adds: ours for a .pickle, torchaudio's for an .npz."""

import json
import pickle
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np


def ours(path: Path) -> Callable[[], object]:
    from avalign.alignment.hearing import Hearing
    from avalign.alignment.search import search

    emissions, vocabulary, targets = pickle.loads(path.read_bytes())
    search(Hearing.of(emissions, vocabulary)[:8000], targets[:400], forced=False)
    return lambda: search(Hearing.of(emissions, vocabulary), targets, forced=False)


def theirs(path: Path) -> Callable[[], object]:
    import torch
    from torchaudio.functional import forced_align

    log_probs, tokens = (torch.from_numpy(array)[None] for array in np.load(path).values())
    forced_align(log_probs[:, :8000], tokens[:, :400])
    return lambda: forced_align(log_probs, tokens)


def megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


if __name__ == "__main__":
    source = Path(sys.argv[1])
    call = (theirs if source.suffix == ".npz" else ours)(source)
    # This resets the peak, which the warm-up raised.
    Path("/proc/self/clear_refs").write_text("5")
    before_mb, started_s = megabytes("VmRSS"), time.perf_counter()
    call()
    seconds = time.perf_counter() - started_s
    print(json.dumps({"seconds": seconds, "peak_mb": megabytes("VmHWM") - before_mb}))
