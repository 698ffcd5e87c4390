"""Word and character error rates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import jiwer

from avalign.text.normaliser import normalise


@dataclass(frozen=True)
class ErrorRates:
    """In per cent. Spaces count as characters."""

    wer: float
    cer: float


def error_rates(references: Sequence[str], hypotheses: Sequence[str]) -> ErrorRates:
    """All errors over all reference words."""
    said, heard = list(map(normalise, references)), list(map(normalise, hypotheses))
    return ErrorRates(100 * jiwer.wer(said, heard), 100 * jiwer.cer(said, heard))


def word_errors(reference: str, hypothesis: str) -> int:
    return _edits(jiwer.process_words(normalise(reference), normalise(hypothesis)))


@lru_cache(maxsize=1 << 16)
def error_counts(reference: str, hypothesis: str) -> tuple[int, int, int, int]:
    """Of normalised texts: word errors, words, character errors and characters."""
    words = _edits(jiwer.process_words(reference, hypothesis))
    characters = _edits(jiwer.process_characters(reference, hypothesis))
    return words, len(reference.split()), characters, len(reference)


def _edits(found: jiwer.WordOutput | jiwer.CharacterOutput) -> int:
    return found.substitutions + found.deletions + found.insertions
