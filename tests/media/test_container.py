import socket

import numpy as np
import pytest
from av.stream import Disposition

from avalign.errors import MediaError
from avalign.media.audio import read_audio
from avalign.media.container import probe
from tests.media.planted import CHIRP_TIMES_S, MediaWriter, heard_chirps


def test_probe_says_what_a_file_holds(tmp_path):
    with MediaWriter(tmp_path / "a.mkv") as writer:
        writer.video("libx264")
        writer.sound("flac", 22_050)
        writer.sound("flac")
    info = probe(tmp_path / "a.mkv")
    assert (info.audio_tracks, info.sample_rate, info.has_video) == (2, 22_050, True)
    assert info.duration_s == pytest.approx(2.0, abs=0.01)


@pytest.mark.parametrize("name", ["a.mkv", "a.mov", "a.ts"])
def test_duration_counts_from_the_first_timestamp(tmp_path, name):
    with MediaWriter(tmp_path / name) as writer:
        writer.video("libx264", ticks=range(2500, 2550))
    assert probe(tmp_path / name).duration_s == pytest.approx(2.0, abs=0.1)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.flac", "flac"), ("a.mp4", "aac")]
)
def test_cover_art_is_not_video(tmp_path, name, codec):
    with MediaWriter(tmp_path / name) as writer:
        writer.sound(codec)
        writer.video("png", ticks=[0], pixels="rgb24").disposition = Disposition.attached_pic
    assert b"PNG" in (tmp_path / name).read_bytes()
    assert not probe(tmp_path / name).has_video
    assert heard_chirps(read_audio(tmp_path / name)) == pytest.approx(CHIRP_TIMES_S, abs=0.002)


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    path = tmp_path / "a.wav"
    with MediaWriter(path) as writer:
        writer.sound("pcm_s16le", 16_000, channels=np.zeros(800))
    before, after = path.read_bytes().split(b"Lavf")  # The tag that names the writer.
    path.write_bytes(before + "café".encode("latin-1") + after)
    assert len(read_audio(path)) == 800


@pytest.mark.parametrize("name", ["a.mp4", "a.wav", "a.mp3", "a.flac", "a.mpg"])
@pytest.mark.parametrize(
    "content", [b"", b"Not a recording.\n" * 99, np.random.default_rng(0).bytes(3000)], ids=len
)
def test_what_is_not_media_gives_one_line(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(MediaError, match=rf"\A[^\n]*{name}: [^\n]*\Z"):
        read_audio(tmp_path / name)


def test_a_missing_file_and_a_folder_are_errors(tmp_path):
    for path in (tmp_path / "a.mp4", tmp_path):
        with pytest.raises(MediaError, match="no such file"):
            probe(path)


def test_an_mp4_that_lost_its_index_is_an_error(tmp_path):
    path = tmp_path / "a.mp4"
    with MediaWriter(path) as writer:
        writer.sound("aac")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(MediaError, match="damaged"):
        probe(path)


@pytest.mark.parametrize("name", ["list.m3u8", "list.ffconcat", "list.mp4"])
@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile a.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nhttp://127.0.0.1:{port}/a.ts\n",
    ],
    ids=["concat", "playlist", "url"],
)
def test_playlists_are_not_followed(tmp_path, name, script):
    with MediaWriter(tmp_path / "a.ts") as writer:
        writer.sound("mp2")
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(script.format(port=server.getsockname()[1]))
        with pytest.raises(MediaError, match="playlists are not followed"):
            read_audio(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_over_24_hours_is_refused(tmp_path):
    with MediaWriter(tmp_path / "a.mkv") as writer:
        writer.video("ffv1", 1, ticks=[0, 25 * 3600])
    with pytest.raises(MediaError, match="limit of 24 hours"):
        probe(tmp_path / "a.mkv")


def test_a_short_clip_with_a_late_first_timestamp_is_not_refused(tmp_path):
    with MediaWriter(tmp_path / "a.mkv") as writer:
        writer.sound("pcm_s16le", start_s=25 * 3600)
    assert heard_chirps(read_audio(tmp_path / "a.mkv")) == pytest.approx(CHIRP_TIMES_S, abs=0.002)


@pytest.mark.parametrize("size", [(8200, 16), (16, 8200)])
def test_over_8k_is_refused(tmp_path, size):
    with MediaWriter(tmp_path / "a.mkv") as writer:
        writer.video("ffv1", ticks=[0], size=size)
    with pytest.raises(MediaError, match="limit of 8192 pixels"):
        probe(tmp_path / "a.mkv")
