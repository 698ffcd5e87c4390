"""Decoding sound so that sample `n` is heard at `n / sample_rate` on the file's clock."""

import re
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.filter import Graph
from numpy.typing import NDArray

from avalign.errors import MediaError
from avalign.media.container import (
    MAX_DURATION_S,
    clock_origin_s,
    duration_s,
    is_cut_riff,
    open_media,
)
from avalign.timeline import SAMPLE_RATE, Seconds

_BYTES_PER_SAMPLE = 4
_IN_MEMORY_BYTES = 64 << 20
_SHORTFALL_S = 0.5
_BLOCK_SAMPLES = 65_536


class Sound:
    """Mono float32 samples, read by slice. Long recordings wait on disk, not in memory."""

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self.damage: str | None = None
        """Why the sound may be incomplete, if it is."""
        self._length = 0
        self._spool = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def append(self, samples: NDArray[np.float32]) -> None:
        self._spool.seek(self._length * _BYTES_PER_SAMPLE)
        self._spool.write(samples.tobytes())
        self._length += len(samples)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, span: slice) -> NDArray[np.float32]:
        start, stop, _ = span.indices(self._length)
        samples = np.empty(max(stop - start, 0), np.float32)
        self._spool.seek(start * _BYTES_PER_SAMPLE)
        self._spool.readinto(samples)  # type: ignore[arg-type]
        return samples

    @property
    def duration_s(self) -> Seconds:
        return self._length / self.sample_rate


class MonoResampler:
    """Frames of any kind in, and blocks of at most `block_samples` mono samples out."""

    def __init__(self, channel: int | None, sample_rate: int, block_samples: int) -> None:
        self._channel, self._sample_rate, self._block_samples = channel, sample_rate, block_samples
        self._written = 0
        self._graph: Graph | None = None
        self._kind: tuple[int, str, str] | None = None

    @property
    def written_s(self) -> Seconds:
        return self._written / self._sample_rate

    def push(self, frame: AudioFrame) -> Iterator[NDArray[np.float32]]:
        kind = (frame.sample_rate, frame.format.name, frame.layout.name)
        # A broadcast can change its rate or channels midway, and a filter graph cannot.
        if self._graph is None or kind != self._kind:
            yield from self.flush()
            self._graph, self._kind = self._make_graph(frame), kind
        yield from self._filter(self._graph, frame)

    def flush(self) -> Iterator[NDArray[np.float32]]:
        graph, self._graph = self._graph, None
        if graph is not None:
            yield from self._filter(graph, None)

    def _filter(self, graph: Graph, frame: AudioFrame | None) -> Iterator[NDArray[np.float32]]:
        graph.push(frame)
        while True:
            try:
                block = graph.pull().to_ndarray()[0]
            except (av.BlockingIOError, av.EOFError):
                return
            self._written += len(block)
            yield np.nan_to_num(block, posinf=0.0, neginf=0.0)

    def _make_graph(self, first: AudioFrame) -> Graph:
        channels = range(first.layout.nb_channels) if self._channel is None else [self._channel]
        clock = f"async=1:min_hard_comp=0.01:first_pts={round(self.written_s * first.sample_rate)}"
        graph = Graph()
        graph.link_nodes(
            graph.add_abuffer(
                sample_rate=first.sample_rate,
                format=first.format.name,
                layout=first.layout.name,
                time_base=first.time_base,
            ),
            # "<" makes the gains sum to 1; FFmpeg's own downmix can pass full scale.
            graph.add("pan", "mono|c0<" + "+".join(f"c{index}" for index in channels)),
            # async pads or trims wherever the timestamps stray 10 ms from the sample count.
            graph.add("aresample", f"{self._sample_rate}:osf=flt:{clock}"),
            graph.add("asetnsamples", f"n={self._block_samples}:pad=0"),
            graph.add("abuffersink"),
        ).configure()
        return graph


class SoundDecoder:
    """One track's packets in, and frames that are timed from the clock's origin out."""

    def __init__(self, stream: AudioStream, origin_s: Seconds) -> None:
        self.stream = stream
        self.damage: str | None = None
        """Why the sound may be incomplete, if it is."""
        self._origin = round(origin_s / float(stream.time_base or 1))

    def decode(self, packet: av.Packet) -> list[AudioFrame]:
        try:
            frames = self.stream.decode(packet)
        except av.FFmpegError:
            self.damage = "some of the sound is damaged and could not be decoded"
            return []
        for frame in frames:
            if frame.pts is not None:
                frame.pts -= self._origin
        return frames


def read_audio(
    path: Path, *, track: int = 0, channel: int | None = None, sample_rate: int = SAMPLE_RATE
) -> Sound:
    """One track as mono: the mean of its channels, or just `channel`. Both count from 0.

    A late start and gaps between packets are filled with silence.
    """
    sound = Sound(sample_rate)
    resampler = MonoResampler(channel, sample_rate, _BLOCK_SAMPLES)
    with open_media(path) as container:
        decoder = SoundDecoder(
            choose_track(path, container, track, channel), clock_origin_s(container)
        )
        for block in read_blocks(container, decoder, resampler):
            sound.append(block)
            if sound.duration_s > MAX_DURATION_S:
                raise MediaError(f"{path}: longer than the limit of 24 hours; split it first")
        sound.damage = shortfall(path, container, decoder, sound.duration_s)
    return sound


def read_blocks(
    container: InputContainer, decoder: SoundDecoder, resampler: MonoResampler
) -> Iterator[NDArray[np.float32]]:
    for packet in container.demux(decoder.stream):
        for frame in decoder.decode(packet):
            yield from resampler.push(frame)
    yield from resampler.flush()


def shortfall(
    path: Path, container: InputContainer, decoder: SoundDecoder, read_s: Seconds
) -> str | None:
    """What a file lacked that was read to its end. To lack all sound is an error."""
    if not read_s:
        raise MediaError(f"{path}: its audio track holds no sound that can be decoded")
    promised_s = _promised_end_s(container, decoder.stream)
    if read_s < promised_s - _SHORTFALL_S:
        return f"the sound stops at {read_s:.1f} s of {promised_s:.1f} s"
    if is_cut_riff(path):
        return f"the file is cut short, and its sound stops at {read_s:.1f} s"
    return decoder.damage


def choose_track(
    path: Path | str, container: InputContainer, track: int, channel: int | None
) -> AudioStream:
    tracks = container.streams.audio
    if not tracks:
        raise MediaError(f"{path}: has no audio track")
    if not 0 <= track < len(tracks):
        raise MediaError(f"{path}: has audio tracks 0 to {len(tracks) - 1}, not {track}")
    stream = tracks[track]
    if channel is not None and not 0 <= channel < stream.channels:
        raise MediaError(f"{path}: has channels 0 to {stream.channels - 1}, not {channel}")
    return stream


def _promised_end_s(container: InputContainer, stream: AudioStream) -> Seconds:
    """How long the file says that the track is; 0 where FFmpeg would only be estimating."""
    kind = container.format.name
    # An MP3 states its length in the same header as its encoder's delay.
    if kind in ("aac", "mpeg", "mpegts") or (kind == "mp3" and not stream.start_time):
        return 0.0
    if kind.startswith("matroska"):
        if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
            return int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3]) - clock_origin_s(container)
        return (duration_s(container) or 0.0) if len(container.streams) == 1 else 0.0
    return float((stream.duration or 0) * (stream.time_base or 0))
