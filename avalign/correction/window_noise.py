"""What comes of hearing speech through overlapping windows, and simply joining their texts."""

from collections.abc import Sequence
from itertools import accumulate

from numpy.random import Generator

from avalign.correction.lexicon import Lexicon
from avalign.correction.misspelling import misheard
from avalign.correction.tokens import Token

_PAUSES_S = {"": 0.0, ",": 0.2}
_LONG_PAUSE_S = 0.5
_STRAY_WORDS = ("a", "the", "and", "i", "in", "it", "an", "to", "of", "at", "as", "is", "he", "o")


def through_windows(tokens: Sequence[Token], lexicon: Lexicon, random: Generator) -> list[Token]:
    """Words in an overlap come twice, and those at a window's edge come in part."""
    letter_s = random.uniform(0.055, 0.09)
    lengths_s = [(len(t.word) + 1) * letter_s * random.uniform(0.75, 1.25) for t in tokens]
    pauses_s = [_PAUSES_S.get(t.mark, _LONG_PAUSE_S) * random.uniform(0, 2) for t in tokens]
    starts_s = list(accumulate(map(sum, zip(lengths_s, pauses_s, strict=True)), initial=0.0))
    hop_s, overlap_s = random.uniform(2.5, 5.5), random.triangular(0.0, 1.0, 1.9)
    # Some recognisers keep only whole words, or spell exactly what they heard.
    is_whole, garbling = random.random() < 0.15, random.choice([0.0, 0.45, 0.45, 0.6])
    heard: list[Token] = []
    opens_s = -random.uniform(0, hop_s)
    while opens_s + overlap_s < starts_s[-1]:
        closes_s = opens_s + hop_s + overlap_s
        for token, start_s, length_s in zip(tokens, starts_s, lengths_s, strict=False):
            first, last = (opens_s - start_s) / length_s, (closes_s - start_s) / length_s
            if first >= 1 or last <= 0:
                continue
            if is_whole or not token.is_plain:
                heard += [token] if first < 0.5 <= last else []
            elif first > 0 or last < 1:
                heard += token.respelt(_part(token.word, first, last, garbling, lexicon, random))
            elif min(start_s - opens_s, closes_s - start_s - length_s) < 0.5:
                is_misheard = random.random() < 0.15 * garbling
                heard += (
                    token.respelt(misheard(token.word, lexicon, random)) if is_misheard else [token]
                )
            else:
                heard.append(token)
        opens_s += hop_s
    return heard or list(tokens)


def _part(
    word: str, first: float, last: float, garbling: float, lexicon: Lexicon, random: Generator
) -> str:
    """What is made of the sound between two shares of a word's length."""
    part = word[round(max(first, 0) * len(word)) : round(last * len(word))].strip("'")
    if not part or (len(part) < min(3, len(word)) and random.random() < 0.4):
        return ""
    if random.random() >= garbling * (0.3 if part == word else 1):
        return part
    if len(part) < 4 and random.random() < 0.4:
        return str(random.choice(_STRAY_WORDS))
    return misheard(part, lexicon, random)
