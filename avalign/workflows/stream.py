"""Passing a file or a pipe through a live model, until it ends or is stopped."""

import math
import signal
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from avalign.errors import AvalignError, MediaError
from avalign.export.transcript import Transcript
from avalign.inference.live import Update
from avalign.inference.live_transcriber import LiveTranscriber
from avalign.inference.recording import partial_note
from avalign.media.sources import Source
from avalign.media.video import Frame
from avalign.records import Word
from avalign.timeline import SAMPLE_RATE, Seconds
from avalign.workflows.stream_views import View

# Further behind a live source than this, all the waiting sound is heard at once, which is cheaper.
_HURRY_S = 0.25
_LONGEST_BATCH_S = 4.0
_FAR_BEHIND_S = 2.0


def stream(
    source: Source,
    live: LiveTranscriber,
    view: View,
    *,
    video: bool = True,
    outputs: Sequence[Path] = (),
    media: Path | None = None,
) -> None:
    """Show each word as it comes, and save them all at the end, whatever fails."""
    words: list[Word] = []
    failure: Exception | None = None
    with _stopping_on_signals(source):
        try:
            with closing(view):
                for update in updates(source, live, view, video=video):
                    words += update.final if outputs else ()
                    view.show(update, live.heard_s)
                    if not view.is_watched:
                        source.stop()
        except Exception as error:  # What was said live cannot be heard again.
            failure = error
        if damage := failure or source.damage:
            live.notes.append(partial_note(damage))
        if live.heard_s or not failure:
            _save_each(live.transcript(words, media), outputs, view)
    if failure:
        raise failure
    for note in live.notes:
        view.remark(note)


def updates(source: Source, live: LiveTranscriber, view: View, *, video: bool) -> Iterator[Update]:
    """The last one flushes the stream, before any failure of the source is raised."""
    pace, waiting = _Pace(view), _Batch()
    failure, saw_video = None, False
    try:
        for piece in source.pieces(video=video and live.reads_lips):
            if isinstance(piece, Frame):
                saw_video = True
                if not pace.is_losing:
                    live.see_frame(piece)
                continue
            waiting.add(piece)
            if source.backlog_s < _HURRY_S or waiting.duration_s >= _LONGEST_BATCH_S:
                yield live.hear(waiting.take())
                pace.check(live.heard_s, source.backlog_s)
    except MediaError as error:
        failure = error
    yield live.hear(waiting.take())
    yield live.flush()
    if live.reads_lips and not saw_video:
        live.notes.append("The model worked from the sound alone: there is no video to use.")
    if failure:
        raise failure


def _save_each(transcript: Transcript, outputs: Sequence[Path], view: View) -> None:
    """An output that fails costs only itself."""
    failures = {}
    for path in outputs:
        try:
            transcript.save(path)
        except (AvalignError, OSError) as error:
            failures[path] = error
    for path in outputs:
        view.remark(f"Could not save {path}" if path in failures else f"Saved {path}")
    if failures:
        raise next(iter(failures.values()))


class _Batch:
    def __init__(self) -> None:
        self._chunks: list[NDArray[np.float32]] = []
        self.duration_s: Seconds = 0.0

    def add(self, chunk: NDArray[np.float32]) -> None:
        self._chunks.append(chunk)
        self.duration_s += len(chunk) / SAMPLE_RATE

    def take(self) -> NDArray[np.float32]:
        chunks, self._chunks, self.duration_s = self._chunks, [], 0.0
        return np.concatenate(chunks) if chunks else np.zeros(0, np.float32)


class _Pace:
    """Whether a backlog grows in spite of the hurry. One from loading the model only shrinks."""

    def __init__(self, view: View) -> None:
        self.is_losing = False
        self._view, self._has_warned = view, False
        self._checked_s, self._backlog_s = 0.0, math.inf

    def check(self, heard_s: Seconds, backlog_s: Seconds) -> None:
        if backlog_s < _HURRY_S:
            self.is_losing = False
        if heard_s - self._checked_s < _LONGEST_BATCH_S:
            return
        self.is_losing |= backlog_s > max(self._backlog_s, _FAR_BEHIND_S)
        self._checked_s, self._backlog_s = heard_s, backlog_s
        if self.is_losing and not self._has_warned:
            self._has_warned = True
            self._view.remark(
                f"Falling behind the source, by {backlog_s:.0f} s so far. All its sound is still "
                "heard, but any pictures are skipped meanwhile. A smaller model would keep up."
            )


@contextmanager
def _stopping_on_signals(source: Source) -> Iterator[None]:
    """The first Ctrl-C ends the input, wherever the model is in its work. A second one aborts."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    # A terminal that closes, unless the command runs under nohup. Windows has no such signal.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    usual = {number: signal.getsignal(number) for number in numbers}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        restore()
        source.stop()

    for number in usual:
        signal.signal(number, stop)
    try:
        yield
    finally:
        restore()
