"""Compare key frames and optical flow with the landmarker on every frame, and time live crops.

    python tools/measure_tracking.py VIDEO...

Each video should show one face in one shot. Correlations are of the changes within each video.
"""

import argparse
import math
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from avalign.face import follower
from avalign.face.finders import open_finder
from avalign.face.lip_sync import seen_lips
from avalign.face.live import LiveMouths
from avalign.face.settings import CropSettings
from avalign.face.sighting import ACTION_UNITS
from avalign.face.speech_cues import to_steps
from avalign.face.tracker import track_faces
from avalign.face.tracks import Footage
from avalign.media.video import read_frames

CROP = CropSettings()


def lips(footage: Footage, frames: np.ndarray) -> np.ndarray:
    """(frames, 4): the Action Units, opening and spread, less their means."""
    (track,) = footage.tracks
    first, shapes, _ = seen_lips(footage, track)
    steps = [to_steps(time_s) - first for time_s in footage.times_s[frames]]
    rows = np.hstack([track.action_units[track.frames.searchsorted(frames)], shapes[steps]])
    return rows - rows.mean(axis=0)


def compare(videos: list[Path]) -> None:
    finder, ours, theirs, squares, found = open_finder(CROP.detector), [], [], [], np.zeros(2, int)
    for video in videos:
        carried = track_faces(read_frames(video), finder)
        with patch.object(follower, "KEY_STEP_S", 0):
            exact = track_faces(read_frames(video), finder)
        (one,), (other,) = carried.tracks, exact.tracks
        frames, rows, other_rows = np.intersect1d(one.frames, other.frames, return_indices=True)
        ours.append(lips(carried, frames))
        theirs.append(lips(exact, frames))
        squares.append(np.stack([one.mouths[rows], other.mouths[other_rows]], axis=2))
        found += len(one.frames), len(other.frames)
    print(f"frames with a face: {found[0]}, against {found[1]}")
    names = (*ACTION_UNITS, "opening", "spread")
    for name, one, other in zip(names, np.vstack(ours).T, np.vstack(theirs).T, strict=True):
        print(f"{name}: correlation {np.corrcoef(one, other)[0, 1]:.3f}")
    squares = np.vstack(squares)
    x, y, side, angle = np.diff(squares)[..., 0].T
    pixel = squares[:, 2, 1] / CROP.size
    print(
        f"crops differ on average by {np.mean(np.hypot(x, y) / pixel):.2f} of their pixels in "
        f"place, {np.mean(np.abs(side) / squares[:, 2, 1]):.1%} in size and "
        f"{math.degrees(np.abs(angle).mean()):.2f} degrees"
    )


def time_live(videos: list[Path]) -> None:
    frames, started_s = 0, time.process_time()
    for video in videos:
        mouths = LiveMouths(CROP)
        frames += sum(len(mouths.add(frame)) for frame in read_frames(video)) + len(mouths.flush())
    spent_ms = 1000 * (time.process_time() - started_s)
    print(f"live crops take {spent_ms / frames:.1f} ms of processor time a frame, with decoding")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--only-time", action="store_true", help="for videos of any kind")
    options = parser.parse_args()
    open_finder(CROP.detector)
    time_live(options.videos)
    if not options.only_time:
        compare(options.videos)


if __name__ == "__main__":
    main()
