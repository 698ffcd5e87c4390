"""Every model's scores under every condition, kept by utterance so that they can be compared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Literal

import numpy as np

from avalign.data.conditions import SILENCE, Condition, Sound
from avalign.data.video_conditions import ABSENT, INTACT
from avalign.scoring.error_rates import error_counts
from avalign.scoring.statistics import Tally

Kind = Literal["audio only", "audio-visual", "lips only", "another toolkit"]
Measure = Literal["wer", "cer"]

_FOCUS_SNR_DB = -5


@dataclass(frozen=True)
class Outcome:
    """What a model made of one utterance."""

    hypothesis: str = ""
    boundary_errors_ms: list[float] = field(default_factory=list)
    """From aligning the reference words, so that they do not depend on recognising them."""
    signals: dict[str, float] = field(default_factory=dict)
    """Measures of the network's attention and gate, by name."""


@dataclass(frozen=True)
class Cell:
    """One model under one condition, over all draws of the noise."""

    wer: Tally
    cer: Tally
    boundary_ms: float | None
    signals: dict[str, float]
    hypotheses: list[list[str]]
    """By draw, then by utterance."""

    @classmethod
    def of(cls, references: Sequence[str], outcomes: Sequence[Outcome], pool: bool) -> "Cell":
        """One draw. Without `pool`, rates are the means of the utterances' rates."""
        texts = [outcome.hypothesis for outcome in outcomes]
        pairs = zip(references, texts, strict=True)
        counts = np.array([error_counts(*pair) for pair in pairs], float)
        tallies = [Tally(counts[:, 0], counts[:, 1]), Tally(counts[:, 2], counts[:, 3])]
        wer, cer = tallies if pool else map(Tally.per_utterance, tallies)
        errors_ms = [error for outcome in outcomes for error in outcome.boundary_errors_ms]
        signals = _means([outcome.signals for outcome in outcomes])
        return cls(wer, cer, fmean(errors_ms) if errors_ms else None, signals, [texts])

    @classmethod
    def mean_of(cls, cells: Sequence["Cell"]) -> "Cell":
        if len(cells) == 1:
            return cells[0]
        timed = [cell.boundary_ms for cell in cells if cell.boundary_ms is not None]
        return cls(
            Tally.mean_of([cell.wer for cell in cells]),
            Tally.mean_of([cell.cer for cell in cells]),
            fmean(timed) if timed else None,
            _means([cell.signals for cell in cells]),
            [texts for cell in cells for texts in cell.hypotheses],
        )


@dataclass(frozen=True, eq=False)
class Scores:
    """One model's cells, or the mean cells of a system's training seeds."""

    source: str
    """As the user named it."""
    name: str
    system: str
    kind: Kind
    parameters: int | None
    cells: dict[Condition, Cell]

    @property
    def sees(self) -> bool:
        return self.kind in ("audio-visual", "lips only")

    def at(self, sound: Sound, video: str = INTACT) -> Cell | None:
        if self.kind == "audio only":
            return next((cell for c, cell in self.cells.items() if c.sound == sound), None)
        return self.cells.get(Condition(sound, video))


@dataclass(frozen=True)
class Baseline:
    name: str
    cell: Cell


@dataclass(frozen=True)
class Study:
    split: str
    references: list[str]
    conditions: list[Condition]
    models: list[Scores]
    caveat: str | None = None
    """What the figures do not show. It goes with every table."""

    @property
    def words(self) -> int:
        return sum(len(reference.split()) for reference in self.references)

    @cached_property
    def sounds(self) -> list[Sound]:
        return list(dict.fromkeys(condition.sound for condition in self.conditions))

    @cached_property
    def seeds(self) -> dict[str, list[Scores]]:
        """Each system's models."""
        names = dict.fromkeys(model.system for model in self.models)
        return {name: [model for model in self.models if model.system == name] for name in names}

    @cached_property
    def systems(self) -> list[Scores]:
        return [
            replace(
                models[0],
                name=name,
                cells={c: Cell.mean_of([m.cells[c] for m in models]) for c in models[0].cells},
            )
            for name, models in self.seeds.items()
        ]

    @property
    def focus(self) -> Sound:
        return focus_of(self.conditions)

    def baseline(
        self, model: Scores, sound: Sound, measure: Measure, video: str = INTACT
    ) -> Baseline | None:
        """The best that is done without lips: by an audio-only system, or by `model` itself."""
        rivals = [(s.name, s.at(sound)) for s in self.systems if s.kind == "audio only"]
        if model.kind != "lips only" and video != ABSENT:
            rivals.append(("itself without video", model.at(sound, ABSENT)))
        found = [Baseline(name, cell) for name, cell in rivals if cell and sound != SILENCE]
        return min(found, key=lambda each: getattr(each.cell, measure).rate, default=None)


def focus_of(conditions: Sequence[Condition]) -> Sound:
    """The sound to look at closely: noise near -5 dB, with the most video conditions.

    The scores have no say in it, so a finding there is not the luckiest of many.
    """
    videos = Counter(condition.sound for condition in conditions)
    noisy = [sound for sound in videos if sound.is_noisy]
    return min(
        noisy,
        key=lambda sound: (-videos[sound], abs(float(sound.snr_db) - _FOCUS_SNR_DB)),
        default=conditions[0].sound,
    )


def _means(records: Sequence[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: fmean(record[name] for record in records if name in record) for name in names}
