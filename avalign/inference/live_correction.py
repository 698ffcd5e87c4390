"""Correcting a stream. Words are held back until they are corrected, so final ones never change."""

import io
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from avalign.alignment.emissions import Emissions
from avalign.correction.corrector import Corrector
from avalign.correction.timed import correct_words
from avalign.inference.live import LiveEngine, Update
from avalign.media.video import Frame
from avalign.records import Word
from avalign.text.vocabulary import Vocabulary
from avalign.timeline import SAMPLE_RATE, Seconds

_PHRASE_WORDS, _MOST_HELD_WORDS = 5, 20
_WORDS_BEFORE, _WORDS_AFTER = 12, 2
_PAUSE_S = 0.5
# By this long after its start, any engine has a guess at a word.
_GUESS_S = 0.6
_MARGIN_S = 1.0
# Half a phrase, at a usual pace.
_HELD_S = 0.8


class CorrectedEngine:
    """A `LiveEngine` around another, whose final words it corrects a few at a time."""

    def __init__(self, engine: LiveEngine, corrector: Corrector, vocabulary: Vocabulary) -> None:
        self._engine, self._corrector, self._vocabulary = engine, corrector, vocabulary
        self.name = corrector.name
        self._held: list[Word] = []
        self._raw = io.StringIO()  # At 60 kB an hour, the one thing that grows.
        self._before: deque[str] = deque(maxlen=_WORDS_BEFORE)
        self._recent: Emissions | None = None
        self._first_frame = self._samples = 0

    @property
    def latency_s(self) -> Seconds:
        return self._engine.latency_s + _HELD_S

    @property
    def raw_text(self) -> str:
        """All that the final words were before their correction, with any that it removed."""
        return self._raw.getvalue().strip()

    def see(self, frame: Frame) -> None:
        self._engine.see(frame)

    def hear(self, samples: NDArray[np.float32]) -> Update:
        self._samples += len(samples)
        update = self._take(self._engine.hear(samples))
        heard_s, final = self._samples / SAMPLE_RATE, []
        if len(self._held) > _MOST_HELD_WORDS or self._has_paused(heard_s, update.provisional):
            final = self._release_all()
        elif update.final and len(self._held) >= _PHRASE_WORDS:
            final = self._release_some(update.provisional)
        provisional = (*self._held, *update.provisional)
        earliest_s = provisional[0].start if provisional else heard_s - self.latency_s
        self._forget_before((earliest_s or 0.0) - _MARGIN_S)
        return Update(tuple(final), provisional, update.settled)

    def flush(self) -> Update:
        update = self._take(self._engine.flush())
        return Update(tuple(self._release_all()), (), update.settled)

    def _take(self, update: Update) -> Update:
        self._held += update.final
        if update.settled:
            rows = [part.log_probs for part in (self._recent, update.settled) if part]
            self._recent = Emissions(np.concatenate(rows), update.settled.frame_s)
        return update

    def _has_paused(self, heard_s: Seconds, guesses: Sequence[Word]) -> bool:
        if not self._held:
            return False
        next_s = (guesses[0].start or 0.0) if guesses else heard_s - _GUESS_S
        return next_s - (self._held[-1].end or 0.0) >= _PAUSE_S

    def _release_all(self) -> list[Word]:
        return self._release(len(self._held), self._correct(self._held)) if self._held else []

    def _release_some(self, guesses: Sequence[Word]) -> list[Word]:
        """The corrector reads on into the guesses, or it would end a sentence wherever we cut."""
        words = [*self._held, *guesses]
        corrected = self._correct(words)
        places = {(word.raw, word.start, word.end): n for n, word in enumerate(corrected)}
        # Cut after a word that kept its place, so that no edit is cut in two.
        for count in range(min(len(self._held), len(words) - _WORDS_AFTER), 0, -1):
            last = words[count - 1]
            if (place := places.get((last.text, last.start, last.end))) is not None:
                return self._release(count, corrected[: place + 1])
        return []

    def _release(self, count: int, corrected: list[Word]) -> list[Word]:
        self._before += (word.text for word in self._held[:count])
        self._raw.writelines(f"{word.text} " for word in self._held[:count])
        self._held = self._held[count:]
        return corrected

    def _correct(self, words: Sequence[Word]) -> list[Word]:
        origin_s = self._first_frame * self._recent.frame_s if self._recent else 0.0
        corrected = correct_words(
            [_moved(word, -origin_s) for word in words],
            self._corrector,
            self._recent,
            self._vocabulary,
            before=list(self._before),
        )
        return [_moved(word, origin_s) for word in corrected]

    def _forget_before(self, time_s: Seconds) -> None:
        if self._recent:
            rows, frame_s = self._recent.log_probs, self._recent.frame_s
            frames = min(max(int(time_s / frame_s) - self._first_frame, 0), len(rows))
            self._recent = Emissions(rows[frames:], frame_s)
            self._first_frame += frames


def _moved(word: Word, by_s: Seconds) -> Word:
    if word.start is None or word.end is None:
        return word
    return replace(word, start=round(word.start + by_s, 3), end=round(word.end + by_s, 3))
