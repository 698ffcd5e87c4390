"""Whisper with gated attention to the video in its decoder, as in Whisper-Flamingo.

Whisper gives no frame-by-frame scores to time words with. So its encoder's frames also pass through
our own fusion and fused encoder, to a CTC head.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchaudio.transforms import MelSpectrogram

from avalign.errors import ModelError, UsageError
from avalign.models.attention import key_bias
from avalign.models.audio_front_ends import HOP
from avalign.models.backbone import Backbone, consult, keys_and_values
from avalign.models.dropout import Dropout
from avalign.models.network import Encoding, Network, frame_grid, frame_samples
from avalign.models.settings import NetworkSettings, PretrainedAudio
from avalign.models.streams import Inputs, Stream
from avalign.models.whisper_decoder import Memory, VisualBlock, WhisperDecoder
from avalign.models.whisper_tokens import WhisperTokens
from avalign.timeline import SAMPLE_RATE

WINDOW_S = 30.0
LEAST_BATCHED_S = 2.5
"""What a short clip counts as in a batch. Each is padded to the window, so there must be few."""
# In training, unless a batch is padded to the whole window, so much silence follows each clip.
_TRAINING_PADDING_FRAMES = 25


@dataclass(frozen=True)
class _Heard(Stream):
    window: Tensor
    """(batch, frames, Whisper's width), for the clip and the silence after it."""
    window_mask: Tensor | None


class GatedWhisper(Network):
    def __init__(
        self, settings: NetworkSettings, tokens: int, backbone: Backbone, source: Any
    ) -> None:
        super().__init__(settings, tokens)
        assert isinstance(settings.audio, PretrainedAudio)
        if settings.decoder:
            raise UsageError("Whisper brings its own decoder; set model.decoder=null")
        self.backbone, wide = backbone, source.config.d_model
        self.whisper_tokens = WhisperTokens(backbone, settings.audio.language)
        self.audio_front_end = _FrontEnd(source.encoder)
        self.audio_encoder = _Encoder(source.encoder, settings.dropout)
        self.outlet = nn.Sequential(nn.Linear(wide, settings.width), nn.LayerNorm(settings.width))
        self.whisper_decoder = WhisperDecoder(source.decoder, settings.dropout)
        layers = source.config.decoder_layers if settings.video else 0
        self.inlets = nn.ModuleList(VisualBlock(wide, settings) for _ in range(layers))

    def hear(self, inputs: Inputs, augment: Callable[[Tensor], Tensor] | None = None) -> Stream:
        times_s, mask = frame_grid(inputs.samples, self.settings)
        frames, step = round(WINDOW_S / self.settings.frame_s), frame_samples(self.settings)
        if mask.shape[1] > frames:
            raise ModelError(f"Whisper hears {WINDOW_S:g} s at most; cut longer utterances")
        window_mask = None
        if self.training and inputs.sound.shape[1] < frames * step:
            frames = min(mask.shape[1] + _TRAINING_PADDING_FRAMES + 1, frames)
            lengths = mask.sum(1, keepdim=True) + _TRAINING_PADDING_FRAMES
            window_mask = torch.arange(frames, device=mask.device) < lengths
        sound = functional.pad(inputs.sound, (0, frames * step - inputs.sound.shape[1]))
        window = self.audio_encoder(self.audio_front_end(sound, augment), window_mask)
        return _Heard(self.outlet(window[:, : mask.shape[1]]), times_s, mask, window, window_mask)

    def remember(self, encoding: Encoding) -> Memory:
        """All that the decoder attends to."""
        audio, video, trust = encoding.audio, encoding.video, encoding.trust
        assert isinstance(audio, _Heard)
        heard = self.whisper_decoder.read(audio.window)
        heard_bias = None if audio.window_mask is None else key_bias(audio.window_mask)
        if video is None:
            return Memory(heard, heard_bias)
        weight = video.mask.any(1).float()
        if trust:
            agreement = (trust.values.detach().sigmoid() * trust.mask).sum(1)
            weight = agreement / trust.mask.sum(1).clamp(min=1)
        seen = [inlet.read(video) for inlet in self.inlets]  # type: ignore[operator]
        return Memory(heard, heard_bias, seen, key_bias(video.mask), weight)

    def write(
        self, tokens: Tensor, memory: Memory, past: list[Tensor] | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """After each of Whisper's (hypotheses, length) tokens, the next one's logits."""
        return self.whisper_decoder(tokens, memory, self.inlets, past)


class _FrontEnd(nn.Module):
    def __init__(self, source: Any) -> None:
        super().__init__()
        self.spectrogram = MelSpectrogram(
            SAMPLE_RATE,
            400,
            None,
            HOP,
            n_mels=source.num_mel_bins,
            norm="slaney",
            mel_scale="slaney",
        )
        self.convolutions = nn.Sequential(source.conv1, nn.GELU(), source.conv2, nn.GELU())
        self.positions = source.embed_positions.requires_grad_(False)

    def forward(self, sound: Tensor, augment: Callable[[Tensor], Tensor] | None) -> Tensor:
        with torch.autocast(sound.device.type, enabled=False):
            log_mel = self.spectrogram(sound)[..., :-1].clamp(min=1e-10).log10()
        log_mel = (log_mel.maximum(log_mel.amax((1, 2), keepdim=True) - 8) + 4) / 4
        values = self.convolutions(augment(log_mel.mT).mT if augment else log_mel).mT
        return (values + self.positions.weight[: values.shape[1]]).contiguous()


class _Encoder(nn.Module):
    def __init__(self, source: Any, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_Layer(layer, dropout) for layer in source.layers)
        self.norm = source.layer_norm

    def forward(self, values: Tensor, mask: Tensor | None) -> Tensor:
        for layer in self.layers:
            values = layer(values, None if mask is None else key_bias(mask))
        return self.norm(values)


class _Layer(nn.Module):
    def __init__(self, source: Any, dropout: float) -> None:
        super().__init__()
        self.norm, self.attention = source.self_attn_layer_norm, source.self_attn
        self.feed_forward = nn.Sequential(
            source.final_layer_norm, source.fc1, source.activation_fn, source.fc2
        )
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, bias: Tensor | None) -> Tensor:
        normed = self.norm(x)
        source = keys_and_values(self.attention, normed)
        x = x + self.dropout(consult(self.attention, normed, source, bias))
        return x + self.dropout(self.feed_forward(x))
