"""`avalign train`: from a store to a model folder."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from avalign.corpora.listing import sample_across_splits
from avalign.data.fingerprints import fingerprint
from avalign.data.noise import noise_fingerprint
from avalign.data.noise_types import load_noises
from avalign.data.store import TRAINING_SPLITS, Entry, Store
from avalign.errors import StoreError, UsageError
from avalign.files import write_json
from avalign.models.folder import BACKBONE_FILE, CARD_FILE, WEIGHTS_FILE, ModelCard
from avalign.progress import console
from avalign.records import Skipped
from avalign.text.normaliser import NORMALISER
from avalign.timeline import SAMPLE_RATE, Seconds
from avalign.training.averaging import SNAPSHOT_FOLDER
from avalign.training.budget import Budget
from avalign.training.feed import Feed
from avalign.training.keeper import CHECKPOINT_FILE, Keeper
from avalign.training.loop import LOG_FOLDER, fit
from avalign.training.module import TrainingModule
from avalign.training.plan import Plan
from avalign.training.ranks import node_rank, on_each_device, uses_gpu
from avalign.training.selection import select
from avalign.training.settings import TrainSettings
from avalign.training.validation import ValidationSet
from avalign.workflows.output_folder import claimed, remove
from avalign.workflows.run_folder import REPORT_FILE, start_or_resume
from avalign.workflows.starting_point import architecture_for, starting_point

_WORKING_FILES = (CHECKPOINT_FILE, SNAPSHOT_FOLDER)
_OWN_FILES = (CARD_FILE, WEIGHTS_FILE, BACKBONE_FILE, *_WORKING_FILES, LOG_FOLDER)


@dataclass(frozen=True)
class TrainReport:
    """Written last, so it also marks a run as finished."""

    utterances: int
    left_out: list[Skipped]
    parameters: int
    steps: int
    minutes: float
    best: dict[str, float]
    """The kept model's step, and its greedy error rates on validation."""


def train(settings: TrainSettings) -> TrainReport:
    """Start the run, resume it, or return its report if it has finished."""
    course, out = Course(settings, time.monotonic()), settings.out
    finished = (out / REPORT_FILE).exists() and not settings.overwrite
    if not finished:
        # Whatever is wrong with the settings should come out before the folder records them.
        uses_gpu(settings.trainer)
        _tell_of(course.lessons.left_out, len(course.training))
    if node_rank(settings.trainer) > 0:
        return _report_of(settings) if finished else on_each_device(course.fit, settings.trainer)
    with claimed(out):
        start_or_resume(settings, course.data_fingerprint(), _OWN_FILES)
        if (out / REPORT_FILE).exists():
            console.print(f"{out} has already finished training.")
            report = _report_of(settings)
        else:
            report = on_each_device(course.fit, settings.trainer)
            write_json(out / REPORT_FILE, asdict(report))
        remove(out, _WORKING_FILES)
    return report


@dataclass(frozen=True)
class Lessons:
    card: ModelCard
    module: TrainingModule
    feed: Feed
    plan: Plan
    left_out: list[Skipped]


class Course:
    """All that a run learns from. Each process of a run makes its own, and they are alike."""

    def __init__(self, settings: TrainSettings, started_s: Seconds) -> None:
        self.settings, self.started_s, self.store = settings, started_s, Store(settings.store)
        self.training = _usable(self.store, TRAINING_SPLITS, settings.limit)
        self.validating = _usable(self.store, ["val"], settings.limit)
        check_store_suits(self.store, settings)
        noise = settings.noise
        self.noises = load_noises(noise.root, "train", noise.types, self.store, noise.weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return Course, (self.settings, self.started_s)

    @cached_property
    def lessons(self) -> Lessons:
        settings, store, crop = self.settings, self.store, self.store.header.crop
        architecture = architecture_for(settings, crop.size)
        tokenizer, network = starting_point(settings, architecture, [e.text for e in self.training])
        utterances, left_out = select(store, self.training, tokenizer, settings)
        if not utterances:
            raise StoreError(f"no utterance can be trained on, {_example_of(left_out)}")
        plan = Plan(utterances, settings)
        budget = Budget(plan.steps, settings.trainer.max_minutes, started_s=self.started_s)
        longest_s = max(entry.samples for entry in utterances) / SAMPLE_RATE
        card = ModelCard(
            architecture, tokenizer, crop, NORMALISER, settings.loss.ctc > 0, longest_s
        )
        whisper_tokens = getattr(network, "whisper_tokens", None)
        feed = Feed(store, utterances, card, self.noises, budget, settings, whisper_tokens)
        return Lessons(card, TrainingModule(network, budget, settings), feed, plan, left_out)

    def fit(self) -> TrainReport:
        lessons, settings = self.lessons, self.settings
        module, video = lessons.module, lessons.card.network.video
        validation = ValidationSet(self.store, self.validating, self.noises, video, settings)
        keeper = Keeper(settings.out, lessons.card, module, validation)
        steps = fit(module, keeper, lessons.feed, lessons.plan, settings.out)
        parameters = sum(parameter.numel() for parameter in module.network.parameters())
        utterances, minutes = len(lessons.feed.utterances), round(module.budget.spent_s / 60, 2)
        return TrainReport(utterances, lessons.left_out, parameters, steps, minutes, keeper.best)

    def data_fingerprint(self) -> str:
        # Without a folder the noise is the store's own speech, which is too large to read through.
        recorded = [n for n in self.noises if self.settings.noise.root and n != "corpus_babble"]
        heard = [(name, noise_fingerprint(self.noises[name])) for name in recorded]
        return fingerprint(self.store.fingerprint(self.training + self.validating), heard)


def check_store_suits(store: Store, settings: TrainSettings) -> None:
    entries = _usable(store, TRAINING_SPLITS, settings.limit)
    if (video := settings.model.video) is None:
        return
    if store.header.has_features and video.front_end != "features":
        raise UsageError(f"{store.folder}: holds no pictures; set model.video.front_end=features")
    if video.front_end == "features" and not store.header.has_features:
        raise UsageError(
            f"{store.folder}: holds no visual features; prepare with features.root=DIR"
        )
    if not any(map(store.shows_face, entries)):
        raise StoreError(f"{store.folder}: shows no face to train on; use an audio-only experiment")
    if settings.loss.action_units and not any(map(store.frames_with_targets, entries)):
        raise StoreError(
            f"{store.folder}: has no Action Unit targets; prepare it again with targets=landmarks "
            "or targets=OPENFACE_DIR to add them, or train with loss.action_units=0"
        )


def _usable(store: Store, splits: Sequence[str], limit: int | None) -> list[Entry]:
    entries = [entry for entry in store.split(*splits) if entry.samples]
    if not entries:
        raise StoreError(
            f"{store.folder}: every {splits[-1]} clip was skipped; see its report.json"
        )
    return sample_across_splits(entries, lambda entry: entry.split, limit) if limit else entries


def _report_of(settings: TrainSettings) -> TrainReport:
    return TypeAdapter(TrainReport).validate_json((settings.out / REPORT_FILE).read_bytes())


def _tell_of(left_out: list[Skipped], total: int) -> None:
    if left_out:
        console.print(
            f"Leaving out {len(left_out)} of {total} utterances, {_example_of(left_out)}."
        )


def _example_of(left_out: list[Skipped]) -> str:
    return f"such as {left_out[0].id} ({left_out[0].reason})"
