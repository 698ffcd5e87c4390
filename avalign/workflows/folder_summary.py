"""The table that a job on a folder leaves behind, with a row for each recording."""

import csv
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from avalign.errors import UsageError
from avalign.export.spreadsheet import csv_text
from avalign.files import write_text

SUMMARY = "summary.csv"

Row = Mapping[str, object]
"""Cells of the summary. A job may set `status` to "partial", and give a `reason`."""


class Summary:
    """Earlier runs and other shards write to the same file, so each changes only its own rows.

    Rows go to a journal as they come, so that a kill loses none, and to the table at the end.
    """

    def __init__(self, folder: Path, columns: Iterable[str]) -> None:
        """`columns` follow `file` and `status`. They include `reason`, and may grow after it."""
        folder.mkdir(parents=True, exist_ok=True)
        self.path, self._journal = folder / SUMMARY, folder / ".summary.jsonl"
        self._header = ["file", "status", *columns]
        self._lock = FileLock(folder / ".summary.lock")
        with self._lock:
            self._earlier = self._read()

    def earlier(self, file: str) -> Row | None:
        return self._earlier.get(_key(file))

    def note(self, rows: Iterable[Row]) -> None:
        with self._lock, self._journal.open("a", encoding="ascii") as journal:
            journal.writelines("\n" + json.dumps(row, default=str) for row in rows)

    def write(self) -> None:
        with self._lock:
            rows = self._read()
            cells = [[rows[key].get(column) for column in self._header] for key in sorted(rows)]
            write_text(self.path, csv_text(self._header, cells))
            self._journal.unlink(missing_ok=True)

    def _read(self) -> dict[str, Row]:
        return {_key(str(row["file"])): row for row in [*self._written(), *self._noted()]}

    def _written(self) -> list[Row]:
        if not self.path.exists():
            return []
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            table = csv.DictReader(file)
            found = table.fieldnames or []
            if "reason" not in found or found != self._header[: len(found)]:
                raise UsageError(f"{self.path}: not this command's summary; use another folder")
            return list(table)

    def _noted(self) -> list[Row]:
        rows = []
        for line in self._journal.read_bytes().split(b"\n") if self._journal.exists() else []:
            with suppress(ValueError):  # A kill may have cut it short.
                rows.append(json.loads(line))
        return rows


def _key(file: str) -> str:
    """The same for a file name and for its cell, which may have been defused or lost a letter."""
    return file.encode(errors="replace").decode().removeprefix("'")
