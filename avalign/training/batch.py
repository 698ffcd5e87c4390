"""What the losses are given: a network's inputs, and the truth about them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from avalign.models.audio_front_ends import HOP
from avalign.models.streams import Inputs
from avalign.timeline import SAMPLE_RATE

IGNORED = -100


@dataclass
class Batch:
    inputs: Inputs
    tokens: Tensor
    """(batch, longest text), for CTC, padded with blanks."""
    given: Tensor
    """(batch, places): what the decoder reads."""
    wanted: Tensor
    """(batch, places): what it should write at each place, or `IGNORED`."""
    speech: Tensor
    """(batch, hops): whether the clean sound held speech, every 10 ms."""
    lips_speak: Tensor
    """(batch,): whether the video shows this very text being spoken."""
    video_late_s: Tensor
    """(batch,)"""
    action_units: Tensor
    """(batch, video frames, 2), NaN where unknown."""
    time_masks_s: Tensor
    """(batch, masks, 2) starts and ends."""
    band_masks: Tensor
    """(batch, masks, 2) starts and ends, as shares of the bands."""

    def masked(self, log_mel: Tensor) -> Tensor:
        """SpecAugment: (batch, hops, bands) features, with zeros in this batch's masks."""
        _, hops, bands = log_mel.shape
        in_time = _covered(self.time_masks_s * SAMPLE_RATE / HOP, hops)
        in_bands = _covered(self.band_masks * bands, bands)
        return log_mel.masked_fill(in_time[:, :, None] | in_bands[:, None, :], 0)


def _covered(stretches: Tensor, size: int) -> Tensor:
    places = torch.arange(size, device=stretches.device)
    return ((places >= stretches[..., :1]) & (places < stretches[..., 1:])).any(1)
