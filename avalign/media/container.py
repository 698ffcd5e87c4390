"""Opening a media file safely, and finding what it holds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import RawIOBase
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from avalign.errors import MediaError
from avalign.timeline import Seconds

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ogv"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
)
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".m4b", ".mka"),
    *(".aac", ".aiff", ".aif", ".sph"),
)
MEDIA_SUFFIXES = VIDEO_SUFFIXES + AUDIO_SUFFIXES

MAX_DURATION_S = 24 * 3600
MAX_SIDE_PIXELS = 8192

# A writer that can't seek back leaves a size near 2 or 4 GB in a WAV or AVI header.
_UNKNOWN_RIFF_BYTES = 0x7FFF0000
# Playlists and concat scripts name other files and URLs, so their demuxers are left out.
_SAFE_OPENING = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,wav,w64,flac,mp3,ogg,aac,aiff,"
    "nistsphere",
    "protocol_whitelist": "file",
}
_LIVE_OPENING = {
    "format_whitelist": "wav,matroska",
    "protocol_whitelist": "none",
    # Their headers say all that is needed, so FFmpeg need not study seconds of packets first.
    "probesize": "32",
    "max_probe_packets": "1",
    # Small WAV packets; and a writer that can't seek back states any length.
    "max_size": "1024",
    "ignore_length": "1",
}


@dataclass(frozen=True)
class MediaInfo:
    duration_s: Seconds | None
    audio_tracks: int
    sample_rate: int | None
    """Of the first audio track."""
    has_video: bool


def files_below(folder: Path) -> list[Path]:
    """In order, through links that do not lead in a circle, and without hidden ones."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        above = {(folder / step).resolve() for step in Path(parent).relative_to(folder).parents}
        is_circle = Path(parent).resolve() in above
        folders[:] = [name for name in folders if not (is_circle or name.startswith("."))]
        found += [Path(parent, name) for name in names if not (is_circle or name.startswith("."))]
    return sorted(found)


def media_files(folder: Path) -> list[Path]:
    return [path for path in files_below(folder) if path.suffix.lower() in MEDIA_SUFFIXES]


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open one local file. FFmpeg's errors inside the block become a `MediaError`."""
    if not path.is_file():
        raise MediaError(f"{path}: no such file")
    if path.stat().st_size == 0:
        raise MediaError(f"{path}: the file is empty")
    try:
        with av.open(
            f"file:{path}", container_options=_SAFE_OPENING, metadata_errors="replace"
        ) as container:
            _check_limits(path, container)
            yield container
    except av.FFmpegError as error:
        raise MediaError(
            f"{path}: damaged, or not a sound or video file ({error.strerror}); "
            "playlists are not followed"
        ) from error


@contextmanager
def open_pipe(pipe: RawIOBase, name: str) -> Iterator[InputContainer]:
    """As `open_media`, for WAV or Matroska that is still being written, and may never end."""
    try:
        with av.open(
            pipe, "r", container_options=_LIVE_OPENING, metadata_errors="replace"
        ) as container:
            _check_picture_size(name, container)
            yield container
    except av.FFmpegError as error:
        raise MediaError(
            f"{name}: empty, damaged, or neither WAV nor Matroska ({error.strerror}); "
            "have ffmpeg write to the pipe with -f wav or -f matroska"
        ) from error


def probe(path: Path) -> MediaInfo:
    with open_media(path) as container:
        tracks = container.streams.audio
        return MediaInfo(
            duration_s=duration_s(container),
            audio_tracks=len(tracks),
            sample_rate=tracks[0].sample_rate if tracks else None,
            has_video=moving_picture(container) is not None,
        )


def clock_origin_s(container: InputContainer) -> Seconds:
    """The timestamp that a player shows as 0:00."""
    return (container.start_time or 0) / av.time_base


def duration_s(container: InputContainer) -> Seconds | None:
    if not container.duration:
        return None
    stated_s, origin_s = container.duration / av.time_base, clock_origin_s(container)
    # FFmpeg writes a Matroska file's last timestamp as its duration, wherever the first one lies.
    is_an_end = container.format.name.startswith("matroska") and stated_s > origin_s
    return stated_s - origin_s if is_an_end else stated_s


def is_cut_riff(path: Path) -> bool:
    """FFmpeg shortens the duration of a truncated WAV or AVI to fit, so ask the header."""
    with path.open("rb") as file:
        magic, stated_bytes = file.read(4), int.from_bytes(file.read(4), "little")
    return magic == b"RIFF" and 1.01 * path.stat().st_size < stated_bytes < _UNKNOWN_RIFF_BYTES


def moving_picture(container: InputContainer) -> VideoStream | None:
    """The first video stream that is not cover art."""
    streams = container.streams.video
    return next((s for s in streams if not s.disposition & Disposition.attached_pic), None)


def _check_limits(path: Path, container: InputContainer) -> None:
    if (duration_s(container) or 0) > MAX_DURATION_S:
        raise MediaError(f"{path}: longer than the limit of 24 hours; split it first")
    _check_picture_size(path, container)


def _check_picture_size(path: Path | str, container: InputContainer) -> None:
    picture = moving_picture(container)
    if picture and max(picture.width, picture.height) > MAX_SIDE_PIXELS:
        raise MediaError(
            f"{path}: {picture.width}x{picture.height} is over the limit of "
            f"{MAX_SIDE_PIXELS} pixels (8K) a side; scale it down first"
        )
