"""Finding each named type of noise: in the user's folder, or made from the corpus."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from avalign.data.noise import Babble, Noise, RecordedNoise, WhiteNoise
from avalign.data.store import TRAINING_SPLITS, Entry, Store
from avalign.errors import CorpusError
from avalign.media.audio import read_audio
from avalign.media.container import MEDIA_SUFFIXES, media_files
from avalign.seeds import generator_for
from avalign.timeline import to_samples

Side = Literal["train", "test"]
TALKER = "talker"

_Makers = dict[str, Callable[[], Noise] | None]

# MUSAN alone is 109 hours. An excerpt from each of many files keeps the variety in less memory.
_SAMPLES_PER_TYPE = to_samples(2 * 3600)
_SHORTEST_EXCERPT = to_samples(20)
_TEST_FILE_EVERY = 10


def find_noises(
    root: Path | None,
    side: Side,
    names: Sequence[str] | None,
    store: Store,
    weighted: Iterable[str] = (),
) -> dict[str, Noise | None]:
    """The named types of noise. Those that are None are to be made of the store's own speech.

    With no `names`, training takes what `root` has, and testing every type that can be had.
    `weighted` are further names that must exist.
    """
    own: _Makers = _folder_types(root, side) if root else {"babble": None}
    made: _Makers = {"white": WhiteNoise, "corpus_babble": None}
    if side == "test":
        made[TALKER] = None
    known = own | {name: maker for name, maker in made.items() if name not in own}
    if names is None:
        names = list(own) if side == "train" else _worth_testing(known, root, store)
    # Babble has a weight by default, whether the folder has any or not.
    for name in [*names, *(name for name in weighted if name != "babble")]:
        if name not in known:
            place = f"with {root} the {side} noises" if root else "without noise.root there"
            raise CorpusError(f"no noise '{name}': {place} are {', '.join(known)}")
    return {name: make() if (make := known[name]) else None for name in dict.fromkeys(names)}


def load_noises(
    root: Path | None,
    side: Side,
    names: Sequence[str] | None,
    store: Store,
    weighted: Iterable[str] = (),
) -> dict[str, Noise]:
    found = find_noises(root, side, names, store, weighted)
    return {name: noise or Babble(_training_speech(store)) for name, noise in found.items()}


def training_entries(store: Store) -> list[Entry]:
    entries = [entry for entry in store.entries if entry.split in TRAINING_SPLITS and entry.samples]
    if not entries:
        raise CorpusError(f"{store.folder}: has no training speech for babble; give noise.root=")
    return entries


def _folder_types(root: Path, side: Side) -> _Makers:
    files = _files_by_type(root, side)
    if not files:
        raise CorpusError(
            f"{root}: found no {side} noise; expected {side}/TYPE.wav or {side}/TYPE/*.wav, "
            "or MUSAN's folders"
        )
    makers: _Makers = {name: partial(_recorded, name, files[name]) for name in files}
    if "speech" in files:
        makers.setdefault("babble", lambda: Babble(_recorded("speech", files["speech"])))
    return makers


def _worth_testing(known: _Makers, root: Path | None, store: Store) -> list[str]:
    has_speech = any(entry.samples and entry.split in TRAINING_SPLITS for entry in store.entries)
    # Without a folder, babble is the corpus's already.
    names = [n for n in known if (known[n] or has_speech) and (root or n != "corpus_babble")]
    return sorted(names, key=lambda name: name != "babble")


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


def _training_speech(store: Store) -> RecordedNoise:
    return RecordedNoise("babble", store.sounds(training_entries(store)))
