"""Which search to run, and with which language model. The values live in `conf/decode`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from avalign.decoding.ctc_search import ctc_search
from avalign.decoding.lm_folder import load_lm, read_card, tuned_weights
from avalign.decoding.shallow_fusion import LmWeights, ShallowFusion, spellings_of
from avalign.errors import UsageError
from avalign.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class DecodeSettings:
    method: Literal["greedy", "ctc", "attention", "joint"] = "joint"
    beam: PositiveInt = 10
    ctc_weight: Annotated[float, Field(ge=0, le=1)] = 0.5
    """For `joint`; the attention decoder has the rest."""
    lm: Path | None = None
    lm_weight: float | None = None
    word_bonus: float | None = None
    """Either may be None: it is then as tuned for the recogniser, or else the default."""

    def __post_init__(self) -> None:
        if self.lm and self.method == "greedy":
            raise UsageError("a greedy search takes no language model; use decode=joint or ctc")
        if not self.lm and (self.lm_weight, self.word_bonus) != (None, None):
            raise UsageError("a language model's weights were given, but no language model")
        if not (0 <= (self.lm_weight or 0) <= 10 and abs(self.word_bonus or 0) <= 10):
            raise UsageError(
                "a language model's weight is from 0 to 10, its word bonus from -10 to 10"
            )

    @classmethod
    def with_lm(
        cls, lm: str | Path | None, lm_weight: float | None, word_bonus: float | None
    ) -> "DecodeSettings":
        """The usual search. The folder is checked at once, before any recogniser is loaded."""
        folder = None if lm is None else Path(lm).expanduser()
        if folder:
            read_card(folder)
        return cls(lm=folder, lm_weight=lm_weight, word_bonus=word_bonus)

    @property
    def summary(self) -> str:
        search = f"{self.method} search" + (
            "" if self.method == "greedy" else f", beam {self.beam}"
        )
        return search + (f", language model {self.lm.name}" if self.lm else "")

    @property
    def contents(self) -> dict[str, object]:
        """All that decides a text, wherever the language model lies."""
        return vars(self) | {"lm": self.lm and read_card(self.lm).sha256}

    def weighted(self, weights: LmWeights) -> "DecodeSettings":
        return replace(self, lm_weight=weights.lm_weight, word_bonus=weights.word_bonus)

    def tuned_for(self, recogniser: str) -> "DecodeSettings":
        tuned = self.lm and tuned_weights(self.lm, recogniser)
        return self.weighted(self._weights(tuned)) if tuned else self

    def fusion(self, vocabulary: Vocabulary, tokens: int) -> ShallowFusion | None:
        if self.lm is None:
            return None
        weights, spellings = self._weights(LmWeights()), spellings_of(vocabulary, tokens)
        return ShallowFusion.of(load_lm(self.lm), spellings, weights)

    def ctc_text(self, log_probs: NDArray[np.float32], vocabulary: Vocabulary) -> list[int]:
        """The tokens of one recording, however long, by CTC prefix beam search."""
        fusion = self.fusion(vocabulary, log_probs.shape[-1])
        return ctc_search(log_probs, vocabulary, self.beam, fusion)

    def _weights(self, otherwise: LmWeights) -> LmWeights:
        return LmWeights(
            otherwise.lm_weight if self.lm_weight is None else self.lm_weight,
            otherwise.word_bonus if self.word_bonus is None else self.word_bonus,
        )
