"""Written words, taken apart into what is said and how it is dressed."""

import re
from dataclasses import dataclass, replace

CASES = ("lower", "capital", "upper")
MARKS = ("", ",", ".", "?", "!", ";", ":")
STOPS = (".", "?", "!")

# A decomposed accent belongs to its word, although \w leaves it out.
_PARTS = re.compile(r"(\W*)(.*[\w\u0300-\u036f]|)(\W*)", re.DOTALL)
_PLAIN = re.compile(r"[a-z]+(?:'[a-z]+)*")


@dataclass(frozen=True, slots=True)
class Token:
    word: str
    """In lower case, without the punctuation around it."""
    case: str = "lower"
    mark: str = ""
    """Which of `MARKS` follows it."""

    @classmethod
    def read(cls, written: str) -> "Token":
        _, core, after = parts(written)
        is_upper = len(core) > 1 and core.isupper()
        case = "upper" if is_upper else "capital" if core[:1].isupper() else "lower"
        mark = next((character for character in after if character in MARKS), "")
        return cls(core.lower().replace("’", "'") or written, case, mark)

    @property
    def is_plain(self) -> bool:
        """Only plain words are edited: no figure, address or foreign spelling."""
        return len(self.word) <= 40 and bool(_PLAIN.fullmatch(self.word))

    def respelt(self, words: str) -> list["Token"]:
        """Any number of other words, in this one's case and punctuation."""
        tokens = [Token(word) for word in words.split()]
        if tokens:
            tokens[0] = replace(tokens[0], case=self.case)
            tokens[-1] = replace(tokens[-1], mark=self.mark)
        return tokens

    def __str__(self) -> str:
        return in_case(self.word, self.case) + self.mark


def parts(written: str) -> tuple[str, str, str]:
    """The punctuation before a word, the word, and the punctuation after it."""
    return _PARTS.fullmatch(written).groups()  # type: ignore[union-attr, return-value]


def in_case(word: str, case: str) -> str:
    if case == "upper":
        return word.upper()
    return word[:1].upper() + word[1:] if case == "capital" else word


def as_written(word: str) -> str:
    """A lower-case word as it stands within a sentence."""
    return word.capitalize() if word.split("'")[0] == "i" else word
