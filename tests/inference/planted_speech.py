"""A model and a voice detector with known answers, for the live engines."""

import string

import numpy as np

from avalign.inference.hub_vocabulary import Letters

FRAME_S, FRAME_SAMPLES = 0.02, 320
VOCABULARY = Letters({letter: n for n, letter in enumerate(string.ascii_lowercase, 2)}, 0, 1)
VOICE, HUM = 0.5, 0.1


def plant(text):
    """Each frame's token, with a letter every third frame. A "." is a second of silence."""
    tokens = [0] * 10
    for word in text.split():
        letters = [] if word == "." else [*VOCABULARY.spell(word), 1]
        tokens += [each for token in letters for each in (token, 0, 0)] or [0] * 50
    return np.array(tokens + [0] * 10)


def sound_of(tokens, level=VOICE):
    is_loud = np.convolve(tokens > 0, np.ones(7), "same") > 0
    return np.repeat(level * is_loud, FRAME_SAMPLES).astype(np.float32)


def rows_of(tokens):
    return np.where(np.arange(28) == np.asarray(tokens)[:, None], 0, -20).astype(np.float32)


def detect_by_level(monkeypatch):
    """A sample's value is half the chance that it is speech."""
    monkeypatch.setattr(
        "avalign.inference.voice_activity._load_detector", lambda: lambda frame, _: 2 * frame.max()
    )


class PlantedListener:
    """As a real model, it shifts its letters from window to window and garbles its edges."""

    frame_s, context_s = FRAME_S, 3.0

    def __init__(self, tokens, seed=0, shift=2):
        self.tokens, self.windows = tokens, []
        self._random, self._shift = np.random.default_rng(seed), shift

    def see(self, frame):
        pass

    def listen(self, sound, first_frame):
        window = range(first_frame, first_frame + len(sound) // FRAME_SAMPLES)
        self.windows.append(window)
        shifted = np.roll(self.tokens, self._random.integers(-self._shift, self._shift + 1))
        heard = np.pad(shifted, (0, 100))[window.start : window.stop - 1].copy()
        edges = np.arange(len(heard)) >= len(heard) - (15 if window.stop < len(self.tokens) else 0)
        edges[: 10 if first_frame else 0] = True
        garbled = edges & (heard > 1)
        heard[garbled] = self._random.integers(2, 28, garbled.sum())
        return rows_of(heard)


def run(engine, sound, chunk=FRAME_SAMPLES):
    """Each update, with the seconds heard by then."""
    for start in range(0, len(sound), chunk):
        yield engine.hear(sound[start : start + chunk]), min(start + chunk, len(sound)) / 16_000
    yield engine.flush(), len(sound) / 16_000


def final_words(results):
    return [word for update, _ in results for word in update.final]
