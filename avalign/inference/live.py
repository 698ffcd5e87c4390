"""The one interface that `stream` sees, met by our streaming models and windowed models alike."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from avalign.alignment.emissions import Emissions
from avalign.media.video import Frame
from avalign.records import Word
from avalign.timeline import Seconds


@dataclass(frozen=True)
class Update:
    """What one chunk of sound brought. Words are timed from the stream's first sample."""

    final: tuple[Word, ...] = ()
    """Words that have just become final. Each is given once, in order, and never changes."""
    provisional: tuple[Word, ...] = ()
    """The best guess at all that follows the final words. It replaces the previous guess."""
    settled: Emissions | None = None
    """The frames after those of earlier updates, at least up to the end of the final words."""


class LiveEngine(Protocol):
    """One stream's state. Its memory does not grow with the stream's length."""

    @property
    def latency_s(self) -> Seconds:
        """How much sound must follow a word's end, as a rule, before the word is final."""

    def see(self, frame: Frame) -> None:
        """Take the next picture, timed on the sound's clock.

        Pictures may run ahead of the sound, come too late to be of use, or stop for good.
        """

    def hear(self, samples: NDArray[np.float32]) -> Update:
        """Take the next mono samples at `SAMPLE_RATE`, however few or many.

        The sound is the clock: an engine never waits for pictures for longer than its latency.
        """

    def flush(self) -> Update:
        """End the stream, and make every remaining word final."""
