"""The noises that a model is tested in: a folder's, white noise, and the corpus's own speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from avalign.data.noise import Babble, Noise, RecordedNoise, noise_fingerprint
from avalign.data.noise_types import TALKER, choose_noises, has_training_speech, training_entries
from avalign.data.store import Entry, Store
from avalign.errors import CorpusError

_DRAWS_BEFORE_GIVING_UP = 1000


class NoiseBank:
    def __init__(self, root: Path | None, names: Sequence[str] | None, store: Store) -> None:
        """With no `names`, every type that can be had. A folder's type outranks a made one."""
        chosen = choose_noises(root, "test", names)
        recorded_only = names is None and not has_training_speech(store)
        self.names = [name for name, make in chosen.items() if make or not recorded_only]
        self._store = store
        self._recorded = {name: make() for name, make in chosen.items() if make}
        self._speech = training_entries(store) if len(self._recorded) < len(self.names) else []
        self._speakers = {entry.speaker for entry in self._speech}
        self.fingerprints = {name: self._fingerprint(name) for name in self.names}

    def source(self, name: str, target: Entry) -> Noise:
        """The noise to mix with `target`, which never holds its own sentence."""
        if name in self._recorded:
            return self._recorded[name]
        voice = _OtherSpeech(self._store, self._speech, target, len(self._speakers) > 1)
        return voice if name == TALKER else Babble(voice)

    def _fingerprint(self, name: str) -> str:
        if name not in self._recorded:
            return self._store.fingerprint(self._speech)
        return noise_fingerprint(self._recorded[name])


@dataclass(frozen=True)
class _OtherSpeech:
    """One training utterance, by another speaker if the corpus has one."""

    store: Store
    entries: Sequence[Entry]
    target: Entry
    has_other_speakers: bool

    def segment(self, length: int, rng: np.random.Generator) -> NDArray[np.float32]:
        for _ in range(_DRAWS_BEFORE_GIVING_UP):
            entry = self.entries[int(rng.integers(len(self.entries)))]
            same_voice = self.has_other_speakers and entry.speaker == self.target.speaker
            sounds = self.store.sounds([entry])
            if entry.text != self.target.text and not same_voice and sounds[0].any():
                return RecordedNoise(entry.id, sounds).segment(length, rng)
        raise CorpusError(
            f"{self.store.folder}: has no other training speech to mix with {self.target.id}; "
            "choose other noise.types"
        )
