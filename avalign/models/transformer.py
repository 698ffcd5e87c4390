"""The plain Transformer encoder of the later AV Align papers, with absolute positions."""

from torch import Tensor, nn

from avalign.models.attention import TimedAttention, key_bias, positions
from avalign.models.conformer import feed_forward
from avalign.models.dropout import Dropout
from avalign.models.settings import NetworkSettings
from avalign.models.streams import Stream


class TransformerEncoder(nn.Module):
    def __init__(self, settings: NetworkSettings, layers: int, *, evenly_spaced: bool) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_Layer(settings) for _ in range(layers))
        self.norm = nn.LayerNorm(settings.width) if layers else nn.Identity()

    def forward(self, stream: Stream) -> Stream:
        x = stream.values
        if self.layers:
            x = x + positions(stream.times_s, x.shape[-1])
        for layer in self.layers:
            x = layer(x, stream)
        return stream.holding(self.norm(x))


class _Layer(nn.Module):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings.width)
        self.attention = TimedAttention(settings.width, settings.heads)
        self.feed_forward = feed_forward(settings)
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, stream: Stream) -> Tensor:
        normed, timeless = self.norm(x), stream.times_s * 0
        x = x + self.dropout(
            self.attention(normed, timeless, normed, timeless, key_bias(stream.mask))
        )
        return x + self.dropout(self.feed_forward(x))
