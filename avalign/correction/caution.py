"""Handicaps, in nats, for the edits that could undo what was really said.

A tagger learns from text with far more faults than speech has, and it takes whatever its few
books lack for one more. So its lead counts in full only where the spelling bears it out.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from num2words import num2words
from rapidfuzz.distance import Levenshtein

from avalign.correction.lexicon import Lexicon, could_be_word, is_known
from avalign.correction.word_noise import FILLERS, FILLING_WORDS

DOUBTFUL = 2.0
_UNEXPLAINED = 5.0
_COMMON_SHARE = 1 / 2000
_NUMBERS = {
    *map(num2words, [*range(20), *range(20, 100, 10)]),
    *("hundred", "thousand", "million", "billion", "oh", "point"),
}


def for_replacing(word: str, other: str, lexicon: Lexicon) -> float:
    if could_be_word(word):
        return _for_real_word(word, [other], lexicon)
    slips = Levenshtein.distance(word, other)
    if slips == 1 or other.startswith(word) or other.endswith(word):
        return 0.0
    # It is most often a rare word that the lexicon lacks, so a far-off guess would mislead.
    return DOUBTFUL if slips == 2 else math.inf


def for_splitting(word: str, halves: Sequence[str], lexicon: Lexicon) -> float:
    """Many a name or misspelling can be cut into two words."""
    return _for_real_word(word, halves, lexicon) if is_known(word) else DOUBTFUL


def for_joining(word: str, following: str, lexicon: Lexicon) -> float:
    return 0.0 if _looks_cut(word, lexicon) or _looks_cut(following, lexicon) else DOUBTFUL


def deletion_leads(words: Sequence[str], leads: Sequence[float], lexicon: Lexicon) -> list[float]:
    """`leads`, less their handicaps. A run of doubted words shares one, to go whole or stay."""
    shared: list[float] = []
    for is_doubted, group in groupby(leads, lambda lead: lead > 0):
        run = list(group)
        start, stop = len(shared), len(shared) + len(run)
        if is_doubted:
            handicap = _for_run(words[:start], words[start:stop], words[stop:], lexicon)
            run = [fmean(run) - handicap] * len(run)
        shared += run
    return shared


def _for_real_word(word: str, others: Sequence[str], lexicon: Lexicon) -> float:
    """That "the" is commoner in the books is no argument against "thee": only context is."""
    own, *rivals = (lexicon.counts.get(each, 0) + 1 for each in (word, *others))
    is_rare = own < _COMMON_SHARE * lexicon.total
    return DOUBTFUL + is_rare * max(math.log(min(rivals) / own), 0.0)


def _for_run(
    before: Sequence[str], run: Sequence[str], after: Sequence[str], lexicon: Lexicon
) -> float:
    words = [word for word in run if word not in FILLERS]
    if words and set(words) <= _NUMBERS:
        return math.inf  # No context can tell whether "five five" was meant.
    if run == [*before, *after]:
        return _UNEXPLAINED  # A whole line of one phrase twice is a cry: "come back come back".
    twins = before[-len(run) :], after[: len(run)]
    if run in twins or " ".join(run) in FILLING_WORDS:
        return DOUBTFUL
    if not words:
        return 0.0
    if len(run) == 1:
        is_fragment = "".join(twins[0]).endswith(run[0]) or "".join(twins[1]).startswith(run[0])
        return 0.0 if is_fragment else _UNEXPLAINED
    # A window spoils a phrase at its edges. One that differs only within is a figure of speech.
    if any(len(twin) == len(run) and (twin[0], twin[-1]) == (run[0], run[-1]) for twin in twins):
        return _UNEXPLAINED
    near = [*before[-len(run) - 2 :], *after[: len(run) + 2]]
    if not any(n.startswith(w) or n.endswith(w) for w in words if len(w) > 1 for n in near):
        return _UNEXPLAINED
    is_seam = any(_looks_cut(word, lexicon) for word in (*before[-1:], *run))
    return 0.0 if is_seam else DOUBTFUL


def _looks_cut(word: str, lexicon: Lexicon) -> bool:
    return not lexicon.counts.get(word) or (len(word) == 1 and word not in "ai")
