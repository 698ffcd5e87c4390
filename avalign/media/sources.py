"""Sound and pictures from a file or a pipe, a moment at a time and on the source's own clock."""

import heapq
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Protocol, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from avalign.errors import MediaError
from avalign.media.audio import MonoResampler, SoundDecoder, choose_track, read_blocks, shortfall
from avalign.media.container import (
    MAX_DURATION_S,
    clock_origin_s,
    moving_picture,
    open_media,
    open_pipe,
    probe,
)
from avalign.media.pipe import Pipe
from avalign.media.video import Frame, PictureDecoder, read_frames
from avalign.timeline import SAMPLE_RATE, Seconds

Piece: TypeAlias = NDArray[np.float32] | Frame
"""The next mono samples at `SAMPLE_RATE`, or the next picture."""

CHUNK_SAMPLES = 320
# A gap is filled with silence all at once, and pictures wait in memory for their sound.
_LONGEST_GAP_S = 600.0
_LONGEST_LEAD_S = 5.0
_LEAST_LIVE_S = 0.5


class Source(Protocol):
    damage: str | None
    """Why the sound may have been incomplete."""

    @property
    def backlog_s(self) -> Seconds:
        """How far a live source has got ahead of its reader. A recording waits, so has none."""

    def pieces(self, *, video: bool) -> Iterator[Piece]: ...

    def stop(self) -> None:
        """Make `pieces` end soon, even while it waits. A signal handler may call this."""


class FileSource:
    """Each picture comes just before the sound of its time, however the file is interleaved."""

    backlog_s = 0.0

    def __init__(self, path: Path, track: int = 0, channel: int | None = None) -> None:
        self.damage: str | None = None
        self._path, self._track, self._channel = path, track, channel
        self._is_stopped = False
        with open_media(path) as container:
            choose_track(path, container, track, channel)  # Refuses before a model is loaded.

    def pieces(self, *, video: bool) -> Iterator[Piece]:
        frames = read_frames(self._path) if video and probe(self._path).has_video else ()
        pictures = ((frame.time_s, frame) for frame in frames)
        timed: Iterator[tuple[Seconds, Piece | None]] = heapq.merge(
            pictures, self._sound(), key=lambda pair: pair[0]
        )
        for time_s, piece in timed:
            if piece is None:
                return
            if self._is_stopped:
                self.damage = f"stopped at {time_s:.1f} s, before the end of the file"
                return
            yield piece

    def stop(self) -> None:
        self._is_stopped = True

    def _sound(self) -> Iterator[tuple[Seconds, NDArray[np.float32] | None]]:
        """Each chunk with the time of its end, and then None."""
        resampler = MonoResampler(self._channel, SAMPLE_RATE, CHUNK_SAMPLES)
        with open_media(self._path) as container:
            stream = choose_track(self._path, container, self._track, self._channel)
            decoder = SoundDecoder(stream, clock_origin_s(container))
            for chunk in read_blocks(container, decoder, resampler):
                if resampler.written_s > MAX_DURATION_S:
                    raise MediaError(f"{self._path}: longer than the limit of 24 hours; pipe it in")
                yield resampler.written_s, chunk
            self.damage = shortfall(self._path, container, decoder, resampler.written_s)
        yield resampler.written_s, None


class PipeSource:
    """WAV or Matroska, in the order of its arrival. The pipe is emptied from the start."""

    def __init__(
        self, descriptor: int, name: str, track: int = 0, channel: int | None = None
    ) -> None:
        self.damage: str | None = None
        self._name, self._track, self._channel = name, track, channel
        self._pipe = Pipe(descriptor)
        self._resampler = MonoResampler(channel, SAMPLE_RATE, CHUNK_SAMPLES)
        self._is_stopped = self._skips_the_rest = False

    @property
    def backlog_s(self) -> Seconds:
        return self._pipe.backlog_s if self._is_live else 0.0

    def pieces(self, *, video: bool) -> Iterator[Piece]:
        try:
            with open_pipe(self._pipe, self._name) as container:
                yield from self._read(container, video)
        except MediaError:
            if not self._is_stopped:  # A stop may fall in the middle of a header or packet.
                raise
        yield from self._resampler.flush()
        if not (self._resampler.written_s or self._is_stopped):
            raise MediaError(f"{self._name}: ended without any sound that can be decoded")

    def stop(self) -> None:
        """What a live source has already sent was spoken before the stop, so it is still read."""
        self._is_stopped, self._skips_the_rest = True, not self._is_live
        self._pipe.end()

    @property
    def _is_live(self) -> bool:
        """A recording is written far quicker than it plays."""
        return self._pipe.written_s > max(self._resampler.written_s / 2, _LEAST_LIVE_S)

    def _read(self, container: InputContainer, video: bool) -> Iterator[Piece]:
        track = choose_track(self._name, container, self._track, self._channel)
        packets = container.demux()
        first = next(packets)
        # Without reading ahead, FFmpeg may not know where the clock starts.
        first_s = float((first.pts or 0) * (first.time_base or 0))
        origin_s = first_s if container.start_time is None else clock_origin_s(container)
        sound = SoundDecoder(track, origin_s)
        stream = moving_picture(container) if video else None
        pictures = stream and PictureDecoder(stream, origin_s)
        for packet in chain([first], packets):
            if self._skips_the_rest:
                return
            if pictures and packet.stream is stream:
                latest_s = self._resampler.written_s + _LONGEST_LEAD_S
                yield from (frame for frame in pictures.decode(packet) if frame.time_s < latest_s)
            elif packet.stream is track:
                yield from self._chunks(sound, packet)

    def _chunks(self, decoder: SoundDecoder, packet: av.Packet) -> Iterator[Piece]:
        for frame in decoder.decode(packet):
            if (gap_s := (frame.time or 0) - self._resampler.written_s) > _LONGEST_GAP_S:
                raise MediaError(
                    f"{self._name}: its sound's timestamps jump by {gap_s:.0f} s; start it again"
                )
            yield from self._resampler.push(frame)
        self.damage = decoder.damage
