"""Random changes to training examples. A setting of zero turns its change off."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from avalign.data.example import Example, Lips
from avalign.data.video_conditions import frozen
from avalign.timeline import SAMPLE_RATE, Seconds
from avalign.training.settings import AugmentSettings


def at_speed(example: Example, factor: float) -> Example:
    """Played `factor` times as fast, which also changes the pitch and the video's frame rate."""
    if factor == 1:
        return example
    # Linear interpolation. `np.interp` searches for each place, and takes three times as long.
    positions = np.arange(0, len(example.sound) - 1, factor)
    before = positions.astype(np.intp)
    slopes = np.diff(example.sound).take(before, mode="clip")
    sound = example.sound.take(before) + slopes * (positions - before).astype(np.float32)
    return Example(sound, example.lips.at(example.lips.times_s / factor))


def excerpt(example: Example, samples: slice) -> Example:
    start_s, end_s = samples.start / SAMPLE_RATE, samples.stop / SAMPLE_RATE
    return Example(example.sound[samples], example.lips.between(start_s, end_s))


def vary_lips(lips: Lips, settings: AugmentSettings, rng: Generator) -> Lips:
    """The same speech, as another camera and face tracker might have shown it."""
    if not len(lips):
        return lips
    crops = lips.crops
    if not lips.has_features:
        # Cutting unequal margins both moves and scales the mouth.
        side = crops.shape[1]
        top, bottom, left, right = rng.integers(round(settings.crop_shift * side) + 1, size=4)
        crops = crops[:, top : side - bottom, left : side - right]
        crops = crops[..., ::-1] if rng.random() < settings.flip else crops
    lost_s = rng.uniform(0, settings.frame_mask_s)
    since_s = lips.times_s - rng.uniform(lips.times_s[0], lips.times_s[-1])
    found = lips.found & ~((since_s >= 0) & (since_s < lost_s))
    return replace(lips, crops=crops, found=found)


def spoil_stream(
    example: Example, stranger: Callable[[], Lips], settings: AugmentSettings, rng: Generator
) -> tuple[Example, bool]:
    """Now and then take one stream away or make it mislead, so that neither is indispensable.

    Also returns whether the lips still speak the example's text.
    """
    shares = [settings.video_absent, settings.video_frozen, settings.video_swapped]
    match int(np.searchsorted(np.cumsum([*shares, settings.audio_absent]), rng.random(), "right")):
        case 0:
            return replace(example, lips=Lips.absent()), False
        case 1:
            return replace(example, lips=frozen(example.lips)), False
        case 2:
            return replace(example, lips=stranger().between(0, example.duration_s)), False
        case 3 if example.lips.found.any():
            return replace(example, sound=np.zeros_like(example.sound)), True
    return example, True


def time_masks(duration_s: Seconds, settings: AugmentSettings, rng: Generator) -> NDArray:
    """SpecAugment's (masks, 2) starts and ends, in seconds."""
    count = round(settings.time_masks_per_s * duration_s)
    return _stretches(count, duration_s, settings.time_mask_s, rng)


def band_masks(settings: AugmentSettings, rng: Generator) -> NDArray:
    """SpecAugment's (masks, 2) starts and ends, as shares of the bands."""
    return _stretches(settings.band_masks, 1.0, settings.band_mask_share, rng)


def _stretches(count: int, length: float, widest: float, rng: Generator) -> NDArray:
    widths = rng.uniform(0, min(widest, length), count)
    starts = rng.random(count) * (length - widths)
    return np.stack([starts, starts + widths], axis=1)
