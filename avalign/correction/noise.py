"""Spoiling clean text as speakers and recognisers do. All chance comes from the given generator."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from avalign.correction.lexicon import Lexicon
from avalign.correction.tokens import Token
from avalign.correction.window_noise import through_windows
from avalign.correction.word_noise import PAIR_FAULTS, WORD_FAULTS, Site

_FAULTS = WORD_FAULTS | PAIR_FAULTS
NOISE_TYPES = (*_FAULTS, "overlap")


def spoilt(
    tokens: Sequence[Token], faults: Sequence[str], lexicon: Lexicon, random: Generator
) -> list[Token]:
    """`tokens` with one fault for each name in `faults`, where a word lends itself to it."""
    struck = [[token] for token in tokens]
    free = {n for n, token in enumerate(tokens) if token.is_plain}
    words = ["", *(token.word for token in tokens), ""]
    for name in (name for name in faults if name in _FAULTS):
        width = 2 if name in PAIR_FAULTS else 1
        for n in _rare_first(sorted(free), tokens, lexicon, random):
            site = Site(words[n], words[n + 1], words[n + 2], lexicon, random)
            if n + width - 1 in free and (choices := _FAULTS[name](site)):
                whole = Token(site.word, tokens[n].case, tokens[n + width - 1].mark)
                struck[n + width - 1] = []
                struck[n] = whole.respelt(choices[int(random.integers(len(choices)))])
                free -= {n, n + width - 1}
                break
    noisy = [token for group in struck for token in group] or list(tokens)
    return through_windows(noisy, lexicon, random) if "overlap" in faults else noisy


def bare(tokens: Sequence[Token]) -> list[Token]:
    """With case and punctuation lost."""
    return [Token(token.word) for token in tokens]


def _rare_first(
    places: list[int], tokens: Sequence[Token], lexicon: Lexicon, random: Generator
) -> list[int]:
    """A random order that leans a little against "the" and "to", which would take most faults."""
    counts = [lexicon.counts.get(tokens[n].word, 0) for n in places]
    keys = 0.15 * np.log(np.add(counts, 100)) - random.gumbel(size=len(places))
    return [places[n] for n in keys.argsort()]
