"""From one of our networks' encodings to its best texts."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, PositiveInt
from torch import Tensor

from avalign.decoding.beam_search import Scorer, beam_search
from avalign.decoding.ctc_prefix import CtcPrefixScorer
from avalign.decoding.greedy import greedy_search
from avalign.errors import ModelError
from avalign.models.attention_scorer import AttentionScorer
from avalign.models.network import Decoder
from avalign.models.streams import Stream
from avalign.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class DecodeSettings:
    method: Literal["greedy", "attention", "joint"] = "joint"
    beam: PositiveInt = 10
    ctc_weight: Annotated[float, Field(ge=0, le=1)] = 0.5
    """For `joint`; the attention decoder has the rest."""

    @property
    def summary(self) -> str:
        return f"{self.method} search" + ("" if self.method == "greedy" else f", beam {self.beam}")


def best_texts(
    decoder: Decoder | None,
    fused: Stream,
    log_probs: Tensor,
    settings: DecodeSettings,
    vocabulary: Vocabulary | None = None,
) -> list[list[int]]:
    """Each utterance's tokens. For a model without a decoder, `joint` is CTC beam search."""
    lengths = fused.mask.sum(1)
    if settings.method == "greedy":
        return greedy_search(log_probs, lengths)
    if settings.method == "attention" and decoder is None:
        raise ModelError("this model has no attention decoder; use decode=greedy or decode=joint")
    ctc_weight = 0.0 if settings.method == "attention" else settings.ctc_weight if decoder else 1.0
    scorers: list[tuple[float, Scorer]] = []
    if ctc_weight > 0:
        scorers.append((ctc_weight, CtcPrefixScorer(log_probs, lengths)))
    if decoder and ctc_weight < 1:
        scorers.append((1 - ctc_weight, AttentionScorer(decoder, fused)))
    return beam_search(scorers, lengths, settings.beam)
