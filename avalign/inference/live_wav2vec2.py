"""Overlapping windows through wav2vec 2.0 and its family, with each sample convolved only once.

The transformer does hear every window whole: attending to states that were kept from earlier
windows costs less, but makes more errors.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from avalign.inference.hub_ctc import HubRecogniser
from avalign.inference.hub_speedups import FeatureEncoder
from avalign.inference.live_listeners import HubListener
from avalign.timeline import SAMPLE_RATE

# The convolutions are scaled to the window's sound, which says too little while it is this short.
_STEADY_S = 3.0


def can_reuse_frames(recogniser: HubRecogniser) -> bool:
    base = recogniser.network.base_model
    return (
        isinstance(getattr(base, "feature_extractor", None), FeatureEncoder)
        and getattr(base, "adapter", None) is None
        and recogniser.features.sampling_rate == SAMPLE_RATE
    )


class ReusingListener(HubListener):
    """For the models that `can_reuse_frames` accepts."""

    def __init__(self, recogniser: HubRecogniser) -> None:
        super().__init__(recogniser)
        self._first_frame = 0
        self._features = torch.zeros(0)
        """The previous window's (frames, width)."""

    @torch.inference_mode()
    def listen(self, sound: NDArray[np.float32], first_frame: int) -> NDArray[np.float32]:
        # At least one frame is new, even where the window has not grown.
        most = len(sound) // self._recogniser.frame_samples - 2
        kept = self._features[first_frame - self._first_frame :][:most]
        if len(kept) * self.frame_s < _STEADY_S:
            self._features = self._convolve(sound, 0)
        else:
            self._features = torch.cat([kept, self._convolve(sound, len(kept))])
        self._first_frame, network = first_frame, self._recogniser.network
        hidden = network.base_model.encoder(self._features[None]).last_hidden_state
        return network.lm_head(hidden)[0].log_softmax(dim=-1).numpy()

    def _convolve(self, sound: NDArray[np.float32], skip: int) -> Tensor:
        base = self._recogniser.network.base_model
        inputs = self._recogniser.features(sound, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        encoded = base.feature_extractor.encode(inputs.input_values[0], skip)
        projected = base.feature_projection(encoded.float())
        return projected[0] if isinstance(projected, tuple) else projected
