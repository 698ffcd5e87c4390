"""JSON settings files that carry a format version."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from avalign.errors import AvalignError, UsageError
from avalign.files import write_json

Record = TypeVar("Record")


def write_versioned(path: Path, record: Any, version: int) -> None:
    write_json(path, {"format": version, **asdict(record)})


def read_versioned(
    path: Path, record_type: type[Record], version: int, failure: type[AvalignError]
) -> Record:
    try:
        fields = json.loads(path.read_bytes())
        found = fields.pop("format")
        if found > version:
            raise failure(f"{path}: has format {found}, newer than {version}; upgrade avalign")
        return TypeAdapter(record_type).validate_python(fields)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, UsageError) as error:
        raise failure(f"{path}: damaged, or not written by avalign; restore it") from error
