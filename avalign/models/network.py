"""AV Align: an audio encoder that attends to a video encoder part of the way up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, nn

from avalign.models.audio_front_ends import HOP, ConvolutionalAudio, LogMel, StackedAudio
from avalign.models.conformer import Conformer
from avalign.models.decoder import TransformerDecoder
from avalign.models.fusion import build_fusion
from avalign.models.gate import ReliabilityGate
from avalign.models.given_features import GivenFeatures
from avalign.models.lip_front_ends import LipFrontEnd
from avalign.models.recurrent import LstmDecoder, LstmEncoder
from avalign.models.resnet import ResNet18
from avalign.models.settings import AudioSettings, NetworkSettings
from avalign.models.streams import Inputs, Stream, nearest
from avalign.models.transformer import TransformerEncoder

Length = TypeVar("Length", int, Tensor)
Decoder = TransformerDecoder | LstmDecoder

_AUDIO_FRONT_ENDS = {"convolutional": ConvolutionalAudio, "stacked": StackedAudio}
_LIP_FRONT_ENDS = {
    "motion": LipFrontEnd,
    "residual": LipFrontEnd,
    "resnet18": ResNet18,
    "features": GivenFeatures,
}
_ENCODERS = {"conformer": Conformer, "transformer": TransformerEncoder, "lstm": LstmEncoder}
_DECODERS: dict[str, type[Decoder]] = {"transformer": TransformerDecoder, "lstm": LstmDecoder}

# An audio frame with no face this close in time gets nothing from the video.
VIDEO_REACH_S = 0.2


@dataclass(frozen=True)
class Encoding:
    audio: Stream
    """Before fusion, on the grid of `frame_ms`. A lip reader has the grid, holding zeros."""
    video: Stream | None
    """At the video's own rate. None if the model has no eyes, or the batch shows no face."""
    fused: Stream
    trust: Stream | None = None
    """The gate's (batch, frames) log-odds that the lips speak this sound, where they are seen."""


class Network(nn.Module):
    """Without video settings this is an audio model; without audio settings, a lip reader."""

    def __init__(self, settings: NetworkSettings, tokens: int) -> None:
        super().__init__()
        self.settings = settings
        width, encoder = settings.width, _ENCODERS[settings.encoder]
        audio = settings.audio
        if isinstance(audio, AudioSettings):
            self.log_mel = LogMel(audio.mel_bands)
            front_end = _AUDIO_FRONT_ENDS[audio.front_end]
            self.audio_front_end = front_end(audio, settings.frame_ms // 10, width)
            self.audio_encoder = encoder(settings, audio.layers, evenly_spaced=True)
            self.audio_ctc_head = nn.Linear(width, tokens)
        if video := settings.video:
            self.lip_front_end = _LIP_FRONT_ENDS[video.front_end](video, width)
            self.video_encoder = encoder(settings, video.layers, evenly_spaced=False)
            self.fusion = build_fusion(settings)
            self.action_unit_head = nn.Sequential(nn.Linear(width, 2), nn.Sigmoid())
            self.lip_ctc_head = nn.Linear(width, tokens)
        gated = settings.gate and audio and video
        self.gate = ReliabilityGate(width, settings.frame_s) if gated else None
        self.fused_encoder = encoder(settings, settings.fused_layers, evenly_spaced=True)
        self.ctc_head = nn.Linear(width, tokens)
        self.decoder = _DECODERS[settings.decoder](settings, tokens) if settings.decoder else None

    def forward(
        self, inputs: Inputs, augment: Callable[[Tensor], Tensor] | None = None
    ) -> Encoding:
        """`augment` may change the (batch, hops, bands) log-mel features."""
        return self.fuse(self.hear(inputs, augment), self.see(inputs))

    def hear(self, inputs: Inputs, augment: Callable[[Tensor], Tensor] | None = None) -> Stream:
        times_s, mask = frame_grid(inputs.samples, self.settings)
        if not self.settings.audio:
            return Stream(inputs.sound.new_zeros(*mask.shape, self.settings.width), times_s, mask)
        log_mel = self.log_mel(inputs.sound, inputs.samples)
        values = self.audio_front_end(augment(log_mel) if augment else log_mel, mask)
        return self.audio_encoder(Stream(values, times_s, mask))

    def see(self, inputs: Inputs) -> Stream | None:
        if not self.can_see(inputs):
            return None
        return self.video_encoder(Stream(self.lip_front_end(inputs), inputs.times_s, inputs.seen))

    def can_see(self, inputs: Inputs) -> bool:
        # Batch statistics need two frames, and one frame shows no speech.
        return bool(self.settings.video and inputs.seen.sum() > self.training)

    def fuse(self, audio: Stream, video: Stream | None) -> Encoding:
        if video is None:
            return Encoding(audio, None, self.fused_encoder(audio))
        from_video, trust = self.look(audio, video)
        fused = self.fused_encoder(audio.holding(audio.values + from_video))
        return Encoding(audio, video, fused, trust)

    def look(self, audio: Stream, video: Stream) -> tuple[Tensor, Stream | None]:
        """What the video adds to each audio frame, and the gate's trust in it."""
        in_sight = (
            nearest(video.times_s, video.mask, audio.times_s)[1] < VIDEO_REACH_S
        ) & audio.mask
        from_video = self.fusion(audio, video) * in_sight[..., None]
        if not self.gate:
            return from_video, None
        log_odds = self.gate(Stream(audio.values, audio.times_s, in_sight), from_video)
        return from_video * log_odds.sigmoid()[..., None], Stream(log_odds, audio.times_s, in_sight)

    def ctc_log_probs(self, encoding: Encoding) -> Tensor:
        """(batch, frames, tokens)"""
        return self.ctc_head(encoding.fused.values).float().log_softmax(-1)

    def cross_attention(self, encoding: Encoding) -> Tensor | None:
        """(batch, audio frames, video frames), if there is video and the fusion attends to it."""
        weights = encoding.video and getattr(self.fusion, "weights", None)
        return weights(encoding.audio, encoding.video) if callable(weights) else None


def frame_samples(settings: NetworkSettings) -> int:
    return HOP * settings.frame_ms // 10


def frame_count(samples: Length, settings: NetworkSettings) -> Length:
    """How many frames the encoder gives for so many samples."""
    return -(-samples // frame_samples(settings))


def frame_grid(samples: Tensor, settings: NetworkSettings) -> tuple[Tensor, Tensor]:
    """The times of the (batch, frames) that the encoder gives, and their mask."""
    lengths = frame_count(samples, settings)
    numbers = torch.arange(int(lengths.max()), device=lengths.device).expand(len(lengths), -1)
    return (numbers + 0.5) * settings.frame_s, numbers < lengths[:, None]
