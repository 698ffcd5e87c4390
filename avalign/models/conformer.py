"""Conformer encoders, for audio frames on an even grid and for video at any frame rate."""

import torch
from torch import Tensor, nn

from avalign.models.attention import TimedAttention, key_bias
from avalign.models.dropout import Dropout
from avalign.models.settings import NetworkSettings
from avalign.models.streams import Stream, neighbours, pick


def feed_forward(settings: NetworkSettings) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(settings.width),
        nn.Linear(settings.width, settings.feedforward),
        nn.SiLU(),
        nn.Linear(settings.feedforward, settings.width),
    )


class Conformer(nn.Module):
    """With `evenly_spaced` off, convolutions reach their neighbours by time instead of by index."""

    def __init__(self, settings: NetworkSettings, layers: int, *, evenly_spaced: bool) -> None:
        super().__init__()
        self.kernel, self.evenly_spaced = settings.kernel, evenly_spaced
        self.layers = nn.ModuleList(ConformerLayer(settings) for _ in range(layers))

    def forward(self, stream: Stream) -> Stream:
        taps = None if self.evenly_spaced else neighbours(stream.times_s, stream.mask, self.kernel)
        for layer in self.layers:
            stream = stream.holding(layer(stream, taps))
        return stream


class ConformerLayer(nn.Module):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.first_half = feed_forward(settings)
        self.attention_norm = nn.LayerNorm(settings.width)
        self.attention = TimedAttention(settings.width, settings.heads)
        self.convolution = _Convolution(settings.width, settings.kernel)
        self.second_half = feed_forward(settings)
        self.norm = nn.LayerNorm(settings.width)
        self.dropout = Dropout(settings.dropout)

    def forward(self, stream: Stream, taps: Tensor | None) -> Tensor:
        (x, normed), times_s = self.begin(stream.values), stream.times_s
        x = x + self.dropout(
            self.attention(normed, times_s, normed, times_s, key_bias(stream.mask))
        )
        return self.finish(x, self.convolution(x, stream.mask, taps))

    def begin(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The frames as they come to the attention, and their normalised form that it reads."""
        x = x.add(self.dropout(self.first_half(x)), alpha=0.5)
        return x, self.attention_norm(x)

    def finish(self, x: Tensor, convolved: Tensor) -> Tensor:
        x = x + self.dropout(convolved)
        return self.norm(x.add(self.dropout(self.second_half(x)), alpha=0.5))


class _Convolution(nn.Module):
    """Layer norm stands in for the paper's batch norm, which lets batch-mates change a result."""

    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GLU())
        self.weights = nn.Parameter(torch.empty(kernel, width).uniform_(-1, 1) / kernel**0.5)
        self.output = nn.Sequential(nn.LayerNorm(width), nn.SiLU(), nn.Linear(width, width))

    def forward(self, x: Tensor, mask: Tensor, taps: Tensor | None) -> Tensor:
        gated = self.gated(x, mask)
        return self.along(gated, len(self.weights) // 2) if taps is None else self.at(gated, taps)

    def gated(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.gate(x) * mask[..., None]

    def at(self, gated: Tensor, taps: Tensor) -> Tensor:
        """Over the frames that (batch, frames, kernel) `taps` name."""
        return self.output((pick(gated, taps) * self.weights.to(gated.dtype)).sum(2))

    def along(self, gated: Tensor, padding: int = 0) -> Tensor:
        """Over each run of consecutive frames."""
        # As a picture one pixel wide with its channels last, which needs no transposed copy.
        column = gated[:, :, None].permute(0, 3, 1, 2)
        filters = self.weights.T[:, None, :, None]
        mixed = nn.functional.conv2d(column, filters, padding=(padding, 0), groups=len(filters))
        return self.output(mixed[..., 0].transpose(1, 2))
