"""What any CTC model hands to the aligner."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from avalign.timeline import Seconds

RULED_OUT = -30.0


@dataclass(frozen=True)
class Emissions:
    """Frame `n` covers the `frame_s` seconds from `n * frame_s` on the file's clock."""

    log_probs: NDArray[np.float32]
    """(frames, tokens), normalised over tokens."""
    frame_s: Seconds

    def silenced(self, frames: NDArray[np.bool_], blank: int) -> "Emissions":
        """With nothing but the blank in these frames."""
        log_probs = self.log_probs.copy()
        log_probs[frames] = RULED_OUT
        log_probs[frames, blank] = 0.0
        return Emissions(log_probs, self.frame_s)
