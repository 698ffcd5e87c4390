"""Collecting what the tracker says of each frame into a track for each face."""

import math
from array import array
from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from avalign.face.backlog import Moment, View
from avalign.face.geometry import Square
from avalign.face.sighting import LANDMARK_COUNT
from avalign.face.tracks import Footage, Track
from avalign.timeline import Seconds

_COLUMNS = np.cumsum([len(Square._fields), 2 * LANDMARK_COUNT])
_SHORTEST_TRACK_S = 0.15


class Trails:
    def __init__(self) -> None:
        self._times_s: list[Seconds] = []
        self._cuts_s: list[Seconds] = []
        self._trails: defaultdict[Hashable, _Trail] = defaultdict(_Trail)

    def add(self, moment: Moment) -> None:
        for face, view in moment.views.items():
            self._trails[face].add(len(self._times_s), view)
        self._times_s.append(moment.frame.time_s)
        if moment.is_cut:
            self._cuts_s.append(moment.frame.time_s)

    def footage(self) -> tuple[Footage, list[Hashable]]:
        """With the face that each of its tracks belongs to."""
        times_s = np.array(self._times_s)
        tracks = {face: trail.track() for face, trail in self._trails.items()}
        # A face that is gone in a blink is usually no face, unless the video is that short too.
        fewest_frames = np.searchsorted(times_s, times_s[:1] + _SHORTEST_TRACK_S).sum()
        faces = [face for face, track in tracks.items() if len(track.frames) >= fewest_frames]
        faces.sort(key=lambda face: self._place_in_order(tracks[face]))
        return Footage(times_s, [tracks[face] for face in faces], self._cuts_s), faces

    def _place_in_order(self, track: Track) -> tuple[int, int, float]:
        start_s = self._times_s[track.frames[0]]
        shot = int(np.searchsorted(self._cuts_s, start_s, side="right"))
        shot_start_s = self._cuts_s[shot - 1] if shot else self._times_s[0]
        return shot, math.floor(start_s - shot_start_s), float(np.median(track.mouths[:, 0]))


class _Trail:
    def __init__(self) -> None:
        # Flat arrays, because an hour of `Sighting` objects would take ten times the memory.
        self._frames = array("q")
        self._rows = array("f")
        self._portraits = np.zeros(1, np.float32)

    def add(self, frame: int, view: View) -> None:
        sighting = view.sighting
        self._frames.append(frame)
        self._rows.extend([*sighting.mouth, *sighting.landmarks.flat, *sighting.action_units])
        self._portraits = self._portraits + view.portrait

    def track(self) -> Track:
        frames = np.array(self._frames)
        rows = np.array(self._rows, np.float32).reshape(len(frames), -1)
        mouths, landmarks, action_units = np.split(rows, _COLUMNS, axis=1)
        portrait = self._portraits / (np.linalg.norm(self._portraits) + 1e-6)
        return Track(frames, mouths, landmarks.reshape(len(rows), -1, 2), action_units, portrait)
