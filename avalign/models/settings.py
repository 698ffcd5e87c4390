"""A network's architecture, as plain data. The values live in `conf/model` and `conf/fusion`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt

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
class StreamingSettings:
    """How far the layers see. The video encoder sees no further ahead than its own frame."""

    history_s: Annotated[float, Field(gt=0, le=60)]
    """For each attention layer, the gate and the level of the sound."""
    audio_ahead: NonNegativeInt
    """Frames, shared out among the convolutions of the audio encoder."""
    fused_ahead: NonNegativeInt
    """And among those of the fused encoder."""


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
    streaming: StreamingSettings | None = None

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
        if self.streaming:
            self._check_that_it_streams(self.streaming)

    @property
    def frame_s(self) -> float:
        return self.frame_ms / 1000

    def _check_that_it_streams(self, streaming: StreamingSettings) -> None:
        audio, video, reach = self.audio, self.video, self.kernel - 1
        own_audio = audio if isinstance(audio, AudioSettings) else None
        window_s = self.fusion.options.get("window_s") if self.fusion.name == "av_align" else None
        needs = {
            "model.encoder=conformer": self.encoder == "conformer",
            "model.audio.front_end=convolutional": not audio
            or (own_audio and own_audio.front_end == "convolutional"),
            "model.video.front_end=motion": not video or video.front_end == "motion",
            "fusion=windowed": not video or (isinstance(window_s, int | float) and window_s > 0),
            f"an audio_ahead of at most {reach} frames for each audio layer": not own_audio
            or streaming.audio_ahead <= reach * own_audio.layers,
            f"a fused_ahead of at most {reach} frames for each fused layer": streaming.fused_ahead
            <= reach * self.fused_layers,
        }
        if unmet := [need for need, is_met in needs.items() if not is_met]:
            raise UsageError(f"model.streaming needs {' and '.join(unmet)}")
