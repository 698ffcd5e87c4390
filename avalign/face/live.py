"""Mouth crops from video that is still arriving: the same as a store's, a moment later."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from avalign.face.backlog import LOOK_AHEAD_S, Moment
from avalign.face.finders import ensure_available, open_finder
from avalign.face.mouths import MouthFrame, fixed_mouth, mouth_in
from avalign.face.settings import CropSettings
from avalign.face.tracker import PATIENCE_S, RIVAL_SHARE, Tracker
from avalign.media.video import Frame
from avalign.timeline import Seconds

# Movement is the root mean square of AU25 around its recent mean.
_MEAN_MEMORY_S = 0.2
_MOVEMENT_MEMORY_S = 0.4
_SPEAKING_MOVEMENT = 0.05
_TAKEOVER_RATIO = 2.0


def look_ahead_s(settings: CropSettings) -> Seconds:
    """A frame's crop is ready once a frame this much later has arrived."""
    return LOOK_AHEAD_S if settings.is_tracked else 0.0


class LiveMouths:
    """Gives one `MouthFrame` for each frame, in order. `name` stands for the video in errors."""

    def __init__(self, settings: CropSettings, name: Path | str = "the video") -> None:
        self.delay_s = look_ahead_s(settings)
        self._settings, self._name = settings, name
        self._tracker: Tracker | None = None
        self._floor = _Floor()
        if settings.is_tracked:
            self._tracker = Tracker(open_finder(settings.detector), self.delay_s, RIVAL_SHARE)
        else:
            ensure_available(settings)

    def add(self, frame: Frame) -> list[MouthFrame]:
        """The crops that `frame` completes. Frames come with rising times."""
        if self._tracker is None:
            return [fixed_mouth(self._name, frame, self._settings)]
        return [self._mouth(moment) for moment in self._tracker.add(frame)]

    def flush(self) -> list[MouthFrame]:
        """The crops that are waiting, as the video ends or stalls. More frames may follow."""
        return [self._mouth(moment) for moment in self._tracker.flush()] if self._tracker else []

    def _mouth(self, moment: Moment) -> MouthFrame:
        view = moment.views.get(self._floor.holder(moment))
        if view is None:
            return MouthFrame(moment.frame.time_s)
        return mouth_in(moment.frame, view.sighting, self._settings.size)


@dataclass
class _Lips:
    seen_s: Seconds
    mean: float
    power: float = 0.0

    def add(self, time_s: Seconds, opening: float) -> None:
        step_s, self.seen_s = time_s - self.seen_s, time_s
        self.mean += (opening - self.mean) * -math.expm1(-step_s / _MEAN_MEMORY_S)
        power = (opening - self.mean) ** 2
        self.power += (power - self.power) * -math.expm1(-step_s / _MOVEMENT_MEMORY_S)


class _Floor:
    """Which face to show: at first the largest, then any whose lips move far more than its."""

    def __init__(self) -> None:
        self._holder: Hashable = None
        self._lips: dict[Hashable, _Lips] = {}

    def holder(self, moment: Moment) -> Hashable:
        self._watch_lips(moment)
        faces = moment.views
        if self._holder not in self._lips:
            self._holder = max(faces, key=lambda f: faces[f].sighting.mouth.side, default=None)
        for face in faces:
            # Without landmarks the powers are NaN, and nobody takes over.
            least = max(_TAKEOVER_RATIO**2 * self._lips[self._holder].power, _SPEAKING_MOVEMENT**2)
            if self._lips[face].power > least:
                self._holder = face
        return self._holder

    def _watch_lips(self, moment: Moment) -> None:
        """A face that is hidden for a moment keeps its place, so that no bystander stands in."""
        now_s = moment.frame.time_s
        for face, view in moment.views.items():
            opening = float(view.sighting.action_units[0])
            self._lips.setdefault(face, _Lips(now_s, opening)).add(now_s, opening)
        oldest_s = now_s if moment.is_cut else now_s - PATIENCE_S
        self._lips = {face: lips for face, lips in self._lips.items() if lips.seen_s >= oldest_s}
