"""`avalign evaluate`, and the bench on which it and `avalign ablate` score their models."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TextIO

from pydantic import PositiveInt, TypeAdapter

from avalign.data.conditions import Condition, possible_conditions
from avalign.data.noise_bank import NoiseBank
from avalign.data.stimuli import Stimuli
from avalign.data.store import Store
from avalign.decoding.settings import DecodeSettings
from avalign.errors import ModelError, StoreError
from avalign.files import replacing, write_json, write_text
from avalign.inference.loading import load
from avalign.inference.recogniser import Recogniser
from avalign.inference.searching import searching
from avalign.inference.trained import TrainedRecogniser
from avalign.progress import console
from avalign.reports.results import RESULTS_FILE, results_csv
from avalign.scoring.study import Cell, Outcome, Scores, Study
from avalign.text.normaliser import NORMALISER
from avalign.workflows.ablation_cache import CACHE_FOLDER, CachedModel
from avalign.workflows.ablation_plan import ONE_OR_MORE, NoiseConditions, Videos, plan_study
from avalign.workflows.output_folder import claimed, refuse_foreign_files, remove

HYPOTHESES_FILE = "hypotheses.jsonl"
SETTINGS_FILE = "evaluation.json"

_OWN_FILES = (RESULTS_FILE, HYPOTHESES_FILE, CACHE_FOLDER)
_CAVEATS = {
    "grid": "GRID has 51 words. These figures show that the system learns, "
    "and say nothing about LRS2."
}


@dataclass(frozen=True, kw_only=True)
class BenchSettings:
    store: Path
    split: str
    out: Path
    noise: NoiseConditions
    video: Videos | None
    decode: DecodeSettings
    seed: Annotated[list[int], *ONE_OR_MORE]
    word_times: bool = True
    per_utterance: bool = False
    limit: PositiveInt | None = None
    device: str = "auto"
    jobs: PositiveInt | None = None
    allow_other_crops: bool = False
    overwrite: bool = False
    caveat: str | None = None


@dataclass(frozen=True, kw_only=True)
class EvaluateSettings(BenchSettings):
    model: str


def evaluate(settings: EvaluateSettings) -> Study:
    bench = Bench(settings)
    model = bench.load(settings.model)
    with bench.claiming(), bench.recording():
        bench.score_model(model, settings.model, settings.model, settings.model)
    return bench.study


class Bench:
    def __init__(self, settings: BenchSettings) -> None:
        self.settings = settings
        store, noise = Store(settings.store), settings.noise
        noises = NoiseBank(noise.root, noise.types if noise.adds_noise else [], store)
        self.stimuli = Stimuli(store, settings.split, noises, settings.limit)
        planned = plan_study(noise, settings.video, noises.names)
        self.conditions = possible_conditions(planned, store, asked_for=bool(settings.video))
        self.draws = [draw for each in self.conditions for draw in each.draws(settings.seed)]
        self._scores: list[Scores] = []
        self._hypotheses: TextIO

    @property
    def study(self) -> Study:
        stimuli = self.stimuli
        caveat = self.settings.caveat or _CAVEATS.get(stimuli.store.header.corpus)
        return Study(stimuli.split, stimuli.references, self.conditions, self._scores, caveat)

    def load(self, source: str) -> Recogniser:
        # In float32, so that a score does not depend on the kind of processor.
        model = load(source, device=self.settings.device, precision="float32")
        if isinstance(model, TrainedRecogniser):
            has_decoder = model.network.decoder or model.is_whisper
            if self.settings.decode.method == "attention" and not has_decoder:
                raise ModelError(f"{source}: has no attention decoder; use decode=joint or greedy")
            if model.reads_lips:
                check_crops(model, self.stimuli.store, allow_other=self.settings.allow_other_crops)
        return searching(model, self.settings.decode)

    @contextmanager
    def claiming(self, other_files: Sequence[str] = ()) -> Iterator[None]:
        """Take the output folder, unless files of someone else's would be replaced in it."""
        out = self.settings.out
        with claimed(out):
            if not (out / SETTINGS_FILE).exists():
                refuse_foreign_files(out, [*_OWN_FILES, *other_files])
                write_json(out / SETTINGS_FILE, {})
            yield

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Score inside this block. The results appear together, when it ends well."""
        settings, out = self.settings, self.settings.out
        if settings.overwrite:
            remove(out, [CACHE_FOLDER])
        if failed := len(self.stimuli.entries) - len(self.stimuli.prepared):
            console.print(f"Utterances that could not be prepared count as deletions: {failed}")
        with (
            replacing(out / HYPOTHESES_FILE) as scratch,
            scratch.open("w", encoding="utf-8", newline="") as self._hypotheses,
        ):
            yield
        recorded = TypeAdapter(type(settings)).dump_python(settings, mode="json")
        write_json(out / SETTINGS_FILE, recorded | {"normaliser": NORMALISER})
        write_text(out / RESULTS_FILE, results_csv([self.study]))

    def score_model(self, model: Recogniser, source: str, name: str, system: str) -> CachedModel:
        settings = self.settings
        decode = settings.decode.tuned_for(model.name)
        cached = CachedModel(model, self.stimuli, decode, settings.word_times, settings.out)
        cached.compute(self.draws, name, settings.jobs)
        weights = model.network.parameters() if isinstance(model, TrainedRecogniser) else []
        parameters = sum(each.numel() for each in weights) or None
        scores = Scores(source, name, system, cached.kind, parameters, {})
        self.score(scores, self.conditions, cached.outcomes)
        return cached

    def score(
        self,
        scores: Scores,
        conditions: Sequence[Condition],
        outcomes_of: Callable[[Condition], list[Outcome]],
    ) -> None:
        """Fill the cells of `scores`, and add it to the study."""
        pool = not self.settings.per_utterance
        for condition in conditions:
            cells = []
            for draw in condition.draws(self.settings.seed):
                outcomes = outcomes_of(draw)
                self._write_hypotheses(scores.source, draw, outcomes)
                cells.append(Cell.of(self.stimuli.references, outcomes, pool))
            scores.cells[condition] = Cell.mean_of(cells)
        self._scores.append(scores)

    def _write_hypotheses(self, source: str, draw: Condition, outcomes: list[Outcome]) -> None:
        stimuli, sound = self.stimuli, draw.sound
        cell = {"model": source, "split": stimuli.split, "noise": sound.noise}
        cell |= {"snr_db": sound.snr_db, "video": draw.video}
        for entry, text, outcome in zip(stimuli.entries, stimuli.references, outcomes, strict=True):
            line = cell | {
                "id": entry.id,
                "seed": sound.seed,
                "reference": text,
                "hypothesis": outcome.hypothesis,
                "boundary_errors_ms": outcome.boundary_errors_ms,
            }
            self._hypotheses.write(json.dumps(line, ensure_ascii=False) + "\n")


def check_crops(model: TrainedRecogniser, store: Store, *, allow_other: bool = False) -> None:
    learnt, stored = model.card.crop, store.header.crop
    if "features" in (learnt.detector, stored.detector) and learnt != stored:
        raise StoreError(
            f"{store.folder}: holds {stored}, but {model.name} learnt from {learnt}; "
            "visual features suit only a model that learnt from the same kind"
        )
    is_other = (learnt.detector, learnt.box) != (stored.detector, stored.box)
    if (is_other or learnt.size > stored.size) and not allow_other:
        raise StoreError(
            f"{store.folder}: was cropped with {stored}, but {model.name} learnt from "
            f"{learnt}; prepare a store to match, or insist with allow_other_crops=true"
        )
