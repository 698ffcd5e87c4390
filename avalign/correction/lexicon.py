"""The words that a corrector can write, and what English words have in common."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np
from lemminflect import getAllLemmas
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Postfix, Prefix
from rapidfuzz.process import cdist

from avalign.alignment.edge_phones import look_up, pronunciations
from avalign.correction.tokens import Token

RELATIONS = 8
_MOST_WORDS = 16_000
_CACHED_WORDS = 50_000
_ENDINGS = r"'s|'?st|'d|e?th|est|e?s|ed|ers?|ing|ish|y|ly|ness|less|ful|like|able|ment"


class Lexicon:
    def __init__(self, counts: dict[str, int]) -> None:
        self.counts = counts
        self.total = sum(counts.values())
        self.words = list(counts)
        self.index = {word: number for number, word in enumerate(self.words)}

    @classmethod
    def of(cls, words: Iterable[str], further: Iterable[str] = ()) -> "Lexicon":
        """The commonest `words`, then as many real words of `further` as there is room for."""
        counts = Counter(words)
        common = [w for w, count in counts.most_common() if count > 2 or is_known(w)]
        ranked = dict.fromkeys([*common[: _MOST_WORDS * 3 // 4], *filter(is_known, further)])
        plain = [word for word in ranked if Token(word).is_plain]
        return cls({word: counts[word] for word in plain[:_MOST_WORDS]})

    def homophones(self, word: str) -> list[str]:
        alike = (other for way in look_up(word) for other in self._by_sound.get(way, ()))
        return [other for other in dict.fromkeys(alike) if other != word]

    def relations(self, heard: Sequence[str]) -> NDArray[np.float32]:
        """(heard, RELATIONS, words): how like each heard word each of ours is, and how common."""
        letters = cdist(heard, self.words, scorer=Indel.normalized_similarity)
        sounds = cdist(list(map(_sound, heard)), self._sounds, scorer=Indel.normalized_similarity)
        lengths = np.array([max(len(word), 1) for word in heard])[:, None]
        kin = np.array([self._lemma_numbers.get(_lemma(word), -1) for word in heard])[:, None]
        relations = np.empty((RELATIONS, len(heard), len(self.words)), np.float32)
        relations[:4] = letters, sounds, sounds == 1, kin == self._lemmas
        relations[4] = cdist(heard, self.words, scorer=Prefix.similarity) / lengths
        relations[5] = cdist(heard, self.words, scorer=Postfix.similarity) / lengths
        relations[6] = letters == 1
        relations[7] = self._commonness
        return relations.transpose(1, 0, 2)

    @cached_property
    def _by_sound(self) -> dict[tuple[int, ...], list[str]]:
        groups = defaultdict(list)
        for word in self.words:
            for way in look_up(word):
                groups[way].append(word)
        return groups

    @cached_property
    def _sounds(self) -> list[str]:
        return list(map(_sound, self.words))

    @cached_property
    def _lemma_numbers(self) -> dict[str, int]:
        return {_lemma(word): number for number, word in enumerate(self.words)}

    @cached_property
    def _lemmas(self) -> NDArray[np.int64]:
        return np.array([self._lemma_numbers[_lemma(word)] for word in self.words])

    @cached_property
    def _commonness(self) -> NDArray[np.float64]:
        return np.log1p(list(self.counts.values())) / 10


@lru_cache(_CACHED_WORDS)
def is_known(word: str) -> bool:
    """By dictionaries, not by the training text, whose names the next text won't share."""
    return bool(look_up(word)) or is_content_word(word)


@lru_cache(_CACHED_WORDS)
def is_content_word(word: str) -> bool:
    """A noun, verb, adjective or adverb. Most of CMUdict's other entries are names."""
    return bool(getAllLemmas(word))


def could_be_word(word: str) -> bool:
    """Known, or formed by rule from a word that is: "knowest", "foggish", "unlovely"."""
    return is_known(word) or any(map(is_content_word, _stems(word)))


def _stems(word: str) -> Iterator[str]:
    if word.startswith("un") and len(word) > 5:
        yield word[2:]
    for cut in range(3, len(word)):
        stem, ending = word[:cut], word[cut:]
        if re.fullmatch(_ENDINGS, ending):
            yield from (stem, re.sub("i$", "y", stem))
            if ending[0] in "aeiy'":
                yield from (f"{stem}e", re.sub(r"(.)\1$", r"\1", stem))


@lru_cache(_CACHED_WORDS)
def verb_of(word: str) -> str | None:
    return next(iter(getAllLemmas(word, "VERB").get("VERB", ())), None)


def _lemma(word: str) -> str:
    return verb_of(word) or word.split("'")[0].removesuffix("s")


@lru_cache(_CACHED_WORDS)
def _sound(word: str) -> str:
    """A letter for each phone."""
    return "".join(chr(ord("0") + phone) for phone in pronunciations(word)[0])
