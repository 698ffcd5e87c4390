"""Choosing a language model's weights by the word errors that they give on validation data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from avalign.data.batching import batches_by_duration
from avalign.data.collation import collate
from avalign.data.example import Example
from avalign.data.store import HEADER_FILE, Store
from avalign.decoding.settings import DecodeSettings
from avalign.decoding.shallow_fusion import LmWeights
from avalign.errors import TextError
from avalign.inference.align import read_script
from avalign.inference.hub_ctc import HubRecogniser
from avalign.inference.recogniser import Recogniser
from avalign.inference.recording import Recording, open_recording
from avalign.inference.searching import searching
from avalign.inference.trained import TrainedRecogniser
from avalign.progress import with_progress
from avalign.scoring.error_rates import word_errors
from avalign.text.normaliser import normalise
from avalign.timeline import SAMPLE_RATE
from avalign.workflows.evaluate import check_crops
from avalign.workflows.folder_sources import find_sources

LM_WEIGHTS = (0.0, 0.2, 0.35, 0.5, 0.7, 1.0)
WORD_BONUSES = (-1.0, 0.0, 1.0, 2.0)

_BATCH_S = 150
_RESAMPLINGS = 1000

Heard = tuple[list[str], Callable[[DecodeSettings], list[str]]]
"""Some utterances' references, and the way to their texts under any search."""


@dataclass(frozen=True)
class Tuning:
    errors: NDArray[np.int64]
    """(utterances, LM_WEIGHTS, WORD_BONUSES)"""
    words: NDArray[np.int64]

    @property
    def wer(self) -> NDArray[np.float64]:
        return 100 * self.errors.sum(0) / self.words.sum()

    @property
    def best(self) -> LmWeights:
        """The mean of the winners over resampled utterances, since one win may be luck."""
        count, rng = len(self.words), np.random.default_rng(0)
        draws = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLINGS)
        totals = np.tensordot(draws, self.errors, 1)
        wins = totals == totals.min((1, 2), keepdims=True)
        shares = (wins / wins.sum((1, 2), keepdims=True)).mean(0)
        means = shares.sum(1) @ LM_WEIGHTS, shares.sum(0) @ WORD_BONUSES
        return LmWeights(*(round(float(mean), 2) for mean in means))


def tune(model: Recogniser, data: Path, decode: DecodeSettings, limit: int | None) -> Tuning:
    hear = _hear_store if (data / HEADER_FILE).is_file() else _hear_folder
    tuning = try_weights(hear(searching(model, decode), data, limit), decode)
    if not tuning.words.sum():
        raise TextError(f"{data}: has no transcribed speech to tune on")
    return tuning


def try_weights(heard: Iterable[Heard], decode: DecodeSettings) -> Tuning:
    searches = [decode.weighted(LmWeights(a, b)) for a in LM_WEIGHTS for b in WORD_BONUSES]
    errors, words = [], []
    for references, read in heard:
        for reference, *texts in zip(references, *map(read, searches), strict=True):
            errors.append([word_errors(reference, text) for text in texts])
            words.append(len(normalise(reference).split()))
    return Tuning(np.reshape(errors, (-1, len(LM_WEIGHTS), len(WORD_BONUSES))), np.array(words))


def _hear_folder(model: Recogniser, folder: Path, limit: int | None) -> Iterator[Heard]:
    sources = find_sources(folder, folder)[:limit]
    references = [" ".join(read_script(source.require_text()).words) for source in sources]
    for source, reference in zip(with_progress(sources, "Tuning"), references, strict=True):
        yield [reference], _recording_reader(model, open_recording(source.media))


def _hear_store(model: Recogniser, folder: Path, limit: int | None) -> Iterator[Heard]:
    store = Store(folder)
    entries = [entry for entry in store.split("val") if entry.samples][:limit]
    if not isinstance(model, TrainedRecogniser):
        for entry in with_progress(entries, "Tuning"):
            sound = store.example(entry, lips=False).sound
            recording = Recording(None, len(sound) / SAMPLE_RATE, sound, False)
            yield [entry.text], _recording_reader(model, recording)
        return
    if model.reads_lips:
        check_crops(model, store)
    batches = batches_by_duration([entry.samples / SAMPLE_RATE for entry in entries], _BATCH_S)
    for batch in with_progress(batches, "Tuning"):
        examples = [store.example(entries[n], lips=model.reads_lips) for n in batch]
        yield [entries[n].text for n in batch], _batch_reader(model, examples)


def _recording_reader(model: Recogniser, recording: Recording) -> Callable:
    if isinstance(model, HubRecogniser):
        emissions = model.emissions(recording)
        return lambda decode: [model.read(emissions, decode)]
    return lambda decode: [searching(model, decode).recognise(recording)[0]]


@torch.inference_mode()
def _batch_reader(model: TrainedRecogniser, examples: Sequence[Example]) -> Callable:
    encoding = model.network(collate(examples, model.card.network.video).to(model.device))
    return lambda decode: [text for text, _ in model.read(encoding, decode)]
