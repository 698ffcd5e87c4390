"""Mouth crops: the pictures that the lip-reading models see."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avalign.errors import MediaError, ModelError
from avalign.face.finders import ensure_available, open_finder
from avalign.face.geometry import Picture, Square
from avalign.face.pixels import Pixels
from avalign.face.settings import TOOLKITS, CropSettings
from avalign.face.sighting import ACTION_UNITS, LANDMARK_COUNT, Sighting, unknown
from avalign.face.tracker import RIVAL_SHARE, Tracker
from avalign.face.tracks import NOBODY, Footage, main_faces
from avalign.face.trail import Trails
from avalign.media.video import Frame, read_frames
from avalign.timeline import Seconds

__all__ = ["LANDMARK_COUNT", "Mouths", "ensure_available", "extract_mouths"]


class MouthFrame(NamedTuple):
    """One row of `Mouths`, with None for what is unknown."""

    time_s: Seconds
    crop: Picture | None = None
    landmarks: NDArray[np.float32] | None = None
    action_units: NDArray[np.float32] | None = None


@dataclass(frozen=True)
class Mouths:
    """One row for each source frame."""

    times_s: NDArray[np.float64]
    crops: NDArray[np.uint8]
    """(N, size, size) grey; zeros where no face was found."""
    found: NDArray[np.bool_]
    landmarks: NDArray[np.float32]
    """(N, LANDMARK_COUNT, 2) in pixels of the upright picture; NaN where unknown."""
    action_units: NDArray[np.float32]
    """(N, 2) proxies for AU25 and AU26, from 0 to 1; NaN where unknown."""

    @classmethod
    def of(cls, frames: Iterable[MouthFrame], size: int) -> "Mouths":
        rows = list(frames)
        mouths = cls(
            np.array([row.time_s for row in rows], np.float64),
            np.zeros((len(rows), size, size), np.uint8),
            np.array([row.crop is not None for row in rows], bool),
            unknown(len(rows), LANDMARK_COUNT, 2),
            unknown(len(rows), len(ACTION_UNITS)),
        )
        for at, row in enumerate(rows):
            if row.crop is not None:
                mouths.crops[at] = row.crop
            if row.landmarks is not None:
                mouths.landmarks[at], mouths.action_units[at] = row.landmarks, row.action_units
        return mouths


def extract_mouths(path: Path, settings: CropSettings) -> Mouths:
    """The mouth of a corpus clip's main face."""
    if not settings.is_tracked:
        return Mouths.of(fixed_mouths(path, read_frames(path), settings), settings.size)
    tracker = Tracker(open_finder(settings.detector), smallest_share=RIVAL_SHARE)
    trails = Trails()
    # Which face is the main one shows only at the end, so each is cropped on the way.
    crops: defaultdict[Hashable, dict[int, MouthFrame]] = defaultdict(dict)
    for moment in tracker.follow(read_frames(path)):
        trails.add(moment)
        for face, view in moment.views.items():
            crops[face][moment.frame.index] = mouth_in(moment.frame, view.sighting, settings.size)
    footage, faces = trails.footage()
    mains = ({} if index == NOBODY else crops[faces[index]] for index in main_faces(footage))
    rows = (main.get(n, MouthFrame(footage.times_s[n])) for n, main in enumerate(mains))
    return Mouths.of(rows, settings.size)


def mouth_in(frame: Frame, sighting: Sighting, size: int) -> MouthFrame:
    crop = Pixels(frame).grey_cut_out(sighting.mouth, size)
    return MouthFrame(frame.time_s, crop, sighting.landmarks, sighting.action_units)


def tracked_mouths(
    frames: Iterable[Frame], footage: Footage, followed: NDArray[np.int64], size: int
) -> Iterator[MouthFrame]:
    """Crop each frame at the track that `followed` names for it."""
    for frame, index in zip(frames, followed, strict=False):
        track = None if index == NOBODY else footage.tracks[index]
        if track is None or (row := track.row(frame.index)) is None:
            yield MouthFrame(frame.time_s)
        else:
            mouth = Square(*track.mouths[row].tolist())
            sighting = Sighting(mouth, track.landmarks[row], track.action_units[row])
            yield mouth_in(frame, sighting, size)


def fixed_mouths(
    path: Path, frames: Iterable[Frame], settings: CropSettings
) -> Iterator[MouthFrame]:
    """Crop each frame of the video at `path` at the box in `settings`."""
    ensure_available(settings)
    for frame in frames:
        yield fixed_mouth(path, frame, settings)


def fixed_mouth(path: Path | str, frame: Frame, settings: CropSettings) -> MouthFrame:
    import cv2

    picture = frame.grey()
    if settings.detector in TOOLKITS and picture.shape != (96, 96):
        raise ModelError(
            f"{path}: its picture is {picture.shape[1]}x{picture.shape[0]}, not one of the 96x96 "
            f"mouth crops that {settings.detector} makes; crop it with that toolkit first"
        )
    if settings.box:
        left, top, width, height = (round(pixels) for pixels in settings.box)
        if top + height > picture.shape[0] or left + width > picture.shape[1]:
            raise MediaError(
                f"{path}: the crop box {list(settings.box)} reaches beyond its picture of "
                f"{picture.shape[1]}x{picture.shape[0]}; give left, top, width and height"
            )
        picture = picture[top : top + height, left : left + width]
    filtering = cv2.INTER_AREA if min(picture.shape) >= settings.size else cv2.INTER_LINEAR
    crop = cv2.resize(picture, (settings.size, settings.size), interpolation=filtering)
    return MouthFrame(frame.time_s, crop)
