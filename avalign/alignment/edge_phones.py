"""The sounds that a word is expected to have: from CMUdict, or else guessed from its letters.

A sound is a set of phones. A dictionary gives single phones, a letter stands for all that it
commonly spells, and a letter of another script for any phone at all.
"""

import lzma
import re
import unicodedata
from functools import cache
from importlib.resources import files
from itertools import chain, count, islice, product, takewhile
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Pronunciation: TypeAlias = tuple[int, ...]
"""Indices into `SOUNDS`."""

PHONES = tuple(
    re.findall(
        r"\w+",
        "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG "
        "OW OY P R S SH T TH UH UW V W Y Z ZH",
    )
)

_SPELLINGS = {
    "a": "AA AE AH AO EH EY",
    "e": "AH EH EY IH IY",
    "i": "AH AY IH IY",
    "o": "AA AH AO OW UW",
    "u": "AH UH UW Y",
    "y": "AY IH IY Y",
    "ee": "EY IY",
    "oo": "OW UH UW",
    "ou": "AH AW OW UW",
    "ow": "AW OW",
    "er": "ER R",
    "c": "CH K S TH",
    "ch": "CH HH K SH",
    "ck": "K",
    "d": "D T",
    "g": "G JH ZH",
    "gh": "F G HH",
    "h": "HH",
    "j": "HH JH Y ZH",
    "ng": "N NG",
    "ph": "F",
    "q": "K",
    "r": "ER R",
    "s": "S SH Z",
    "sch": "SH",
    "sh": "SH",
    "th": "DH T TH",
    "v": "B F V",
    "w": "V W",
    "wh": "HH W",
    "x": "K S SH",
    "z": "S Z ZH",
} | {letter: letter.upper() for letter in "bfklmnpt"}
_ANY_PHONE = " ".join(PHONES)

SOUNDS = tuple(dict.fromkeys([*PHONES, *_SPELLINGS.values(), _ANY_PHONE]))
_SOUND_INDEX = {sound: index for index, sound in enumerate(SOUNDS)}
_SPELLING = re.compile("|".join(sorted(_SPELLINGS, key=len, reverse=True)) + r"|\w")
_MAX_PRONUNCIATIONS = 6


def sound_members() -> NDArray[np.float32]:
    """(phones, sounds): 1 where the phone is one that the sound may be."""
    return np.array([[p in sound.split() for sound in SOUNDS] for p in PHONES], np.float32)


def pronunciations(spoken: str) -> list[Pronunciation]:
    """The ways to say one or more lower-case words. None of them is empty."""
    choices = [look_up(word) or _guess(word) for word in re.findall(r"[\w']+", spoken)]
    ways = (tuple(chain(*way)) for way in islice(product(*choices), _MAX_PRONUNCIATIONS))
    return [way or (_SOUND_INDEX[_ANY_PHONE],) for way in ways]


def look_up(word: str) -> list[Pronunciation]:
    """A word's pronunciations in CMUdict, which lists them as read, read(2) and so on."""
    names = chain([word], (f"{word}({number})" for number in count(2)))
    lines = [dictionary()[name] for name in takewhile(dictionary().__contains__, names)]
    return [tuple(_SOUND_INDEX[phone] for phone in line.split()) for line in lines]


def _guess(word: str) -> list[Pronunciation]:
    letters = re.sub(r"\W", "", unicodedata.normalize("NFKD", word))
    letters = re.sub(r"([b-df-hj-np-tv-z])\1", r"\1", letters)
    # A final e may be silent.
    forms = dict.fromkeys([letters, re.sub(r"(?<=..)e(?=[sd]?$)", "", letters)])
    return [
        tuple(_SOUND_INDEX[_SPELLINGS.get(part, _ANY_PHONE)] for part in _SPELLING.findall(form))
        for form in forms
    ]


@cache
def dictionary() -> dict[str, str]:
    text = lzma.decompress((files("avalign") / "assets" / "cmudict.txt.xz").read_bytes()).decode()
    return dict(line.split(" ", 1) for line in text.splitlines())
