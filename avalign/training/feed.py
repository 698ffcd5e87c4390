"""Training batches.

What is done to an utterance depends only on the seed, the step and the utterance. So a resumed run
repeats nothing, and a batch is the same however it is shared out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from avalign.data.collation import collate, padded
from avalign.data.example import Example
from avalign.data.noise import Noise, mix
from avalign.data.speech_activity import HOP, speech_activity
from avalign.data.store import Entry, Store
from avalign.models.folder import ModelCard
from avalign.models.gated_whisper import WINDOW_S
from avalign.models.network import frame_samples
from avalign.models.whisper_tokens import WhisperTokens
from avalign.records import Span
from avalign.seeds import generator_for
from avalign.text.normaliser import normalise
from avalign.text.tokenizers import BLANK
from avalign.timeline import SAMPLE_RATE, Decibels, Seconds, to_samples
from avalign.training import augment
from avalign.training.batch import IGNORED, Batch
from avalign.training.budget import Budget
from avalign.training.joining import draw_pause, in_pairs, joined
from avalign.training.selection import least_frames
from avalign.training.settings import TrainSettings

_LEAST_MARGIN_S = 0.2
_LEAST_WHOLE_WINDOWS = 8


@dataclass(frozen=True)
class _Draft:
    example: Example
    speech: NDArray[np.bool_]
    text: str
    tokens: list[int]
    least_samples: int
    rng: Generator
    lips_speak: bool = False
    video_late_s: float = 0.0

    @property
    def speech_hops(self) -> range:
        return range(int(self.speech.argmax()), len(self.speech) - int(self.speech[::-1].argmax()))


@dataclass
class Feed:
    store: Store
    utterances: Sequence[Entry]
    card: ModelCard
    noises: Mapping[str, Noise]
    budget: Budget
    settings: TrainSettings
    whisper_tokens: WhisperTokens | None = None

    def batch(self, step: int, numbers: list[int], share: slice = slice(None)) -> Batch | None:
        """A `share` of the utterances that `numbers` names, as heard at this step; if any."""
        settings, rng = self.settings, generator_for("batch", self.settings.seed, step)
        rows: list[tuple[int, ...]] = [(number,) for number in numbers]
        if rng.random() < settings.augment.joined:
            rows = in_pairs(numbers)
        pause_s = draw_pause(rng)
        whole_window = self.whisper_tokens and rng.random() < settings.augment.whole_window
        if whole_window:
            # Hundreds of short clips, each padded to 30 s, would fit no GPU.
            rows = rows[: max(int(settings.trainer.batch_s / WINDOW_S), _LEAST_WHOLE_WINDOWS)]
        # Trimming gives the whole batch one length, so it must know the other shares too.
        trims = settings.augment.trim_to_s is not None
        # Otherwise they share one change of speed, or a tenth of the batch would be padding.
        pace = None if trims else generator_for("pace", settings.seed, step).uniform(-1, 1)
        clean = [self._hear(step, row, pause_s, pace) for row in (rows if trims else rows[share])]
        drafts = [self._add_noise(draft, step) for draft in (clean[share] if trims else clean)]
        if not drafts:
            return None
        if settings.model.video:
            drafts = [self._see(draft) for draft in drafts]
        if settings.augment.trim_to_s is not None:
            margin = to_samples(_LEAST_MARGIN_S + rng.exponential(settings.augment.trim_to_s))
            least = max(max(len(d.speech_hops) * HOP, d.least_samples) for d in clean)
            drafts = [_trimmed(draft, (least + margin) // HOP) for draft in drafts]
        batch = self._collate(drafts)
        if whole_window:
            missing = to_samples(WINDOW_S) - batch.inputs.sound.shape[1]
            batch.inputs.sound = torch.nn.functional.pad(batch.inputs.sound, (0, missing))
        return batch

    def _hear(
        self, step: int, row: tuple[int, ...], pause_s: Seconds, pace: float | None
    ) -> _Draft:
        """Join a pair, change the speed, and note where the speech is while that is easy."""
        entries, model = [self.utterances[number] for number in row], self.settings.model
        rng = generator_for("clip", self.settings.seed, step, row)
        example, *second = (self.store.example(e, lips=bool(model.video)) for e in entries)
        example = joined(example, second[0], pause_s, rng) if second else example
        tokens = self.card.tokenizer.encode(text := " ".join(normalise(e.text) for e in entries))
        # Neither speed nor trimming may leave fewer frames than the text needs.
        least_samples = least_frames(tokens) * frame_samples(model)
        factor = 1 + self.settings.augment.speed * (rng.uniform(-1, 1) if pace is None else pace)
        longest = to_samples(WINDOW_S) if self.whisper_tokens else np.inf
        fits = least_samples + 2 < len(example.sound) / factor < longest
        example = augment.at_speed(example, factor if fits else 1.0)
        return _Draft(example, speech_activity(example.sound), text, tokens, least_samples, rng)

    def _add_noise(self, draft: _Draft, step: int) -> _Draft:
        snr_db, sound = self._snr_db(step, draft.rng), draft.example.sound
        if not self.noises or snr_db is None:
            return draft
        weights = np.array([self.settings.noise.weights.get(name, 1.0) for name in self.noises])
        noise = list(self.noises.values())[
            draft.rng.choice(len(weights), p=weights / weights.sum())
        ]
        noisy = mix(sound, noise.segment(len(sound), draft.rng), snr_db)
        return replace(draft, example=replace(draft.example, sound=noisy))

    def _snr_db(self, step: int, rng: Generator) -> Decibels | None:
        noise = self.settings.noise
        if noise.curriculum:
            progress = min(self.budget.progress(step), 0.999)
            stage = noise.curriculum[int(progress * len(noise.curriculum))]
            return None if isinstance(stage, str) else stage
        lowest, highest = sorted(noise.snr_db)
        return None if rng.random() < noise.clean_share else rng.uniform(lowest, highest)

    def _see(self, draft: _Draft) -> _Draft:
        example, lips_speak, rng = draft.example, True, draft.rng
        settings = self.settings.augment
        if self.settings.model.audio:
            other = self.utterances[int(rng.integers(len(self.utterances)))]
            stranger = partial(self.store.lips, other)
            example, lips_speak = augment.spoil_stream(example, stranger, settings, rng)
        # Without sound, the lips are all that tells when a word was said.
        can_slip = self.settings.model.audio and example.sound.any()
        late_s = rng.triangular(-1, 0, 1) * settings.video_shift_s if can_slip else 0.0
        lips = augment.vary_lips(example.lips, settings, rng)
        example = replace(example, lips=lips.at(lips.times_s + late_s))
        return replace(draft, example=example, lips_speak=lips_speak, video_late_s=late_s)

    def _collate(self, drafts: list[_Draft]) -> Batch:
        examples, settings = [draft.example for draft in drafts], self.settings.augment
        given, wanted = zip(*map(self._decoder_labels, drafts), strict=True)
        time_masks = [augment.time_masks(d.example.duration_s, settings, d.rng) for d in drafts]
        return Batch(
            collate(examples, self.card.network.video),
            padded([np.array(draft.tokens) for draft in drafts], torch.long),
            padded(given, torch.long),
            padded(wanted, torch.long, IGNORED),
            padded([draft.speech for draft in drafts], torch.bool),
            torch.tensor([d.lips_speak and bool(d.example.lips.found.any()) for d in drafts]),
            torch.tensor([draft.video_late_s for draft in drafts], dtype=torch.float32),
            padded([example.lips.action_units for example in examples], torch.float32, torch.nan),
            padded(time_masks, torch.float32),
            padded([augment.band_masks(settings, draft.rng) for draft in drafts], torch.float32),
        )

    def _decoder_labels(self, draft: _Draft) -> tuple[NDArray, NDArray]:
        if not (whisper := self.whisper_tokens):
            return np.array([BLANK, *draft.tokens]), np.array([*draft.tokens, BLANK])
        hops, timed = draft.speech_hops, draft.rng.random() < self.settings.loss.timestamps
        speech = Span(hops.start * HOP / SAMPLE_RATE, hops.stop * HOP / SAMPLE_RATE)
        labels = np.array(whisper.labels(draft.text, speech if timed else None))
        is_prompt = np.isin(labels, [*whisper.prompt, whisper.no_timestamps])
        return labels[:-1], np.where(is_prompt, IGNORED, labels)[1:]


def _trimmed(draft: _Draft, hops: int) -> _Draft:
    """A random `hops` that hold all the speech. Silence costs time, and cutting it moves words."""
    span, guard = draft.speech_hops, to_samples(_LEAST_MARGIN_S / 2) // HOP
    start = round(span.start - guard - draft.rng.random() * (hops - len(span) - 2 * guard))
    start = max(0, min(start, len(draft.speech) - hops))
    example = augment.excerpt(draft.example, slice(start * HOP, (start + hops) * HOP))
    return replace(draft, example=example, speech=draft.speech[start : start + hops])
