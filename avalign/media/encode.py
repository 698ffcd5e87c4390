"""Writing sound files, and videos with sound. The extension chooses the codecs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from avalign.errors import MediaError, is_full_disk
from avalign.files import replacing
from avalign.media.container import MAX_SIDE_PIXELS
from avalign.media.video import Frame
from avalign.timeline import SAMPLE_RATE, Samples

_SOUND_CODECS = {
    ".wav": "pcm_s16le",
    ".flac": "flac",
    ".mp3": "libmp3lame",
    ".ogg": "libopus",
    ".m4a": "aac",
}
_VIDEO_CODECS = {
    ".mp4": ("libx264", "aac"),
    ".mov": ("libx264", "aac"),
    ".mkv": ("libx264", "flac"),
    ".webm": ("libvpx", "libopus"),
    ".avi": ("mpeg4", "pcm_s16le"),
    ".mpg": ("mpeg2video", "mp2"),
}
_BLOCK_SAMPLES = 1 << 16
_BITS_PER_PIXEL = 0.5


def write_sound(path: Path, sound: Samples, sample_rate: int = SAMPLE_RATE) -> None:
    """Write mono sound as .wav or .flac, which keep 16 bits exactly, or as .mp3, .ogg or .m4a."""
    with _creating(path, _SOUND_CODECS) as container:
        track = _SoundTrack(container, _SOUND_CODECS[path.suffix.lower()], sound, sample_rate)
        track.finish()


def write_video(
    path: Path,
    pictures: Iterable[NDArray[np.uint8]],
    sound: Samples | None = None,
    *,
    fps: float | Fraction = 25,
    sample_rate: int = SAMPLE_RATE,
    crf: int = 18,
    max_side: int = MAX_SIDE_PIXELS,
) -> None:
    """Write .mp4, .mov, .mkv, .webm, .avi or .mpg, one picture at a time.

    Pictures are (height, width, 3) RGB or (height, width) grey; an odd last row or column is cut.
    Picture `n` is shown at `n / fps`, shrunk if a side is over `max_side` pixels. `crf` is H.264's
    quality: lower is better and larger.
    """
    frames = map(_video_frame, pictures)
    first = next(frames, None)
    if first is None:
        raise MediaError(f"{path}: there are no pictures to write")
    rate = Fraction(fps).limit_denominator(1001)
    with _creating(path, _VIDEO_CODECS) as container:
        picture_codec, sound_codec = _VIDEO_CODECS[path.suffix.lower()]
        scale = min(max_side / max(first.width, first.height), 1)
        size = (2 * round(first.width * scale / 2), 2 * round(first.height * scale / 2))
        stream = _picture_stream(container, picture_codec, size, rate, crf)
        track = None if sound is None else _SoundTrack(container, sound_codec, sound, sample_rate)
        for index, frame in enumerate(chain([first], frames)):
            frame.pts, frame.time_base = index, 1 / rate
            container.mux(stream.encode(frame))
            if track:
                # In step with the pictures, or the muxer would hold them all in memory.
                track.write_until(int(index * sample_rate / rate))
        container.mux(stream.encode(None))
        if track:
            track.finish()


def at_constant_rate(frames: Iterable[Frame], fps: float) -> Iterator[Frame]:
    """For n = 0, 1, 2 and so on until the frames end, the one nearest in time to `n / fps`."""
    written, shown, step_s = 0, None, 1 / fps
    for frame in frames:
        if shown:
            step_s = frame.time_s - shown.time_s
            while written / fps < shown.time_s + step_s / 2:
                yield shown
                written += 1
        shown = frame
    while shown and (written + 0.5) / fps < shown.time_s + step_s:
        yield shown
        written += 1


@contextmanager
def _creating(path: Path, suffixes: Iterable[str]) -> Iterator[OutputContainer]:
    if path.suffix.lower() not in suffixes:
        raise MediaError(f"{path}: cannot write this type; use one of {', '.join(suffixes)}")
    try:
        with replacing(path) as scratch, av.open(f"file:{scratch}", "w") as container:
            yield container
    except av.FFmpegError as error:
        if is_full_disk(error):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise MediaError(f"{path}: could not be written ({error.strerror})") from error


def _video_frame(pixels: NDArray[np.uint8]) -> av.VideoFrame:
    height, width = (side - side % 2 for side in pixels.shape[:2])
    even = np.ascontiguousarray(pixels[:height, :width])
    return av.VideoFrame.from_ndarray(even, format="rgb24" if even.ndim == 3 else "gray")


def _picture_stream(
    container: OutputContainer, codec: str, size: tuple[int, int], rate: Fraction, crf: int
) -> VideoStream:
    stream = cast(VideoStream, container.add_stream(codec, rate=rate))
    (stream.width, stream.height), stream.pix_fmt = size, "yuv420p"
    if codec == "libx264":
        stream.codec_context.options = {"crf": str(crf), "preset": "veryfast"}
    else:
        stream.bit_rate = round(stream.width * stream.height * rate * _BITS_PER_PIXEL)
    return stream


class _SoundTrack:
    def __init__(
        self, container: OutputContainer, codec: str, sound: Samples, sample_rate: int
    ) -> None:
        rates = av.Codec(codec, "w").audio_rates
        rate = sample_rate if not rates or sample_rate in rates else 48_000
        self._stream = cast(AudioStream, container.add_stream(codec, rate=rate, layout="mono"))
        self._container = container
        self._sound = sound
        self._sample_rate = sample_rate
        self._written = 0

    def write_until(self, sample: int) -> None:
        while self._written < min(sample, len(self._sound)):
            block = self._sound[self._written : self._written + _BLOCK_SAMPLES]
            pcm = np.clip(np.round(block * 32768), -32768, 32767).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(pcm[None], format="s16", layout="mono")
            frame.sample_rate, frame.time_base = self._sample_rate, Fraction(1, self._sample_rate)
            frame.pts = self._written
            self._container.mux(self._stream.encode(frame))
            self._written += len(block)

    def finish(self) -> None:
        self.write_until(len(self._sound))
        self._container.mux(self._stream.encode(None))
