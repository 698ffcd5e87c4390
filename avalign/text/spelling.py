"""Writing each word's readings in a model's tokens."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache

from anyascii import anyascii

from avalign.errors import TextError
from avalign.text.languages import MODELS_BY_SCRIPT
from avalign.text.readings import readings
from avalign.text.script import Script, is_emoji
from avalign.text.vocabulary import Vocabulary

_UNSPELLED = re.compile(r"\d|\w[./@]\w|[&%+=#]")


@dataclass(frozen=True)
class Reading:
    spoken: str
    tokens: tuple[int, ...]
    """With the vocabulary's separator between the spoken words, if it has one."""


@dataclass(frozen=True)
class Target:
    """One written word, as the search looks for it."""

    readings: tuple[Reading, ...]
    """Empty if the model has no way to write the word."""
    optional: bool = False
    """True for what is usually not spoken, such as "[music]"."""
    starts_sentence: bool = False
    unspelled: bool = False
    """True for figures, addresses and pictures, whose readings are only guesses."""

    @property
    def length(self) -> int:
        """The tokens of its shortest reading."""
        return min((len(reading.tokens) for reading in self.readings), default=0)


def spell_script(script: Script, vocabulary: Vocabulary, language: str = "en") -> list[Target]:
    @cache
    def spell(ways: tuple[str, ...]) -> tuple[Reading, ...]:
        spelled = {spell_words(way, vocabulary): way for way in reversed(ways)}
        return tuple(Reading(way, tokens) for tokens, way in reversed(spelled.items()) if tokens)

    starts = {0, *(sentence.words[0] for sentence in script.sentences)}
    targets = []
    described = zip(
        script.words, readings(script.words, language), script.annotations(), strict=True
    )
    for index, (word, ways, is_remark) in enumerate(described):
        guessed = not spell(ways) or _is_picture(word)
        unspelled = (guessed or bool(_UNSPELLED.search(word))) and not is_remark
        targets.append(Target(spell(ways), guessed or is_remark, index in starts, unspelled))
    return targets


def check_alphabet(script: Script, vocabulary: Vocabulary) -> None:
    """Refuse a text that is mostly in a script for which another model is the better choice."""
    letters = Counter(filter(str.isalpha, "".join(script.words).lower()))
    lacking: Counter[str] = Counter()
    for letter, count in letters.items():
        if not vocabulary.spell(unicodedata.normalize("NFKD", letter)[0]):
            lacking[unicodedata.name(letter, "?").split()[0]] += count
    if lacking.total() > letters.total() / 2:
        name = "HIRAGANA" if "HIRAGANA" in lacking else lacking.most_common(1)[0][0]
        if name in MODELS_BY_SCRIPT:
            raise TextError(
                f"the model's alphabet lacks the text's {name.lower()} letters; "
                f"try --model {MODELS_BY_SCRIPT[name]}"
            )


def _is_picture(word: str) -> bool:
    return any(map(is_emoji, word)) and not any(map(str.isalnum, word))


def spell_words(spoken: str, vocabulary: Vocabulary) -> tuple[int, ...]:
    tokens: list[int] = []
    for word in spoken.split():
        spelled = vocabulary.spell(word) or _spell_nearly(word, vocabulary)
        if tokens and spelled and vocabulary.separator is not None:
            tokens.append(vocabulary.separator)
        tokens += spelled
    return tuple(tokens)


def _spell_nearly(word: str, vocabulary: Vocabulary) -> list[int]:
    """Letters that the alphabet lacks are romanised, or left out if that doesn't help."""
    romanised = "".join(
        letter if vocabulary.spell(letter) else re.sub("[^a-z]", "", anyascii(letter).lower())
        for letter in word
    )
    known = "".join(letter for letter in romanised if vocabulary.spell(letter))
    return (vocabulary.spell(known) or []) if known else []
