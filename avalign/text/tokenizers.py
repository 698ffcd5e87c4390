"""Our own models' tokens: characters or subwords, learnt from the training text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import tokenizers

BLANK = 0
"""CTC's blank. The attention decoder, which has no blank, starts and ends on it."""

_BLANK_PIECE = "<blank>"
WORD_START = "▁"


@dataclass(frozen=True)
class TokenizerSettings:
    kind: Literal["characters", "subwords"]
    size: int
    """The most subwords to learn. Characters ignore it."""
    closes_words: bool = False


@dataclass(frozen=True)
class Tokenizer:
    """Byte-pair encoding of normalised text. With no merges, the tokens are characters."""

    pieces: tuple[str, ...]
    merges: tuple[tuple[str, str], ...]
    closes_words: bool = False
    """Whether a separator follows the last word too, so that a live word is known to be over."""

    @classmethod
    def learn(cls, texts: Sequence[str], settings: TokenizerSettings) -> "Tokenizer":
        learner = tokenizers.Tokenizer(tokenizers.models.BPE())
        learner.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(WORD_START)
        trainer = tokenizers.trainers.BpeTrainer(
            vocab_size=settings.size if settings.kind == "subwords" else 0,
            special_tokens=[_BLANK_PIECE],
            # So that any English word can be aligned, whichever letters the corpus lacked.
            initial_alphabet=list("abcdefghijklmnopqrstuvwxyz'"),
            show_progress=False,
        )
        learner.train_from_iterator(texts, trainer)
        learnt = json.loads(learner.to_str())["model"]
        pieces = sorted(learnt["vocab"], key=learnt["vocab"].get)
        merges = tuple((left, right) for left, right in learnt["merges"])
        return cls(tuple(pieces), merges, settings.closes_words)

    @classmethod
    def of_letters(cls, letters: Sequence[str]) -> "Tokenizer":
        """The blank, the word separator, and then these."""
        return cls((_BLANK_PIECE, WORD_START, *letters), ())

    def __len__(self) -> int:
        return len(self.pieces)

    @property
    def blank(self) -> int:
        return BLANK

    @property
    def separator(self) -> int | None:
        return None if self.merges else self._numbers[WORD_START]

    def spell(self, word: str) -> list[int] | None:
        if not all(letter in self._numbers for letter in word):
            return None
        marked = WORD_START + word if self.merges else word
        return [token.id for token in self._encoder.tokenize(marked)]

    def encode(self, text: str) -> list[int]:
        """The tokens of normalised text. Words that cannot be spelled are left out."""
        gap = [] if self.separator is None else [self.separator]
        words = filter(None, map(self.spell, text.split()))
        tokens = [token for word in words for token in word + gap]
        return tokens if self.closes_words else tokens[: len(tokens) - len(gap)]

    def decode(self, tokens: Sequence[int]) -> str:
        text = "".join(self.pieces[token] for token in tokens if token != BLANK)
        return " ".join(text.replace(WORD_START, " ").split())

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {piece: number for number, piece in enumerate(self.pieces)}

    @cached_property
    def _encoder(self) -> tokenizers.models.BPE:
        return tokenizers.models.BPE(self._numbers, list(self.merges))
