"""Quicker CPU stand-ins for the slow parts of wav2vec 2.0 and the networks that copy its layout.

They keep time as the major axis throughout, and can do their large products at reduced precision.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from avalign.inference.hub_products import (
    AfterGeluInt8Product,
    CentredInt8Product,
    Convolution,
    Product,
    has_x86_kernels,
)

_FAMILY = ("wav2vec2", "hubert", "unispeech", "unispeech-sat")
# A second of sound, whose activations stay in the processor's cache from layer to layer.
_TILE_FRAMES = 50
# oneDNN compiles a kernel for each new length, so lengths are rounded up to multiples of these.
_TILE_STEP, _POSITIONS_STEP = 5, 50


@torch.no_grad()
def speed_up(network: Any, *, reduce_precision: bool) -> None:
    """Refit a float32 transformers model in place, if it is of the family. Batches take no mask."""
    config, base = network.config, network.base_model
    if (
        config.model_type not in _FAMILY
        or {config.hidden_act, config.feat_extract_activation} != {"gelu"}
        or getattr(config, "adapter_attn_dim", None)
    ):
        return
    dtype = torch.bfloat16 if reduce_precision else torch.float32
    # One tensor that still points into the weights file keeps all of that file in memory. The
    # encoder's large matrices are repacked below, so only the rest need copies of their own.
    for name, parameter in network.named_parameters():
        if parameter.ndim < 2 or ".encoder.layers." not in name:
            parameter.data = parameter.data.clone()
    base.feature_extractor = FeatureEncoder(base.feature_extractor.conv_layers, dtype)
    positions = base.encoder.pos_conv_embed
    positions.conv = _StandIn(_on_round_lengths(Convolution(positions.conv, dtype)))
    if reduce_precision:
        for index, layer in enumerate(base.encoder.layers):
            base.encoder.layers[index] = _TransformerLayer(layer, config.do_stable_layer_norm)
    elif has_x86_kernels():
        # On AMD processors, oneDNN is a quarter quicker than the MKL behind `nn.Linear`.
        for name, part in list(base.encoder.named_modules()):
            if isinstance(part, nn.Linear):
                base.encoder.set_submodule(name, _StandIn(Product(part.weight, part.bias, dtype)))


class FeatureEncoder(nn.Module):
    """The strided convolutions over the waveform, a short tile at a time."""

    def __init__(self, layers: Any, dtype: torch.dtype) -> None:
        super().__init__()
        self.first, self._dtype = layers[0], dtype
        self._later = [_strided_layer(layer, dtype) for layer in layers[1:]]
        # One output frame is made from `_reach` frames of the first layer, and the next `_hop` on.
        self._reach, self._hop = 1, 1
        for layer in layers[1:]:
            self._reach += (layer.conv.kernel_size[0] - 1) * self._hop
            self._hop *= layer.conv.stride[0]

    def forward(self, sounds: Tensor) -> Tensor:
        """(batch, samples) to (batch, features, frames)."""
        return torch.stack([self.encode(sound) for sound in sounds]).float().mT

    def encode(self, sound: Tensor, skip: int = 0) -> Tensor:
        """(frames, features), but for the first `skip` frames. All the sound sets the scale."""
        conv, norm = self.first.conv, self.first.layer_norm
        patches = sound.unfold(0, conv.kernel_size[0], conv.stride[0]).contiguous()
        weight, bias = conv.weight[:, 0], conv.bias
        if isinstance(norm, nn.GroupNorm):
            (weight, bias), norm = _fold_group_norm(patches, weight, norm), nn.Identity()
        tiles, patches = [], patches[skip * self._hop :]
        frames = (len(patches) - self._reach) // self._hop + 1
        patches = functional.pad(patches, (0, 0, 0, -frames % _TILE_STEP * self._hop))
        for first in range(0, frames, _TILE_FRAMES):
            count = min(frames - first + -frames % _TILE_STEP, _TILE_FRAMES)
            tile = patches[first * self._hop :][: (count - 1) * self._hop + self._reach]
            # In float32, or rounding would drown the quiet high frequencies.
            hidden = functional.gelu(norm(functional.linear(tile, weight, bias)).to(self._dtype))
            for layer in self._later:
                hidden = layer(hidden)
            tiles.append(hidden)
        return torch.cat(tiles)[:frames]


def _fold_group_norm(patches: Tensor, weight: Tensor, norm: nn.GroupNorm) -> tuple[Tensor, Tensor]:
    """The weight and bias that give the normalised outputs at once.

    Each channel is normalised over the whole window, which no tile sees. But a channel is linear
    in the patches, so its mean and variance follow from theirs.
    """
    patches, weight = patches.double(), weight.double()
    variance = (weight @ torch.cov(patches.T, correction=0) * weight).sum(dim=1)
    weight = weight * (norm.weight * torch.rsqrt(variance + norm.eps))[:, None]
    return weight.float(), (norm.bias - weight @ patches.mean(dim=0)).float()


def _strided_layer(layer: Any, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    """From (frames, channels) to fewer frames."""
    norm = getattr(layer, "layer_norm", None)
    convolve = Convolution(layer.conv, dtype, gelu=norm is None)

    def run(frames: Tensor) -> Tensor:
        outputs = convolve(frames.T[None])[0].T
        return outputs if norm is None else functional.gelu(norm(outputs))

    return run


def _on_round_lengths(convolve: Convolution) -> Callable[[Tensor], Tensor]:
    """For a convolution of stride 1 that pads with zeros itself, so that more change nothing."""

    def run(hidden: Tensor) -> Tensor:
        spare = -hidden.shape[2] % _POSITIONS_STEP
        outputs = convolve(functional.pad(hidden.mT, (0, 0, 0, spare)).mT)
        return outputs[..., : outputs.shape[2] - spare]

    return run


class _StandIn(nn.Module):
    """A function in the place of a float32 module."""

    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self._function = function

    def forward(self, hidden: Tensor) -> Tensor:
        return self._function(hidden).float()


class _TransformerLayer(nn.Module):
    """Products in 8 bits or bfloat16; the residual stream and its norms stay in float32."""

    def __init__(self, layer: Any, norm_first: bool) -> None:
        super().__init__()
        attention, feed_forward = layer.attention, layer.feed_forward
        self.norm, self.final_norm = layer.layer_norm, layer.final_layer_norm
        self._norm_first, self._heads = norm_first, attention.num_heads
        query, key, value = attention.q_proj, attention.k_proj, attention.v_proj
        scale = attention.scaling
        # What all keys share can't change a softmax, so it is left out. It can lift the last
        # layer's scores to 18,000, where bfloat16 counts in steps of 128.
        self._project = CentredInt8Product(
            torch.cat([query.weight * scale, key.weight, value.weight]),
            torch.cat([query.bias * scale, 0 * key.bias, value.bias]),
            mean_weight=torch.cat([query.weight * scale, 0 * key.weight, value.weight]),
        )
        self._mix = Product(attention.out_proj.weight, attention.out_proj.bias)
        widen, narrow = feed_forward.intermediate_dense, feed_forward.output_dense
        self._widen = CentredInt8Product(widen.weight, widen.bias)
        self._narrow = AfterGeluInt8Product(narrow.weight, narrow.bias)

    def forward(self, hidden: Tensor, **_: object) -> Tensor:
        if self._norm_first:
            hidden = hidden + self._attend(self.norm(hidden))
            return hidden + self._feed_forward(self.final_norm(hidden))
        hidden = self.norm(hidden + self._attend(hidden))
        return self.final_norm(hidden + self._feed_forward(hidden))

    def _attend(self, hidden: Tensor) -> Tensor:
        parts = self._project(hidden).unflatten(-1, (3, self._heads, -1)).permute(0, 2, 3, 1, 4)
        return self._mix(torch.stack([_attend_head_by_head(*window) for window in parts]))

    def _feed_forward(self, hidden: Tensor) -> Tensor:
        return self._narrow(functional.gelu(self._widen(hidden)))


def _attend_head_by_head(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """One head's scores stay in the cache. PyTorch's fused attention takes half as long again."""
    heads = zip(queries, keys, values, strict=True)
    return torch.cat([(query @ key.T).softmax(dim=-1) @ value for query, key, value in heads], 1)
