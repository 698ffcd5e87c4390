import threading
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest

from avalign.errors import MediaError
from avalign.media.audio import read_audio
from avalign.media.sources import FileSource, PipeSource
from avalign.media.video import Frame
from tests.media.pipes import open_ended_wav, piped
from tests.media.planted import CHIRP_TIMES_S, MediaWriter, chirps, heard_chirps, number_on


def take(source, video=True):
    """The sound, and each picture with how much sound had come before it."""
    sound, pictures = [], []
    for piece in source.pieces(video=video):
        if isinstance(piece, Frame):
            pictures.append((piece, sum(map(len, sound)) / 16_000))
        else:
            sound.append(piece)
    return np.concatenate(sound), pictures


def matroska(tmp_path, codec="flac", *, first_tick=0, **sound):
    with MediaWriter(tmp_path / "clip.mkv", live="1") as writer:
        writer.video("libx264", ticks=range(first_tick, first_tick + 50))
        writer.sound(codec, layout="mono", **sound)
    return tmp_path / "clip.mkv"


def test_a_file_gives_each_picture_just_before_its_sound(tmp_path):
    path = matroska(tmp_path, "aac")
    sound, pictures = take(FileSource(path))
    np.testing.assert_array_equal(sound, read_audio(path)[:])
    assert [number_on(frame.grey()) for frame, _ in pictures] == list(range(50))
    assert all(-1e-9 <= frame.time_s - heard_s <= 0.0201 for frame, heard_s in pictures)
    assert not take(FileSource(path), video=False)[1]


def test_a_file_that_is_cut_short_says_so(tmp_path):
    with MediaWriter(tmp_path / "clip.wav") as writer:
        writer.sound("pcm_s16le")
    (tmp_path / "cut.wav").write_bytes((tmp_path / "clip.wav").read_bytes()[:96_000])
    take(source := FileSource(tmp_path / "cut.wav"))
    assert "stops at 1.0 s" in source.damage


@pytest.mark.parametrize("stated_bytes", [0xFFFFFFFF, 0x7FFFFFFF, 0, 640])
@pytest.mark.parametrize("rate", [8_000, 44_100])
def test_a_piped_wav_is_read_to_its_end_whatever_its_header_says(rate, stated_bytes):
    with piped(open_ended_wav(chirps(rate), rate, stated_bytes)) as descriptor:
        sound, _ = take(PipeSource(descriptor, "pipe"))
    assert len(sound) == 32_000
    assert heard_chirps(sound) == pytest.approx(CHIRP_TIMES_S, abs=0.001)


@pytest.mark.parametrize("codec", ["pcm_s16le", "flac", "aac", "libopus"])
@pytest.mark.parametrize("origin_s", [0, 5000])
def test_piped_matroska_keeps_its_clock_over_a_late_start_and_a_gap(tmp_path, codec, origin_s):
    gap_s = (0.8, 1.2) if codec == "pcm_s16le" else None
    path = matroska(tmp_path, codec, first_tick=25 * origin_s, start_s=origin_s + 0.5, gap_s=gap_s)
    with piped(path.read_bytes()) as descriptor:
        sound, pictures = take(PipeSource(descriptor, "pipe"))
    assert heard_chirps(sound) == pytest.approx(np.add(CHIRP_TIMES_S, 0.5), abs=0.003)
    assert [frame.time_s for frame, _ in pictures] == pytest.approx(np.arange(50) / 25)


@pytest.mark.parametrize("kind", ["wav", "matroska"])
def test_what_has_arrived_is_given_at_once_and_a_stop_ends_the_wait_for_more(tmp_path, kind):
    if kind == "wav":
        data, written_s = open_ended_wav(np.zeros(40_000, np.float32)), 2.5
    else:
        data, written_s = matroska(tmp_path, "pcm_s16le").read_bytes(), 2.0
    with piped(data, stays_open=True) as descriptor:
        source, heard_s = PipeSource(descriptor, "pipe"), 0.0
        pieces = source.pieces(video=False)
        while heard_s < written_s - 0.06:  # Any reading ahead would wait here for ever.
            heard_s += len(next(pieces)) / 16_000
        threading.Timer(0.2, source.stop).start()
        assert heard_s + sum(map(len, pieces)) / 16_000 <= written_s + 0.001


def test_a_stop_before_any_input_is_no_error():
    with piped(b"", stays_open=True) as descriptor:
        source = PipeSource(descriptor, "pipe")
        source.stop()
        assert not list(source.pieces(video=True))


def waiting_source(monkeypatch, write_s):
    """Ten seconds that have all arrived, from a writer that took `write_s` over each."""
    writes = [open_ended_wav([]), *[bytes(32_000)] * 10, b""]
    clock, has_ended = SimpleNamespace(now_s=0.0), threading.Event()

    def read(*_):
        clock.now_s += write_s
        if len(writes) == 1:
            has_ended.set()
        return writes.pop(0)

    monkeypatch.setattr("avalign.media.pipe.os", SimpleNamespace(read=read))
    monkeypatch.setattr("avalign.media.pipe.time", SimpleNamespace(monotonic=lambda: clock.now_s))
    source = PipeSource(0, "pipe")
    has_ended.wait()
    return source


@pytest.mark.parametrize(("write_s", "backlog_s", "rest"), [(1.0, 5, 275), (0.01, 0, 0)])
def test_only_a_live_source_has_a_backlog_and_a_stop_keeps_it(
    monkeypatch, write_s, backlog_s, rest
):
    source = waiting_source(monkeypatch, write_s)
    pieces = source.pieces(video=False)
    assert len(list(islice(pieces, 225))) == 225
    assert source.backlog_s == backlog_s
    source.stop()
    assert len(list(pieces)) == pytest.approx(rest, abs=2)


@pytest.mark.parametrize(
    "data", [b"", b"not media\n" * 999, b"#EXTM3U\n#EXTINF:1,\nclip.wav\n", open_ended_wav([])]
)
def test_a_pipe_of_something_else_is_refused(data):
    with piped(data) as descriptor, pytest.raises(MediaError, match=r"^pipe: "):
        take(PipeSource(descriptor, "pipe"))


def test_a_pipe_is_held_to_the_limits(tmp_path):
    with MediaWriter(tmp_path / "wide.mkv") as writer:
        writer.video("ffv1", ticks=[0], size=(8200, 16))
        writer.sound("flac", layout="mono")
    with MediaWriter(tmp_path / "jump.mkv") as writer:
        writer.video("ffv1", ticks=[0])
        writer.sound("flac", layout="mono", start_s=9000)
    for name, message in [("wide.mkv", "over the limit"), ("jump.mkv", "jump by 9000 s")]:
        data = (tmp_path / name).read_bytes()
        with piped(data) as descriptor, pytest.raises(MediaError, match=message):
            take(PipeSource(descriptor, "pipe"))
