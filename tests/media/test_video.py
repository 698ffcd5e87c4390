import threading
from fractions import Fraction

import numpy as np
import pytest

from avalign.errors import MediaError
from avalign.media.audio import read_audio
from avalign.media.video import read_frames
from tests.media.planted import CHIRP_TIMES_S, MediaWriter, heard_chirps, number_on, numbered

CONTAINERS = [
    ("a.mp4", "libx264", "aac"),
    ("a.MOV", "libx264", "pcm_s16le"),
    ("a.mkv", "libx264", "flac"),
    ("a.webm", "libvpx", "libopus"),
    ("a.avi", "mpeg4", "pcm_s16le"),
    ("b.avi", "libx264", "pcm_s16le"),
    ("a.mpg", "mpeg2video", "mp2"),
    ("a.ts", "libx264", "aac"),
]


def shown_times(path):
    frames = [(frame.index, number_on(frame.grey()), frame.time_s) for frame in read_frames(path)]
    indices, numbers, times_s = zip(*frames, strict=True)
    assert indices == numbers == tuple(range(len(frames)))
    return np.array(times_s)


@pytest.mark.parametrize(("name", "picture_codec", "sound_codec"), CONTAINERS)
def test_picture_and_sound_share_a_clock(tmp_path, name, picture_codec, sound_codec):
    with MediaWriter(tmp_path / name) as writer:
        writer.video(picture_codec)
        writer.sound(sound_codec)
    times_s = shown_times(tmp_path / name)
    # MPEG streams can't mark the sound encoder's lead-in, so their clock starts with it.
    lead_in_s = times_s[0] if name.endswith((".mpg", ".ts")) else 0
    assert 0 <= lead_in_s < 0.025
    assert times_s - lead_in_s == pytest.approx(np.arange(50) / 25, abs=0.001)
    heard_s = np.array(heard_chirps(read_audio(tmp_path / name)))
    assert heard_s - lead_in_s == pytest.approx(CHIRP_TIMES_S, abs=0.002)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("fps", [15, Fraction(24_000, 1001), Fraction(30_000, 1001), 60])
def test_any_frame_rate(tmp_path, name, fps):
    with MediaWriter(tmp_path / name) as writer:
        writer.video("libx264", fps)
    expected_s = np.arange(int(2 * fps)) / float(fps)
    assert shown_times(tmp_path / name) == pytest.approx(expected_s, abs=0.001)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.webm", "libvpx"), ("a.avi", "mpeg4")]
)
def test_a_variable_rate_and_dropped_frames(tmp_path, name, codec):
    ticks = np.cumsum([0, *np.random.default_rng(0).choice([1, 2, 3, 30], 30)])
    with MediaWriter(tmp_path / name) as writer:
        writer.video(codec, 60, ticks=ticks.tolist())
    assert shown_times(tmp_path / name) == pytest.approx(ticks / 60, abs=0.001)


@pytest.mark.parametrize("name", ["a.mkv", "a.mov"])
@pytest.mark.parametrize("picture_late_s", [0, 0.4])
def test_the_clock_starts_at_the_first_timestamp(tmp_path, name, picture_late_s):
    with MediaWriter(tmp_path / name) as writer:
        writer.video("libx264", ticks=range(round(25 * (100 + picture_late_s)), 2550))
        writer.sound("pcm_s16le", start_s=100)
    sound = read_audio(tmp_path / name)
    assert shown_times(tmp_path / name)[0] == pytest.approx(picture_late_s, abs=0.001)
    assert heard_chirps(sound) == pytest.approx(CHIRP_TIMES_S, abs=0.002)
    assert sound.damage is None


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotation_tag_is_obeyed(tmp_path, name, turns):
    with MediaWriter(tmp_path / name) as writer:
        writer.video("libx264", ticks=range(6), turns=turns)
    picture = list(read_frames(tmp_path / name))[5].rgb()
    assert np.abs(picture - numbered(5).astype(float)).mean() < 5


@pytest.mark.parametrize(
    ("codec", "pixels", "size"),
    [
        ("libx264", "yuv420p10le", (64, 48)),
        ("libx264", "yuv444p", (67, 45)),
        ("ffv1", "yuv420p10le", (361, 47)),
    ],
)
def test_deep_colour_and_odd_sizes_give_plain_pictures(tmp_path, codec, pixels, size):
    with MediaWriter(tmp_path / "a.mkv") as writer:
        writer.video(codec, ticks=range(6), size=size, pixels=pixels)
    picture = list(read_frames(tmp_path / "a.mkv"))[5].rgb()
    assert picture.flags.c_contiguous
    assert np.abs(picture - numbered(5, *size).astype(float)).mean() < 5


def test_a_truncated_video_gives_the_frames_that_are_left(tmp_path):
    path = tmp_path / "a.mp4"
    with MediaWriter(path, movflags="faststart") as writer:
        writer.video("libx264", ticks=range(200))
    path.write_bytes(path.read_bytes()[:-1001])
    frames = [(number_on(frame.grey()), frame.time_s) for frame in read_frames(path)]
    assert 100 < len(frames) < 200
    assert all(time_s == pytest.approx(number / 25) for number, time_s in frames)


def test_a_sound_file_has_no_frames(tmp_path):
    with MediaWriter(tmp_path / "a.wav") as writer:
        writer.sound("pcm_s16le")
    with pytest.raises(MediaError, match="has no video"):
        next(read_frames(tmp_path / "a.wav"))


def test_frames_that_are_decoded_ahead_come_in_order_and_leave_no_thread(tmp_path, monkeypatch):
    monkeypatch.setattr("avalign.media.video._HD_PIXELS", 0)
    with MediaWriter(tmp_path / "a.mp4") as writer:
        writer.video("libx264")
    threads = set(threading.enumerate())

    assert shown_times(tmp_path / "a.mp4") == pytest.approx(np.arange(50) / 25, abs=0.001)
    abandoned = read_frames(tmp_path / "a.mp4")
    assert number_on(next(abandoned).grey()) == 0
    abandoned.close()
    assert set(threading.enumerate()) <= threads
