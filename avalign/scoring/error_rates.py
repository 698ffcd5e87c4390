"""Word and character error rates."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import jiwer

from avalign.text.normaliser import normalise


@dataclass(frozen=True)
class ErrorRates:
    """In per cent. Spaces count as characters."""

    wer: float
    cer: float


def error_rates(
    references: Sequence[str], hypotheses: Sequence[str], *, per_utterance: bool = False
) -> ErrorRates:
    """All errors over all reference words, or with `per_utterance` the mean of the rates."""
    references = [normalise(text) for text in references]
    hypotheses = [normalise(text) for text in hypotheses]
    if per_utterance:
        wer = fmean(map(jiwer.wer, references, hypotheses))
        cer = fmean(map(jiwer.cer, references, hypotheses))
    else:
        wer, cer = jiwer.wer(references, hypotheses), jiwer.cer(references, hypotheses)
    return ErrorRates(100 * wer, 100 * cer)


def word_errors(reference: str, hypothesis: str) -> int:
    edits = jiwer.process_words(normalise(reference), normalise(hypothesis))
    return edits.substitutions + edits.deletions + edits.insertions
