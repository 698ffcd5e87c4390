"""Whisper's decoder, with a gated look at the video before each layer."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from avalign.models.attention import attend, causal_bias, positions, split_heads
from avalign.models.backbone import ClosedGate, consult, keys_and_values
from avalign.models.dropout import Dropout
from avalign.models.settings import NetworkSettings
from avalign.models.streams import Stream


@dataclass(frozen=True)
class Memory:
    """Each layer's keys and values, with a row per utterance, which its hypotheses share."""

    heard: list[Tensor]
    heard_bias: Tensor | None
    seen: list[Tensor] | None = None
    seen_bias: Tensor | None = None
    video_weight: Tensor | None = None
    """(utterances,): 0 where there is no video, or none to be trusted."""

    def keeping(self, utterances: Tensor) -> "Memory":
        if len(utterances) == len(self.heard[0]):
            return self

        def rows(field: Any) -> Any:
            if isinstance(field, list):
                return [layer[utterances] for layer in field]
            return None if field is None else field[utterances]

        return Memory(*map(rows, vars(self).values()))


class VisualBlock(nn.Module):
    """Flamingo's block: attention to the video, then a feed-forward layer, each behind a gate."""

    def __init__(self, wide: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.heads, width = settings.heads, settings.width
        self.query = nn.Sequential(nn.LayerNorm(wide), nn.Linear(wide, width))
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Sequential(nn.Linear(width, wide), ClosedGate(wide))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(wide),
            nn.Linear(wide, settings.feedforward),
            nn.GELU(),
            nn.Linear(settings.feedforward, wide),
            ClosedGate(wide),
        )

    def read(self, video: Stream) -> Tensor:
        # The encoder knows only time differences, and the decoder must find its place.
        placed = video.values + positions(video.times_s, video.values.shape[-1])
        return split_heads(self.key_value(placed), 2 * self.heads)

    def forward(self, x: Tensor, seen: Tensor, bias: Tensor, weight: Tensor) -> Tensor:
        keys, values = seen.chunk(2, dim=1)
        context = attend(split_heads(self.query(x), self.heads), keys, values, bias)
        x = x + weight[:, None, None] * self.output(context)
        return x + weight[:, None, None] * self.feed_forward(x)


class WhisperDecoder(nn.Module):
    def __init__(self, source: Any, dropout: float) -> None:
        super().__init__()
        # Tuning the embeddings on a small corpus would only push its missing words away.
        self.embedding = source.embed_tokens.requires_grad_(False)
        self.positions = source.embed_positions.requires_grad_(False)
        self.layers = nn.ModuleList(_Layer(layer, dropout) for layer in source.layers)
        self.norm = source.layer_norm

    def read(self, window: Tensor) -> list[Tensor]:
        return [keys_and_values(layer.heard_attention, window) for layer in self.layers]

    def forward(
        self, tokens: Tensor, memory: Memory, inlets: nn.ModuleList, past: list[Tensor] | None
    ) -> tuple[Tensor, list[Tensor]]:
        """The logits, and the `past` for the next call. Each utterance has equally many rows."""
        done = past[0].shape[2] if past else 0
        places = torch.arange(done + tokens.shape[1], device=tokens.device)
        causal = causal_bias(places, done) if tokens.shape[1] > 1 else None
        x = self.embedding(tokens) + self.positions.weight[places[done:]]
        remembered = []
        for number, layer in enumerate(self.layers):
            if memory.seen:
                sight = memory.seen[number], memory.seen_bias, memory.video_weight
                x = inlets[number](_by_utterance(x, memory.seen[0]), *sight).view(x.shape)
            x, own = layer(
                x, past and past[number], causal, memory.heard[number], memory.heard_bias
            )
            remembered.append(own)
        return nn.functional.linear(self.norm(x), self.embedding.weight).float(), remembered


class _Layer(nn.Module):
    def __init__(self, source: Any, dropout: float) -> None:
        super().__init__()
        self.own_norm, self.own_attention = source.self_attn_layer_norm, source.self_attn
        self.heard_norm, self.heard_attention = source.encoder_attn_layer_norm, source.encoder_attn
        self.feed_forward = nn.Sequential(
            source.final_layer_norm, source.fc1, source.activation_fn, source.fc2
        )
        self.dropout = Dropout(dropout)

    def forward(
        self, x: Tensor, past: Tensor | None, causal: Tensor | None, heard: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        normed = self.own_norm(x)
        own = keys_and_values(self.own_attention, normed)
        own = own if past is None else torch.cat([past, own], dim=2)
        x = x + self.dropout(consult(self.own_attention, normed, own, causal))
        asking = _by_utterance(self.heard_norm(x), heard)
        x = x + self.dropout(consult(self.heard_attention, asking, heard, bias).view(x.shape))
        return x + self.dropout(self.feed_forward(x)), own


def _by_utterance(x: Tensor, source: Tensor) -> Tensor:
    """An utterance's hypotheses ask together, so that its frames are never copied for each."""
    return x.reshape(len(source), -1, x.shape[-1])
