"""A word n-gram model with an open vocabulary, which scores a text letter by letter.

Below its unigrams lies an n-gram model of spelling, so every word has some probability. Words are
numbered in alphabetical order, which makes those with one beginning a range of numbers. So half a
word gets the exact probability of all the words that it may become, in their context.
"""

import math
import unicodedata
from array import array
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avalign.decoding.compiled import compiled_step
from avalign.decoding.ngrams import ROOT, Ngrams, context_after, count_ngrams, share_of

SPACE = ord(" ")
_WORD_ORDER, _SPELLING_ORDER = 4, 6
_BYTE_VALUES = 256
_SAME_LANGUAGE_SHARE = 0.85


class LanguageModel(NamedTuple):
    words: Ngrams
    spelling: Ngrams
    letters: NDArray[np.uint8]
    """The known words in order, each followed by a space."""
    starts: NDArray[np.int64]
    """Where each word starts in `letters`."""

    @classmethod
    def of(cls, words: Ngrams, spelling: Ngrams, letters: NDArray[np.uint8]) -> "LanguageModel":
        return cls(words, spelling, letters, np.r_[0, np.flatnonzero(letters == SPACE) + 1][:-1])

    @classmethod
    def learn(cls, words: Iterable[str], dictionary: Collection[str] = ()) -> "LanguageModel":
        """From running text, which has at least one word.

        A `dictionary` teaches spelling too, unless the text is in another language.
        """
        met: dict[str, int] = {}
        text = array("i", (met.setdefault(word, len(met)) for word in words))
        spelt = [as_letters(word + " ") for word in met]
        numbers = {word: number for number, word in enumerate(sorted(set(spelt)))}
        numbered = np.array([numbers[word] for word in spelt], np.int32)[text]
        reach = np.arange(1, len(text) + 1).clip(max=_WORD_ORDER).astype(np.int8)
        is_listed = np.array([word in dictionary for word in met])[text]
        further = dictionary if is_listed.mean() >= _SAME_LANGUAGE_SHARE else ()
        spelling = _learn_spelling({*numbers, *(as_letters(word + " ") for word in further)})
        letters = np.frombuffer(b"".join(numbers), np.uint8).copy()
        return cls.of(count_ngrams(numbered, reach), spelling, letters)

    def is_sound(self) -> bool:
        has_words = self.letters.dtype == np.uint8 and self.letters.ndim == 1
        return has_words and self.words.is_sound() and self.spelling.is_sound()


def as_letters(text: str) -> bytes:
    """Accents are letters of their own, as in some models' alphabets. Bytes cover every script."""
    return unicodedata.normalize("NFD", text).encode()


def _learn_spelling(words: Iterable[bytes]) -> Ngrams:
    """Each word counts once: unknown words are more like rare words than common ones."""
    text = np.frombuffer(b" " + b"".join(words), np.uint8).astype(np.int32)
    places = np.arange(len(text))
    last_space = np.r_[0, np.maximum.accumulate(places * (text == SPACE))[:-1]]
    return count_ngrams(text, (places - last_space + 1).clip(max=_SPELLING_ORDER).astype(np.int8))


class Place(NamedTuple):
    """How far a text has got."""

    context: int
    """The whole words so far, as a node of the word n-grams."""
    low: int
    high: int
    """The known words that begin as the unfinished one does."""
    length: int
    spelling_context: int
    spelling_score: float
    """The log-probability that spelling alone gives the unfinished word."""
    score: float
    """The log-probability of all the words that the unfinished one may become."""


@compiled_step
def word_start(model: LanguageModel, context: int) -> Place:
    after_space = context_after(model.spelling, ROOT, SPACE)
    return Place(context, 0, len(model.starts), 0, after_space, 0.0, 0.0)


@compiled_step
def add_letter(model: LanguageModel, place: Place, letter: int) -> tuple[Place, float]:
    """The place after one more byte, and that byte's log-probability. A space ends a word."""
    if letter == SPACE and place.length == 0:
        return place, 0.0
    low = _first_with(model, place.low, place.high, place.length, letter)
    high = _first_with(model, low, place.high, place.length, letter + 1)
    share, left = share_of(model.spelling, place.spelling_context, letter, letter + 1)
    spelling_score = place.spelling_score + math.log(share + left / _BYTE_VALUES)
    share, left = share_of(model.words, place.context, low, high)
    score = math.log(left) + spelling_score
    if share > 0:
        score = math.log(share + math.exp(score))
    if letter == SPACE:
        context = context_after(model.words, place.context, low) if low < high else ROOT
        return word_start(model, context), score - place.score
    spelling_context = context_after(model.spelling, place.spelling_context, letter)
    after = Place(
        place.context, low, high, place.length + 1, spelling_context, spelling_score, score
    )
    return after, score - place.score


@compiled_step
def _first_with(model: LanguageModel, low: int, high: int, position: int, letter: int) -> int:
    """Of words that agree before `position`, the first that has at least `letter` there."""
    while low < high:
        middle = (low + high) // 2
        if model.letters[model.starts[middle] + position] < letter:
            low = middle + 1
        else:
            high = middle
    return low
