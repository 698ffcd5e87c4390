"""Validation, heard the same way every time: clean, and in the training noise."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from statistics import fmean

import torch
from torch.utils.data import Dataset

from avalign.data.batching import batches_by_duration
from avalign.data.collation import collate
from avalign.data.conditions import AddedNoise
from avalign.data.example import Example
from avalign.data.noise import Noise
from avalign.data.store import Entry, Store
from avalign.decoding.beam_search import beam_search
from avalign.decoding.greedy import greedy_search
from avalign.errors import StoreError
from avalign.models.attention_scorer import AttentionScorer
from avalign.models.folder import ModelCard
from avalign.models.gated_whisper import LEAST_BATCHED_S, WINDOW_S, GatedWhisper
from avalign.models.network import Encoding, Network
from avalign.models.settings import VideoSettings
from avalign.models.streams import Inputs
from avalign.models.whisper_scorer import whisper_texts
from avalign.scoring.attention import collapse
from avalign.scoring.error_rates import error_rates
from avalign.timeline import SAMPLE_RATE, to_samples
from avalign.training.settings import TrainSettings

# A training batch may be sized for many devices together.
_MOST_BATCH_S = 100


@dataclass
class ValidationBatch:
    inputs: Inputs
    texts: list[str]
    noisy: bool


class ValidationSet(Dataset[ValidationBatch]):
    def __init__(
        self,
        store: Store,
        entries: Sequence[Entry],
        noises: Mapping[str, Noise],
        video: VideoSettings | None,
        settings: TrainSettings,
    ) -> None:
        self._store, self._noises, self._video = store, noises, video
        least_s = 0.0
        if settings.tunes_whisper:
            entries, least_s = _within_whispers_window(store, entries), LEAST_BATCHED_S
        durations_s = [max(entry.samples / SAMPLE_RATE, least_s) for entry in entries]
        groups = batches_by_duration(durations_s, min(settings.trainer.batch_s, _MOST_BATCH_S))
        is_noisy = noises and settings.model.audio and settings.noise.clean_share < 1
        levels = [None, *(settings.trainer.validation_snr_db if is_noisy else [])]
        self._batches = [([entries[n] for n in g], snr_db) for snr_db in levels for g in groups]

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, number: int) -> ValidationBatch:
        entries, snr_db = self._batches[number]
        noises = (
            [None]
            if snr_db is None
            else [
                AddedNoise(name, source, snr_db, seed=number)
                for name, source in self._noises.items()
            ]
        )
        examples = [self._heard(*pair) for pair in zip(entries, cycle(noises))]
        texts = [entry.text for entry in entries]
        return ValidationBatch(collate(examples, self._video), texts, noisy=snr_db is not None)

    def _heard(self, entry: Entry, noise: AddedNoise | None) -> Example:
        example = self._store.example(entry, lips=bool(self._video))
        return Example(noise.over(example.sound, entry), example.lips) if noise else example


def _within_whispers_window(store: Store, entries: Sequence[Entry]) -> list[Entry]:
    if kept := [entry for entry in entries if entry.samples <= to_samples(WINDOW_S)]:
        return kept
    raise StoreError(
        f"{store.folder}: every val clip is over the {WINDOW_S:g} s that Whisper hears; "
        "cut them up with avalign chunk"
    )


@dataclass(frozen=True)
class Heard:
    reference: str
    hypothesis: str
    noisy: bool
    collapse: float


@torch.no_grad()
def recognise(
    network: Network, card: ModelCard, batch: ValidationBatch, device: torch.device
) -> list[Heard]:
    encoding = network(batch.inputs.to(device))
    collapses = [math.nan] * len(batch.texts)
    if encoding.video and (weights := network.cross_attention(encoding)) is not None:
        collapses = collapse(weights.float(), encoding.audio, encoding.video).tolist()
    rows = zip(batch.texts, _greedy_texts(network, card, encoding), collapses, strict=True)
    return [Heard(text, hypothesis, batch.noisy, share) for text, hypothesis, share in rows]


def scores_of(heard: Sequence[Heard]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for suffix, rows in {"": heard, "_clean": [row for row in heard if not row.noisy]}.items():
        rates = error_rates([row.reference for row in rows], [row.hypothesis for row in rows])
        scores |= {f"wer{suffix}": rates.wer, f"cer{suffix}": rates.cer}
    if collapses := [row.collapse for row in heard if math.isfinite(row.collapse)]:
        scores["attention_collapse"] = fmean(collapses)
    return scores


def _greedy_texts(network: Network, card: ModelCard, encoding: Encoding) -> list[str]:
    if isinstance(network, GatedWhisper):
        return whisper_texts(network, encoding, beam=1)
    lengths = encoding.fused.mask.sum(1)
    if card.ctc_trained or network.decoder is None:
        texts = greedy_search(network.ctc_log_probs(encoding), lengths)
    else:
        texts = beam_search([(1.0, AttentionScorer(network.decoder, encoding.fused))], lengths, 1)
    return [card.tokenizer.decode(tokens) for tokens in texts]
