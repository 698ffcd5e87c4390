from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from avalign.face import follower
from avalign.face.finders import open_finder
from avalign.face.flow import Flow
from avalign.face.geometry import Square
from avalign.face.pixels import Pixels
from avalign.face.sighting import Sighting
from avalign.face.tracker import track_faces
from avalign.media.video import read_frames
from tests.face.puppets import PuppetFinder, as_frames, landmarks, stage

MOUTH = Square(150, 130, 70)
KEY = Sighting(MOUTH, landmarks(MOUTH, 0.5), np.float32([0.5, 0.5]))


def texture(seed):
    coarse = np.random.default_rng(seed).integers(256, size=(30, 36, 3), dtype=np.uint8)
    return cv2.resize(coarse, (300, 250), interpolation=cv2.INTER_CUBIC)


def test_a_head_is_carried_as_it_moves_and_tilts():
    moves = [
        cv2.getRotationMatrix2D(MOUTH[:2], -n, 1) + np.outer((2, -1), (0, 0, n)) for n in range(9)
    ]
    first, *rest = as_frames(cv2.warpAffine(texture(0), move, (300, 250)) for move in moves)
    flow = Flow(Pixels(first), KEY)
    *_, last = (flow.carry(Pixels(frame)) for frame in rest)
    assert last.mouth[:3] == pytest.approx((166, 122, 70), abs=0.5)
    assert np.degrees(last.mouth.angle) == pytest.approx(8, abs=0.5)
    assert last.landmarks == pytest.approx(cv2.transform(KEY.landmarks[None], moves[-1])[0], abs=1)
    assert last.action_units == pytest.approx(KEY.action_units, abs=0.05)


def test_another_picture_is_not_followed():
    first, other = as_frames([texture(0), texture(1)])
    assert Flow(Pixels(first), KEY).carry(Pixels(other)) is None


def test_a_face_is_absent_from_where_the_finder_loses_it_although_flow_carried_on():
    finder = PuppetFinder()
    shown = [stage((1, 100, 120, 50)) for _ in range(16)]
    for picture in shown[6:]:
        # The same grey as the red by which the finder knows a mouth.
        picture[(picture == (255, 0, 0)).all(axis=2)] = 76
    assert track_faces(as_frames(shown), finder).tracks[0].frames.tolist() == list(range(6))


def test_real_lips_between_key_frames_agree_with_the_landmarker(real_data, face_model, monkeypatch):
    frames = list(read_frames(real_data / "grid/s1/bbaf2n.mpg"))[15:56]
    finder = Mock(wraps=open_finder("mediapipe"))
    (carried,) = track_faces(frames, finder).tracks
    assert finder.find.call_count < 30
    monkeypatch.setattr(follower, "KEY_STEP_S", 0)
    (exact,) = track_faces(frames, finder).tracks
    assert carried.mouths == pytest.approx(exact.mouths, abs=2.5)
    for ours, theirs in zip(carried.action_units.T, exact.action_units.T, strict=True):
        assert np.corrcoef(ours, theirs)[0, 1] > 0.9
