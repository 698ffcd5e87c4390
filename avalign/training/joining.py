"""Two utterances in a row, with a pause between them.

A live stream is like that, and no single clip is: a model that has heard only clips finds words in
a long silence, and takes the start of a clip for the only place where a sentence can begin.
"""

from collections.abc import Sequence
from dataclasses import fields
from itertools import accumulate

import numpy as np
from numpy.random import Generator

from avalign.data.example import Example, Lips
from avalign.data.speech_activity import HOP, speech_activity
from avalign.models.streams import VIDEO_STEP_S
from avalign.timeline import SAMPLE_RATE, Seconds, to_samples
from avalign.training.augment import excerpt

_PAUSE_S = (0.2, 2.4)
# In this share of pairs the pause is dead air and a still picture, but for a margin at each end.
_DEAD_SHARE, _MARGIN_S = 0.3, 0.1


def in_pairs(numbers: list[int]) -> list[tuple[int, ...]]:
    return list(zip(numbers[::2], [*numbers[1::2], numbers[0]], strict=False))


def draw_pause(rng: Generator) -> Seconds:
    """One serves a whole batch, since padding would cost as much."""
    return rng.uniform(*_PAUSE_S)


def joined(first: Example, second: Example, pause_s: Seconds, rng: Generator) -> Example:
    """Each gives the pause some of its own silence."""
    own_s = _MARGIN_S if rng.random() < _DEAD_SHARE else pause_s / 2
    before = len(first.sound) - HOP * int(speech_activity(first.sound)[::-1].argmax())
    after = HOP * int(speech_activity(second.sound).argmax())
    head = excerpt(first, slice(0, before + to_samples(own_s)))
    start = max(after - to_samples(own_s), 0)
    tail = excerpt(second, slice(start, len(second.sound)))
    missing = max(to_samples(pause_s) - (len(head.sound) - before) - (after - start), 0)
    return concatenate([head, still(head, missing), tail])


def still(earlier: Example, samples: int) -> Example:
    """Silence, during which the last picture of `earlier` stays."""
    times_s = np.arange(0, samples / SAMPLE_RATE if len(earlier.lips) else 0, VIDEO_STEP_S)
    lips = earlier.lips.take(np.full(len(times_s), -1)).at(times_s)
    return Example(np.zeros(samples, np.float32), lips)


def concatenate(examples: Sequence[Example]) -> Example:
    starts_s = accumulate((example.duration_s for example in examples), initial=0.0)
    own = (example.lips.between(0, example.duration_s) for example in examples)
    timed = (lips.at(lips.times_s + at_s) for lips, at_s in zip(own, starts_s, strict=False))
    shown = [lips for lips in timed if len(lips)] or [Lips.absent()]
    arrays = (np.concatenate([getattr(lips, f.name) for lips in shown]) for f in fields(Lips))
    return Example(np.concatenate([example.sound for example in examples]), Lips(*arrays))
