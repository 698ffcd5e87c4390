"""Multi-head attention that knows how far apart in time two frames are."""

import torch
from torch import Tensor, nn

_MASKED = -1e4
_SHORTEST_PERIOD_S, _LONGEST_PERIOD_S = 0.16, 40.0


def phases(times_s: Tensor, count: int) -> Tensor:
    """(..., count) angles, of clocks that turn in anything from a syllable to a paragraph."""
    steps = torch.linspace(0, 1, count, device=times_s.device)
    periods_s = _SHORTEST_PERIOD_S * (_LONGEST_PERIOD_S / _SHORTEST_PERIOD_S) ** steps
    return 2 * torch.pi * times_s[..., None] / periods_s


def positions(times_s: Tensor, width: int) -> Tensor:
    """(..., width) sinusoidal encodings of absolute times."""
    angles = phases(times_s, width // 2)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def key_bias(mask: Tensor) -> Tensor:
    """From a (batch, keys) mask, the (batch, 1, 1, keys) bias that hides the masked keys."""
    return pair_bias(mask[:, None])


def pair_bias(visible: Tensor) -> Tensor:
    """From a (batch, queries, keys) mask, the (batch, 1, queries, keys) bias."""
    # CUDA's kernels give NaN gradients for a row with no key. Such a row's result is never used.
    return torch.where(visible | ~visible.any(2, keepdim=True), 0.0, _MASKED)[:, None]


def causal_bias(places: Tensor, done: int) -> Tensor:
    """(new, all): each of the places after the first `done` sees itself and those before it."""
    return torch.where(places[done:, None] >= places, 0.0, _MASKED)


def split_heads(values: Tensor, heads: int) -> Tensor:
    """(batch, frames, width) to (batch, heads, frames, width / heads)."""
    return values.unflatten(-1, (heads, -1)).transpose(1, 2)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
    """Attention over split heads, joined again to (batch, queries, width)."""
    if queries.requires_grad and queries.is_cpu:
        # On a CPU, the fused kernel's bfloat16 backward pass is seven times slower than this.
        context = _weights(queries, keys, bias) @ values
    else:
        context = nn.functional.scaled_dot_product_attention(queries, keys, values, bias)
    return context.transpose(1, 2).flatten(2)


def _weights(queries: Tensor, keys: Tensor, bias: Tensor | None) -> Tensor:
    logits = (queries * queries.shape[-1] ** -0.5) @ keys.mT
    return (logits if bias is None else logits.add_(bias.to(logits.dtype))).softmax(-1)


class TimedAttention(nn.Module):
    """Rotary positions taken from times in seconds, so two streams may differ in frame rate."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def forward(
        self, asking: Tensor, asking_s: Tensor, source: Tensor, source_s: Tensor, bias: Tensor
    ) -> Tensor:
        """Frames are (batch, frames, width), their times (batch, frames)."""
        return self.output(attend(*self._project(asking, asking_s, source, source_s), bias))

    def weights(
        self, asking: Tensor, asking_s: Tensor, source: Tensor, source_s: Tensor, bias: Tensor
    ) -> Tensor:
        """(batch, heads, asking frames, source frames)"""
        queries, keys, _ = self._project(asking, asking_s, source, source_s)
        return _weights(queries, keys, bias)

    def remember(self, source: Tensor, source_s: Tensor) -> Tensor:
        """(batch, frames, 2 * heads, width / heads): keys and values, for `recall` to use later."""
        return torch.cat([each.transpose(1, 2) for each in self._offer(source, source_s)], dim=2)

    def recall(self, asking: Tensor, asking_s: Tensor, memory: Tensor, bias: Tensor) -> Tensor:
        keys, values = memory.transpose(1, 2).chunk(2, dim=1)
        return self.output(attend(self._ask(asking, asking_s), keys, values, bias))

    def _project(
        self, asking: Tensor, asking_s: Tensor, source: Tensor, source_s: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        keys, values = self._offer(source, source_s)
        return self._ask(asking, asking_s), keys, values

    def _ask(self, asking: Tensor, asking_s: Tensor) -> Tensor:
        return _turn(split_heads(self.query(asking), self.heads), asking_s)

    def _offer(self, source: Tensor, source_s: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = split_heads(self.key_value(source), 2 * self.heads).chunk(2, dim=1)
        return _turn(keys, source_s), values


def _turn(vectors: Tensor, times_s: Tensor) -> Tensor:
    angles = phases(times_s[:, None], vectors.shape[-1] // 2)
    pairs = torch.view_as_complex(vectors.float().unflatten(-1, (-1, 2)))
    # A live stream's times are float64, which keeps the angles exact however long it runs.
    turned = pairs * torch.complex(angles.cos().float(), angles.sin().float())
    return torch.view_as_real(turned).flatten(-2).to(vectors.dtype)
