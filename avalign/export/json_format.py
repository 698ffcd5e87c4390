"""The JSON transcript: the one format that keeps everything."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from avalign.errors import TextError
from avalign.files import read_text
from avalign.records import TimedText

FORMAT = 1
_VISUAL_FIELDS = ("frames", "face", "visible", "mouth", "action_units")
_DECIMALS = 4


def json_text(timed: TimedText) -> str:
    """One word or segment a line, so that the file is easy to correct and to compare."""
    fields = (f' "{name}": {_field_text(value)}' for name, value in json_document(timed).items())
    return "{\n" + ",\n".join(fields) + "\n}\n"


def json_document(timed: TimedText) -> dict[str, Any]:
    document = {"format": FORMAT, **_plain(asdict(timed))}
    if timed.video is None:
        del document["video"]
        for word in document["words"]:
            for name in _VISUAL_FIELDS:
                del word[name]
    if timed.corrector is None:
        del document["corrector"], document["raw_text"]
        for word in document["words"]:
            del word["raw"]
    return document


def read_json(path: Path) -> TimedText:
    try:
        # NaN is how pandas writes a missing time.
        document = json.loads(read_text(path), parse_constant=lambda _: None)
        _one_line(document).encode()  # What is read must be fit to write again.
    except json.JSONDecodeError as error:
        raise TextError(
            f"{path}: not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}); "
            "repair it, or align again"
        ) from error
    except (ValueError, RecursionError) as error:
        raise TextError(
            f"{path}: holds an impossible number, letter or nesting; repair it, or align again"
        ) from error
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise TextError(f"{path}: has format {version}, and this avalign reads {FORMAT}; upgrade")
    if version != FORMAT:
        raise TextError(f'{path}: not an avalign transcript; expected "format": {FORMAT}')
    optional: dict[str, object] = {"media": None, "model": None, "segments": []}
    try:
        return TypeAdapter(TimedText).validate_python(optional | document)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in fault["loc"])
        raise TextError(
            f"{path}: {place[1:]}: {fault['msg']}; repair it, or align again"
        ) from error


def _plain(value: Any) -> Any:
    """`value` in JSON's own types, without the noise in floats' last digits."""
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "item"):  # a NumPy scalar
        value = value.item()
    return round(value, _DECIMALS) if isinstance(value, float) else value


def _field_text(value: object) -> str:
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(f"  {_one_line(item)}" for item in value) + "\n ]"
    return _one_line(value)


def _one_line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)
