"""The front ends run over a stream, normalising by what has come so far and nothing later."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from avalign.models.audio_front_ends import HOP, WINDOW, ConvolutionalAudio, LogMel, relative_log
from avalign.models.chunks import Window
from avalign.models.lip_front_ends import MOTION_FRAMES, LipFrontEnd
from avalign.models.streaming_conformer import with_predecessors
from avalign.models.streams import Stream
from avalign.timeline import to_samples

_SPECTRUM = Window(WINDOW, before=WINDOW // 2, step=HOP)
_MIX = Window(3, before=1)


@dataclass(frozen=True)
class SoundState:
    """Each stage's latest inputs."""

    samples: Tensor | None = None
    levels: Tensor | None = None
    log_mel: Tensor | None = None
    maps: Tensor | None = None


def sound_vectors(
    log_mel: LogMel,
    front_end: ConvolutionalAudio,
    sound: Tensor,
    state: SoundState,
    history_s: float,
    augment: Callable[[Tensor], Tensor] | None,
) -> tuple[Tensor, SoundState]:
    """The (batch, frames, width) vectors that these (batch, samples) complete."""
    power, samples = _SPECTRUM.slide(log_mel.power, sound, state.samples)
    hops = max(to_samples(history_s) // HOP, 1)
    level, levels = Window(hops, before=hops - 1).slide(
        partial(_mean_level, hops=hops), power.sum(2), state.levels
    )
    bands = relative_log(power, level[..., None])
    maps, held_bands = _subsampling(front_end.stride).slide(
        front_end.subsampled, augment(bands) if augment else bands, state.log_mel
    )
    vectors, held_maps = _MIX.slide(front_end.mixed, maps, state.maps)
    return vectors, SoundState(samples, levels, held_bands, held_maps)


def samples_ahead(stride: int) -> int:
    """How far past a frame's start the sound must reach, before `sound_vectors` gives the frame."""
    return (_MIX.after * stride + _subsampling(stride).after) * HOP + _SPECTRUM.after + 1


def lip_vectors(
    front_end: LipFrontEnd, crops: Stream, held: Stream | None
) -> tuple[Stream, Stream]:
    """A vector for each crop, from it and those just before it; and the pictures to hold on to."""
    # Each picture loses its own brightness and contrast, which takes no memory of others.
    standard = nn.functional.layer_norm(crops.values, crops.values.shape[2:], eps=1.0)
    pictures, taps = with_predecessors(crops.holding(standard), held, MOTION_FRAMES)
    return crops.holding(front_end.read(pictures.values, taps, crops.mask)), pictures


def _subsampling(stride: int) -> Window:
    return Window(stride + 3, before=1, step=stride)


def _mean_level(levels: Tensor, hops: int) -> Tensor:
    """Digital silence does not count, so sound that follows it is heard as at a clip's start."""
    both = torch.stack([levels, (levels > 0).to(levels.dtype)], dim=1)
    total, share = nn.functional.avg_pool1d(both, hops, 1).unbind(1)
    return total / share.clamp(min=1 / hops)
