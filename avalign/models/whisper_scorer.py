"""A gated Whisper's best texts, by the same beam search as our own decoders'."""

import torch
from torch import Tensor

from avalign.decoding.beam_search import beam_search
from avalign.models.gated_whisper import GatedWhisper
from avalign.models.network import Encoding

# Far quicker than anyone speaks. It ends the loops that Whisper can fall into.
_FRAMES_PER_TOKEN, _SPARE_TOKENS = 4, 8


def whisper_texts(network: GatedWhisper, encoding: Encoding, beam: int) -> list[str]:
    longest = encoding.fused.mask.sum(1) // _FRAMES_PER_TOKEN + _SPARE_TOKENS
    found = beam_search([(1.0, _Scorer(network, encoding))], longest, beam, end_margin=0)
    return [network.whisper_tokens.decode([token - 1 for token in text]) for text in found]


class _Scorer:
    """The search ends a text on token 0, so Whisper's text tokens are numbered from 1 here."""

    def __init__(self, network: GatedWhisper, encoding: Encoding) -> None:
        self._network, self._tokens = network, network.whisper_tokens
        self._memory = network.remember(encoding)
        self._past: list[Tensor] = []
        prompt = [*self._tokens.prompt, self._tokens.no_timestamps]
        mask = encoding.fused.mask
        self._last = torch.tensor(prompt, device=mask.device).expand(len(mask), 1, -1)

    def next_scores(self) -> Tensor:
        given = self._last.flatten(0, 1)
        logits, self._past = self._network.write(given, self._memory, self._past or None)
        logits = logits[:, -1, : self._tokens.end + 1]
        logits[:, self._tokens.suppressed] = -torch.inf
        return logits.roll(1, -1).log_softmax(-1).view(*self._last.shape[:2], -1)

    def advance(self, utterances: Tensor, parents: Tensor, tokens: Tensor) -> None:
        hypotheses = (utterances[:, None] * self._last.shape[1] + parents).flatten()
        self._past = [layer.index_select(0, hypotheses) for layer in self._past]
        self._memory = self._memory.keeping(utterances)
        # A beam wider than the choice is filled with dead hypotheses, which may hold token 0.
        self._last = (tokens[..., None] - 1).clamp(min=0)
