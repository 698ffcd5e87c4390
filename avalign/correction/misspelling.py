"""Spelling a word by ear, as a recogniser without a language model does."""

import re

from numpy.random import Generator

from avalign.correction.lexicon import Lexicon

_ALIKE = """a e i o u; ee ea ie y i e; ai ay a ey; o oa ow ou; oo u ew ou; er ar or ur a our;
    c k ck ch q; s c ss z; f ph ff v gh; t d tt ed th; b p v; m n ng; g j ge k; l ll le al el;
    sh ti ch ci s; w wh; x cks; r rr"""
_GROUPS = [group.split() for group in _ALIKE.split(";")]


def misspelt(word: str, random: Generator) -> str:
    """`word` with one sound spelt otherwise, one letter lost or one gained."""
    place, chance = int(random.integers(len(word))), random.random()
    swaps = [
        (found.span(), group)
        for group in _GROUPS
        for spelling in group
        for found in re.finditer(spelling, word)
    ]
    if swaps and chance < 0.65:
        (start, end), group = swaps[random.integers(len(swaps))]
        others = [spelling for spelling in group if spelling != word[start:end]]
        return word[:start] + others[random.integers(len(others))] + word[end:]
    if chance < 0.88 and len(word) > 1:
        return (word[:place] + word[place + 1 :]).strip("'")
    return word[: place + 1] + random.choice([word[place], *"eeastnh"]) + word[place + 1 :]


def misheard(word: str, lexicon: Lexicon, random: Generator) -> str:
    """A misspelling, which recognisers tend to turn into a real word."""
    tries = [misspelt(word, random) for _ in range(3)]
    tries.append(misspelt(tries[0] or word, random))
    real = [each for each in tries if lexicon.counts.get(each)] + lexicon.homophones(word)
    choices = real if real and random.random() < 0.7 else tries
    return choices[random.integers(len(choices))]
