"""Reading users' text files, and writing files that appear whole or not at all."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from avalign.errors import TextError

MAX_TEXT_BYTES = 50_000_000


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, without its byte order mark."""
    from charset_normalizer import from_bytes

    if not path.is_file():
        raise TextError(f"{path}: no such file")
    if path.stat().st_size > max_bytes:
        raise TextError(f"{path}: larger than the limit of {max_bytes // 10**6} MB for a text file")
    # With no threshold, odd but valid text is never rejected for looking like noise.
    match = from_bytes(
        path.read_bytes(),
        cp_isolation=["ascii", "utf_8", "utf_16", "cp1252"],
        threshold=10.0,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise TextError(f"{path}: not UTF-8, UTF-16 or Windows-1252 text; save it as UTF-8")
    return str(match)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace", newline="")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
