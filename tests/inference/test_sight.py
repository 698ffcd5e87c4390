import numpy as np
import pytest

from avalign.errors import MediaError, ModelError
from avalign.face.settings import CropSettings
from avalign.inference import sight
from avalign.inference.recording import open_recording
from avalign.inference.sight import footage_of, mouths_of
from avalign.media.encode import write_video
from avalign.media.video import read_frames
from tests.face.puppets import Babbler, PuppetFinder, stage

SETTINGS = CropSettings(size=16)
LEFT, RIGHT = 70, 230


@pytest.fixture(scope="module")
def conversation(tmp_path_factory):
    """The left face, which is the larger, says the first sentence, and the right the second."""
    talk, path = Babbler(0, sentences=2), tmp_path_factory.mktemp("sight") / "a.mp4"
    times_s = np.arange(round(talk.duration_s * 25)) / 25
    pictures = (
        stage((1, LEFT, 130, 60, opening * is_lefts), (2, RIGHT, 130, 48, opening * ~is_lefts))
        for opening, is_lefts in zip(talk.opening(times_s), times_s < 2.75, strict=True)
    )
    write_video(path, pictures, talk.sound)
    return path


@pytest.fixture
def finder(monkeypatch):
    finder = PuppetFinder()
    monkeypatch.setattr(sight, "open_finder", lambda _: finder)
    return finder


def places(mouths):
    return mouths.landmarks[:, :, 0].mean(axis=1)


def test_crops_follow_whoever_speaks(conversation, finder):
    recording = open_recording(conversation)
    assert places(mouths_of(recording, SETTINGS, 0.5, 1.8)) == pytest.approx(LEFT, abs=2)
    assert places(mouths_of(recording, SETTINGS, 3.2, 4.3)) == pytest.approx(RIGHT, abs=2)


def test_crops_follow_the_chosen_face(conversation, finder):
    mouths = mouths_of(open_recording(conversation, face=1), SETTINGS)
    assert places(mouths) == pytest.approx(RIGHT, abs=2)


def test_windows_are_slices_of_the_whole_from_one_more_decoding(conversation, finder, monkeypatch):
    recording = open_recording(conversation)
    whole, calls, decodings = mouths_of(recording, SETTINGS, 0.01), finder.calls, []
    monkeypatch.setattr(sight, "read_frames", lambda path: decodings.append(1) or read_frames(path))
    for start_s, end_s in [(0.005, 2), (1.5, 3.5), (1.5, 2.5), (5, 9), (20, 30)]:
        window = mouths_of(recording, SETTINGS, start_s, end_s)
        inside = (whole.times_s >= start_s) & (whole.times_s < end_s)
        assert np.array_equal(window.times_s, whole.times_s[inside])
        assert np.array_equal(window.crops, whole.crops[inside])
    assert len(footage_of(recording).tracks) == 2
    assert (len(decodings), finder.calls) == (1, calls)


def test_no_other_detector_stands_in_for_a_missing_one(conversation, monkeypatch, tmp_path):
    monkeypatch.setenv("AVALIGN_FACE_MODEL", str(tmp_path / "absent.task"))
    with pytest.raises(ModelError):
        mouths_of(open_recording(conversation), SETTINGS)


def test_a_video_that_breaks_off_gives_its_first_frames_and_a_note(conversation, monkeypatch):
    def breaking(path):
        yield from list(read_frames(path))[:26]
        raise MediaError("damaged")

    monkeypatch.setattr(sight, "read_frames", breaking)
    recording = open_recording(conversation)
    assert len(mouths_of(recording, CropSettings("fixed", 16)).crops) == 26
    assert recording.notes == [
        "Partial result: the video is damaged, and was not used after 1.0 s."
    ]


@pytest.mark.parametrize(("kept", "is_partial"), [(1, False), (0.8, True)])
def test_a_cut_avi_is_partial_although_its_duration_shrinks_to_fit(tmp_path, kept, is_partial):
    path = tmp_path / "a.avi"
    write_video(path, np.random.default_rng(0).integers(256, size=(75, 32, 32), dtype=np.uint8))
    path.write_bytes(path.read_bytes()[: round(kept * path.stat().st_size)])
    assert open_recording(path).notes == ["Partial result: the file is cut short."] * is_partial


@pytest.mark.parametrize(("kept", "is_partial"), [(1, False), (0.6, True)])
def test_a_silent_video_that_is_cut_short_is_marked_as_partial(tmp_path, kept, is_partial):
    path = tmp_path / "a.mkv"
    write_video(path, np.random.default_rng(0).integers(256, size=(75, 32, 32), dtype=np.uint8))
    path.write_bytes(path.read_bytes()[: round(kept * path.stat().st_size)])
    recording = open_recording(path)
    last_s = mouths_of(recording, CropSettings("fixed", 16), 0, recording.duration_s).times_s[-1]
    note = f"Partial result: the video stops at {last_s:.1f} s of 3.0 s."
    assert recording.notes == [note] * is_partial
