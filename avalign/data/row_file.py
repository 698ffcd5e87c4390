"""A flat file of equal rows, read a slice at a time."""

import os
import threading
import weakref
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from avalign.errors import StoreError


class RowFile:
    """Rows are copied, not mapped: a mapped page stays in a process's memory once it is read."""

    def __init__(self, path: Path, row_type: np.dtype) -> None:
        self.path, self.row_type = path, row_type
        self._files: dict[tuple[int, int], BufferedReader] = {}

    def __len__(self) -> int:
        return self.path.stat().st_size // self.row_type.itemsize

    def __getitem__(self, rows: slice) -> NDArray:
        array, file = np.empty(rows.stop - rows.start, self.row_type), self._file()
        file.seek(rows.start * self.row_type.itemsize)
        if file.readinto(array) < array.nbytes:  # type: ignore[arg-type]
            raise damaged(self.path)
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self.row_type)

    def _file(self) -> BufferedReader:
        """Kept open, since opening is slow on a cluster. No two readers share a position."""
        reader = os.getpid(), threading.get_ident()
        if reader not in self._files:
            self._files[reader] = self.path.open("rb")
            weakref.finalize(self, self._files[reader].close)
        return self._files[reader]


def damaged(path: Path) -> StoreError:
    return StoreError(f"{path}: missing or damaged; prepare the store again with overwrite=true")
