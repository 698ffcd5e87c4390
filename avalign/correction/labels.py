"""The edits that turn raw words into clean ones, as a label for each raw word."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np
from numba import njit
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist


class Action(IntEnum):
    KEEP = 0
    DELETE = 1
    REPLACE = 2
    JOIN = 3
    """With the next word."""
    SPLIT = 4


@dataclass
class Label:
    action: Action = Action.KEEP
    clean: range = range(0)
    """The clean words that this one becomes."""
    missing: int | None = None
    """The clean word that is missing just before this one."""


# How many raw and clean words each step takes. Of equally cheap steps, the first is chosen.
_STEPS = ((1, 1), (2, 1), (1, 2), (1, 0), (0, 1))
_PAIR, _JOIN, _SPLIT, _DELETE, _INSERT = range(len(_STEPS))
_ACTIONS = {_PAIR: Action.REPLACE, _JOIN: Action.JOIN, _SPLIT: Action.SPLIT, _DELETE: Action.DELETE}
# Opening a run of deletions costs extra, so that an overlap goes in one piece.
_OPENING = 30
_IMPOSSIBLE = 10**9


def labels_for(raw: Sequence[str], clean: Sequence[str]) -> list[Label]:
    """Of words that come twice, it is always the later ones that go."""
    labels = [Label() for _ in raw]
    choices = _cheapest_steps(_costs(raw, clean))
    here, there, step = 0, 0, _PAIR
    while here < len(raw):
        step = int(choices[here, there, int(step == _DELETE)])
        raws, cleans = _STEPS[step]
        if step == _INSERT:
            labels[here].missing = there
        else:
            is_kept = step == _PAIR and raw[here] == clean[there]
            labels[here].action = Action.KEEP if is_kept else _ACTIONS[step]
            labels[here].clean = range(there, there + cleans)
        here, there = here + raws, there + cleans
    return labels


def _costs(raw: Sequence[str], clean: Sequence[str]) -> NDArray[np.int64]:
    """(raw + 1, clean + 1, steps): the cost of each step from each place."""
    costs = np.full((len(raw) + 1, len(clean) + 1, len(_STEPS)), _IMPOSSIBLE)
    unlike = cdist(raw, clean, scorer=Indel.normalized_distance)
    costs[:-1, :-1, _PAIR] = np.where(unlike > 0, 90 + 50 * unlike, 0)
    raws, cleans = np.array(raw, str), np.array(clean, str)
    for here, (word, following) in enumerate(pairwise(raw)):
        is_whole = (cleans == word + following) | (cleans == f"{word}'{following}")
        costs[here, :-1, _JOIN][is_whole] = 80
    for there, (word, following) in enumerate(pairwise(clean)):
        costs[:-1, there, _SPLIT][raws == word + following] = 80
    costs[:-1, :, _DELETE] = 80
    costs[:, :-1, _INSERT] = 110
    return costs


@njit(cache=True)
def _cheapest_steps(costs: NDArray[np.int64]) -> NDArray[np.int8]:
    """(raw + 1, clean + 1, 2): the step to take, by whether a deletion led to the place."""
    rows, columns, _ = costs.shape
    to_end = np.full((rows, columns, 2), _IMPOSSIBLE)
    to_end[-1, -1] = 0
    choices = np.zeros((rows, columns, 2), np.int8)
    for here in range(rows - 1, -1, -1):
        for there in range(columns - 1, -1, -1):
            for step, (raws, cleans) in enumerate(_STEPS):
                if costs[here, there, step] == _IMPOSSIBLE:
                    continue
                deletes = int(step == _DELETE)
                rest = costs[here, there, step] + to_end[here + raws, there + cleans, deletes]
                for deleted in range(2):
                    total = rest + _OPENING * deletes * (1 - deleted)
                    if total < to_end[here, there, deleted]:
                        to_end[here, there, deleted], choices[here, there, deleted] = total, step
    return choices
