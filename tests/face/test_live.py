import gc

import numpy as np
import pytest

from avalign.face.backlog import Moment
from avalign.face.live import LiveMouths
from avalign.face.mouths import Mouths, extract_mouths
from avalign.face.settings import CropSettings
from avalign.media.encode import write_video
from avalign.media.video import read_frames
from tests.face.puppets import PuppetFinder, as_frames, stage

SMALL = CropSettings(size=16)
LARGE, OTHER = (1, 90, 120, 50), (2, 240, 120, 44)


@pytest.fixture
def puppets(monkeypatch):
    for module in ("live", "mouths"):
        monkeypatch.setattr(f"avalign.face.{module}.open_finder", lambda _: PuppetFinder())


def live(frames, settings=SMALL):
    """The mouths, and for how long each one waited that came before the flush."""
    mouths, rows, waits_s = LiveMouths(settings), [], []
    for frame in frames:
        rows += (ready := mouths.add(frame))
        waits_s += [frame.time_s - row.time_s for row in ready]
    return Mouths.of(rows + mouths.flush(), settings.size), waits_s


def followed_x(pictures):
    """The eyes' middle in each frame, to the nearest 10 pixels; 0 where there is no face."""
    mouths, _ = live(as_frames(pictures))
    return np.nan_to_num(mouths.landmarks[:, [0, 3], 0].mean(axis=1)).round(-1).tolist()


def assert_same_crops(path, settings):
    stored, (seen, _) = extract_mouths(path, settings), live(read_frames(path), settings)
    assert stored.found.all()
    assert np.array_equal(seen.times_s, stored.times_s)
    assert np.array_equal(seen.crops, stored.crops)


@pytest.mark.parametrize(
    ("detector", "fps"), [("fixed", 25), *(("mediapipe", n) for n in (15, 60))]
)
def test_crops_equal_the_stored_ones(puppets, tmp_path, detector, fps):
    swaying = [stage((1, 100 + 9 * np.sin(n / 5), 120, 50, n % 7 / 7)) for n in range(30)]
    write_video(tmp_path / "a.mp4", swaying, fps=fps)
    assert_same_crops(tmp_path / "a.mp4", CropSettings(detector, 16))


@pytest.mark.parametrize("detector", ["mediapipe", "opencv"])
def test_real_crops_equal_the_stored_ones(real_data, face_model, detector):
    assert_same_crops(real_data / "grid/s1/bbaf2n.mpg", CropSettings(detector))


@pytest.mark.parametrize(
    ("detector", "fps", "wait_s"),
    [("mediapipe", 25, 0.12), ("mediapipe", 30, 4 / 30), ("fixed", 25, 0)],
)
def test_a_crop_waits_for_the_reported_delay_and_no_longer(puppets, detector, fps, wait_s):
    settings = CropSettings(detector, 16)
    mouths, waits_s = live(as_frames([stage()] * 4 + [stage(LARGE)] * 16, fps), settings)
    assert waits_s == pytest.approx([wait_s] * (20 - round(wait_s * fps)))
    assert mouths.times_s == pytest.approx(np.arange(20) / fps)
    assert wait_s - 1 / fps < LiveMouths(settings).delay_s <= wait_s


def test_frames_may_follow_a_flush(puppets):
    mouths, rows = LiveMouths(SMALL), []
    for frame in as_frames([stage(LARGE)] * 12):
        rows += mouths.add(frame) + (mouths.flush() if frame.index in (4, 11) else [])
    assert [row.time_s for row in rows if row.crop is not None] == [n / 25 for n in range(12)]


def test_no_bystander_stands_in_until_the_face_has_left_for_good(puppets):
    both, one = stage(LARGE, OTHER), stage(OTHER)
    xs = followed_x([both] * 5 + [one] * 5 + [both] * 5 + [one] * 30)
    assert xs == [90] * 5 + [0] * 5 + [90] * 5 + [0] * 25 + [240] * 5


def test_a_new_face_is_followed_from_the_first_frame_after_a_cut(puppets):
    assert followed_x([stage(LARGE)] * 6 + [stage(OTHER, shade=20)] * 6) == [90] * 6 + [240] * 6


def test_the_face_that_speaks_takes_over(puppets):
    talking = [(1 + np.sin(n)) / 2 for n in range(40)]
    first = [stage(LARGE, (*OTHER, opening)) for opening in talking]
    second = [stage((*LARGE, opening), OTHER) for opening in talking]
    xs = followed_x(first + second)
    assert (xs[0], set(xs[12:40]), set(xs[70:])) == (90, {240}, {90})


def test_nothing_piles_up(puppets):
    mouths, counts = LiveMouths(SMALL), []
    shots = [stage(LARGE)] * 10 + [stage()] * 10 + [stage(OTHER, shade=20)] * 10
    for frame in as_frames(shots * 6):
        mouths.add(frame)
        if frame.index in (59, 179):
            gc.collect()
            ours = (type(each) for each in gc.get_objects())
            counts.append([kind for kind in ours if str(kind.__module__).startswith("avalign")])
    assert len(counts[1]) == len(counts[0]) > counts[0].count(Moment) > 0
