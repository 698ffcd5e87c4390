"""Overlapping windows through wav2vec 2.0 and its family, without doing their shared part twice.

Each layer's inputs are kept from one window to the next. Only the newest frames, which later sound
may still change, go through the network again; the older ones are merely attended to.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from avalign.inference.hub_ctc import HubRecogniser
from avalign.inference.hub_speedups import FeatureEncoder, TransformerLayer
from avalign.media.video import Frame
from avalign.timeline import SAMPLE_RATE, to_samples

_REVISIT_S = 2.0
# The convolutions are scaled to the window's sound, which says too little while it is this short.
_STEADY_S = 3.0


def can_reuse_frames(recogniser: HubRecogniser) -> bool:
    base = recogniser.network.base_model
    return (
        isinstance(getattr(base, "feature_extractor", None), FeatureEncoder)
        and getattr(base, "adapter", None) is None
        and recogniser.features.sampling_rate == SAMPLE_RATE
    )


class ReusingListener:
    """A `Listener` for the models that `can_reuse_frames` accepts."""

    context_s = 5.0

    def __init__(self, recogniser: HubRecogniser) -> None:
        self.frame_s = recogniser.frame_samples / SAMPLE_RATE
        self._network, self._normalise = recogniser.network, recogniser.features
        self._frames = range(0)
        self._kept: dict[str | int, Tensor] = {}
        """For each stage of the network, its (1, frames, width) over `_frames`."""

    def see(self, frame: Frame) -> None:
        """It only hears."""

    @torch.inference_mode()
    def listen(self, sound: NDArray[np.float32], first_frame: int) -> NDArray[np.float32]:
        self._kept = {
            stage: kept[:, first_frame - self._frames.start :] for stage, kept in self._kept.items()
        }
        # At least one frame is new, even where the window has not grown.
        shared = min(self._frames.stop - first_frame, len(sound) // to_samples(self.frame_s) - 2)
        if shared * self.frame_s < _STEADY_S:
            shared = 0
        known = max(shared - round(_REVISIT_S / self.frame_s), 0)
        features = self._join("features", shared, self._features(sound, shared))
        self._frames = range(first_frame, first_frame + features.shape[1])
        logits = self._network.lm_head(self._encode(features, known))
        return self._join("logits", known, logits)[0].log_softmax(dim=-1).numpy()

    def _features(self, sound: NDArray[np.float32], skip: int) -> Tensor:
        base = self._network.base_model
        inputs = self._normalise(sound, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        encoded = base.feature_extractor.encode(inputs.input_values[0], skip)
        projected = base.feature_projection(encoded.float()[None])
        return projected[0] if isinstance(projected, tuple) else projected

    def _encode(self, features: Tensor, known: int) -> Tensor:
        """The encoder's output for the frames after the first `known`."""
        config, encoder = self._network.config, self._network.base_model.encoder
        reach = min(config.num_conv_pos_embeddings // 2, known)
        positions = encoder.pos_conv_embed(features[:, known - reach :])[:, reach:]
        hidden, norm_first = features[:, known:] + positions, config.do_stable_layer_norm
        if not norm_first:
            hidden = encoder.layer_norm(hidden)
        for number, layer in enumerate(encoder.layers):
            hidden = self._join(number, known, hidden)
            if isinstance(layer, TransformerLayer):
                hidden = layer(hidden, known)
            else:
                hidden = _float32_layer(layer, hidden, known, norm_first)
        return encoder.layer_norm(hidden) if norm_first else hidden

    def _join(self, stage: str | int, known: int, new: Tensor) -> Tensor:
        """The stage's first `known` frames as they were, and then `new`."""
        self._kept[stage] = torch.cat([self._kept[stage][:, :known], new], 1) if known else new
        return self._kept[stage]


def _float32_layer(layer: Any, hidden: Tensor, skip: int, norm_first: bool) -> Tensor:
    """As `TransformerLayer`, for a layer of the transformers library."""
    attention, inputs = layer.attention, layer.layer_norm(hidden) if norm_first else hidden
    parts = attention.q_proj(inputs[:, skip:]), attention.k_proj(inputs), attention.v_proj(inputs)
    heads = (part.unflatten(-1, (attention.num_heads, -1)).transpose(1, 2) for part in parts)
    context = functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
    hidden = hidden[:, skip:] + attention.out_proj(context)
    if norm_first:
        return hidden + layer.feed_forward(layer.final_layer_norm(hidden))
    hidden = layer.layer_norm(hidden)
    return layer.final_layer_norm(hidden + layer.feed_forward(hidden))
