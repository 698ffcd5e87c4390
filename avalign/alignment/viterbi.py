"""The cheapest path through a graph of states, within a band of states for each frame."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

SILENT = -1
"""The column of a state that takes no frame. Arcs into it must come from lower states."""

_BLOCK_FRAMES = 4096
_BLOCK_CELLS = 32_000_000
_KEPT_CELLS = 48_000_000


class Graph(NamedTuple):
    """Paths run from the first state to the last, which are both `SILENT`."""

    columns: NDArray[np.int32]
    """For each state, its column in the frames' costs."""
    first_arcs: NDArray[np.int32]
    """The arcs into state `s`, at most 256, are `first_arcs[s]` up to `first_arcs[s + 1]`."""
    sources: NDArray[np.int32]
    arc_costs: NDArray[np.float32]


def cheapest_path(
    graph: Graph, costs_of: Callable[[slice], NDArray[np.float32]], band: NDArray[np.int64]
) -> NDArray[np.int32] | None:
    """The state of each frame, or None if there is no path.

    `costs_of` gives (frames, columns) for a slice of frames, and `band` is (frames, 2): the range
    of states to try. Memory holds the choices of the last blocks of frames only. Of earlier
    blocks it holds the opening totals, from which they are run again on the way back.
    """
    cells = np.cumsum(band[:, 1] - band[:, 0])
    block_ids = cells // _BLOCK_CELLS + np.arange(len(band)) // _BLOCK_FRAMES
    edges = [0, *(np.flatnonzero(np.diff(block_ids)) + 1), len(band)]
    blocks = [slice(start, stop) for start, stop in pairwise(edges)]

    low, totals = 0, _opening_totals(graph, band[0, 1])
    rows = np.full(2 * len(graph.columns), np.inf)
    checkpoints, kept = [], []
    for block in blocks:
        checkpoints.append((low, totals))
        totals, choices = _advance(graph, costs_of(block), band[block], low, totals, rows)
        if cells[-1] - cells[block.stop - 1] < _KEPT_CELLS:
            kept.append(choices)
        low = int(band[block.stop - 1, 0])
    state = len(graph.columns) - 1
    if state != low + len(totals) - 1 or np.isinf(totals[-1]):
        return None

    path = np.empty(len(band), np.int32)
    for block, checkpoint in zip(reversed(blocks), reversed(checkpoints), strict=True):
        if kept:
            choices = kept.pop()
        else:
            _, choices = _advance(graph, costs_of(block), band[block], *checkpoint, rows)
        state = _trace_back(graph, band[block], choices, state, path[block])
    return path


@njit(cache=True)
def _opening_totals(graph: Graph, stop: int) -> NDArray[np.float64]:
    """What it costs to reach each state before the first frame."""
    totals = np.full(stop, np.inf)
    totals[0] = 0.0
    for state in range(stop):
        if graph.columns[state] == SILENT:
            for arc in range(graph.first_arcs[state], graph.first_arcs[state + 1]):
                totals[state] = min(
                    totals[state], totals[graph.sources[arc]] + graph.arc_costs[arc]
                )
    return totals


@njit(cache=True)
def _advance(
    graph: Graph, costs: NDArray, band: NDArray, last_low: int, last_totals: NDArray, rows: NDArray
) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """The totals after a block of frames, and the arc by which each cell of its band is reached.

    `rows` has room for two totals of each state. It is infinite outside the bands of this frame and
    the last, so no arc needs a check; and it is left all infinite.
    """
    columns, first_arcs, sources, arc_costs = graph
    choices = np.empty((band[:, 1] - band[:, 0]).sum(), np.uint8)
    # Unsigned indices spare the compiled code its test for negative ones.
    cell, last, now, one = uint64(0), uint64(0), uint64(len(columns)), uint64(1)
    was_low, was_high = uint64(last_low), uint64(last_low + len(last_totals))
    rows[was_low:was_high] = last_totals
    for frame in range(len(band)):
        low, high = uint64(band[frame, 0]), uint64(band[frame, 1])
        for state in range(low, high):
            column, first = columns[state], uint64(first_arcs[state])
            row, best, choice = now if column == SILENT else last, np.inf, first
            for arc in range(first, uint64(first_arcs[state + one])):
                total = rows[row + uint64(sources[arc])] + arc_costs[arc]
                if total < best:
                    best, choice = total, arc
            rows[now + state] = best if column == SILENT else best + costs[frame, uint64(column)]
            choices[cell] = choice - first
            cell += one
        rows[last + was_low : last + was_high] = np.inf
        last, now, was_low, was_high = now, last, low, high
    totals = rows[last + was_low : last + was_high].copy()
    rows[last + was_low : last + was_high] = np.inf
    return totals, choices


@njit(cache=True)
def _trace_back(graph: Graph, band: NDArray, choices: NDArray, state: int, path: NDArray) -> int:
    """Fill `path` for a block that ends in `state`; return the state before the block."""
    row = len(choices)
    for frame in range(len(band) - 1, -1, -1):
        low, high = band[frame]
        row -= high - low
        while True:
            path[frame] = state
            state = graph.sources[graph.first_arcs[state] + choices[row + state - low]]
            if graph.columns[path[frame]] != SILENT:
                break
    return state
