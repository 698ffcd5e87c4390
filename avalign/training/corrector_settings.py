"""The settings of `avalign train experiment=corrector`. conf/corrector.yaml explains them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class CorrectorTrainer:
    steps: PositiveInt
    max_minutes: PositiveFloat | None
    batch_pairs: PositiveInt
    learning_rate: PositiveFloat
    head_learning_rate: PositiveFloat
    warm_up: Annotated[float, Field(ge=0, lt=1)]
    device: str
    precision: Literal["auto", "32-true", "bf16-mixed"]


@dataclass(frozen=True)
class CorrectorSettings:
    text: Path
    out: Path
    pretrained: str
    pairs: list[Path]
    pairs_share: Share
    harm_share: Share
    seed: int
    overwrite: bool
    trainer: CorrectorTrainer
