"""What a recipe says. The values live in `conf/run.yaml` and `conf/recipe`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from avalign.corpora.settings import CorpusSettings
from avalign.data.features import FeatureSettings
from avalign.decoding.settings import DecodeSettings
from avalign.face.settings import CropSettings
from avalign.training.settings import TrainSettings
from avalign.workflows.ablation_plan import ONE_OR_MORE, NoiseConditions, Videos
from avalign.workflows.prepare import PrepareSettings
from avalign.workflows.run_language_model import LanguageModelPlan


@dataclass(frozen=True)
class SystemCost:
    million_parameters: PositiveFloat
    speed: PositiveFloat | None
    """Seconds of speech that it trains on in a second, on one GPU; None if not measured."""


@dataclass(frozen=True)
class Costs:
    assumed_speed: PositiveFloat
    """For a system whose own has not been measured."""
    systems: dict[str, SystemCost]


@dataclass(frozen=True)
class RunSettings:
    corpus: CorpusSettings
    face: CropSettings
    out: Path
    systems: Annotated[list[str], *ONE_OR_MORE]
    variants: dict[str, list[str]]
    seed: Annotated[list[NonNegativeInt], *ONE_OR_MORE]
    splits: Annotated[list[str], *ONE_OR_MORE]
    noise: NoiseConditions
    noise_seeds: Annotated[list[int], *ONE_OR_MORE]
    video: Videos | None
    decode: DecodeSettings
    word_times: bool
    clips: NonNegativeInt
    caveat: str | None
    targets: str | None
    limit: PositiveInt | None
    jobs: PositiveInt | None
    overwrite: bool
    features: FeatureSettings
    families: list[str]
    """Systems whose names start with one of these are compared only with each other."""
    language_model: LanguageModelPlan
    rehearsal: list[str]
    costs: Costs | None
    dry_run: bool

    @property
    def store(self) -> Path:
        return self.out / "store"

    @property
    def test_noises(self) -> list[str] | None:
        return self.noise.types if self.noise.adds_noise else []

    def folder_of(self, system: str, seed: int) -> Path:
        """Seed 0 has the plain name, so more seeds can be added to a finished study."""
        return self.out / (f"{system}-seed{seed}" if seed else system)

    def family_of(self, system: str) -> str | None:
        return next((family for family in self.families if system.startswith(family)), None)

    def rehearsal_of(self, system: str) -> list[str]:
        return self.rehearsal if self.limit and self.family_of(system) else []

    @property
    def preparation(self) -> PrepareSettings:
        shared = self.targets, self.limit, self.jobs, self.overwrite, self.features
        return PrepareSettings(self.corpus, self.face, self.store, *shared)

    def runs(self, systems: Mapping[str, TrainSettings]) -> list[TrainSettings]:
        """Each system with each seed."""
        return [
            replace(
                system,
                store=self.store,
                out=self.folder_of(name, seed),
                seed=seed,
                limit=self.limit,
                overwrite=self.overwrite,
                noise=replace(system.noise, root=self.noise.root),
            )
            for name, system in systems.items()
            for seed in self.seed
        ]
