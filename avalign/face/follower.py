"""Following one face: with a finder in key frames, and by optical flow between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from avalign.face import appearance
from avalign.face.backlog import View
from avalign.face.flow import Flow
from avalign.face.geometry import Square, face_square
from avalign.face.pixels import Pixels
from avalign.face.sighting import Finder, Sighting
from avalign.timeline import Seconds

# A little under 0.4 s, so that the rounding of times can't add a frame.
KEY_STEP_S = 0.39
_MARGIN = 1.7


class Drift(NamedTuple):
    """Where the flow from the key frame at `key_s` had got to by the next one."""

    key_s: Seconds
    carried: Sighting


class Follower:
    def __init__(self, finder: Finder, mouth: Square) -> None:
        self.mouth = mouth
        self.drift: Drift | None = None
        """Set when the latest frame was a key frame that the flow reached."""
        self._finder = finder
        self._flow: Flow | None = None

    def look(self, pixels: Pixels, taken: Sequence[Square] = ()) -> View | None:
        """The face in the next frame, unless it is gone, covered, or one of those `taken`."""
        flow, self._flow, self.drift = self._flow, None, None
        if flow and (carried := flow.carry(pixels)) and self._is_valid(pixels, carried, taken):
            if pixels.frame.time_s - flow.key_s < KEY_STEP_S:
                self._flow, self.mouth = flow, carried.mouth
                return View(carried, appearance.portrait(pixels, self.mouth), is_carried=True)
            self.drift = Drift(flow.key_s, carried)
        seen = self._finder.find(pixels.rgb, face_square(self.mouth).moved(0, _MARGIN))
        if not seen or not self._is_valid(pixels, seen, taken):
            return None
        self.mouth = seen.mouth
        if np.isfinite(seen.landmarks).all():
            self._flow = Flow(pixels, seen)
        return View(seen, appearance.portrait(pixels, self.mouth))

    def _is_valid(self, pixels: Pixels, sighting: Sighting, taken: Sequence[Square]) -> bool:
        return (
            sighting.mouth.matches(self.mouth)
            and not any(sighting.mouth.matches(mouth) for mouth in taken)
            and not appearance.mouth_is_covered(pixels, sighting.mouth)
        )
