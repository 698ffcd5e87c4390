"""Adding clips to a store, so that a kill at any moment loses only the clip in hand."""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from avalign.data.row_file import damaged
from avalign.data.store import (
    FULL_SCALE,
    HEADER_FILE,
    INDEX_FILE,
    Entry,
    Header,
    IndexLine,
    Store,
    read_index,
    rows_in_use,
)
from avalign.records import Clip, Utterance
from avalign.versioned import write_versioned


@dataclass(frozen=True)
class Prepared:
    """One utterance's rows for each of the store's arrays."""

    utterance: Utterance
    source_frame: int
    rows: dict[str, NDArray]


def to_stored_sound(sound: NDArray[np.float32]) -> NDArray[np.int16]:
    # Decoders can overshoot full scale. Scaling keeps the shape; a cast would wrap around.
    return np.round(sound * (FULL_SCALE / max(1.0, np.abs(sound).max()))).astype(np.int16)


class StoreWriter:
    """Appends to the arrays first and to the index last: only indexed rows count."""

    def __init__(self, folder: Path, header: Header) -> None:
        self._folder, self.header = folder, header
        self._files = ExitStack()

    def __enter__(self) -> Self:
        self._write_header(complete=False)
        self._index = self._files.enter_context((self._folder / INDEX_FILE).open("ab"))
        self._index.truncate((self._folder / INDEX_FILE).read_bytes().rfind(b"\n") + 1)
        self.lines = read_index(self._folder)
        entries = [entry for line in self.lines.values() for entry in line.entries]
        self._rows, self._arrays = rows_in_use(entries, self.header), {}
        for name, row_type in self.header.row_types().items():
            path = self._folder / f"{name}.bin"
            self._arrays[name] = self._files.enter_context(path.open("ab"))
            if path.stat().st_size < self._rows[name] * row_type.itemsize:
                raise damaged(path)
            self._arrays[name].truncate(self._rows[name] * row_type.itemsize)
        return self

    def __exit__(self, *failure: object) -> None:
        self._files.close()

    def add(self, clip: Clip, fingerprint: str, utterances: Sequence[Prepared]) -> None:
        entries = (
            self._append(replace(_entry(each.utterance), source_frame=each.source_frame), each.rows)
            for each in utterances
        )
        self._add_line(IndexLine(clip.id, fingerprint, tuple(entries)))

    def add_failure(self, clip: Clip) -> None:
        """Keep the texts of a clip that could not be prepared: they are scored as deletions."""
        line = IndexLine(clip.id, None, tuple(map(_entry, clip.utterances)))
        if self.lines.get(clip.id) != line:
            self._add_line(line)

    def copy(self, source: Store, line: IndexLine) -> None:
        """Take a clip over from another store, unless it is here already."""
        here = self.lines.get(line.clip)
        if line.fingerprint is None and here is None:
            self._add_line(line)
        elif line.fingerprint and not (here and here.fingerprint == line.fingerprint):
            rows = ({a: source.rows(a, entry) for a in self._arrays} for entry in line.entries)
            self._add_line(replace(line, entries=tuple(map(self._append, line.entries, rows))))

    def drop(self, clip_id: str) -> None:
        self._add_line(IndexLine(clip_id, None, ()))

    def sync(self) -> None:
        for file in (*self._arrays.values(), self._index):
            os.fsync(file.fileno())

    def finish(self) -> None:
        self.sync()
        self._write_header(complete=True)

    def _append(self, entry: Entry, rows: dict[str, NDArray]) -> Entry:
        entry = replace(
            entry,
            first_sample=self._rows["sound"],
            samples=len(rows["sound"]),
            first_frame=self._rows["times_s"],
            frames=len(rows["times_s"]),
        )
        for name, row_type in self.header.row_types().items():
            self._arrays[name].write(rows[name].astype(row_type.base).tobytes())
            self._arrays[name].flush()
            self._rows[name] += len(rows[name])
        return entry

    def _add_line(self, line: IndexLine) -> None:
        self._index.write(json.dumps(asdict(line)).encode() + b"\n")
        self._index.flush()
        self.lines[line.clip] = line

    def _write_header(self, *, complete: bool) -> None:
        header = replace(self.header, complete=complete)
        write_versioned(self._folder / HEADER_FILE, header, header.format)


def _entry(utterance: Utterance) -> Entry:
    word_times = json.dumps([(word.text, word.start, word.end) for word in utterance.words])
    return Entry(utterance.id, utterance.split, utterance.speaker, utterance.text, word_times)
