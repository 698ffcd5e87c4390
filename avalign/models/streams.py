"""Padded batches, before and inside the network. Masks are True where there is something."""

from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

VIDEO_STEP_S = 0.04
"""The spacing at which layers look along the video, whatever its frame rate."""

_NEVER_S = 1e6


@dataclass
class Inputs:
    sound: Tensor
    """(batch, samples), padded with zeros."""
    samples: Tensor
    """(batch,)"""
    crops: Tensor
    """(batch, frames, size, size), grey levels from 0 to 255."""
    times_s: Tensor
    """(batch, frames)"""
    seen: Tensor
    """(batch, frames): False for padding, and for frames without a face."""

    def to(self, device: torch.device) -> Self:
        return type(self)(*(getattr(self, field.name).to(device) for field in fields(self)))


@dataclass(frozen=True)
class Stream:
    """Feature vectors that know when they happened."""

    values: Tensor
    """(batch, frames, width)"""
    times_s: Tensor
    """(batch, frames)"""
    mask: Tensor
    """(batch, frames)"""

    @property
    def length(self) -> int:
        return self.mask.shape[1]

    def holding(self, values: Tensor) -> Self:
        return replace(self, values=values)

    def take(self, frames: slice | Tensor) -> Self:
        return type(self)(self.values[:, frames], self.times_s[:, frames], self.mask[:, frames])

    def after(self, earlier: Self | None) -> Self:
        """The frames of `earlier`, if there are any, and then these."""
        if earlier is None:
            return self
        pairs = ((getattr(earlier, f.name), getattr(self, f.name)) for f in fields(self))
        return type(self)(*(torch.cat(pair, dim=1) for pair in pairs))


def nearest(times_s: Tensor, mask: Tensor, wanted_s: Tensor) -> tuple[Tensor, Tensor]:
    """For (batch, n) moments, the index of the closest unmasked frame, and how far off it is."""
    ordered_s, order = times_s.masked_fill(~mask, _NEVER_S).sort(dim=1)
    after = torch.searchsorted(ordered_s, wanted_s.contiguous()).clamp(max=order.shape[1] - 1)
    before = (after - 1).clamp(min=0)
    to_after_s = (ordered_s.gather(1, after) - wanted_s).abs()
    to_before_s = (ordered_s.gather(1, before) - wanted_s).abs()
    # The margin keeps rounding from deciding between two frames that are equally close.
    closest = torch.where(to_after_s < to_before_s - 1e-4, after, before)
    return order.gather(1, closest), torch.minimum(to_after_s, to_before_s)


def neighbours(times_s: Tensor, mask: Tensor, count: int) -> Tensor:
    """(batch, frames, count): the frames around each frame, `VIDEO_STEP_S` apart."""
    offsets_s = (torch.arange(count, device=times_s.device) - count // 2) * VIDEO_STEP_S
    wanted_s = times_s[..., None] + offsets_s
    return nearest(times_s, mask, wanted_s.flatten(1))[0].view(wanted_s.shape)


def predecessors(known: Stream, times_s: Tensor, count: int) -> Tensor:
    """(batch, frames, count): the `known` frames that lead up to each of theirs at `times_s`.

    No frame is nearer to an earlier moment than the frame itself, so none of them comes later.
    """
    offsets_s = torch.arange(1 - count, 1, device=times_s.device) * VIDEO_STEP_S
    wanted_s = times_s[..., None] + offsets_s
    return nearest(known.times_s, known.mask, wanted_s.flatten(1))[0].view(wanted_s.shape)


def pick(values: Tensor, frames: Tensor) -> Tensor:
    """From (batch, frames, ...) values, each row's own `frames`, which have any shape."""
    batch, length = values.shape[:2]
    first = torch.arange(batch, device=frames.device)[:, None] * length
    picked = values.flatten(0, 1).index_select(0, (frames.flatten(1) + first).flatten())
    return picked.view(*frames.shape, *values.shape[2:])
