"""`avalign lm`: training a language model on the user's text, and tuning its weights."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from avalign.alignment.edge_phones import dictionary
from avalign.data.store import HEADER_FILE, Store
from avalign.decoding.language_model import LanguageModel
from avalign.decoding.lm_folder import (
    CARD_FILE,
    NGRAMS_FILE,
    read_card,
    save_lm,
    save_tuned_weights,
    tuned_weights,
)
from avalign.decoding.settings import DecodeSettings
from avalign.errors import TextError, UsageError
from avalign.export.transcript import TIMED_SUFFIXES
from avalign.files import read_text
from avalign.inference.align import read_script
from avalign.inference.loading import load
from avalign.progress import with_progress
from avalign.text.english import ABBREVIATIONS
from avalign.text.normaliser import normalise
from avalign.text.transcripts import TEXT_SUFFIXES, refuse_marked_up
from avalign.workflows.lm_tuning import Tuning, tune
from avalign.workflows.output_folder import claimed, remove

_USUAL_SEARCH = DecodeSettings()
_LARGEST_TEXT_BYTES = 500_000_000
_TRANSCRIPT_SUFFIXES = {*TEXT_SUFFIXES, *TIMED_SUFFIXES} - {".txt"}
# Soft hyphens and joiners, as in text from e-books and web pages.
_INSIDE_A_WORD = re.compile(r"\u00ad(?:\r?\n)?|[\u200b\u2060]")
# Without its full stop, it may be a transcript's "MR", which is what a recogniser learnt to write.
_ABBREVIATION = re.compile(r"\b([A-Za-z]{2,6})\.")


def train_language_model(
    sources: Sequence[Path], out: Path, overwrite: bool = False
) -> LanguageModel:
    """A source is a text, a transcript, or a store, of which the training transcripts are read."""
    with claimed(out):
        if (out / CARD_FILE).exists() and not overwrite:
            raise UsageError(f"{out}: holds a language model already; --overwrite replaces it")
        model = LanguageModel.learn(chain.from_iterable(map(_words_in, sources)), _english_words())
        remove(out, [CARD_FILE, NGRAMS_FILE])
        save_lm(out, model)
    return model


def tune_language_model(
    lm: Path,
    model: str | None,
    data: Path,
    decode: DecodeSettings = _USUAL_SEARCH,
    device: str = "auto",
    limit: int | None = None,
) -> Tuning:
    """Find the weights that suit `model`, and keep them in `lm`.

    `data` is a store, whose `val` split is read, or a folder of recordings with their transcripts.
    """
    read_card(lm)
    recogniser = load(model, device=device)
    tuning = tune(recogniser, data, replace(decode, lm=lm), limit)
    save_tuned_weights(lm, recogniser.name, tuning.best)
    return tuning


def is_tuned(lm: Path, model: str) -> bool:
    return tuned_weights(lm, model) is not None


def _english_words() -> set[str]:
    return {word for word in dictionary() if re.fullmatch("[a-z]+('[a-z]+)?", word)}


def _words_in(source: Path) -> Iterator[str]:
    lines = _lines_of(source)
    if not any(map(normalise, lines)):
        raise TextError(f"{source}: holds no words to learn from")
    for line in with_progress(lines, f"Reading {source.name}"):
        yield from normalise(line).split()


def _lines_of(source: Path) -> list[str]:
    if (source / HEADER_FILE).is_file():
        return [entry.text for entry in Store(source).split("pretrain", "train")]
    if source.is_dir():
        raise TextError(f"{source}: a folder, but no store; name its files, as in {source}/*.txt")
    refuse_marked_up(source)
    if source.suffix.lower() in _TRANSCRIPT_SUFFIXES:
        text = " ".join(read_script(source).words)
    else:
        text = read_text(source, _LARGEST_TEXT_BYTES)
    return _ABBREVIATION.sub(_as_spoken, _INSIDE_A_WORD.sub("", text)).splitlines()


def _as_spoken(word: re.Match[str]) -> str:
    readings = ABBREVIATIONS.get(word[1].lower())
    return f"{readings[0]} " if readings else word[0]
