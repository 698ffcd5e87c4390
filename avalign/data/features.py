"""Visual features that the user computed elsewhere, to be stored in place of mouth crops."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from avalign.errors import CorpusError
from avalign.face.mouths import Mouths
from avalign.face.sighting import ACTION_UNITS, LANDMARK_COUNT, unknown
from avalign.media.video import read_frames
from avalign.records import Clip
from avalign.timeline import Seconds

# Decoders and unpadded convolutions disagree about a clip's last frames.
_SLACK_FRAMES = 4
_SLACK_S = 0.25


@dataclass(frozen=True)
class FeatureSettings:
    root: Path | None = None
    """Holds CLIP_ID.npy. None if the store is to hold crops."""
    fps: PositiveFloat | None = None
    """None for one row per frame of the clip's video."""

    def file_of(self, clip: Clip) -> Path | None:
        return self.root / f"{clip.id}.npy" if self.root else None


def dimensions_in(paths: Iterable[Path]) -> int:
    """Of the first array that can be read."""
    first_fault: object = None
    for path in paths:
        try:
            return _load(path).shape[1]
        except CorpusError as fault:
            first_fault = first_fault or fault
    raise CorpusError(f"found no features: {first_fault or 'no transcript can be read'}")


def read_features(
    path: Path, dimensions: int, fps: float | None, video: Path, sound_s: Seconds
) -> Mouths:
    """A row that is not all finite stands for a frame without a face."""
    given = _load(path)
    if given.shape[1] != dimensions:
        raise CorpusError(f"{path}: has {given.shape[1]} dimensions; the others have {dimensions}")
    if fps is None:
        times_s = _video_times_s(path, len(given), video)
    else:
        times_s = _times_at_rate_s(path, len(given), fps, sound_s)
    features = unknown(len(times_s), dimensions)
    features[: len(given)] = given[: len(features)]
    found = np.asarray(np.isfinite(features).all(axis=1))
    features[~found] = 0
    unmeasured = unknown(len(found), LANDMARK_COUNT, 2), unknown(len(found), len(ACTION_UNITS))
    return Mouths(times_s, features, found, *unmeasured)  # type: ignore[arg-type]


def _load(path: Path) -> NDArray:
    if not path.is_file():
        raise CorpusError(f"{path}: no such file")
    try:
        array = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise CorpusError(
            f"{path}: damaged, or not a plain array of numbers; write it with numpy.save"
        ) from error
    if array.ndim != 2 or array.dtype.kind != "f" or not array.size:
        raise CorpusError(
            f"{path}: holds {array.dtype} of shape {array.shape}; "
            "expected floats of shape (frames, dimensions)"
        )
    return array


def _video_times_s(path: Path, rows: int, video: Path) -> NDArray[np.float64]:
    times_s = np.array([frame.time_s for frame in read_frames(video)])
    if abs(len(times_s) - rows) > _SLACK_FRAMES:
        raise CorpusError(
            f"{path}: has {rows} rows, but {video} has {len(times_s)} frames; "
            "if the features have a rate of their own, give features.fps="
        )
    return times_s


def _times_at_rate_s(path: Path, rows: int, fps: float, sound_s: Seconds) -> NDArray[np.float64]:
    if abs(rows / fps - sound_s) > max(_SLACK_S, 1 / fps):
        raise CorpusError(
            f"{path}: {rows} rows at features.fps={fps:g} last {rows / fps:.2f} s, "
            f"but the clip's sound lasts {sound_s:.2f} s; check the rate"
        )
    return np.arange(rows) / fps
