"""Finding speech among silence, music and noise, with the Silero detector."""

import warnings
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from types import ModuleType
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from avalign.inference.recording import Recording
from avalign.inference.windows import plan_windows, stitch
from avalign.records import Span
from avalign.timeline import SAMPLE_RATE, Samples, Seconds, to_samples

# With its margins, a stretch fits Whisper's window.
_LONGEST_SPAN_S = 29.0
_FRAME_SAMPLES = 512
# The detector is recurrent, so it is quick only when many windows go through side by side.
_WINDOW_FRAMES, _OVERLAP_FRAMES, _WINDOWS_PER_BATCH = 1000, 100, 32
# Instruments often pass the detector's usual threshold, but speech, even in noise, nears 1.
_SURE = 0.98
_SURE_WITHIN_S = 1.0
# Live, a stretch's end is unknown, so its sure part is looked for in the recent past.
_LIVE_MEMORY_S = 15.0
_POSSIBLE, _MARGIN_S = 0.35, 0.3
# The detector misses quiet speech, which recognisers hear as well as any.
_LEAST_PEAK, _MOST_GAIN = 0.05, 100.0


def speech_in(recording: Recording) -> list[Span]:
    """`find_speech`, worked out once for a recording."""
    if find_speech not in recording.seen:
        sound = recording.sound
        recording.seen[find_speech] = [] if sound is None else find_speech(sound)
    return recording.seen[find_speech]


def is_voiced(speech: Sequence[Span], start_s: Seconds, end_s: Seconds) -> bool:
    """Whether any of `speech` falls between the two times."""
    following = bisect_right(speech, start_s, key=lambda span: span.end)
    return following < len(speech) and speech[following].start <= end_s


def find_speech(sound: Samples) -> list[Span]:
    """Where someone speaks, with a margin. Long stretches are split at their longest pause."""
    frames = -(-len(sound) // _FRAME_SAMPLES)
    windows = plan_windows(frames, _WINDOW_FRAMES, _OVERLAP_FRAMES)
    chances = np.exp(stitch(windows, _log_probs(sound, windows))[:, 0])
    stretches = _silero().get_speech_timestamps_from_probs(
        chances.tolist(),
        min_speech_duration_ms=100,
        max_speech_duration_s=_LONGEST_SPAN_S,
        min_silence_duration_ms=500,
        speech_pad_ms=300,
        audio_length_samples=len(sound),
    )
    spans = (Span(found["start"] / SAMPLE_RATE, found["end"] / SAMPLE_RATE) for found in stretches)
    return [span for span in spans if _is_near_sure_speech(span, chances)]


class LiveVoice:
    """The detector's opinion of the last few seconds of a stream."""

    def __init__(self) -> None:
        self._detector = _load_detector()  # It holds the stream's state, so it is not shared.
        self._rest = np.zeros(0, np.float32)
        self._chances: deque[float] = deque(maxlen=_frame_at(_LIVE_MEMORY_S))
        self._peaks: deque[float] = deque(maxlen=_frame_at(_LIVE_MEMORY_S))
        self._frames = 0

    @torch.inference_mode()
    def hear(self, samples: NDArray[np.float32]) -> None:
        sound = np.concatenate([self._rest, samples])
        whole, self._rest = np.split(sound, [len(sound) - len(sound) % _FRAME_SAMPLES])
        for frame in torch.from_numpy(whole.reshape(-1, _FRAME_SAMPLES)):
            self._peaks.append(frame.abs().max().item())
            audible = frame * _gain(max(self._peaks))
            self._chances.append(self._detector(audible, SAMPLE_RATE).item())
            self._frames += 1

    def may_speak(self, start_s: Seconds, end_s: Seconds) -> bool:
        """Whether anything like a voice came between the two times, or close to them."""
        oldest = self._frames - len(self._chances)
        first, stop = (
            max(_frame_at(s) - oldest, 0) for s in (start_s - _MARGIN_S, end_s + _MARGIN_S)
        )
        return max(islice(self._chances, first, stop), default=0.0) >= _POSSIBLE

    def speaks(self, start_s: Seconds, end_s: Seconds) -> bool:
        return self.may_speak(start_s, end_s) and max(self._chances) >= _SURE


def _gain(peak: float) -> float:
    return max(_LEAST_PEAK / max(peak, _LEAST_PEAK / _MOST_GAIN), 1.0)


def _frame_at(time_s: Seconds) -> int:
    return to_samples(time_s) // _FRAME_SAMPLES


def _is_near_sure_speech(span: Span, chances: NDArray[np.float32]) -> bool:
    first = _frame_at(max(span.start - _SURE_WITHIN_S, 0))
    last = _frame_at(span.end + _SURE_WITHIN_S)
    return bool(chances[first:last].max() >= _SURE)


def _log_probs(sound: Samples, windows: Sequence[range]) -> Iterator[NDArray[np.float32]]:
    """For each window, (frames, 2): speech, and anything else."""
    length = len(windows[0]) * _FRAME_SAMPLES
    for first in range(0, len(windows), _WINDOWS_PER_BATCH):
        starts = [w.start * _FRAME_SAMPLES for w in windows[first : first + _WINDOWS_PER_BATCH]]
        pieces = (sound[start : start + length] for start in starts)
        batch = np.stack([np.pad(piece, (0, length - len(piece))) for piece in pieces])
        for window in batch:
            window *= _gain(float(np.abs(window).max()))
        with torch.inference_mode():
            chances = _detector().audio_forward(torch.from_numpy(batch), SAMPLE_RATE)
        yield from torch.stack([chances, 1 - chances], dim=-1).log().numpy()


@cache
def _detector() -> Any:
    return _load_detector()


def _load_detector() -> Any:
    with warnings.catch_warnings(action="ignore"):  # It loads through deprecated calls.
        return _silero().load_silero_vad()


@cache
def _silero() -> ModuleType:
    # Importing it sets PyTorch to one thread for the whole process.
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)
    return silero_vad
