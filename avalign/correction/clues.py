"""What spelling alone says about each word. A network would take hours to learn as much."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Postfix, Prefix
from rapidfuzz.process import cdist
from tokenizers import Tokenizer

from avalign.correction.lexicon import is_content_word, is_known
from avalign.correction.tokens import STOPS, Token, as_written

END, _UNKNOWN = 1, 2
"""Pieces of every T5. Padding is 0."""
_REACH = 8
_OFFSETS = np.array([n for n in range(-_REACH, _REACH + 1) if n])
CLUES = 4 * len(_OFFSETS) + 19
_CACHED_WORDS = 50_000
_LONGEST_PIECES = 12


class Speller:
    """Cuts words into T5's pieces, whose ranks also tell how rare any spelling is."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.pieces = lru_cache(_CACHED_WORDS)(self._pieces)
        self.halves = lru_cache(_CACHED_WORDS)(self._halves)

    def _pieces(self, word: str) -> list[int]:
        pieces = self.tokenizer.encode(as_written(word), add_special_tokens=False).ids
        return [piece for piece in pieces if piece > END][:_LONGEST_PIECES] or [_UNKNOWN]

    def rarity(self, *words: str) -> float:
        """By Zipf's law, roughly the negative log-probability of the words, in tens."""
        return sum(math.log(10 * (piece + 10)) for w in words for piece in self.pieces(w)) / 10

    def _halves(self, word: str) -> tuple[str, str] | None:
        """The likeliest two words that were run together to give this one."""
        cuts = [(word[:n], word[n:]) for n in range(1, min(len(word), 30)) if word[n] != "'"]
        doubts = {cut: sum(map(_doubt, cut)) for cut in cuts}
        likely = [cut for cut in cuts if doubts[cut] == min(doubts.values()) < 2]
        return min(likely, key=lambda cut: self.rarity(*cut), default=None)

    def clues(self, tokens: Sequence[Token]) -> NDArray[np.float32]:
        """(words, CLUES)"""
        words = [token.word for token in tokens]
        is_dressed = any(token.mark or token.case != "lower" for token in tokens)
        joins = [(0.0, 0.0), *map(self._join, words, words[1:]), (0.0, 0.0)]
        own = [
            (*self._own(token), *joins[n], *joins[n + 1], is_dressed, n == 0, n == len(words) - 1)
            for n, token in enumerate(tokens)
        ]
        return np.concatenate([_echoes(words), np.array(own)], axis=1, dtype=np.float32)

    def _own(self, token: Token) -> tuple[float, ...]:
        word = token.word
        halves = self.halves(word) if token.is_plain else None
        can_split = halves is not None and not any(map(_doubt, halves))
        return (
            token.is_plain and not is_known(word),
            is_content_word(word),
            min(self.rarity(word), 5) / 2,
            min(len(word), 15) / 8,
            len(word) == 1,
            can_split,
            math.tanh(self.rarity(word) - self.rarity(*halves)) if halves else -1.0,
            token.is_plain and any(is_known(f"{word[:-n]}'{word[-n:]}") for n in (1, 2)),
            token.case != "lower",
            token.mark in STOPS,
            token.mark != "",
            not token.is_plain,
        )

    def _join(self, word: str, following: str) -> tuple[float, float]:
        whole = joined(word, following)
        if not is_known(whole):
            return 0.0, 0.0
        return 1.0, math.tanh(self.rarity(word, following) - self.rarity(whole))


def joined(word: str, following: str) -> str:
    contraction = f"{word}'{following}"
    is_ending = following in ("t", "ll", "ve", "re", "m", "d", "s")
    is_contracted = is_ending and (is_known(contraction) or following == "s")
    return contraction if is_contracted else word + following


def _doubt(half: str) -> bool:
    return (len(half) == 1 and half not in "ai") or not is_known(half)


def _echoes(words: Sequence[str]) -> NDArray[np.float64]:
    """For each neighbour: is it the same word, a like one, or one with the same start or end?"""
    lengths = np.array([len(word) for word in words])
    shorter = np.maximum(np.minimum.outer(lengths, lengths), 2)
    alike = cdist(words, words, scorer=Indel.normalized_similarity)
    starts, ends = (cdist(words, words, scorer=each.similarity) for each in (Prefix, Postfix))
    tables = np.stack([alike == 1, alike**2, starts / shorter, ends / shorter], axis=-1)
    places = np.arange(len(words))[:, None]
    others = places + _OFFSETS
    is_inside = (others >= 0) & (others < len(words))
    near = tables[places, others.clip(0, len(words) - 1)] * is_inside[..., None]
    return near.reshape(len(words), -1)
