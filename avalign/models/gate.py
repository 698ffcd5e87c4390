"""The reliability gate, which turns the video down where it does not go with the sound."""

import torch
from torch import Tensor, nn

from avalign.models.streams import Stream

# One frame says little about whether two streams agree; a few words say a lot.
_REACH_S = 1.0


class ReliabilityGate(nn.Module):
    def __init__(self, width: int, frame_s: float) -> None:
        super().__init__()
        self.reach = round(_REACH_S / frame_s)
        self.heard = nn.Linear(width, width)
        self.seen = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.evidence = nn.Sequential(nn.Linear(3 * width, width), nn.SiLU(), nn.Linear(width, 1))

    def forward(self, audio: Stream, from_video: Tensor) -> Tensor:
        """(batch, frames): the log-odds that the lips are speaking this sound."""
        return pooled(self.agreement(audio, from_video), 2 * self.reach + 1, self.reach)

    def agreement(self, audio: Stream, from_video: Tensor) -> Tensor:
        """(batch, frames): each frame's own evidence, which is zero where it is masked."""
        heard, seen = self.heard(audio.values), self.seen(from_video)
        evidence = self.evidence(torch.cat([heard, seen, heard * seen], dim=-1))[..., 0].float()
        return evidence * audio.mask


def pooled(evidence: Tensor, frames: int, padding: int = 0) -> Tensor:
    # Between the mean and the sum, so that evidence adds up without swamping the start.
    return nn.functional.avg_pool1d(evidence, frames, 1, padding) * frames**0.5
