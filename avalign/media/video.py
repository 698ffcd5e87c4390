"""Decoding pictures, each with its number and its time on the file's clock."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.video.frame import VideoFrame
from av.video.stream import VideoStream
from numpy.typing import NDArray

from avalign.errors import MediaError
from avalign.media.container import clock_origin_s, moving_picture, open_media
from avalign.timeline import Seconds

_HD_PIXELS = 720
_FRAMES_AHEAD = 12


@dataclass(frozen=True)
class Frame:
    """A decoded frame. Its pixels are converted only when they are asked for."""

    index: int
    time_s: Seconds
    source: VideoFrame

    def rgb(self) -> NDArray[np.uint8]:
        """(height, width, 3), upright."""
        return self._upright("rgb24")

    def grey(self) -> NDArray[np.uint8]:
        """(height, width), upright."""
        return self._upright("gray")

    def _upright(self, pixel_format: str) -> NDArray[np.uint8]:
        pixels = self.source.to_ndarray(format=pixel_format, threads=1)
        # PyAV pads its rows, and MediaPipe ignores strides.
        return np.ascontiguousarray(np.rot90(pixels, round(self.source.rotation / 90)), np.uint8)


class PictureDecoder:
    """One stream's packets in, and its frames out, in display order with strictly rising times."""

    def __init__(self, stream: VideoStream, origin_s: Seconds) -> None:
        self.stream, self.frames = stream, 0
        self._origin_s = origin_s
        self._is_avi = stream.container.format.name == "avi"
        self._delay = stream.codec_context.reorder_depth
        self._usual_step_s = 1 / float(stream.guessed_rate or 25)
        self._previous_s = -self._usual_step_s

    def decode(self, packet: av.Packet) -> Iterator[Frame]:
        """As a player does, pass over packets that are damaged or cut short."""
        with suppress(av.InvalidDataError):
            for picture in self.stream.decode(packet):
                time_s = self._stated_time_s(picture)
                # MPEG program streams and AVI leave some frames without a usable timestamp.
                if time_s is None or time_s <= self._previous_s:
                    time_s = self._previous_s + self._usual_step_s
                self._previous_s = time_s
                self.frames += 1
                yield Frame(self.frames - 1, time_s, picture)

    def _stated_time_s(self, picture: VideoFrame) -> Seconds | None:
        stamp = picture.pts
        if self._is_avi:
            # AVI times only the order of decoding, which B-frames put ahead of the display.
            stamp = None if picture.dts is None else picture.dts - self._delay
        if stamp is None:
            return None
        return float(stamp * (self.stream.time_base or 0)) - self._origin_s


def read_frames(path: Path) -> Iterator[Frame]:
    """Every frame in display order, with strictly rising times."""
    with open_media(path) as container:
        stream = moving_picture(container)
        if stream is None:
            raise MediaError(f"{path}: has no video")
        decoder = PictureDecoder(stream, clock_origin_s(container))
        frames = (frame for packet in container.demux(stream) for frame in decoder.decode(packet))
        if stream.height >= _HD_PIXELS:
            # Decoding is most of the work on HD video, so it runs ahead on other cores.
            stream.thread_type = "AUTO"
            yield from _ahead(frames)
        else:
            yield from frames
        if not decoder.frames:
            raise MediaError(f"{path}: its video holds no picture that can be decoded")


def _ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """FFmpeg's own threads stop after a frame each, which is too few to bridge a face search."""
    with ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, frames, None) for _ in range(_FRAMES_AHEAD))
        while frame := coming.popleft().result():
            coming.append(pool.submit(next, frames, None))
            yield frame
