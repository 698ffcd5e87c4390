"""The live engine for models that were made to hear whole recordings.

Twice a second the model hears the last few seconds. Each window is read only from the pause after
the last final word, so no word can come twice, and a word waits until later sound leaves it alone.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from avalign.alignment.emissions import RULED_OUT, Emissions
from avalign.inference.live import Update
from avalign.inference.live_words import read_words
from avalign.inference.voice_activity import LiveVoice
from avalign.media.video import Frame
from avalign.records import Word
from avalign.text.vocabulary import Vocabulary
from avalign.timeline import Seconds, to_samples

_HOP_S = 0.5
# A word is final once this much sound follows it and two windows agree on it, or else at last.
_STABLE_S, _OVERDUE_S = 1.0, 1.5
# More silence would tell nothing more about the words before it.
_PAUSE_S = 0.3
# A later window may begin a word this much sooner, or end it this much later.
_SHIFT_S = 0.12
_LEAD_IN_S = 0.5
# Letters that run on for this long, as in a script without spaces, are cut all the same.
_LONGEST_WAIT_S = 5.0
_LONGEST_STRIDE_S = 4.0


class Listener(Protocol):
    """A model that hears one stream's windows. Neither end of the window ever moves back."""

    @property
    def frame_s(self) -> Seconds: ...

    @property
    def context_s(self) -> Seconds:
        """How much of the previous window it should hear again."""

    def see(self, frame: Frame) -> None: ...

    def listen(self, sound: NDArray[np.float32], first_frame: int) -> NDArray[np.float32]:
        """(frames, tokens) log-probabilities from `first_frame`, which is where `sound` starts."""


class WindowedEngine:
    """A `LiveEngine`. A long chunk is heard in one window, which is how it catches up."""

    latency_s = _STABLE_S + _HOP_S / 2

    def __init__(self, listener: Listener, vocabulary: Vocabulary) -> None:
        self._listener, self._vocabulary = listener, vocabulary
        self._frame_s = listener.frame_s
        self._voice = LiveVoice()
        self._sound = np.zeros(0, np.float32)
        # In frames: where `_sound` starts, where the final words end, and the last window's end.
        self._first = self._settled = self._listened = 0
        self._guess: list[Word] = []
        self._last_final: Word | None = None
        # Silence is not given to the model, so its row is made here, for any number of tokens.
        tokens = listener.listen(np.zeros(to_samples(_HOP_S), np.float32), 0).shape[1]
        self._blank = np.where(np.arange(tokens) == vocabulary.blank, 0, RULED_OUT).astype("f4")

    def see(self, frame: Frame) -> None:
        self._listener.see(frame)

    def hear(self, samples: NDArray[np.float32]) -> Update:
        final: list[Word] = []
        settled = [self._silence(0)]
        stride = to_samples(_LONGEST_STRIDE_S)
        for piece in (samples[at : at + stride] for at in range(0, len(samples), stride)):
            self._sound = np.concatenate([self._sound, piece])
            self._voice.hear(piece)
            if self._heard - self._listened >= self._frames(_HOP_S):
                words, rows = self._step(is_last=False)
                final += words
                settled.append(rows)
        emissions = Emissions(np.concatenate(settled), self._frame_s)
        return Update(tuple(final), tuple(self._guess), emissions)

    def flush(self) -> Update:
        words, rows = self._step(is_last=True)
        return Update(tuple(words), (), Emissions(rows, self._frame_s))

    @property
    def _heard(self) -> int:
        return self._first + len(self._sound) // to_samples(self._frame_s)

    def _step(self, *, is_last: bool) -> tuple[list[Word], NDArray[np.float32]]:
        """The words that this window makes final, and the rows that it settles."""
        now = self._listened = self._heard
        now_s = now * self._frame_s
        if not self._voice.may_speak(self._settled * self._frame_s, now_s):
            return [], self._skip_to(now if is_last else now - self._frames(_LEAD_IN_S))
        rows = self._unsettled_rows()
        cut = now if is_last else self._cut(self._read(rows), now_s)
        done, rest = np.split(rows, [cut - self._settled])
        final = self._spoken(self._read(done))
        self._settled, self._last_final = cut, final[-1] if final else self._last_final
        self._guess = self._spoken(self._read(rest))
        context = self._frames(self._listener.context_s)
        self._forget_before(min(now - context, cut - self._frames(_LEAD_IN_S)))
        return final, done

    def _unsettled_rows(self) -> NDArray[np.float32]:
        shortfall = max(to_samples(_HOP_S) - len(self._sound), 0)
        rows = self._listener.listen(np.pad(self._sound, (0, shortfall)), self._first)
        # A network's edges may cost it a frame or add one.
        rows = np.concatenate([rows, self._silence(self._heard - self._first - len(rows))])
        return rows[self._settled - self._first : self._heard - self._first]

    def _cut(self, words: Sequence[Word], now_s: Seconds) -> int:
        """The frame up to which `words` are stable: in a gap, and clear of the word after it."""
        is_paused = not self._voice.may_speak(now_s - _PAUSE_S, now_s)
        ripe_s = now_s - (_PAUSE_S if is_paused else _STABLE_S)
        stable = list(takewhile(lambda word: self._is_stable(word, ripe_s, now_s), words))
        end_s = _end(stable[-1]) if stable else self._settled * self._frame_s
        next_s = _start(words[len(stable)]) if words[len(stable) :] else now_s
        cut_s = max(end_s, min(ripe_s, next_s - 2 * _SHIFT_S))
        if stable:
            cut_s = max(cut_s, min((end_s + next_s) / 2, end_s + _SHIFT_S))
        if now_s - cut_s > _LONGEST_WAIT_S:
            cut_s = now_s - _STABLE_S
        return self._frames(cut_s)

    def _is_stable(self, word: Word, ripe_s: Seconds, now_s: Seconds) -> bool:
        is_confirmed = any(
            earlier.text == word.text and abs(_start(earlier) - _start(word)) <= _SHIFT_S
            for earlier in self._guess
        )
        return _end(word) <= (ripe_s if is_confirmed else now_s - _OVERDUE_S)

    def _read(self, rows: NDArray[np.float32]) -> list[Word]:
        return read_words(rows, self._frame_s, self._vocabulary, self._settled)

    def _spoken(self, words: Sequence[Word]) -> list[Word]:
        """Models make words of music and hum, and may put a final word's end after the cut."""
        if words and self._last_final and _is_tail_of(self._last_final, words[0]):
            words = words[1:]
        return [word for word in words if self._voice.speaks(_start(word), _end(word))]

    def _skip_to(self, frame: int) -> NDArray[np.float32]:
        rows = self._silence(frame - self._settled)
        self._settled, self._guess = self._settled + len(rows), []
        self._forget_before(self._settled)
        return rows

    def _forget_before(self, frame: int) -> None:
        frames = max(frame - self._first, 0)
        self._sound = self._sound[frames * to_samples(self._frame_s) :]
        self._first += frames

    def _silence(self, frames: int) -> NDArray[np.float32]:
        return np.tile(self._blank, (max(frames, 0), 1))

    def _frames(self, time_s: Seconds) -> int:
        return round(time_s / self._frame_s)


def _is_tail_of(earlier: Word, word: Word) -> bool:
    """Too soon after `earlier` to be a word of its own."""
    return earlier.text.endswith(word.text) and _end(word) - _end(earlier) <= _SHIFT_S


def _start(word: Word) -> Seconds:
    return word.start or 0.0


def _end(word: Word) -> Seconds:
    return word.end or 0.0
