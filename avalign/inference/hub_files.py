"""Reading a transformers model from a folder, the cache or the hub, without running its code."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import errors as hub_errors
from huggingface_hub import hf_hub_download, list_repo_files, snapshot_download
from transformers import MODEL_FOR_CTC_MAPPING, AutoConfig
from transformers.utils import logging

from avalign.errors import ModelError
from avalign.progress import console

_SETTINGS = ["*.json", "merges.txt", "vocab.txt", "*.model"]


def model_folder(model: str | Path) -> Path:
    """The folder that holds a model. A hub model is downloaded unless it is in the cache."""
    folder = Path(model).expanduser()
    if isinstance(model, str) and not folder.exists():
        return _hub_folder(model)
    if not (folder / "config.json").is_file():
        found = "holds no avalign.json or config.json" if folder.is_dir() else "no such folder"
        raise ModelError(
            f"{folder}: {found}; give a training run, a transformers model or a hub id"
        )
    return folder


def model_type(folder: Path, name: str) -> str:
    """The name that transformers has for the architecture, which must be CTC or Whisper."""
    config = read_part(AutoConfig, folder)
    if config.model_type != "whisper" and type(config) not in MODEL_FOR_CTC_MAPPING:
        raise ModelError(f"{name}: is a {config.model_type} model; expected a CTC or Whisper model")
    return config.model_type


def _hub_folder(name: str) -> Path:
    try:
        return _cached(name) or _download(name)
    except hub_errors.HFValidationError as error:
        raise ModelError(
            f"{name}: no such folder, and not a hub id such as facebook/wav2vec2-base-960h"
        ) from error
    except hub_errors.GatedRepoError as error:
        raise ModelError(
            f"{name}: accept its terms on the hub, then run `hf auth login`"
        ) from error
    except hub_errors.HfHubHTTPError as error:
        raise ModelError(
            f"{name}: no such folder, and the hub does not offer a model of that name "
            f"(HTTP {error.response.status_code}); check the spelling"
        ) from error
    except Exception as error:
        raise ModelError(
            f"{name}: no such folder or cached model, and it could not be downloaded "
            f"({_first_line(error)}); connect once, or give --model a folder"
        ) from error


def _cached(name: str) -> Path | None:
    try:
        folder = Path(hf_hub_download(name, "config.json", local_files_only=True)).parent
    except hub_errors.LocalEntryNotFoundError:
        return None
    return folder if _is_whole([path.name for path in folder.iterdir()]) else None


def _is_whole(files: list[str]) -> bool:
    """A download may have been interrupted, or made by a program that wanted only one part."""
    weights = _weights(files)
    shards = re.search(r"-of-(\d+)", "".join(weights))
    return (
        len(weights) >= (int(shards[1]) if shards else 1)
        and any(name.endswith(("processor_config.json", "spiece.model")) for name in files)
        and any(name.startswith(("vocab", "tokenizer")) for name in files)
    )


def _download(name: str) -> Path:
    weights = _weights(list_repo_files(name))
    if not weights:
        raise FileNotFoundError("its repository holds no transformers weights")
    console.print(f"Downloading {name}; later runs need no network.")
    snapshot_download(name, allow_patterns=_SETTINGS, ignore_patterns="*/*")
    return Path(snapshot_download(name, allow_patterns=weights))


def _weights(files: list[str]) -> list[str]:
    """One copy of the weights, of the several formats that a repository may hold."""
    for pattern in ("model*.safetensors", "pytorch_model*.bin"):
        if found := [file for file in files if "/" not in file and Path(file).match(pattern)]:
            return found
    return []


def read_part(kind: Any, folder: Path, **options: Any) -> Any:
    """`kind.from_pretrained`, quietly, and never with code that the folder names."""
    try:
        with quiet_transformers():
            return kind.from_pretrained(
                folder, trust_remote_code=False, local_files_only=True, **options
            )
    except Exception as error:  # A damaged file raises whatever its parser likes.
        raise ModelError(
            f"{folder}: not a complete transformers model ({_first_line(error)}); "
            "it needs its config, weights, tokenizer and feature extractor"
        ) from error


@contextmanager
def quiet_transformers() -> Iterator[None]:
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def _first_line(error: Exception) -> str:
    return str(error).strip().split("\n")[0].split(". ")[0] or type(error).__name__
