"""What the aligner needs to know about a model's tokens."""

from collections.abc import Hashable, Sequence
from typing import Protocol


class Vocabulary(Hashable, Protocol):
    @property
    def blank(self) -> int: ...

    @property
    def separator(self) -> int | None:
        """The token between words, or None where a word's first token marks its start."""

    def spell(self, word: str) -> list[int] | None:
        """The tokens of one lower-case word, or None if the alphabet lacks one of its letters."""

    def decode(self, tokens: Sequence[int]) -> str:
        """Lower-case words separated by single spaces."""
