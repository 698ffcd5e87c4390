"""Test conditions. What is heard depends only on the seed, the utterance and the condition."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from avalign.data.noise import Noise, mix
from avalign.data.store import Entry, Store
from avalign.data.video_conditions import INTACT, NEED_PICTURES
from avalign.errors import UsageError
from avalign.seeds import generator_for
from avalign.timeline import Decibels

CLEAN, NO_AUDIO = "clean", "no_audio"


@dataclass(frozen=True)
class Sound:
    """What is done to the audio, named as in the results."""

    noise: str = "none"
    snr_db: str = CLEAN
    """A number, `CLEAN` or `NO_AUDIO`."""
    seed: int | None = None
    """Which draw of the noise; None for all of them together."""

    @property
    def is_noisy(self) -> bool:
        return self.snr_db not in (CLEAN, NO_AUDIO)

    def __str__(self) -> str:
        return f"{self.noise} {self.snr_db} dB" if self.is_noisy else self.snr_db.replace("_", " ")


SILENCE = Sound(snr_db=NO_AUDIO)


@dataclass(frozen=True)
class Condition:
    sound: Sound
    video: str = INTACT

    def draws(self, seeds: Sequence[int]) -> list[Self]:
        """The test sets that this condition's score pools."""
        if not self.sound.is_noisy:
            return [self]
        return [replace(self, sound=replace(self.sound, seed=seed)) for seed in seeds]


def possible_conditions(
    conditions: Sequence[Condition], store: Store, *, asked_for: bool
) -> list[Condition]:
    """Without those that need pictures, if the store has features. To ask for one is an error."""
    ruled_out = [c for c in conditions if c.video in NEED_PICTURES and store.header.has_features]
    if ruled_out and asked_for:
        raise UsageError(
            f"video={ruled_out[0].video} needs pictures, and {store.folder} holds features instead"
        )
    return [condition for condition in conditions if condition not in ruled_out]


@dataclass(frozen=True)
class AddedNoise:
    name: str
    source: Noise
    snr_db: Decibels
    seed: int

    def over(self, speech: NDArray[np.float32], entry: Entry) -> NDArray[np.float32]:
        rng = generator_for("test noise", self.seed, entry.id, self.name)
        return mix(speech, self.source.segment(len(speech), rng), self.snr_db)
