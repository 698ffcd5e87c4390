"""Reading users' text files, and writing files that appear whole or not at all."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from avalign.errors import TextError, is_full_disk

MAX_TEXT_BYTES = 50_000_000

_STARTED_S = time.time()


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
    # A crash can leave zeros in a file, and no path may hold one.
    return str(match).replace("\0", "")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for other in _scratch_files(path.parent).pop(path.name, []):
        with suppress(OSError):
            # A killed command left it, unless it has been written to since this one started.
            if other.stat().st_mtime < _STARTED_S:
                other.unlink()
    # Not the process id, which two machines or containers may share.
    scratch = path.with_name(f".{path.stem}.{os.urandom(4).hex()}.partial{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if is_full_disk(error) and error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


@lru_cache
def _scratch_files(folder: Path) -> dict[str, list[Path]]:
    """By the name that each is to get. A folder may be large, so it is listed only once."""
    found: dict[str, list[Path]] = {}
    for path in folder.glob(".*.partial*"):
        if match := re.fullmatch(r"\.(.+)\.[0-9a-f]+\.partial(\.\w+|)", path.name):
            found.setdefault(match[1] + match[2], []).append(path)
    return found


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace", newline="")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
