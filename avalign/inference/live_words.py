"""Timed words from the likeliest token of each frame."""

import numpy as np
from numpy.typing import NDArray

from avalign.records import Word
from avalign.text.vocabulary import Vocabulary
from avalign.timeline import Seconds


def read_words(
    log_probs: NDArray[np.float32], frame_s: Seconds, vocabulary: Vocabulary, first_frame: int = 0
) -> list[Word]:
    """The words of (frames, tokens) that begin at `first_frame`. The last may be unfinished.

    A word lasts from its first letter to its last, and scores their mean probability.
    """
    best = log_probs.argmax(axis=1)
    return [
        Word(
            text,
            round((first_frame + frames[0]) * frame_s, 3),
            round((first_frame + frames[-1] + 1) * frame_s, 3),
            round(float(np.exp(log_probs[frames, best[frames]]).mean()), 3),
        )
        for text, frames in _spellings(best.tolist(), vocabulary)
    ]


def _spellings(best: list[int], vocabulary: Vocabulary) -> list[tuple[str, list[int]]]:
    """Each word's text, and the frames of its letters."""
    words: list[tuple[list[int], list[int]]] = [([], [])]
    for frame, token in enumerate(best):
        if token == vocabulary.blank:
            continue
        if frame == 0 or token != best[frame - 1]:
            # Only the vocabulary knows whether a separator or a subword's own mark parts words.
            if " " in vocabulary.decode([*words[-1][0], token]):
                words.append(([], []))
            words[-1][0].append(token)
        if vocabulary.decode([token]):
            words[-1][1].append(frame)
    return [(vocabulary.decode(tokens), frames) for tokens, frames in words if frames]
