"""A training run's folder: starting it, and telling whether a command resumes it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import yaml
from pydantic import TypeAdapter

from avalign.errors import AvalignError
from avalign.files import write_text
from avalign.training.corrector_settings import CorrectorSettings
from avalign.training.settings import TrainSettings
from avalign.workflows.output_folder import refuse_foreign_files, remove

CONFIG_FILE = "config.yaml"
REPORT_FILE = "training.json"

Settings = TrainSettings | CorrectorSettings

# A run may go on with these changed: on other machines, or after its folders have moved.
_FREE_TO_CHANGE = {"store", "out", "overwrite", "noise.root", "text", "pairs"} | {
    f"trainer.{key}" for key in ("device", "workers", "devices", "nodes", "accumulate", "recompute")
}


def start_or_resume(settings: Settings, data_fingerprint: str, own_files: Sequence[str]) -> None:
    """`own_files` are those that the run writes, beside its config and its report."""
    own_files = [REPORT_FILE, *own_files, CONFIG_FILE]
    config = _plain(settings) | {"data": data_fingerprint}
    path = settings.out / CONFIG_FILE
    earlier = None
    with suppress(FileNotFoundError, yaml.YAMLError):
        earlier = yaml.safe_load(path.read_bytes())
    if not (isinstance(earlier, dict) and "data" in earlier):
        refuse_foreign_files(settings.out, own_files)
    elif settings.overwrite:
        remove(settings.out, own_files)
    elif changes := _changes(_brought_up_to_date(earlier, type(settings)), config):
        raise AvalignError(
            f"{settings.out}: holds a run with other settings ({'; '.join(changes[:3])}); "
            "choose another out=, or delete that folder to train it anew"
        )
    else:
        return
    write_text(path, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))


def _plain(settings: Settings) -> dict[str, Any]:
    return TypeAdapter(type(settings)).dump_python(settings, mode="json")


def _brought_up_to_date(config: dict[str, Any], kind: type[Settings]) -> dict[str, Any]:
    """With the defaults of any settings that were added since it was written."""
    with suppress(ValueError):
        return config | _plain(TypeAdapter(kind).validate_python(config))
    return config


def _changes(earlier: Any, now: Any, key: str = "") -> list[str]:
    if isinstance(earlier, dict) and isinstance(now, dict):
        nested = (
            _changes(earlier.get(n), now.get(n), f"{key}.{n}".lstrip(".")) for n in earlier | now
        )
        return [change for changes in nested for change in changes]
    if earlier == now or key in _FREE_TO_CHANGE:
        return []
    return [
        "its clips, noise or text differ" if key == "data" else f"{key} was {earlier}, now {now}"
    ]
