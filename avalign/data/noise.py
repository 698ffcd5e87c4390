"""Sources of noise, and mixing at a signal-to-noise ratio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from avalign.data.fingerprints import fingerprint
from avalign.errors import CorpusError
from avalign.timeline import Decibels

_DRAWS_BEFORE_GIVING_UP = 100


def mix(speech: NDArray[np.float32], noise: NDArray[np.float32], snr_db: Decibels) -> NDArray:
    """Add `noise`, scaled so that the whole clip's power is `snr_db` above its own.

    The sum stays in floating point and may pass 1: clipping it would change the ratio.
    """
    gain = np.sqrt(_power(speech) / _power(noise)) * 10 ** (-snr_db / 20)
    return speech + np.float32(gain) * noise


class Noise(Protocol):
    def segment(self, length: int, rng: np.random.Generator) -> NDArray[np.float32]:
        """`length` samples that are not all zero, at any level."""


@dataclass(frozen=True)
class RecordedNoise:
    """A random stretch of one of the recordings, looped if that is too short."""

    name: str
    recordings: Sequence[NDArray]

    def segment(self, length: int, rng: np.random.Generator) -> NDArray[np.float32]:
        for _ in range(_DRAWS_BEFORE_GIVING_UP):
            recording = self.recordings[int(rng.integers(len(self.recordings)))]
            spare = len(recording) - length
            start = rng.integers(spare + 1 if spare >= 0 else len(recording))
            looped = np.tile(recording, length // len(recording) + 2) if spare < 0 else recording
            segment = looped[start : start + length]
            if segment.any():
                return segment.astype(np.float32)
        raise CorpusError(f"the noise '{self.name}' is digital silence, so it has no SNR")


@dataclass(frozen=True)
class Babble:
    """Several stretches of speech at once, all equally loud."""

    speech: Noise
    voices: int = 10

    def segment(self, length: int, rng: np.random.Generator) -> NDArray[np.float32]:
        # Rolled, so that the voices of equally long clips don't all pause together.
        voices = [
            np.roll(self.speech.segment(length, rng), rng.integers(length))
            for _ in range(self.voices)
        ]
        return np.sum([voice / np.float32(np.sqrt(_power(voice))) for voice in voices], axis=0)


class WhiteNoise:
    def segment(self, length: int, rng: np.random.Generator) -> NDArray[np.float32]:
        return rng.standard_normal(length, np.float32)


def noise_fingerprint(noise: Noise) -> str:
    """Changes when the recordings behind the noise do."""
    source = noise.speech if isinstance(noise, Babble) else noise
    return fingerprint(*getattr(source, "recordings", ()))


def _power(samples: NDArray[np.float32]) -> float:
    return float(np.mean(np.square(samples), dtype=np.float64))
