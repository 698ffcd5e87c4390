"""The field's standard lip front end: a 3D convolution, then ResNet-18 on each frame."""

import torch
from torch import Tensor, nn

from avalign.models.settings import VideoSettings
from avalign.models.streams import Inputs, neighbours, pick

_TAPS = 5
# Of the grey levels in LRW's mouth crops, as published systems have them.
_MEAN, _DEVIATION = 0.421 * 255, 0.165 * 255


class ResNet18(nn.Module):
    """The 5×7×7 convolution takes its five frames by time, as channels, so any frame rate will do.

    At 25 frames a second, that is the usual 3D convolution with the clip's ends repeated.
    """

    def __init__(self, settings: VideoSettings, width: int) -> None:
        from torchvision.models import resnet18

        super().__init__()
        self.trunk = resnet18()
        self.trunk.conv1 = nn.Conv2d(_TAPS, self.trunk.conv1.out_channels, 7, 2, 3, bias=False)
        self.project = nn.Linear(self.trunk.fc.in_features, width)
        self.norm = nn.LayerNorm(width)
        self.trunk.fc = nn.Identity()

    def forward(self, inputs: Inputs) -> Tensor:
        """(batch, frames, width), with zeros where nothing was seen."""
        around = neighbours(inputs.times_s, inputs.seen, _TAPS)
        stacks = pick((inputs.crops - _MEAN) / _DEVIATION, around)[inputs.seen]
        count = len(stacks)
        if self.training:
            # cuDNN plans for each new number of frames, which takes longer than the work does.
            # The repeats count only towards the batch statistics.
            stacks = torch.cat([stacks, stacks[: _rounded_up(count) - count]])
        features = self.trunk(stacks.contiguous(memory_format=torch.channels_last))[:count]
        vectors = self.norm(self.project(features))
        padded = vectors.new_zeros(*inputs.seen.shape, vectors.shape[1])
        return padded.index_put((inputs.seen,), vectors)

    def start_from_images(self, weights: dict[str, Tensor]) -> None:
        """Take a colour image classifier's weights, so that each frame is at first seen alone."""
        stem = torch.zeros_like(self.trunk.conv1.weight)
        stem[:, _TAPS // 2] = weights["conv1.weight"].sum(1)
        trunk = {name: value for name, value in weights.items() if not name.startswith("fc.")}
        self.trunk.load_state_dict(trunk | {"conv1.weight": stem})


def _rounded_up(count: int) -> int:
    """To one of eight sizes in each doubling."""
    return count + -count % 2 ** max(count.bit_length() - 4, 0)
