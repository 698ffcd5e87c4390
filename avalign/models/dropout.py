"""Dropout that is quick on a CPU too."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """PyTorch's draws a random number for each value, on one core. This cuts each into four."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and values.is_cpu and 0 < self.p < 1):
            return super().forward(values)
        bits = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: values.numel()].view(values.shape)
        kept = draws >= int((self.p - 0.5) * _LEVELS)
        return values * kept.to(values.dtype).div_(1 - self.p)
