"""A transformers tokenizer, as the aligner's `Vocabulary`."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from avalign.text.tokenizers import WORD_START
from avalign.text.vocabulary import Vocabulary


def read_vocabulary(tokenizer: Any, outputs: int, blank: int) -> Vocabulary:
    """The vocabulary of a model with `outputs` scores a frame. Its tokenizer may know more."""
    tokens = {text: index for text, index in tokenizer.get_vocab().items() if index < outputs}
    delimiter = tokens.get(getattr(tokenizer, "word_delimiter_token", ""), tokens.get(" "))
    marks = {*tokenizer.all_special_ids, blank, delimiter}
    spoken = {text: index for text, index in tokens.items() if index not in marks}
    if tokenizer.is_fast or any(text.startswith(WORD_START) for text in spoken):
        return WordPieces(tokenizer, spoken, blank)
    return Letters(spoken, blank, delimiter)


class Letters:
    """One token a character, in either case, and perhaps one between words."""

    def __init__(self, tokens: dict[str, int], blank: int, separator: int | None) -> None:
        self.blank = blank
        self.separator = separator
        letters = {text: index for text, index in tokens.items() if len(text) == 1}
        self._indices = {text.lower(): index for text, index in letters.items()} | letters
        self._texts = {index: text.lower() for text, index in letters.items()}
        if separator is not None:
            self._texts[separator] = " "

    def spell(self, word: str) -> list[int] | None:
        # Some alphabets hold accents, or the parts of a Korean syllable, as tokens of their own.
        for letters in (word, unicodedata.normalize("NFD", word)):
            if all(letter in self._indices for letter in letters):
                return [self._indices[letter] for letter in letters]
        return None

    def decode(self, tokens: Sequence[int]) -> str:
        text = "".join(self._texts.get(token, "") for token in tokens)
        return " ".join(unicodedata.normalize("NFC", text).split())


class WordPieces:
    """Subwords, of which the first marks the start of its word."""

    separator = None

    def __init__(self, tokenizer: Any, tokens: dict[str, int], blank: int) -> None:
        self.blank = blank
        self._tokenizer = tokenizer
        self._texts = {index: text for text, index in tokens.items()}

    def spell(self, word: str) -> list[int] | None:
        for cased in (word, word.upper()):
            tokens = self._tokenizer.encode(cased, add_special_tokens=False)
            if all(token in self._texts for token in tokens):
                return tokens
        return None

    def decode(self, tokens: Sequence[int]) -> str:
        pieces = [self._texts[token] for token in tokens if token in self._texts]
        return " ".join(self._tokenizer.convert_tokens_to_string(pieces).lower().split())
