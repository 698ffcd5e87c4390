"""Making a streaming model's words final, as its frames come."""

import numpy as np
import torch
from torch import Tensor

from avalign.inference.live_words import read_words
from avalign.inference.speller import Phrase, Speller
from avalign.records import Word
from avalign.text.vocabulary import Vocabulary
from avalign.timeline import Seconds

PAUSE_S = 0.45
"""So long without a letter ends a phrase, and a word that no separator has closed."""
_LONGEST_WORD_S = 5.0


class WordCloser:
    """Decides frame by frame, so that the words do not depend on how the frames are grouped.

    The likeliest token of each frame tells when a word is over. A `speller` tells which it was.
    """

    def __init__(self, vocabulary: Vocabulary, frame_s: Seconds, speller: Speller | None) -> None:
        self._vocabulary, self._frame_s, self._speller = vocabulary, frame_s, speller
        self._phrase = Phrase()
        self._held: list[tuple[Tensor, Tensor]] = []
        """The log-probabilities and the vector of each frame since the last word."""
        self._frames = self._quiet_frames = 0
        self._is_open = False

    @property
    def open_words(self) -> list[Word]:
        return self._read(torch.stack([row for row, _ in self._held])) if self._is_open else []

    def add(self, log_probs: Tensor, vectors: Tensor) -> list[Word]:
        """The words that these (frames, tokens) and (frames, width) close."""
        frames = zip(log_probs, vectors, strict=True)
        return [word for frame in frames for word in self._add_frame(*frame)]

    def close(self) -> list[Word]:
        if not self._is_open:
            return []
        log_probs, vectors = map(torch.stack, zip(*self._held, strict=True))
        if self._speller:
            path, self._phrase = self._speller.spell(log_probs, vectors, self._phrase)
            is_off_path = torch.arange(log_probs.shape[1]) != path[:, None]
            log_probs = log_probs.cpu().masked_fill(is_off_path, -np.inf)
        words = self._read(log_probs)
        self._held, self._is_open = [], False
        return words

    def _add_frame(self, log_probs: Tensor, vector: Tensor) -> list[Word]:
        token, separator = int(log_probs.argmax()), self._vocabulary.separator
        is_letter = token not in (self._vocabulary.blank, separator)
        self._held.append((log_probs, vector))
        self._frames += 1
        self._quiet_frames = 0 if is_letter else self._quiet_frames + 1
        self._is_open |= is_letter
        if self._quiet_frames >= (pause_frames := round(PAUSE_S / self._frame_s)):
            words = self.close()
            self._held, self._phrase = self._held[-pause_frames:], Phrase()
            return words
        if token == separator or len(self._held) * self._frame_s >= _LONGEST_WORD_S:
            return self.close()
        if separator is None and is_letter and len(words := self.open_words) > 1:
            # This subword begins the next word.
            self._held = self._held[-1:]
            return words[:1]
        return []

    def _read(self, log_probs: Tensor) -> list[Word]:
        first_frame = self._frames - len(log_probs)
        return read_words(log_probs.cpu().numpy(), self._frame_s, self._vocabulary, first_frame)
