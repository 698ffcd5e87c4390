"""Whether the sound allows an edit."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn.functional import ctc_loss

from avalign.alignment.emissions import Emissions
from avalign.correction.corrector import Stretch
from avalign.records import Word
from avalign.text.normaliser import normalise
from avalign.text.spelling import spell_words
from avalign.text.vocabulary import Vocabulary

_ALLOWANCE = 5.0
"""In nats: how much less likely an edit may make the sound."""
# Neighbours are scored too, so that it doesn't matter exactly where the edited words end.
_CONTEXT_WORDS = 2
_SLACK_S = 0.06


@dataclass(frozen=True)
class Ear:
    emissions: Emissions
    vocabulary: Vocabulary

    def allows(self, words: Sequence[Word], edit: Stretch) -> bool:
        return self.cost(words, edit) <= _ALLOWANCE

    def cost(self, words: Sequence[Word], edit: Stretch) -> float:
        """By how many nats `edit` lowers the CTC score. Infinite where that can't be told."""
        before = words[max(edit.raw.start - _CONTEXT_WORDS, 0) : edit.raw.start]
        after = words[edit.raw.stop : edit.raw.stop + _CONTEXT_WORDS]
        heard = [*before, *words[edit.raw.start : edit.raw.stop], *after]
        edited = [*(w.text for w in before), *edit.corrected, *(w.text for w in after)]
        times_s = [time for word in heard for time in (word.start, word.end) if time is not None]
        if not times_s:
            return torch.inf
        first = max(int((min(times_s) - _SLACK_S) / self.emissions.frame_s), 0)
        last = int((max(times_s) + _SLACK_S) / self.emissions.frame_s) + 1
        log_probs = torch.tensor(self.emissions.log_probs[first:last])
        loss, edited_loss = (self._loss(log_probs, t) for t in ([w.text for w in heard], edited))
        return edited_loss - loss if loss < torch.inf else torch.inf

    def _loss(self, log_probs: torch.Tensor, text: Sequence[str]) -> float:
        tokens = torch.tensor(
            spell_words(normalise(" ".join(text)), self.vocabulary), dtype=torch.long
        )
        if not len(log_probs):
            return torch.inf
        lengths = torch.tensor([len(log_probs)]), torch.tensor([len(tokens)])
        blank = self.vocabulary.blank
        return float(ctc_loss(log_probs[:, None], tokens[None], *lengths, blank, reduction="sum"))
