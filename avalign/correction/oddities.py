"""What looks like a fault and is none. A few books hold too little of it to learn from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from numpy.random import Generator

from avalign.alignment.edge_phones import dictionary
from avalign.correction.lexicon import is_content_word
from avalign.correction.misspelling import misspelt
from avalign.correction.tokens import STOPS, Token

_INTENSIFIERS = {"very", "really", "many", "much", "far", "long", "never", "ever", "too", "little"}
_LONGEST_CRY = 3
_NAME_CHANCE, _INTENSIFIER_CHANCE, _CRY_CHANCE = 0.3, 0.05, 0.04


def with_oddities(tokens: Sequence[Token], random: Generator) -> list[Token]:
    """With names that the text never had, and repeats that are meant: "very, very", "no, no"."""
    odd: list[Token] = []
    clause: list[Token] = []
    opens_sentence = True
    for token in tokens:
        is_name = token.case == "capital" and not opens_sentence and _could_be_name(token.word)
        is_renamed = is_name and random.random() < _NAME_CHANCE
        clause.append(replace(token, word=_strange_name(random)) if is_renamed else token)
        if token.word in _INTENSIFIERS and random.random() < _INTENSIFIER_CHANCE:
            clause[-1:] = _twice(clause[-1:])
        opens_sentence = token.mark in STOPS
        if token.mark:
            # The first clause may have lost its start.
            is_cry = odd and len(clause) <= _LONGEST_CRY and random.random() < _CRY_CHANCE
            odd += _twice(clause) if is_cry else clause
            clause = []
    return odd + clause


def _twice(phrase: list[Token]) -> list[Token]:
    if phrase[-1].mark in STOPS and phrase[0].case != "lower":
        return phrase * 2
    first, *rest = phrase
    again = first if _could_be_name(first.word) else replace(first, case="lower")
    return [*phrase[:-1], replace(phrase[-1], mark=","), again, *rest]


def _could_be_name(word: str) -> bool:
    is_title = word in ("mister", "missus")
    return word.isalpha() and len(word) > 3 and not is_title and not is_content_word(word)


def _strange_name(random: Generator) -> str:
    """One that CMUdict has, or one that no dictionary does."""
    name = _names()[random.integers(len(_names()))]
    return misspelt(name, random) if random.random() < 0.6 else name


@cache
def _names() -> list[str]:
    return [word for word in dictionary() if word.isalpha() and len(word) > 3]
