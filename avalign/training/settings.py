"""Everything that a training run can be told. The values live in `conf/train.yaml`.

A default here is what a run does if its recorded settings predate the field.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from avalign.models.settings import NetworkSettings, PretrainedAudio
from avalign.text.tokenizers import TokenizerSettings
from avalign.timeline import Decibels

Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class TrainingNoise:
    root: Path | None
    types: list[str] | None
    weights: dict[str, PositiveFloat]
    snr_db: tuple[Decibels, Decibels]
    clean_share: Share
    curriculum: list[Decibels | Literal["clean"]]


@dataclass(frozen=True)
class AugmentSettings:
    speed: Annotated[float, Field(ge=0, lt=1)]
    trim_to_s: NonNegativeFloat | None
    time_masks_per_s: NonNegativeFloat
    time_mask_s: NonNegativeFloat
    band_masks: NonNegativeInt
    band_mask_share: Share
    crop_shift: Annotated[float, Field(ge=0, le=0.4)]
    """From each side, so that more could leave nothing of a crop."""
    flip: Share
    frame_mask_s: NonNegativeFloat
    video_shift_s: NonNegativeFloat
    video_absent: Share
    video_frozen: Share
    video_swapped: Share
    audio_absent: Share
    joined: Share = 0.0
    whole_window: Share = 0.0


@dataclass(frozen=True)
class LossSettings:
    ctc: NonNegativeFloat
    attention: NonNegativeFloat
    audio_ctc: NonNegativeFloat
    gate: NonNegativeFloat
    lip_ctc: NonNegativeFloat
    action_units: NonNegativeFloat
    label_smoothing: Share
    silence_penalty: NonNegativeFloat
    blank_penalty: NonNegativeFloat
    timestamps: Share = 0.5


@dataclass(frozen=True)
class TrainerSettings:
    epochs: PositiveFloat
    max_minutes: PositiveFloat | None
    batch_s: PositiveFloat
    longest_s: PositiveFloat
    optimiser: Literal["muon", "adamw"]
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    warm_up: Share
    gradient_clip: NonNegativeFloat
    validations: PositiveInt
    validation_snr_db: list[Decibels]
    device: Literal["auto", "cpu", "cuda"]
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"]
    workers: NonNegativeInt | None
    devices: PositiveInt = 1
    nodes: PositiveInt = 1
    accumulate: PositiveInt = 1
    recompute: bool = False
    length_curriculum: list[PositiveFloat] = field(default_factory=list)
    average: PositiveInt = 1
    lips_alone: Annotated[float, Field(ge=0, lt=1)] = 0.0
    frozen_until: dict[str, Share] = field(default_factory=dict)
    rate_factors: dict[str, PositiveFloat] = field(default_factory=dict)


@dataclass(frozen=True)
class StartSettings:
    run: Path | None = None
    parts: list[str] | None = None


@dataclass(frozen=True)
class TrainSettings:
    store: Path
    out: Path
    seed: NonNegativeInt
    limit: PositiveInt | None
    overwrite: bool
    model: NetworkSettings
    tokenizer: TokenizerSettings
    noise: TrainingNoise
    augment: AugmentSettings
    loss: LossSettings
    trainer: TrainerSettings
    start_from: StartSettings = StartSettings()

    @property
    def tunes_whisper(self) -> bool:
        audio = self.model.audio
        return isinstance(audio, PretrainedAudio) and audio.family == "whisper"
