"""A Conformer run over a stream, a chunk at a time. A whole utterance is a single chunk.

Attention sees a bounded past and no future. All the look-ahead is in the convolutions.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from avalign.models.attention import pair_bias
from avalign.models.chunks import SLACK_S, Window, recent, visible, zeros_like
from avalign.models.conformer import Conformer, ConformerLayer
from avalign.models.streams import VIDEO_STEP_S, Stream, predecessors


@dataclass(frozen=True)
class GridLayerState:
    keys: Stream | None = None
    gated: Tensor | None = None
    """The convolution's latest inputs."""
    waiting: Stream | None = None
    """Frames that have been through the attention, and lack the convolution's look-ahead."""


@dataclass(frozen=True)
class VideoLayerState:
    keys: Stream | None = None
    gated: Stream | None = None


GridState = tuple[GridLayerState, ...]
VideoState = tuple[VideoLayerState, ...]


def encode_grid(
    encoder: Conformer, stream: Stream, state: GridState, history_s: float, ahead: int, last: bool
) -> tuple[Stream, GridState]:
    """Evenly spaced frames come out `ahead` frames behind, until the `last` chunk."""
    if not stream.length and not last:
        return stream, state
    count, states = len(encoder.layers), []
    for number, layer in enumerate(_layers(encoder)):
        held = state[number] if state else GridLayerState()
        own_ahead = ahead // count + (number < ahead % count)
        stream, keys = _attend(layer, stream, held.keys, history_s)
        new = layer.convolution.gated(stream.values, stream.mask)
        new = torch.cat([new, zeros_like(new, own_ahead)], dim=1) if last else new
        window = Window(encoder.kernel, before=encoder.kernel - 1 - own_ahead)
        convolved, gated = window.slide(layer.convolution.along, new, held.gated)
        queue, ready = stream.after(held.waiting), convolved.shape[1]
        stream = queue.take(slice(ready))
        stream = stream.holding(layer.finish(stream.values, convolved))
        states.append(GridLayerState(keys, gated, queue.take(slice(ready, None))))
    return stream, tuple(states)


def encode_video(
    encoder: Conformer, stream: Stream, state: VideoState, history_s: float
) -> tuple[Stream, VideoState]:
    """Frames at any times, at least one of them, come out at once."""
    states = []
    for number, layer in enumerate(_layers(encoder)):
        held = state[number] if state else VideoLayerState()
        stream, keys = _attend(layer, stream, held.keys, history_s)
        new = stream.holding(layer.convolution.gated(stream.values, stream.mask))
        gated, taps = with_predecessors(new, held.gated, encoder.kernel)
        convolved = layer.convolution.at(gated.values, taps)
        stream = stream.holding(layer.finish(stream.values, convolved))
        states.append(VideoLayerState(keys, gated))
    return stream, tuple(states)


def with_predecessors(new: Stream, held: Stream | None, count: int) -> tuple[Stream, Tensor]:
    """The frames that `new` reaches back to, and its own; and each new frame's taps into them."""
    # Beyond twice the reach, a frame is further from every tap than the new frame itself.
    known = new.after(recent(held, new, 2 * (count - 1) * VIDEO_STEP_S))
    return known, predecessors(known, new.times_s, count)


def _attend(
    layer: ConformerLayer, stream: Stream, keys: Stream | None, history_s: float
) -> tuple[Stream, Stream | None]:
    if not stream.length:
        return stream, keys
    x, normed = layer.begin(stream.values)
    new = stream.holding(layer.attention.remember(normed, stream.times_s))
    keys = new.after(recent(keys, new, history_s))
    bias = pair_bias(visible(stream, keys, history_s + SLACK_S, 0.0))
    x = x + layer.dropout(layer.attention.recall(normed, stream.times_s, keys.values, bias))
    return stream.holding(x), keys


def _layers(encoder: Conformer) -> list[ConformerLayer]:
    return [layer for layer in encoder.layers if isinstance(layer, ConformerLayer)]
