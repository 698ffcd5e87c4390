"""A network's architecture, as plain data. The values live in `conf/model` and `conf/fusion`."""

from dataclasses import dataclass
from typing import Any, Literal

from avalign.errors import UsageError


@dataclass(frozen=True)
class AudioSettings:
    front_end: Literal["convolutional", "stacked"]
    mel_bands: int
    channels: int
    layers: int


@dataclass(frozen=True)
class PretrainedAudio:
    family: Literal["wav2vec2", "whisper"]
    pretrained: str
    """A hub id or a folder. It is read when training starts, and never by the trained model."""
    language: str = "en"
    """The one that a multilingual Whisper is told to expect."""


@dataclass(frozen=True)
class VideoSettings:
    front_end: Literal["motion", "residual", "resnet18", "features"]
    size: int
    """The side, in pixels, of the picture that the network sees; or a feature vector's length."""
    zoom: float
    """The central share of a stored crop's side that this picture covers."""
    channels: tuple[int, ...]
    layers: int
    pretrained: str | None = None
    """For `resnet18`: the hub id or folder of an image classifier to start from."""


@dataclass(frozen=True)
class FusionSettings:
    name: str
    options: dict[str, Any]


@dataclass(frozen=True)
class NetworkSettings:
    audio: AudioSettings | PretrainedAudio | None
    video: VideoSettings | None
    fusion: FusionSettings
    gate: bool
    encoder: Literal["conformer", "transformer", "lstm"]
    decoder: Literal["transformer", "lstm"] | None
    frame_ms: int
    """The step between the encoder's output frames."""
    width: int
    heads: int
    feedforward: int
    kernel: int
    dropout: float
    fused_layers: int
    decoder_layers: int

    def __post_init__(self) -> None:
        if self.audio is None and self.video is None:
            raise UsageError("model.audio and model.video are both null; a model needs one")
        if self.heads < 1 or self.width % (2 * self.heads):
            raise UsageError("model.width must be a multiple of twice model.heads")
        if self.kernel % 2 == 0:
            raise UsageError(f"model.kernel is {self.kernel}; it must be odd")
        if self.frame_ms < 10 or self.frame_ms % 10:
            raise UsageError(f"model.frame_ms is {self.frame_ms}; it must be a multiple of 10")
        if isinstance(self.audio, PretrainedAudio) and self.frame_ms != 20:
            raise UsageError(f"model.frame_ms is {self.frame_ms}; {self.audio.family} needs 20")
        if self.video and self.video.pretrained and self.video.front_end != "resnet18":
            raise UsageError("model.video.pretrained needs model.video.front_end=resnet18")

    @property
    def frame_s(self) -> float:
        return self.frame_ms / 1000
