"""A language model's say in a search over a recogniser's tokens."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avalign.decoding.compiled import compiled_step
from avalign.decoding.language_model import (
    SPACE,
    LanguageModel,
    Place,
    add_letter,
    as_letters,
    word_start,
)
from avalign.decoding.ngrams import ROOT
from avalign.text.vocabulary import Vocabulary

Places = NDArray[np.float64]
"""(hypotheses, fields): a `Place` in each row."""

PLACE_FIELDS = len(Place._fields)

LETTER_REFUND = 1.3
"""About what a letter of prose costs. Unless it is given back, words lose their faint endings."""
_FURTHER_BYTE = 0b10  # How the bytes of a letter begin in UTF-8, after its first.


class Spellings(NamedTuple):
    """Token `t` writes `letters[starts[t] : starts[t + 1]]`."""

    letters: NDArray[np.uint8]
    starts: NDArray[np.int64]


@lru_cache(maxsize=4)
def spellings_of(vocabulary: Vocabulary, tokens: int) -> Spellings:
    """Only between two other letters does a token show its spaces."""
    letter, text = next(
        (token, text)
        for token in range(tokens)
        if (text := vocabulary.decode([token])).isalpha()
        and vocabulary.decode([token, token]) == 2 * text
    )
    written = (vocabulary.decode([letter, token, letter]) for token in range(tokens))
    edge = len(as_letters(text))
    pieces = [as_letters(_unpunctuated(each))[edge:-edge] for each in written]
    starts = np.cumsum([0, *map(len, pieces)])
    return Spellings(np.frombuffer(b"".join(pieces), np.uint8).copy(), starts)


def _unpunctuated(text: str) -> str:
    return "".join(" " if c != "'" and unicodedata.category(c)[0] == "P" else c for c in text)


@dataclass(frozen=True)
class LmWeights:
    """`lm_weight` scales a text's log-probability and refunds. Each word gains `word_bonus`."""

    lm_weight: float = 0.5
    word_bonus: float = 1.0


class ShallowFusion(NamedTuple):
    model: LanguageModel
    spellings: Spellings
    weight: float
    word_bonus: float

    @classmethod
    def of(cls, model: LanguageModel, spellings: Spellings, weights: LmWeights) -> "ShallowFusion":
        return cls(model, spellings, float(weights.lm_weight), float(weights.word_bonus))


def text_start(fusion: ShallowFusion) -> Places:
    return np.array(word_start(fusion.model, ROOT), np.float64)


@compiled_step
def add_token(fusion: ShallowFusion, row: Places, token: int) -> float:
    """Move the place in `row` past `token`, and return what that gains."""
    place, gain = _place_in(row), 0.0
    for index in range(fusion.spellings.starts[token], fusion.spellings.starts[token + 1]):
        letter = np.int64(fusion.spellings.letters[index])
        # Paid at a word's first letter, which is where the language model charges most.
        if place.length == 0 and letter != SPACE:
            gain += fusion.word_bonus
        if letter != SPACE and letter >> 6 != _FURTHER_BYTE:
            gain += fusion.weight * LETTER_REFUND
        place, score = add_letter(fusion.model, place, letter)
        gain += fusion.weight * score
    _store(place, row)
    return gain


@compiled_step
def end_text(fusion: ShallowFusion, row: Places) -> float:
    """What it gains to end the last word."""
    return fusion.weight * add_letter(fusion.model, _place_in(row), SPACE)[1]


@compiled_step
def _place_in(row: Places) -> Place:
    return Place(int(row[0]), int(row[1]), int(row[2]), int(row[3]), int(row[4]), row[5], row[6])


@compiled_step
def _store(place: Place, row: Places) -> None:
    row[0], row[1], row[2], row[3], row[4], row[5], row[6] = place
