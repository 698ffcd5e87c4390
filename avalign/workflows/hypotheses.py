"""Running a model over a batch of utterances under many conditions, encoding each stream once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray

from avalign.alignment.emissions import Emissions
from avalign.alignment.timing import time_words
from avalign.data.collation import collate
from avalign.data.conditions import SILENCE, Condition
from avalign.data.example import Example, Lips
from avalign.data.stimuli import Stimuli
from avalign.data.store import Entry
from avalign.inference.recogniser import Recogniser
from avalign.inference.recording import Recording
from avalign.inference.search import DecodeSettings
from avalign.inference.trained import TrainedRecogniser
from avalign.models.network import Encoding, Network
from avalign.models.streams import Stream
from avalign.scoring.attention import collapse, lag_s, on_time
from avalign.scoring.study import Outcome
from avalign.scoring.word_times import boundary_errors_ms
from avalign.text.normaliser import normalise
from avalign.timeline import SAMPLE_RATE

Sounds = list[NDArray[np.float32]]


@dataclass(frozen=True)
class _Reading:
    text: str
    emissions: Emissions
    signals: dict[str, float]


@dataclass(frozen=True)
class Trial:
    """One model, put to one batch of utterances."""

    model: Recogniser
    stimuli: Stimuli
    entries: Sequence[Entry]
    decode: DecodeSettings
    word_times: bool
    _seen: dict[str, Stream | None] = field(default_factory=dict)

    def outcomes(self, draws: Sequence[Condition]) -> Iterator[list[Outcome]]:
        """For each of `draws`, which have one sound."""
        [sound] = {draw.sound for draw in draws}
        sounds = [self.stimuli.sound(entry, sound) for entry in self.entries]
        audible = [None] * len(sounds) if sound == SILENCE else sounds
        for readings in self._read(sounds, [draw.video for draw in draws]):
            yield list(map(self._outcome, self.entries, audible, readings))

    def _read(self, sounds: Sounds, videos: list[str]) -> Iterator[list[_Reading]]:
        model, seen = self.model, self._seen
        if not isinstance(model, TrainedRecogniser):
            recordings = (Recording(None, len(s) / SAMPLE_RATE, s, False) for s in sounds)
            yield from [[_Reading(*model.recognise(each), {}) for each in recordings]] * len(videos)
            return
        audio = hear(model, sounds)
        for video in videos:
            if video not in seen:
                seen[video] = see(model, [self.stimuli.lips(e, video) for e in self.entries])
            with torch.inference_mode():
                encoding = model.network.fuse(audio, seen[video])
                signals = _signals(model.network, encoding)
            read = model.read(encoding, self.decode)
            yield [_Reading(*pair, each) for pair, each in zip(read, signals, strict=True)]

    def _outcome(self, entry: Entry, sound: NDArray | None, reading: _Reading) -> Outcome:
        errors_ms = []
        if self.word_times and (reference := entry.reference_words):
            words = [word.text for word in reference]
            timed = time_words(reading.emissions, self.model.vocabulary, words, sound)
            errors_ms = [round(error, 1) for error in boundary_errors_ms(reference, timed)]
        return Outcome(normalise(reading.text), errors_ms, reading.signals)


@torch.inference_mode()
def hear(model: TrainedRecogniser, sounds: Sounds) -> Stream:
    inputs = collate([Example(sound, Lips.absent()) for sound in sounds], None)
    return model.network.hear(inputs.to(model.device))


@torch.inference_mode()
def see(model: TrainedRecogniser, lips: Sequence[Lips]) -> Stream | None:
    examples = [Example(np.zeros(0, np.float32), each) for each in lips]
    return model.network.see(collate(examples, model.card.network.video).to(model.device))


def _signals(network: Network, encoding: Encoding) -> list[dict[str, float]]:
    measures = {}
    weights = network.cross_attention(encoding) if network.settings.audio else None
    if encoding.video and weights is not None:
        streams = weights, encoding.audio, encoding.video
        measures = {each.__name__: each(*streams).tolist() for each in (collapse, on_time, lag_s)}
    if trust := encoding.trust:
        opening = (trust.values.sigmoid() * trust.mask).sum(1) / trust.mask.sum(1)
        measures["trust"] = opening.tolist()
    return [
        {name: round(row[n], 4) for name, row in measures.items() if math.isfinite(row[n])}
        for n in range(len(encoding.audio.mask))
    ]
