"""What a layer carries from one chunk of a stream to the next. None is the state at the start."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from avalign.models.streams import Stream

SLACK_S = 3e-4
"""Moves each limit in time off the usual frame grids, so that rounding decides no comparison."""


@dataclass(frozen=True)
class Window:
    """A layer's view of evenly spaced items, the first `before` of which precede its own."""

    size: int
    before: int
    step: int = 1

    @property
    def after(self) -> int:
        """How many items it needs beyond its own first one."""
        return self.size - self.before - 1

    def slide(
        self, layer: Callable[[Tensor], Tensor], new: Tensor, held: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """`layer` on each window that `new` completes, and the items that later windows need.

        Items are (batch, items, ...). `layer` gives a result for every whole window of its input.
        """
        items = torch.cat([zeros_like(new, self.before) if held is None else held, new], dim=1)
        if items.shape[1] < self.size:
            # A convolution refuses less than a window, and only the layer knows its output's shape.
            return layer(zeros_like(new, self.size))[:, :0], items
        results = layer(items)
        return results, items[:, results.shape[1] * self.step :]


def zeros_like(items: Tensor, count: int) -> Tensor:
    return items.new_zeros(len(items), count, *items.shape[2:])


def recent(held: Stream | None, new: Stream, reach_s: float) -> Stream | None:
    """`held` without the frames that are over `reach_s` before all of `new`, but never empty."""
    if held is None or not new.length:
        return held
    too_old = held.times_s[:, :-1] < new.times_s[:, :1] - reach_s - 2 * SLACK_S
    return held.take(slice(int(too_old.all(0).sum()), None))


def visible(asking: Stream, source: Stream, before_s: float, after_s: float) -> Tensor:
    """(batch, asking frames, source frames): the source's frames within each one's reach."""
    later_s = source.times_s[:, None] - asking.times_s[..., None]
    return (later_s >= -before_s) & (later_s <= after_s) & source.mask[:, None]
