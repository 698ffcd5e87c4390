"""Training pairs, each made when it is asked for, from its number and a seed alone."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from avalign.correction.lexicon import Lexicon
from avalign.correction.noise import NOISE_TYPES, bare, spoilt
from avalign.correction.oddities import with_oddities
from avalign.correction.tokens import STOPS, Token
from avalign.errors import TextError
from avalign.text.normaliser import normalise

_PASSAGE_BYTES = 700
_DASHES = re.compile(r"\s*(?:--+|[—–]| - )\s*")
_SPOKEN_TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint"}
# Books lack the contractions of speech.
_CONTRACTIBLE = re.compile(
    r"\b(?:(do|does|did|is|are|was|were|has|have|had|could|would|should) (not)"
    r"|(it|he|she|that|there|what) (is)|(we|you|they) (are|have|will)|(I) (am|have|will)) (?=\w)",
    re.IGNORECASE,
)
_ENDINGS = {"not": "n't", "is": "'s", "are": "'re", "have": "'ve", "will": "'ll", "am": "'m"}
# The faults that take the most learning come the most often.
_ANY_FAULTS = {name: 1.0 for name in NOISE_TYPES if name != "overlap"} | {
    "homophones": 2.0,
    "tense": 1.5,
    "articles": 1.5,
    "repeated_phrases": 0.5,
    "mishearings": 0.5,
}
# A recogniser that hears a whole recording makes no others, so they are no sign of the others.
HEARING_FAULTS = {
    "mishearings": 4.0,
    "misspellings": 2.0,
    "homophones": 1.5,
    "merged_words": 1.0,
    "split_words": 1.0,
}


@dataclass(frozen=True)
class Pair:
    raw: list[Token]
    clean: list[Token]
    is_real: bool = False
    """From a recogniser, in which case `clean` has no case or punctuation to learn from."""


@dataclass(frozen=True)
class CleanText:
    """A part of a UTF-8 file, of any size: only a passage at a time is in memory."""

    path: Path
    first_share: float = 0.0
    last_share: float = 1.0

    def words(self) -> Iterator[str]:
        try:
            with self.path.open(encoding="utf-8") as file:
                while block := file.read(1 << 16):
                    text = unicodedata.normalize("NFC", block).lower().replace("’", "'")
                    yield from re.findall(r"[^\W\d_]+(?:'\w+)*", text)
        except UnicodeDecodeError as error:
            raise TextError(f"{self.path}: not UTF-8 text; save it as UTF-8") from error

    def passage(self, words: int, random: Generator, *, spoken: bool) -> list[Token]:
        """About so many words, from a random place. Half of the passages are whole sentences."""
        size = self.path.stat().st_size
        first, last = self.first_share * size, self.last_share * size - _PASSAGE_BYTES
        with self.path.open("rb") as file:
            file.seek(max(int(random.uniform(min(first, last), last)), 0))
            text = file.read(_PASSAGE_BYTES).decode(errors="ignore")
        if random.random() < 0.25:
            text = _CONTRACTIBLE.sub(_contracted, text)
        tokens = clean_tokens(text, spoken=spoken)[1:-1]
        if random.random() < 0.5:
            ends = [n + 1 for n, token in enumerate(tokens) if token.mark in STOPS]
            start = next((end for end in ends if end + words <= len(tokens)), 0)
            stop = max((end for end in ends if start + 3 < end <= start + words), default=None)
            return tokens[start : stop or start + words]
        return tokens[:words]


def clean_tokens(text: str, *, spoken: bool) -> list[Token]:
    """If `spoken`, figures, titles and hyphenated words are as a recogniser would write them."""
    tokens = []
    for written in _DASHES.sub(", ", text.replace("_", "")).split():
        token = Token.read(written)
        if token.word in _SPOKEN_TITLES:
            title = _SPOKEN_TITLES[token.word] if spoken else token.word
            tokens.append(replace(token, word=title, mark="" if spoken else token.mark))
        elif token.is_plain or not spoken:
            tokens.append(token)
        else:
            tokens += token.respelt(normalise(written))
    return tokens


def made_pair(text: CleanText, lexicon: Lexicon, random: Generator) -> Pair:
    """Some pairs are clean and some dense with faults, so that a model learns to tell which."""
    is_bare = random.random() < 0.8
    length = int(random.integers(10, 37))
    passage = text.passage(length, random, spoken=is_bare and random.random() < 0.85)
    clean = with_oddities(passage, random)
    kind = random.choice(["clean", "windows", "heard", "words"], p=[0.07, 0.25, 0.16, 0.52])
    if kind == "windows":
        weights = _ANY_FAULTS if random.random() < 0.4 else HEARING_FAULTS
        faults = [*drawn_faults(weights, len(clean), random.exponential(0.05), random), "overlap"]
    else:
        weights = _ANY_FAULTS if kind == "words" else HEARING_FAULTS
        faults = drawn_faults(
            weights, len(clean), random.uniform(0.04, 0.26) * (kind != "clean"), random
        )
    raw = spoilt(clean, faults, lexicon, random)
    return Pair(bare(raw) if is_bare else raw, clean)


def drawn_faults(
    weights: dict[str, float], words: int, rate: float, random: Generator
) -> list[str]:
    """The names of the faults that strike so many words."""
    chances = np.array([*weights.values()]) / sum(weights.values())
    return random.choice([*weights], random.binomial(words, min(rate, 1.0)), p=chances).tolist()


def real_pairs(paths: Sequence[Path]) -> list[Pair]:
    """The distinct pairs in files named hypotheses.jsonl, which `avalign evaluate` writes."""
    texts = dict.fromkeys(pair for path in paths for pair in _texts_in(path))
    return [
        Pair(list(map(Token, raw.split())), list(map(Token, clean.split())), is_real=True)
        for raw, clean in texts
    ]


def _texts_in(path: Path) -> list[tuple[str, str]]:
    """Each hypothesis with its reference, where both have words."""
    remedy, texts = "give the hypotheses.jsonl of avalign evaluate", []
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
                texts.append((normalise(row["hypothesis"]), normalise(row["reference"])))
            except (ValueError, KeyError, TypeError) as error:
                raise TextError(
                    f"{path}: line {number} lacks a reference and a hypothesis; {remedy}"
                ) from error
    if not (texts := list(filter(all, texts))):
        raise TextError(f"{path}: has no line with words in its reference and hypothesis; {remedy}")
    return texts


def _contracted(phrase: re.Match[str]) -> str:
    first, second = filter(None, phrase.groups())
    return f"{first}{_ENDINGS[second.lower()]} "
