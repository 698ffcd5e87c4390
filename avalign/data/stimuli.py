"""A split's utterances, as they sound and look under each test condition."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from avalign.data.conditions import SILENCE, AddedNoise, Condition, Sound
from avalign.data.example import Example, Lips
from avalign.data.fingerprints import fingerprint
from avalign.data.noise_bank import NoiseBank
from avalign.data.store import Entry, Store
from avalign.data.video_conditions import video_condition
from avalign.errors import StoreError
from avalign.text.normaliser import normalise


class Stimuli:
    def __init__(self, store: Store, split: str, noises: NoiseBank, limit: int | None) -> None:
        self.store, self.split, self.noises = store, split, noises
        self.entries = [entry for entry in store.split(split) if normalise(entry.text)][:limit]
        if not self.entries:
            raise StoreError(f"{store.folder}: the transcripts of split {split} are empty")
        store.check_word_times(self.entries)
        self.references = [normalise(entry.text) for entry in self.entries]

    @property
    def prepared(self) -> list[Entry]:
        """The others could not be decoded, and are scored as deletions."""
        return [entry for entry in self.entries if entry.samples]

    def sound(self, entry: Entry, sound: Sound) -> NDArray[np.float32]:
        speech = self.store.example(entry, lips=False).sound
        if not sound.is_noisy:
            return np.zeros_like(speech) if sound == SILENCE else speech
        source = self.noises.source(sound.noise, entry)
        noise = AddedNoise(sound.noise, source, float(sound.snr_db), sound.seed or 0)
        return noise.over(speech, entry)

    def lips(self, entry: Entry, video: str) -> Lips:
        return video_condition(video)(self.store, entry)

    def example(self, entry: Entry, draw: Condition) -> Example:
        return Example(self.sound(entry, draw.sound), self.lips(entry, draw.video))

    def fingerprint(self, draw: Condition) -> str:
        """Of all that the draw brings in from beyond the utterance itself."""
        noise = self.noises.fingerprints[draw.sound.noise] if draw.sound.is_noisy else None
        return fingerprint(draw, noise, self._strangers if draw.video == "swapped" else None)

    @cached_property
    def contents(self) -> dict[str, str]:
        """By id, a fingerprint of each utterance's text, word times, sound and pictures."""
        return {entry.id: self._content(entry) for entry in self.entries}

    @cached_property
    def _strangers(self) -> str:
        return self.store.fingerprint(self.store.split(self.split))

    def _content(self, entry: Entry) -> str:
        lips, facts = self.store.lips(entry), (entry.id, entry.speaker, entry.text)
        sound = self.store.sounds([entry])[0]
        return fingerprint(facts, entry.word_times, sound, lips.times_s, lips.crops, lips.found)
