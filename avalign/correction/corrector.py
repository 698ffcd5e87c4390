"""The one interface that commands see, met by our correctors and hub correctors alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from rapidfuzz.distance import Levenshtein

from avalign.correction.tokens import Token
from avalign.errors import UsageError


class Corrector(Protocol):
    @property
    def name(self) -> str: ...

    def correct(self, lines: Sequence[Sequence[str]]) -> list[list[str]]:
        """Each line's written words, corrected. A line may be empty, or of any length."""


@dataclass(frozen=True)
class Stretch:
    """Raw words, by their numbers, and what they became. Either may be none."""

    raw: range
    corrected: Sequence[str]
    is_edit: bool
    """False for one word that changed in case and punctuation at most."""


def correct_lines(corrector: Corrector, lines: Sequence[str]) -> list[str]:
    """Each line keeps its spacing, so indents and tab-separated columns stay."""
    if isinstance(lines, str):
        raise UsageError("expected a list of lines; for one text, pass text.splitlines()")
    corrected = corrector.correct([line.split() for line in lines])
    return [_spaced_as(line, words) for line, words in zip(lines, corrected, strict=True)]


def _spaced_as(line: str, words: Sequence[str]) -> str:
    body, raw = line.rstrip(), line.split()
    text, *gaps = re.split(r"\S+", f"{body} ")
    for stretch in stretches(raw, words):
        gap = "".join(gaps[n] for n in stretch.raw)
        if stretch.corrected and any("\t" in gaps[n] for n in stretch.raw[:-1]):
            # There is no telling which column each new word belongs to, so the old ones stay.
            text += "".join(raw[n] + gaps[n] for n in stretch.raw)
            continue
        if stretch.is_edit:
            gap = "\t" * gap.count("\t") or " " * bool(stretch.corrected)
        text += " ".join(stretch.corrected) + gap
    return text.rstrip(" ") + line[len(body) :]


def stretches(raw: Sequence[str], corrected: Sequence[str]) -> list[Stretch]:
    """Covers both texts in order. Edits that touch each other are one."""
    said, meant = ([Token.read(word).word for word in text] for text in (raw, corrected))
    found, here, there = [], 0, 0
    for same in Levenshtein.opcodes(said, meant).as_matching_blocks():
        if (here, there) != (same.a, same.b):
            found.append(Stretch(range(here, same.a), corrected[there : same.b], is_edit=True))
        here, there = same.a + same.size, same.b + same.size
        found += [
            Stretch(range(n, n + 1), [word], is_edit=False)
            for n, word in enumerate(corrected[same.b : there], same.a)
        ]
    return found
