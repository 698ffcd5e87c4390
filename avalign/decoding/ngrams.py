"""N-grams over any symbols, with interpolated modified Kneser-Ney smoothing.

The smoothing is that of Chen and Goodman (1998). What it leaves over below the unigrams is
returned to the caller, who shares it out among all symbols, seen or not.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avalign.decoding.compiled import compiled_step

ROOT = 0
"""The node of the empty context."""

# For counts of 1, 2 and more, where a text is too small or too regular to estimate them from.
_PLAIN_DISCOUNTS = (0.5, 1.0, 1.5)


class Ngrams(NamedTuple):
    """A tree with a node for each n-gram, shortest first. Siblings are in their symbols' order."""

    symbols: NDArray[np.int32]
    """The n-gram's last symbol."""
    shorter: NDArray[np.int32]
    """The node of the n-gram without its first symbol."""
    first_children: NDArray[np.int32]
    """The children of node `n` are `first_children[n]` up to `first_children[n + 1]`."""
    shares_before: NDArray[np.float64]
    """The running sum of each node's discounted share of its parent, from 0 before the first."""

    def is_sound(self) -> bool:
        """Whether every walk ends, and stays inside the arrays. Compiled code does not check."""
        nodes = len(self.symbols)
        return bool(
            [each.dtype for each in self] == [np.int32] * 3 + [np.float64]
            and [each.shape for each in self] == [(nodes,)] * 2 + [(nodes + 1,)] * 2
            and nodes > 0
            and (self.shorter[1:].view(np.uint32) < np.arange(1, nodes)).all()
            and (np.diff(self.first_children, prepend=0, append=nodes) >= 0).all()
        )


def count_ngrams(text: NDArray[np.int32], reach: NDArray[np.int8]) -> Ngrams:
    """`reach` is the length of the longest n-gram that may end at each symbol of `text`."""
    base = int(text.max()) + 1
    keys, shorter, counts = [np.zeros(1, np.int64)], [np.zeros(1, np.int32)], [np.zeros(1, int)]
    ending_at = np.full(len(text), ROOT, np.int32)
    for length in range(1, reach.max() + 1):
        fits = reach >= length
        extended = np.roll(ending_at, 1)[fits].astype(np.int64) * base + text[fits]
        distinct, which, seen = np.unique(extended, return_inverse=True, return_counts=True)
        shorter.append(np.empty(len(distinct), np.int32))
        shorter[-1][which] = ending_at[fits]
        ending_at[fits] = which + sum(map(len, keys))
        keys.append(distinct)
        counts.append(seen)
    parents, symbols = (part.astype(np.int32) for part in np.divmod(np.concatenate(keys), base))
    nodes, links = len(symbols), np.concatenate(shorter)

    # A shorter n-gram counts once for each symbol that was seen before it.
    preceded = np.bincount(links[1:], minlength=nodes)
    adjusted = np.where(preceded > 0, preceded, np.concatenate(counts))
    by_length = np.split(adjusted, np.cumsum([len(each) for each in keys])[:-1])
    kept = np.concatenate([[0.0], *(each - _discounts(each) for each in by_length[1:])])
    shares = kept / np.bincount(parents[1:], adjusted[1:])[parents]
    first_children = np.searchsorted(parents[1:], np.arange(nodes + 1)) + 1
    return Ngrams(symbols, links, first_children.astype(np.int32), np.r_[0.0, shares.cumsum()])


def _discounts(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """What to take from each count of one length's n-grams."""
    having, sizes = np.bincount(counts.clip(max=5), minlength=6)[1:5], np.arange(1, 4)
    discounts = np.array(_PLAIN_DISCOUNTS)
    if having.all():
        rarity = having[0] / (having[0] + 2 * having[1])
        estimated = sizes - (sizes + 1) * rarity * having[1:] / having[:-1]
        discounts = estimated if (estimated > 0).all() else discounts
    return discounts[counts.clip(max=3) - 1]


@compiled_step
def share_of(ngrams: Ngrams, context: int, low: int, high: int) -> tuple[float, float]:
    """The probability of the symbols from `low` up to `high`, and what smoothing left over."""
    before = ngrams.shares_before
    share, left = 0.0, 1.0
    while True:
        first, stop = ngrams.first_children[context], ngrams.first_children[context + 1]
        start = _first_from(ngrams.symbols, first, stop, low)
        share += left * (before[_first_from(ngrams.symbols, start, stop, high)] - before[start])
        left *= 1 - (before[stop] - before[first])
        if context == ROOT:
            return share, left
        context = ngrams.shorter[context]


@compiled_step
def context_after(ngrams: Ngrams, context: int, symbol: int) -> int:
    """The longest known n-gram that ends the context with `symbol` added."""
    while True:
        stop = ngrams.first_children[context + 1]
        child = _first_from(ngrams.symbols, ngrams.first_children[context], stop, symbol)
        if child < stop and ngrams.symbols[child] == symbol:
            return child
        if context == ROOT:
            return ROOT
        context = ngrams.shorter[context]


@compiled_step
def _first_from(symbols: NDArray[np.int32], start: int, stop: int, symbol: int) -> int:
    while start < stop:
        middle = (start + stop) // 2
        if symbols[middle] < symbol:
            start = middle + 1
        else:
            stop = middle
    return start
