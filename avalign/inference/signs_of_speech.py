"""Where a lip-reading model may find words.

Every training clip holds speech, so such a model finds some in any long silence. There must be a
voice, or else a moving mouth while the sound is missing or loud enough to hide a voice.
"""

import numpy as np
from numpy.typing import NDArray

from avalign.data.example import Example, Lips
from avalign.inference.recording import Recording
from avalign.inference.voice_activity import is_voiced, speech_in
from avalign.timeline import SAMPLE_RATE, Seconds

_REACH_S = 0.3
# On GRID a mouth at rest measures about 0.06, and no spoken word less than 0.12.
_LEAST_MOVEMENT = 0.11
_HUSHED_SHARE = 0.05


def nobody_speaks(
    recording: Recording,
    window: Example,
    start_s: Seconds,
    times_s: NDArray[np.floating],
    has_letter: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    """For each of `times_s` within a window that begins at `start_s`."""
    is_hushed = 0 < window.sound.std() < _HUSHED_SHARE * _loudest_second(recording)
    unshown = is_hushed | ~_is_moving(window.lips, times_s)
    # The voice detector is slow to load, so it is asked only where its answer matters.
    if not (unshown & has_letter).any():
        return np.zeros_like(unshown)
    speech = speech_in(recording)
    return unshown & [not is_voiced(speech, at_s, at_s) for at_s in start_s + times_s]


def _loudest_second(recording: Recording) -> float:
    if _loudest_second not in recording.seen:
        sound = np.zeros(0, np.float32) if recording.sound is None else recording.sound
        seconds = (sound[at : at + SAMPLE_RATE] for at in range(0, len(sound), SAMPLE_RATE))
        recording.seen[_loudest_second] = max((each.std() for each in seconds), default=0.0)
    return recording.seen[_loudest_second]


def _is_moving(lips: Lips, times_s: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Judged from the crops' middles alone, so that any kind of crop will do."""
    seen = lips.take(lips.found)
    third = seen.crops.shape[1] // 3
    middles = seen.crops[:, third : -third or None, third : -third or None].astype(np.float32)
    stretches = np.searchsorted(seen.times_s, times_s[:, None] + np.array([-_REACH_S, _REACH_S]))
    return np.array([_movement(middles[a:b]) > _LEAST_MOVEMENT for a, b in stretches], bool)


def _movement(pictures: NDArray[np.float32]) -> float:
    """Their change over time, against their own contrast."""
    if len(pictures) < 2:
        return 0.0
    return float(pictures.std(axis=0).mean() / (pictures.std(axis=(1, 2)).mean() + 1))
