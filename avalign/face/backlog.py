"""The latest frames, held back while later ones can still improve what is known about them."""

import math
from collections import deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise, takewhile

import numpy as np

from avalign.face.appearance import Portrait
from avalign.face.geometry import SMOOTHING_S, Square, hann
from avalign.face.sighting import Sighting
from avalign.media.video import Frame
from avalign.timeline import Seconds

LOOK_AHEAD_S = 0.12
"""The latest frame that has a say in a crop. Beyond it, the smoothing's weights are slight."""

# Containers round their times to a millisecond.
_ROUNDING_S = 0.0015
_MOST_PIXELS = 110_000_000
# In sides of the mouth square. Smoothing over a longer step would miss the mouth on both sides.
_JUMP = 0.1


@dataclass(frozen=True)
class View:
    sighting: Sighting
    portrait: Portrait
    """From the face's last key frame."""
    is_carried: bool = False
    """By optical flow; otherwise a finder saw it, and this is one of the face's key frames."""


@dataclass(eq=False)
class Moment:
    """One frame with the faces in it. A face keeps its key for as long as its shot lasts."""

    frame: Frame
    views: dict[Hashable, View] = field(default_factory=dict)
    is_cut: bool = False


class Backlog:
    def __init__(self, delay_s: Seconds) -> None:
        self._delay_s = delay_s
        self._held: deque[Moment] = deque()
        self._released: deque[Moment] = deque()
        """The last few, which still have a say in the smoothing."""

    def add(self, moment: Moment) -> None:
        self._held.append(moment)

    def earlier(self) -> Iterator[Moment]:
        """The held moments of this shot before the latest, going back in time."""
        moments = reversed(self._held)
        later = next(moments)
        for moment in moments:
            if later.is_cut:
                return
            yield (later := moment)

    def carried(self, face: Hashable) -> Iterator[Moment]:
        """The `earlier` moments since the last key frame of `face`."""
        return takewhile(lambda m: face in m.views and m.views[face].is_carried, self.earlier())

    def undo_drift(self, face: Hashable, key_s: Seconds, carried: Sighting, seen: Sighting) -> None:
        """Share out what the flow has missed since `key_s`.

        Mouth squares stay as they are, since a crop can't wait for the next key frame.
        """
        for moment in self.carried(face):
            share = (moment.frame.time_s - key_s) / (self._held[-1].frame.time_s - key_s)
            sighting = moment.views[face].sighting
            sighting.landmarks[:] += share * (seen.landmarks - carried.landmarks)
            sighting.action_units[:] += share * (seen.action_units - carried.action_units)

    def release(self, *, everything: bool = False) -> list[Moment]:
        """The moments that have waited long enough, with their mouth squares smoothed."""
        due = []
        while self._held and (everything or self._oldest_is_due()):
            moment = self._held.popleft()
            self._released.append(moment)
            while not _in_reach(self._released[0], moment):
                self._released.popleft()
            views = {face: self._settled(face, moment) for face in moment.views}
            due.append(Moment(moment.frame, views, moment.is_cut))
        return due

    def _oldest_is_due(self) -> bool:
        oldest, latest = self._held[0].frame, self._held[-1].frame
        is_full = len(self._held) * latest.source.width * latest.source.height > _MOST_PIXELS
        delay_s = LOOK_AHEAD_S if is_full else self._delay_s
        return latest.time_s - oldest.time_s >= delay_s - _ROUNDING_S

    def _settled(self, face: Hashable, moment: Moment) -> View:
        nearby = takewhile(lambda m: _in_reach(m, moment), chain(self._released, self._held))
        seen = [m for m in nearby if face in m.views]
        mouths = [m.views[face].sighting.mouth for m in seen]
        jumps = (math.dist(a[:2], b[:2]) > _JUMP * b.side for a, b in pairwise(mouths))
        places = np.add([m.frame.time_s / SMOOTHING_S for m in seen], [0, *accumulate(jumps)])
        weights = hann(places - places[seen.index(moment)])
        # Tracks keep squares in float32, and a crop must be the same from either.
        mouth = (weights @ mouths / weights.sum()).astype(np.float32)
        view = moment.views[face]
        landmarks, units = view.sighting.landmarks, view.sighting.action_units.clip(0, 1)
        sighting = Sighting(Square(*mouth.tolist()), landmarks, units)
        return View(sighting, view.portrait, view.is_carried)


def _in_reach(one: Moment, other: Moment) -> bool:
    return abs(one.frame.time_s - other.frame.time_s) <= LOOK_AHEAD_S + _ROUNDING_S
