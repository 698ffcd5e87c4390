"""A T5 encoder that labels each word with its edit, and so never has to copy a word out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from avalign.correction.clues import CLUES, END, Speller
from avalign.correction.labels import Action
from avalign.correction.lexicon import RELATIONS, Lexicon
from avalign.correction.tokens import CASES, MARKS, Token

_OUTPUTS = (len(Action), 2, len(CASES), len(MARKS))
# Lets a few steps of training tell a near word from 16,000 others.
_RELATION_GAIN = 8.0


@dataclass(frozen=True)
class Tags:
    """Logits for the words of all lines, end to end: (words, choices)."""

    action: Tensor
    gap: Tensor
    """That nothing is missing before the word, and that something is."""
    case: Tensor
    mark: Tensor
    states: Tensor


class Tagger(nn.Module):
    spellings: Tensor

    def __init__(self, encoder: Any, speller: Speller, lexicon: Lexicon) -> None:
        """`encoder` is a `T5EncoderModel`. Its embeddings stay as they are."""
        super().__init__()
        self.encoder, self.speller, self.lexicon = encoder.encoder, speller, lexicon
        table = self.encoder.embed_tokens.weight.requires_grad_(False)
        width = table.shape[1]
        self._embedding_scale = float(table.std()) / 2
        self.clues_in = nn.Linear(CLUES, width, bias=False)
        self.reader = nn.Sequential(nn.Linear(3 * width + CLUES, width), nn.GELU())
        self.norm = nn.LayerNorm(width)
        self.labels = nn.Linear(width, sum(_OUTPUTS))
        self.replacement = nn.Linear(2 * width, width + RELATIONS)
        self.insertion = nn.Linear(2 * width, width + RELATIONS)
        nn.init.zeros_(self.clues_in.weight)
        means = torch.stack([table[speller.pieces(word)].mean(0) for word in lexicon.words])
        spellings = nn.functional.normalize(means - means.mean(0), dim=1)
        self.register_buffer("spellings", spellings, persistent=False)

    def forward(self, lines: Sequence[Sequence[Token]]) -> Tags:
        device = self.spellings.device
        clues = torch.cat([torch.from_numpy(self.speller.clues(line)) for line in lines]).to(device)
        pieces, owners, firsts, lasts = (each.to(device) for each in self._pieces(lines))
        hints = self.clues_in(clues).float() * self._embedding_scale
        embedded = self.encoder.embed_tokens(pieces) + hints[owners] * (owners >= 0)[..., None]
        encoded = self.encoder(inputs_embeds=embedded, attention_mask=pieces > 0)
        hidden = self.norm(encoded.last_hidden_state.flatten(0, 1))
        # The piece before a word shows whether something is missing between them.
        before = hidden[(firsts - 1).clamp(min=0)] * (firsts % pieces.shape[1] > 0)[:, None]
        read = self.reader(torch.cat([before, hidden[firsts], hidden[lasts], clues], dim=1))
        action, gap, case, mark = self.labels(read).float().split(_OUTPUTS, dim=1)
        return Tags(action, gap, case, mark, torch.cat([read, hidden[firsts]], dim=1))

    def word_logits(self, states: Tensor, heard: Sequence[str] | None = None) -> Tensor:
        """(states, lexicon): for the word in place of each `heard`, or else for a missing word."""
        head = self.insertion if heard is None else self.replacement
        query, weights = head(states).split([self.spellings.shape[1], RELATIONS], dim=1)
        relations = torch.from_numpy(self.lexicon.relations(heard or [""])).to(states.device)
        with torch.autocast(states.device.type, enabled=False):
            related = ((weights.float()[:, None] + 0.5) @ relations)[:, 0]
        return (query @ self.spellings.T).float() + _RELATION_GAIN * related

    def _pieces(self, lines: Sequence[Sequence[Token]]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """(lines, pieces): each piece and its word. (words,): its first and last piece's places."""
        spelt = [[self.speller.pieces(token.word) for token in line] for line in lines]
        pieces = pad_sequence([torch.tensor([*chain(*line), END]) for line in spelt], True)
        owners = torch.full_like(pieces, -1).flatten()
        lengths = torch.tensor([len(word) for line in spelt for word in line])
        firsts = torch.tensor(
            [
                start
                for row, line in enumerate(spelt)
                for start in accumulate(map(len, line[:-1]), initial=row * pieces.shape[1])
            ]
        )
        owners[pieces.flatten() > END] = torch.repeat_interleave(lengths)
        return pieces, owners.view_as(pieces), firsts, firsts + lengths - 1
