"""Beam search over a batch of utterances, a token at a time, with any mix of scorers."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

from avalign.text.tokenizers import BLANK

END = BLANK
_RESCORED_BEAMS = 3


class Scorer(Protocol):
    """It starts with one empty hypothesis for each utterance."""

    def next_scores(self) -> Tensor:
        """(utterances, hypotheses, tokens): what each next token adds. None is positive."""

    def advance(self, utterances: Tensor, parents: Tensor, tokens: Tensor) -> None:
        """Keep these utterances; extend their (utterances, beam) `parents` by `tokens`."""


class Rescorer(Protocol):
    """A scorer that is asked only about the tokens that the others favour."""

    def scores_of(self, tokens: Tensor) -> Tensor:
        """What each of (utterances, hypotheses, choices) next tokens adds."""

    def advance(self, utterances: Tensor, parents: Tensor, tokens: Tensor) -> None: ...


def beam_search(
    scorers: Sequence[tuple[float, Scorer]],
    longest: Tensor,
    beam: int,
    end_margin: float = 2.0,
    rescorer: Rescorer | None = None,
) -> list[list[int]]:
    """For each utterance, the best text of at most `longest` tokens under the weighted scorers.

    A hypothesis may end only where that costs at most `end_margin` more than going on. Otherwise
    an attention decoder, which pays a little for every token, would prefer to stop at once.
    """
    count, shortlist = len(longest), beam * (_RESCORED_BEAMS if rescorer else 1)
    results: list[list[int]] = [[] for _ in range(count)]
    searching = torch.arange(count, device=longest.device)
    scores = torch.zeros(count, 1, device=longest.device)
    texts = longest.new_zeros(count, 1, 0)
    best_ended = torch.full((count,), -torch.inf, device=longest.device)
    while True:
        gains = torch.stack([weight * scorer.next_scores() for weight, scorer in scorers]).sum(0)
        is_full = longest[searching] <= texts.shape[2]
        may_end = (gains[..., END] >= gains.amax(-1) - end_margin) | is_full[:, None]
        ending = gains[..., END].masked_fill(~may_end, -torch.inf)
        gains[..., END] = -torch.inf
        gains, choices = gains.topk(min(shortlist, gains.shape[2]), sorted=False)
        if rescorer:
            ending += rescorer.scores_of(torch.full_like(choices[..., :1], END))[..., 0]
            gains += rescorer.scores_of(choices)

        ended, enders = (scores + ending).max(1)
        for row in (ended > best_ended).nonzero()[:, 0].tolist():
            results[searching[row]] = texts[row, enders[row]].tolist()
        best_ended = best_ended.maximum(ended)

        candidates = (scores[..., None] + gains).flatten(1)
        scores, chosen = candidates.topk(min(beam, candidates.shape[1]), dim=1)
        # Scores only fall, so an ended hypothesis that leads has won. A rescorer may raise them.
        to_beat = best_ended - end_margin if rescorer else best_ended
        kept = ((scores[:, 0] > to_beat) & ~is_full).nonzero()[:, 0]
        if not len(kept):
            return results
        searching, scores, best_ended = searching[kept], scores[kept], best_ended[kept]
        parents, tokens = chosen[kept] // gains.shape[2], choices.flatten(1).gather(1, chosen)[kept]
        texts = torch.cat([texts[kept[:, None], parents], tokens[..., None]], dim=2)
        for _, scorer in scorers:
            scorer.advance(kept, parents, tokens)
        if rescorer:
            rescorer.advance(kept, parents, tokens)
