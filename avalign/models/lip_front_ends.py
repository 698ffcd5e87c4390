"""From mouth crops to the video encoder's first vectors."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from avalign.models.settings import VideoSettings
from avalign.models.streams import Inputs, neighbours, pick

MOTION_FRAMES = 3

# Changes between frames are much fainter than the frames themselves.
_MOTION_GAIN = 3


class LipFrontEnd(nn.Module):
    """A small image network over each mouth.

    `motion` also sees how the mouth changed from the moments before and after. `residual` is the
    papers' network, which sees one picture at a time.
    """

    def __init__(self, settings: VideoSettings, width: int) -> None:
        super().__init__()
        self.sees_motion = settings.front_end == "motion"
        first, *later = settings.channels
        if self.sees_motion:
            stages = [_convolution(*pair, 3, 2) for pair in pairwise(settings.channels)]
            self.convolutions = nn.Sequential(_convolution(3, first, 5, 2), *stages)
        else:
            blocks = [_Residual(*pair, 2) for pair in pairwise(settings.channels)]
            stem = _convolution(1, first, 3, 1), _Residual(first, first, 1)
            self.convolutions = nn.Sequential(*stem, *blocks)
        side = -(-settings.size // 2 ** (len(later) + self.sees_motion))
        self.project = nn.Linear(settings.channels[-1] * side * side, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Inputs) -> Tensor:
        """(batch, frames, width), with zeros where nothing was seen."""
        around = neighbours(inputs.times_s, inputs.seen, MOTION_FRAMES)
        return self.read(_standardise(inputs.crops, inputs.seen), around, inputs.seen)

    def read(self, pictures: Tensor, around: Tensor, seen: Tensor) -> Tensor:
        """For each frame that is `seen`, from the three `pictures` that `around` names for it."""
        # Padding costs nothing, and is in no statistic.
        planes = self._planes(*pick(pictures, around)[seen].unbind(1))
        maps = self.convolutions(planes.permute(0, 3, 1, 2))
        vectors = self.norm(self.project(maps.permute(0, 2, 3, 1).flatten(1)))
        padded = vectors.new_zeros(*seen.shape, vectors.shape[1])
        return padded.index_put((seen,), vectors)

    def _planes(self, before: Tensor, now: Tensor, after: Tensor) -> Tensor:
        """(frames, size, size, planes)"""
        if not self.sees_motion:
            return now[..., None]
        return torch.stack([now, _MOTION_GAIN * (now - before), _MOTION_GAIN * (after - now)], -1)


class _Residual(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            _convolution(before, after, 3, stride), _convolution(after, after, 3, 1)
        )
        self.shortcut = nn.Conv2d(before, after, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        return self.path(maps) + self.shortcut(maps)


def _convolution(before: int, after: int, kernel: int, stride: int) -> nn.Module:
    convolution = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def _standardise(crops: Tensor, seen: Tensor) -> Tensor:
    """Remove each clip's own brightness and contrast."""
    weights = seen / seen.sum(1, keepdim=True).clamp(min=1)
    centred = crops - (crops.mean((2, 3)) * weights).sum(1)[:, None, None, None]
    variance = (centred.square().mean((2, 3)) * weights).sum(1)
    return centred * (variance + 1).rsqrt()[:, None, None, None]
