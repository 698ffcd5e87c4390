"""The attention decoder: a Transformer that spells the text from the fused frames."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from avalign.models.attention import attend, causal_bias, key_bias, positions, split_heads
from avalign.models.conformer import feed_forward
from avalign.models.dropout import Dropout
from avalign.models.settings import NetworkSettings
from avalign.models.streams import Stream

KeysAndValues = Tensor
"""(rows, 2 * heads, positions, width / heads): the keys' heads, then the values'."""

# Tokens share the frames' clocks, as if spoken at about the pace of letters.
_TOKEN_S = 0.06


@dataclass(frozen=True)
class DecoderState:
    """All that was computed for the tokens so far. An utterance's hypotheses share its frames."""

    frames: list[KeysAndValues]
    """Per layer, a row per utterance."""
    frame_bias: Tensor
    tokens: list[KeysAndValues] | None = None
    """Per layer, a row per hypothesis: those of the first utterance, then those of the next."""

    @property
    def length(self) -> int:
        return self.tokens[0].shape[2] if self.tokens else 0

    def keeping(self, utterances: Tensor, hypotheses: Tensor) -> "DecoderState":
        tokens = self.tokens and [layer.index_select(0, hypotheses) for layer in self.tokens]
        if len(utterances) == len(self.frame_bias):
            return DecoderState(self.frames, self.frame_bias, tokens)
        frames = [layer[utterances] for layer in self.frames]
        return DecoderState(frames, self.frame_bias[utterances], tokens)


class TransformerDecoder(nn.Module):
    def __init__(self, settings: NetworkSettings, tokens: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, settings.width)
        self.layers = nn.ModuleList(_Layer(settings) for _ in range(settings.decoder_layers))
        self.output = nn.Sequential(nn.LayerNorm(settings.width), nn.Linear(settings.width, tokens))

    def start(self, encoded: Stream) -> DecoderState:
        # The encoder knows only time differences, and the decoder must find its place.
        frames = encoded.values + positions(encoded.times_s, encoded.values.shape[-1])
        projected = [layer.read(frames) for layer in self.layers]  # type: ignore[operator]
        return DecoderState(projected, key_bias(encoded.mask))

    def forward(self, tokens: Tensor, state: DecoderState) -> tuple[Tensor, DecoderState]:
        """After each of (hypotheses, length) further tokens, the next one's log-probabilities."""
        done, length = state.length, tokens.shape[1]
        places = torch.arange(done + length, device=tokens.device)
        causal = causal_bias(places, done) if length > 1 else None
        x = self.embedding(tokens)
        x = x + positions(places[done:] * _TOKEN_S, x.shape[-1])
        remembered = []
        for number, layer in enumerate(self.layers):
            past = state.tokens[number] if state.tokens else None
            x, past = layer(x, past, causal, state.frames[number], state.frame_bias)
            remembered.append(past)
        log_probs = self.output(x).float().log_softmax(-1)
        return log_probs, DecoderState(state.frames, state.frame_bias, remembered)


class _Layer(nn.Module):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.own_projection = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.own_output = nn.Linear(width, width)
        self.frame_query = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.frame_key_value = nn.Linear(width, 2 * width)
        self.frame_output = nn.Linear(width, width)
        self.feed_forward = feed_forward(settings)
        self.dropout = Dropout(settings.dropout)

    def read(self, frames: Tensor) -> KeysAndValues:
        return split_heads(self.frame_key_value(frames), 2 * self.heads).contiguous()

    def forward(
        self,
        x: Tensor,
        past: KeysAndValues | None,
        causal: Tensor | None,
        frames: KeysAndValues,
        frame_bias: Tensor,
    ) -> tuple[Tensor, KeysAndValues]:
        projected = split_heads(self.own_projection(x), 3 * self.heads)
        queries, own = projected.split([self.heads, 2 * self.heads], dim=1)
        own = own if past is None else torch.cat([past, own], dim=2)
        keys, values = own.chunk(2, dim=1)
        x = x + self.dropout(self.own_output(attend(queries, keys, values, causal)))

        # An utterance's hypotheses ask together, so its frames are never copied for each.
        queries = split_heads(self.frame_query(x).view(len(frames), -1, x.shape[-1]), self.heads)
        keys, values = frames.chunk(2, dim=1)
        context = attend(queries, keys, values, frame_bias).reshape(x.shape)
        x = x + self.dropout(self.frame_output(context))
        return x + self.dropout(self.feed_forward(x)), own
