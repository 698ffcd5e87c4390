"""A user's folder of noise: its types, and the recordings that training and testing each get."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from avalign.data.noise import Babble, Noise, RecordedNoise
from avalign.errors import CorpusError
from avalign.media.audio import read_audio
from avalign.media.container import MEDIA_SUFFIXES, media_files
from avalign.seeds import generator_for
from avalign.timeline import to_samples

Side = Literal["train", "test"]

# MUSAN alone is 109 hours. An excerpt from each of many files keeps the variety in less memory.
_SAMPLES_PER_TYPE = to_samples(2 * 3600)
_SHORTEST_EXCERPT = to_samples(20)
_TEST_FILE_EVERY = 10


def folder_types(root: Path, side: Side) -> dict[str, Callable[[], Noise]]:
    """By name, a call that reads the type's recordings."""
    files = _files_by_type(root, side)
    if not files:
        raise CorpusError(
            f"{root}: found no {side} noise; expected {side}/TYPE.wav or {side}/TYPE/*.wav, "
            "or MUSAN's folders"
        )
    readers: dict[str, Callable[[], Noise]] = {
        name: cache(partial(_recorded, name, files[name])) for name in files
    }
    if speech := readers.get("speech"):
        readers.setdefault("babble", lambda: Babble(speech()))
    return readers


def _files_by_type(root: Path, side: Side) -> dict[str, list[Path]]:
    if not root.is_dir():
        raise CorpusError(f"{root}: no such noise folder")
    is_split = (root / "train").is_dir() or (root / "test").is_dir()
    types: dict[str, list[Path]] = {}
    for entry in sorted((root / side if is_split else root).glob("[!.]*")):
        if entry.is_dir():
            types.setdefault(entry.name, []).extend(media_files(entry))
        elif entry.suffix.lower() in MEDIA_SUFFIXES:
            types.setdefault(entry.stem, []).append(entry)
    if not is_split:
        types = {name: _own_side(files, side) for name, files in types.items()}
    return {name: files for name, files in types.items() if files}


def _own_side(files: list[Path], side: Side) -> list[Path]:
    """Split a type's files, so that testing never hears a recording that training heard."""
    return [f for n, f in enumerate(files) if (n % _TEST_FILE_EVERY == 1) == (side == "test")]


def _recorded(name: str, files: list[Path]) -> RecordedNoise:
    rng = generator_for("noise excerpts", name)
    count = min(len(files), _SAMPLES_PER_TYPE // _SHORTEST_EXCERPT)
    chosen = sorted(rng.choice(len(files), count, replace=False))
    return RecordedNoise(
        name, [_excerpt(files[n], _SAMPLES_PER_TYPE // count, rng) for n in chosen]
    )


def _excerpt(path: Path, longest: int, rng: np.random.Generator) -> NDArray[np.float32]:
    sound = read_audio(path)
    start = int(rng.integers(max(len(sound) - longest, 0) + 1))
    return sound[start : start + longest]
