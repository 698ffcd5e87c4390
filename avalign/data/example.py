"""What a model perceives of one utterance."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from avalign.timeline import SAMPLE_RATE, Seconds


@dataclass(frozen=True)
class Lips:
    """Mouth crops at the video's own frame rate. There may be none."""

    times_s: NDArray[np.floating]
    crops: NDArray
    """(frames, size, size) grey bytes, or else (frames, dimensions) of the user's own features."""
    found: NDArray[np.bool_]
    action_units: NDArray[np.floating]
    """(frames, 2): AU25 and AU26 from 0 to 1, NaN where unknown."""

    @classmethod
    def absent(cls) -> Self:
        return cls(np.zeros(0), np.zeros((0, 1, 1), np.uint8), np.zeros(0, bool), np.zeros((0, 2)))

    @property
    def has_features(self) -> bool:
        return self.crops.ndim == 2

    def __len__(self) -> int:
        return len(self.times_s)

    def take(self, frames: NDArray | slice) -> Self:
        return type(self)(
            self.times_s[frames], self.crops[frames], self.found[frames], self.action_units[frames]
        )

    def at(self, times_s: NDArray[np.floating]) -> Self:
        """The same frames, shown at other times."""
        return replace(self, times_s=times_s)

    def between(self, start: Seconds, end: Seconds) -> Self:
        """The frames from `start` to `end`, timed from `start`."""
        inside = self.take(slice(*np.searchsorted(self.times_s, [start, end])))
        return inside.at(inside.times_s - start)


@dataclass(frozen=True)
class Example:
    """Sound and lips on one clock, which starts with the sound. Absent sound is silence."""

    sound: NDArray[np.float32]
    lips: Lips

    @property
    def duration_s(self) -> Seconds:
        return len(self.sound) / SAMPLE_RATE
