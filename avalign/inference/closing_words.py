"""Making a streaming model's words final, as its frames come. It never revises a frame."""

import numpy as np
from numpy.typing import NDArray

from avalign.inference.live_words import read_words
from avalign.records import Word
from avalign.text.vocabulary import Vocabulary
from avalign.timeline import Seconds

QUIET_S = 0.45
"""A word that no separator has closed is over after so long without a letter."""
_LONGEST_WORD_S = 5.0


class WordCloser:
    """Decides frame by frame, so that the words do not depend on how the frames are grouped."""

    def __init__(self, vocabulary: Vocabulary, frame_s: Seconds) -> None:
        self._vocabulary, self._frame_s = vocabulary, frame_s
        self._rows: list[NDArray[np.float32]] = []
        """The frames of the open word."""
        self._frames = self._quiet_frames = 0

    @property
    def open_words(self) -> list[Word]:
        if not self._rows:
            return []
        first_frame = self._frames - len(self._rows)
        return read_words(np.stack(self._rows), self._frame_s, self._vocabulary, first_frame)

    def add(self, log_probs: NDArray[np.float32]) -> list[Word]:
        """The words that these (frames, tokens) close."""
        return [word for row in log_probs for word in self._add_frame(row)]

    def close(self) -> list[Word]:
        words, self._rows = self.open_words, []
        return words

    def _add_frame(self, row: NDArray[np.float32]) -> list[Word]:
        token, vocabulary = int(row.argmax()), self._vocabulary
        self._frames += 1
        self._quiet_frames = self._quiet_frames + 1 if token == vocabulary.blank else 0
        if self._quiet_frames and not self._rows:
            return []
        self._rows.append(row)
        if (
            token == vocabulary.separator
            or self._quiet_frames * self._frame_s >= QUIET_S
            or len(self._rows) * self._frame_s >= _LONGEST_WORD_S
        ):
            return self.close()
        if vocabulary.separator is None and len(words := self.open_words) > 1:
            # This subword begins the next word.
            self._rows = [row]
            return words[:1]
        return []
