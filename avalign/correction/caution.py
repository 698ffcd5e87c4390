"""Handicaps, in nats, for the edits that could undo what was really said.

A tagger learns from text with far more faults than speech has, and it takes whatever its few
books lack for one more. So its lead counts in full only where the spelling bears it out.
"""

import math
from collections.abc import Sequence
from itertools import groupby

from num2words import num2words

from avalign.correction.lexicon import Lexicon, is_known
from avalign.correction.word_noise import FILLERS

REAL_WORDS = 2.0
"""For any edit to words that could all have been said as they stand."""
_RARE_WORD = 6.0
_COMMON_SHARE = 1 / 2000
_NUMBERS = {
    *map(num2words, [*range(20), *range(20, 100, 10)]),
    "hundred",
    "thousand",
    "oh",
    "point",
}


def for_replacing(word: str, others: Sequence[str], lexicon: Lexicon) -> float:
    """It is no argument against "thee" that "the" was commoner in the books: only context is."""
    if not is_known(word):
        return 0.0
    if _is_common(word, lexicon):
        return REAL_WORDS
    own, *rivals = (lexicon.counts.get(each, 0) + 1 for each in (word, *others))
    return REAL_WORDS + max(math.log(min(rivals) / own), 0.0)


def for_joining(word: str, following: str, lexicon: Lexicon) -> float:
    return 0.0 if _looks_cut(word, lexicon) or _looks_cut(following, lexicon) else REAL_WORDS


def for_deleting(words: Sequence[str], doubted: Sequence[bool], lexicon: Lexicon) -> list[float]:
    """For each word. Neighbours that the tagger would all delete are judged together."""
    handicaps: list[float] = []
    for is_doubted, run in groupby(doubted):
        start, width = len(handicaps), len(list(run))
        handicaps += [_for_run(words, start, width, lexicon) if is_doubted else 0.0] * width
    return handicaps


def _for_run(words: Sequence[str], start: int, width: int, lexicon: Lexicon) -> float:
    run = words[start : start + width]
    before, after = words[max(start - width, 0) : start], words[start + width : start + 2 * width]
    if all(word in _NUMBERS for word in run):
        return math.inf  # No context can tell whether "five five" was meant.
    if run in (before, after):
        return REAL_WORDS
    if width > 1:
        is_seam = any(w in FILLERS or _looks_cut(w, lexicon) for w in (*before[-1:], *run))
        return 0.0 if is_seam else REAL_WORDS
    (word,) = run
    if word in FILLERS or "".join(before).endswith(word) or "".join(after).startswith(word):
        return 0.0
    return _RARE_WORD if is_known(word) and not _is_common(word, lexicon) else REAL_WORDS


def _is_common(word: str, lexicon: Lexicon) -> bool:
    """Whether the books showed the tagger its proper uses, and not only its uses as noise."""
    return lexicon.counts.get(word, 0) >= _COMMON_SHARE * lexicon.total


def _looks_cut(word: str, lexicon: Lexicon) -> bool:
    return not lexicon.counts.get(word) or (len(word) == 1 and word not in "ai")
