"""Joint CTC and attention search, a word at a time, over frames that are already settled.

In noise the likeliest letter of each frame often spells no word. The decoder knows the words, and
which follow which, and asking it about a word that is over adds no look-ahead.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torchaudio.functional import forced_align

from avalign.decoding.beam_search import END, Scorer, beam_search
from avalign.decoding.ctc_prefix import CtcPrefixScorer
from avalign.models.decoder import DecoderState, TransformerDecoder
from avalign.models.streams import Stream
from avalign.text.tokenizers import BLANK
from avalign.timeline import Seconds

_BEAM, _CTC_WEIGHT = 5, 0.5
_IMPOSSIBLE = -1e4


@dataclass(frozen=True)
class Phrase:
    """What the decoder has read and written since the last pause."""

    decoder: DecoderState | None = None
    unread: tuple[int, ...] = (END,)
    """The latest tokens, which the decoder has yet to be told."""

    @property
    def frames(self) -> int:
        return self.decoder.frame_bias.shape[-1] if self.decoder else 0


@dataclass(frozen=True)
class Speller:
    decoder: TransformerDecoder
    separator: int
    frame_s: Seconds
    longest_s: Seconds
    """The decoder places frames by their time in a phrase, and knows no times beyond this."""

    @torch.inference_mode()
    def spell(self, log_probs: Tensor, vectors: Tensor, phrase: Phrase) -> tuple[Tensor, Phrase]:
        """Each frame's token, for the (frames, tokens) and (frames, width) since the last word."""
        if (phrase.frames + len(vectors)) * self.frame_s > self.longest_s:
            phrase = Phrase()
        state = self._with_frames(vectors, phrase)
        continuation = _Continuation(self.decoder, state, phrase.unread, self.separator)
        told, rows = continuation.state, self._between_separators(log_probs)[None]
        length = torch.tensor([rows.shape[1]], device=rows.device)
        scorers: list[tuple[float, Scorer]] = [
            (_CTC_WEIGHT, CtcPrefixScorer(rows, length)),
            (1 - _CTC_WEIGHT, continuation),
        ]
        [tokens] = beam_search(scorers, length, _BEAM, end_margin=math.inf)
        if not tokens:
            return torch.full((len(log_probs),), BLANK), Phrase(state, phrase.unread)
        path = forced_align(rows.cpu(), torch.tensor([tokens]), blank=BLANK)[0][0, :-1]
        return path, Phrase(told, tuple(tokens))

    def _with_frames(self, vectors: Tensor, phrase: Phrase) -> DecoderState:
        numbers = phrase.frames + torch.arange(len(vectors), device=vectors.device)[None]
        mask = torch.ones_like(numbers, dtype=torch.bool)
        new = self.decoder.start(Stream(vectors[None], (numbers + 0.5) * self.frame_s, mask))
        if (old := phrase.decoder) is None:
            return new
        frames = [torch.cat(pair, dim=2) for pair in zip(old.frames, new.frames, strict=True)]
        bias = torch.cat([old.frame_bias, new.frame_bias], dim=-1)
        return replace(old, frames=frames, frame_bias=bias)

    def _between_separators(self, log_probs: Tensor) -> Tensor:
        """Lets the last word's separator linger, and adds a frame for a word that lacks its own."""
        rows = torch.cat([log_probs, torch.full_like(log_probs[:1], _IMPOSSIBLE)])
        rows[-1, [BLANK, self.separator]] = math.log(0.5)
        best = log_probs.argmax(1)
        lead = rows[: int(((best != BLANK) & (best != self.separator)).int().argmax())]
        lead[:, BLANK] = lead[:, BLANK].logaddexp(lead[:, self.separator])
        return rows


class _Continuation:
    """The decoder as a scorer of more words. It is free to stop after any, since more may come."""

    def __init__(
        self,
        decoder: TransformerDecoder,
        state: DecoderState,
        unread: tuple[int, ...],
        separator: int,
    ) -> None:
        self._decoder, self._separator = decoder, separator
        self._tell(torch.tensor([unread], device=state.frame_bias.device), state)

    def next_scores(self) -> Tensor:
        return self._scores

    def advance(self, utterances: Tensor, parents: Tensor, tokens: Tensor) -> None:
        self._tell(tokens.T, self.state.keeping(utterances, parents[0]))

    def _tell(self, tokens: Tensor, state: DecoderState) -> None:
        log_probs, self.state = self._decoder(tokens, state)
        is_between_words = (tokens[:, -1] == self._separator) | (tokens[:, -1] == END)
        self._scores = log_probs[None, :, -1]
        self._scores[0, :, END] = torch.where(is_between_words, 0.0, _IMPOSSIBLE)
