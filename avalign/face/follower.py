"""Following one face: with a finder in key frames, and by optical flow between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from avalign.face import appearance
from avalign.face.appearance import Portrait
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
        self.drift: Drift | None = None
        """Set when the latest frame was a key frame that the flow reached."""
        self._finder = finder
        self._mouth = mouth
        self._key: tuple[Flow, Portrait] | None = None

    def look(self, pixels: Pixels, taken: Sequence[Square] = ()) -> View | None:
        """The face in the next frame, unless it is gone, covered, or one of those `taken`."""
        self.drift = None
        view = self._carry(pixels, taken) or self._find(pixels, taken)
        if view:
            self._mouth = view.sighting.mouth
        return view

    def _carry(self, pixels: Pixels, taken: Sequence[Square]) -> View | None:
        if self._key is None:
            return None
        flow, portrait = self._key
        if not (carried := flow.carry(pixels)) or not self._is_ours(carried.mouth, taken):
            return None
        if pixels.frame.time_s - flow.key_s < KEY_STEP_S:
            return View(carried, portrait, is_carried=True)
        self.drift = Drift(flow.key_s, carried)
        return None

    def _find(self, pixels: Pixels, taken: Sequence[Square]) -> View | None:
        self._key = None
        seen = self._finder.find(pixels.rgb, face_square(self._mouth).moved(0, _MARGIN))
        if not seen or not self._is_ours(seen.mouth, taken):
            return None
        if appearance.mouth_is_covered(pixels, seen.mouth):
            return None
        portrait = appearance.portrait(pixels, seen.mouth)
        if np.isfinite(seen.landmarks).all():
            self._key = Flow(pixels, seen), portrait
        return View(seen, portrait)

    def _is_ours(self, mouth: Square, taken: Sequence[Square]) -> bool:
        return mouth.matches(self._mouth) and not any(map(mouth.matches, taken))
