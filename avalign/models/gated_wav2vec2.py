"""A wav2vec2-family CTC model, whose upper layers take in the video through closed gates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from avalign.errors import UsageError
from avalign.models.attention import attend, key_bias, split_heads
from avalign.models.backbone import Backbone, ClosedGate
from avalign.models.dropout import Dropout
from avalign.models.network import VIDEO_REACH_S, Encoding, Network, frame_grid
from avalign.models.settings import NetworkSettings
from avalign.models.streams import Inputs, Stream, nearest, pick

# With less, the first layer has no statistics and the last has no frame.
_FEWEST_SAMPLES = 720
# Steps are dear here, so the gates must open within a few dozen.
_PACE = 10.0


@dataclass(frozen=True)
class _Heard(Stream):
    whole: Tensor
    """(batch, frames): the backbone has no frame for the last one or two steps of our grid."""


class GatedWav2Vec2(Network):
    """Fusion works at the video encoder's width, and feeds the last `fused_layers` and the head."""

    audio_encoder: nn.ModuleList
    fused_encoder: nn.ModuleList

    def __init__(
        self, settings: NetworkSettings, tokens: int, backbone: Backbone, source: Any
    ) -> None:
        super().__init__(replace(settings, fused_layers=0), tokens)
        self.settings, self.backbone = settings, backbone
        config, encoder = source.config, source.encoder
        wide, below = config.hidden_size, config.num_hidden_layers - settings.fused_layers
        self._wide = wide
        if below < 0 or settings.decoder:
            raise UsageError(
                f"wav2vec2 needs model.decoder=null, and this one has {len(encoder.layers)} "
                f"layers, the most that model.fused_layers can be"
            )
        norm_first = config.do_stable_layer_norm
        layers = [_Layer(layer, norm_first, settings.dropout) for layer in encoder.layers]
        self.audio_front_end = _FrontEnd(source, backbone.standardises)
        self.audio_encoder = nn.ModuleList(layers[:below])
        self.fused_encoder = nn.ModuleList(layers[below:])
        last_norm = encoder.layer_norm if norm_first else nn.Identity()
        self.ctc_head = _Head(last_norm, wide, tokens)  # type: ignore[assignment]
        if settings.video:
            self.outlet = nn.Sequential(nn.LayerNorm(wide), nn.Linear(wide, settings.width))
            self.inlets = nn.ModuleList(
                nn.Sequential(nn.Linear(settings.width, wide, bias=False), ClosedGate(wide, _PACE))
                for _ in range(settings.fused_layers + 1)
            )
            self.inlets.append(ClosedGate(1, _PACE))

    def hear(self, inputs: Inputs, augment: Callable[[Tensor], Tensor] | None = None) -> Stream:
        """There are no log-mel features here for `augment` to change."""
        times_s, mask = frame_grid(inputs.samples, self.settings)
        values, whole = self.audio_front_end(inputs, mask.shape[1])
        for layer in self.audio_encoder:
            values = layer(values, whole)
        return _Heard(values, times_s, mask, whole)

    def fuse(self, audio: Stream, video: Stream | None) -> Encoding:
        assert isinstance(audio, _Heard)
        values, from_video, trust = audio.values, None, None
        asking = Stream(self.outlet(values) if video else values, audio.times_s, audio.mask)
        if video:
            from_video, trust = self.look(asking, video)
            values = values + self.inlets[0](from_video)
        for number, layer in enumerate(self.fused_encoder, 1):
            values = layer(values, audio.whole)
            if video:
                values = values + self.inlets[number](from_video)
        last_whole = (audio.whole.cumsum(1) - 1).clamp(min=0)
        values = pick(values, last_whole)
        if video:
            values = torch.cat([values, self._lips_vote(asking, video, trust)], dim=-1)
        return Encoding(asking, video, Stream(values, audio.times_s, audio.mask), trust)

    def without_vote(self, encoding: Encoding) -> Tensor:
        """The backbone's own CTC logits. Unless they have a loss, it only follows the lips."""
        return self.ctc_head(encoding.fused.values[..., : self._wide])

    def _lips_vote(self, audio: Stream, video: Stream, trust: Stream | None) -> Tensor:
        """The lip reader's own log-probabilities, which help before the layers learn to use it."""
        shown, apart_s = nearest(video.times_s, video.mask, audio.times_s)
        weight = (apart_s < VIDEO_REACH_S) * (trust.values.sigmoid() if trust else 1.0)
        votes = pick(self.lip_ctc_head(video.values), shown).float().log_softmax(-1)
        return self.inlets[-1](votes * weight[..., None])


class _Head(nn.Module):
    """Frames that are wider than the backbone's end in the lips' vote."""

    def __init__(self, norm: nn.Module, wide: int, tokens: int) -> None:
        super().__init__()
        self.norm, self.letters = norm, nn.Linear(wide, tokens)

    def forward(self, frames: Tensor) -> Tensor:
        heard, vote = frames.tensor_split([self.letters.in_features], dim=-1)
        logits = self.letters(self.norm(heard))
        return logits + vote if vote.numel() else logits


class _FrontEnd(nn.Module):
    def __init__(self, source: Any, standardises: bool) -> None:
        super().__init__()
        self.standardises = standardises
        self.convolutions = source.feature_extractor.conv_layers
        self.norm = getattr(source.feature_projection, "layer_norm", nn.Identity())
        self.project = source.feature_projection.projection
        self.positions = source.encoder.pos_conv_embed
        norm_first = source.config.do_stable_layer_norm
        self.last_norm = nn.Identity() if norm_first else source.encoder.layer_norm

    def forward(self, inputs: Inputs, frames: int) -> tuple[Tensor, Tensor]:
        """(batch, frames, width), and which of the frames the backbone has."""
        # Clip by clip, since padding would enter the first layer's statistics.
        sounds = zip(inputs.sound, inputs.samples.tolist(), strict=True)
        clips = [self._convolve(sound[:samples])[:frames] for sound, samples in sounds]
        lengths = inputs.samples.new_tensor([len(clip) for clip in clips])
        whole = torch.arange(frames, device=lengths.device) < lengths[:, None]
        vectors = self.project(self.norm(torch.cat(clips).float())).float()
        values = vectors.new_zeros(*whole.shape, vectors.shape[1]).index_put((whole,), vectors)
        return self.last_norm(values + self.positions(values)), whole

    def _convolve(self, sound: Tensor) -> Tensor:
        if self.standardises:
            sound = functional.layer_norm(sound, sound.shape, eps=1e-7)
        sound = functional.pad(sound, (0, max(_FEWEST_SAMPLES - len(sound), 0)))
        # Half precision would drown the quiet high frequencies of the waveform.
        with torch.autocast(sound.device.type, enabled=False):
            frames = _strided(self.convolutions[0], sound[:, None])
        for layer in self.convolutions[1:]:
            frames = _strided(layer, frames)
        return frames


def _strided(layer: Any, frames: Tensor) -> Tensor:
    """A convolution over (frames, channels) as one product, which no new length slows down."""
    conv, channels = layer.conv, frames.shape[1]
    patches = frames.flatten().unfold(0, conv.kernel_size[0] * channels, conv.stride[0] * channels)
    frames = functional.linear(patches, conv.weight.mT.flatten(1), conv.bias)
    norm = getattr(layer, "layer_norm", nn.Identity())
    if isinstance(norm, nn.GroupNorm):
        frames = functional.batch_norm(frames, None, None, norm.weight, norm.bias, training=True)
    else:
        frames = norm(frames)
    return layer.activation(frames)


class _Layer(nn.Module):
    def __init__(self, source: Any, norm_first: bool, dropout: float) -> None:
        super().__init__()
        self.norm_first, self.attention = norm_first, source.attention
        self.norm, self.last_norm = source.layer_norm, source.final_layer_norm
        parts = source.feed_forward
        self.feed_forward = nn.Sequential(
            parts.intermediate_dense, parts.intermediate_act_fn, parts.output_dense
        )
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        if self.norm_first:
            x = x + self.dropout(self._attend(self.norm(x), mask))
            return x + self.dropout(self.feed_forward(self.last_norm(x)))
        x = self.norm(x + self.dropout(self._attend(x, mask)))
        return self.last_norm(x + self.dropout(self.feed_forward(x)))

    def _attend(self, x: Tensor, mask: Tensor) -> Tensor:
        # What all keys share can't change a softmax, but lifts scores beyond bfloat16's precision.
        shared = (x * mask[..., None]).sum(1, keepdim=True) / mask.sum(1)[:, None, None]
        attention = self.attention
        keys = functional.linear((x - shared) * mask[..., None], attention.k_proj.weight)
        parts = attention.q_proj(x), keys, attention.v_proj(x)
        queries, keys, values = (split_heads(part, attention.num_heads) for part in parts)
        return attention.out_proj(attend(queries, keys, values, key_bias(mask)))
