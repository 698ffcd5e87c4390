"""Reading a prepared store: flat arrays, and an index with a line per clip."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from avalign.data.example import Example, Lips
from avalign.data.fingerprints import fingerprint
from avalign.data.row_file import RowFile, damaged
from avalign.errors import StoreError
from avalign.face.settings import CropSettings
from avalign.records import ReferenceWord
from avalign.versioned import read_versioned

STORE_FORMAT = 2
HEADER_FILE = "store.json"
INDEX_FILE = "index.jsonl"
TRAINING_SPLITS = ("pretrain", "train")
FULL_SCALE = 32767

_Count = Annotated[int, msgspec.Meta(ge=0)]
_parse_word_times = msgspec.json.Decoder(list[tuple[str, float, float]]).decode


@dataclass(frozen=True)
class Header:
    corpus: str
    crop: CropSettings
    landmark_count: PositiveInt
    complete: bool
    """False from the start of a preparation until its end."""

    @property
    def has_features(self) -> bool:
        """Whether `crops` holds the user's own visual features, of `crop.size` dimensions."""
        return self.crop.detector == "features"

    @property
    def format(self) -> int:
        """The oldest that can describe this store, so that older releases open what they can."""
        return 1 if self.crop.detector in ("mediapipe", "opencv", "fixed") else STORE_FORMAT

    def row_types(self) -> dict[str, np.dtype]:
        """The arrays, each in NAME.bin. `sound` has a row per sample, the others one per frame."""
        size = self.crop.size
        return {
            "sound": np.dtype("<i2"),
            "times_s": np.dtype("<f4"),
            "crops": np.dtype(("<f4", (size,)) if self.has_features else ("u1", (size, size))),
            "found": np.dtype("?"),
            "landmarks": np.dtype(("<f4", (self.landmark_count, 2))),
            "action_units": np.dtype(("<f4", (2,))),
        }


@dataclass(frozen=True, slots=True)
class Entry:
    """One utterance. It has no samples if its clip could not be prepared."""

    id: str
    split: str
    speaker: str
    text: str
    word_times: str
    """JSON, parsed on demand: a large corpus has millions of words, and scores few of them."""
    first_sample: _Count = 0
    samples: _Count = 0
    first_frame: _Count = 0
    frames: _Count = 0
    source_frame: _Count = 0
    """The number of its first frame in the clip's video."""

    @property
    def reference_words(self) -> list[ReferenceWord]:
        return [ReferenceWord(*fields) for fields in _parse_word_times(self.word_times)]

    @property
    def frame_rows(self) -> slice:
        return slice(self.first_frame, self.first_frame + self.frames)

    @property
    def sample_rows(self) -> slice:
        return slice(self.first_sample, self.first_sample + self.samples)


@dataclass(frozen=True, slots=True)
class IndexLine:
    clip: str
    fingerprint: str | None
    """Of the clip's media and text; None if the clip could not be prepared."""
    entries: tuple[Entry, ...]


def read_header(folder: Path) -> Header:
    if not (folder / HEADER_FILE).is_file():
        raise StoreError(f"{folder}: not a store (no {HEADER_FILE}); make one with avalign prepare")
    return read_versioned(folder / HEADER_FILE, Header, STORE_FORMAT, StoreError)


def check_alike(folder: Path, header: Header, remedy: str) -> None:
    """That the store in `folder` holds what `header` describes."""
    if ((made := read_header(folder)).corpus, made.crop) != (header.corpus, header.crop):
        raise StoreError(
            f"{folder}: holds corpus={made.corpus} with {made.crop}, not corpus={header.corpus} "
            f"with {header.crop}; {remedy}"
        )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """It would walk a large index again and again as that grows, and double the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def read_index(folder: Path, *, complete: bool = False) -> dict[str, IndexLine]:
    """Each clip's newest line. Until the store is complete, a kill may have cut the last."""
    parse = msgspec.json.Decoder(IndexLine).decode
    try:
        with (folder / INDEX_FILE).open("rb") as index:
            lines = (parse(line) for line in index if complete or line.endswith(b"\n"))
            return {line.clip: line for line in lines}
    except (FileNotFoundError, ValueError, msgspec.DecodeError) as error:
        raise damaged(folder / INDEX_FILE) from error


def rows_in_use(entries: Sequence[Entry], header: Header) -> dict[str, int]:
    samples = max((entry.first_sample + entry.samples for entry in entries), default=0)
    frames = max((entry.first_frame + entry.frames for entry in entries), default=0)
    return dict.fromkeys(header.row_types(), frames) | {"sound": samples}


class Store:
    """Opening reads the index alone. An utterance's rows are read each time they are asked for."""

    @_collector_paused()
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.header = read_header(folder)
        if not self.header.complete:
            raise StoreError(f"{folder}: is only part prepared; run the same avalign prepare again")
        lines = read_index(folder, complete=True)
        self.entries = [entry for line in lines.values() for entry in line.entries]
        self._files = {
            name: RowFile(folder / f"{name}.bin", row_type)
            for name, row_type in self.header.row_types().items()
        }
        for name, rows in rows_in_use(self.entries, self.header).items():
            if not self._files[name].path.is_file() or len(self._files[name]) < rows:
                raise damaged(self._files[name].path)
        # Workers finish in any order.
        self.entries.sort(key=attrgetter("id"))

    def split(self, *names: str) -> list[Entry]:
        entries = [entry for entry in self.entries if entry.split in names]
        if not entries:
            present = ", ".join(sorted({entry.split for entry in self.entries})) or "none"
            raise StoreError(f"{self.folder}: has no split {' or '.join(names)}; it has {present}")
        return entries

    def check_word_times(self, entries: Sequence[Entry]) -> None:
        """Opening leaves them unread, so call this for the utterances that are to be scored."""
        try:
            for entry in entries:
                _parse_word_times(entry.word_times)
        except msgspec.DecodeError as error:
            raise damaged(self.folder / INDEX_FILE) from error

    def rows(self, array: str, entry: Entry) -> NDArray:
        return self._files[array][entry.sample_rows if array == "sound" else entry.frame_rows]

    def example(self, entry: Entry, *, lips: bool = True) -> Example:
        """The lips are most of what there is to read, so leave them out where they go unseen."""
        sound = np.divide(self.rows("sound", entry), FULL_SCALE, dtype=np.float32)
        return Example(sound, self.lips(entry) if lips else Lips.absent())

    def lips(self, entry: Entry) -> Lips:
        return Lips(*(self.rows(a, entry) for a in ("times_s", "crops", "found", "action_units")))

    def sounds(self, entries: Sequence[Entry]) -> Sequence[NDArray[np.int16]]:
        """Nothing is read until it is used."""
        return _Sounds(self, entries)

    def shows_face(self, entry: Entry) -> bool:
        return bool(self.rows("found", entry).any())

    def frames_with_targets(self, entry: Entry) -> int:
        return int(np.isfinite(self.rows("action_units", entry)[:, 0]).sum())

    def au_coverage(self, entries: Sequence[Entry]) -> float:
        """The share of frames that have Action Unit targets."""
        known = sum(map(self.frames_with_targets, entries))
        return known / max(sum(entry.frames for entry in entries), 1)

    def fingerprint(self, entries: Sequence[Entry]) -> str:
        """Changes when these utterances do, and not when the store is moved or made again."""
        facts = [(e.id, e.text, e.samples, e.frames) for e in entries]
        return fingerprint(self.header.crop, facts)

    @property
    def arrays(self) -> dict[str, NDArray]:
        """Whole arrays, mapped anew, for analyses that pick rows from all over the store."""
        return {name: map_array(self.folder, self.header, name) for name in self._files}


@dataclass(frozen=True)
class _Sounds(Sequence[NDArray[np.int16]]):
    store: Store
    entries: Sequence[Entry]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, number: int) -> NDArray[np.int16]:  # type: ignore[override]
        return self.store.rows("sound", self.entries[number])


def map_array(folder: Path, header: Header, name: str, *, writable: bool = False) -> NDArray:
    path, row_type = folder / f"{name}.bin", header.row_types()[name]
    rows = path.stat().st_size // row_type.itemsize
    if rows == 0:
        return np.empty(0, row_type)
    return np.asarray(np.memmap(path, row_type, "r+" if writable else "r", shape=rows))
