"""A language model on disk: plain arrays, and a JSON card with the weights that were tuned."""

import os
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import safetensors.numpy
from filelock import FileLock
from safetensors import SafetensorError

from avalign.decoding.language_model import LanguageModel
from avalign.decoding.ngrams import Ngrams
from avalign.decoding.shallow_fusion import LmWeights
from avalign.errors import ModelError
from avalign.files import file_digest, replacing
from avalign.text.normaliser import NORMALISER
from avalign.versioned import read_versioned, write_versioned

LM_FORMAT = 1
CARD_FILE = "lm.json"
NGRAMS_FILE = "ngrams.safetensors"


@dataclass(frozen=True)
class LmCard:
    sha256: str
    """Of the n-grams' file."""
    normaliser: str
    tuned: dict[str, LmWeights] = field(default_factory=dict)
    """By recogniser: a hub id, or the path to its folder from this one."""


def save_lm(folder: Path, model: LanguageModel) -> None:
    arrays = {"letters": model.letters}
    for name, ngrams in (("words", model.words), ("spelling", model.spelling)):
        arrays |= {f"{name}.{part}": array for part, array in ngrams._asdict().items()}
    with replacing(folder / NGRAMS_FILE) as scratch:
        scratch.write_bytes(safetensors.numpy.save(arrays))
        card = LmCard(file_digest(scratch), NORMALISER)
    write_versioned(folder / CARD_FILE, card, LM_FORMAT)


def read_card(folder: Path) -> LmCard:
    if not (folder / CARD_FILE).is_file():
        raise ModelError(f"{folder}: has no {CARD_FILE}; give a folder that avalign lm train wrote")
    return read_versioned(folder / CARD_FILE, LmCard, LM_FORMAT, ModelError)


def load_lm(folder: Path) -> LanguageModel:
    """The last one stays in memory, so asking again is quick."""
    return _read_ngrams(folder / NGRAMS_FILE, read_card(folder).sha256)


def tuned_weights(folder: Path, recogniser: str) -> LmWeights | None:
    return read_card(folder).tuned.get(_key(folder, recogniser))


def save_tuned_weights(folder: Path, recogniser: str, weights: LmWeights) -> None:
    with FileLock(folder / ".card.lock"):
        card = read_card(folder)
        tuned = card.tuned | {_key(folder, recogniser): weights}
        write_versioned(folder / CARD_FILE, replace(card, tuned=tuned), LM_FORMAT)


def _key(folder: Path, recogniser: str) -> str:
    """The same from any working directory, and after both folders have moved together."""
    path = Path(recogniser).expanduser()
    return os.path.relpath(path.resolve(), folder.resolve()) if path.is_dir() else recogniser


@lru_cache(maxsize=1)
def _read_ngrams(path: Path, sha256: str) -> LanguageModel:
    damaged = ModelError(f"{path}: missing or damaged; restore it, or train it again")
    try:
        arrays = safetensors.numpy.load_file(path)
        words, spelling = (
            Ngrams(*(arrays[f"{name}.{part}"] for part in Ngrams._fields))
            for name in ("words", "spelling")
        )
        model = LanguageModel.of(words, spelling, arrays["letters"])
    except (SafetensorError, FileNotFoundError, KeyError, TypeError) as error:
        raise damaged from error
    if file_digest(path) != sha256 or not model.is_sound():
        raise damaged
    return model
