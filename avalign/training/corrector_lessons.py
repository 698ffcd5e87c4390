"""Batches of pairs for a corrector, and its loss on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from avalign.correction.labels import Action, labels_for
from avalign.correction.pairs import CleanText, Pair, made_pair
from avalign.correction.tagger import Tagger
from avalign.correction.tokens import CASES, MARKS
from avalign.seeds import generator_for
from avalign.training.batch import IGNORED

# So many batches are drawn together and sorted by length, which leaves little padding.
_BATCHES_PER_DRAW = 32
_WORD_WEIGHT, _DRESS_WEIGHT = 0.5, 0.25


class Lessons:
    """The batch of any step, which depends on the seed alone."""

    def __init__(
        self,
        tagger: Tagger,
        text: CleanText,
        real: Sequence[Pair],
        real_share: float,
        size: int,
        seed: int,
    ) -> None:
        self._tagger, self._text, self._size, self._seed = tagger, text, size, seed
        self._real, self._real_share = real, real_share if real else 0.0
        self._draw = lru_cache(1)(self._batches)

    def batch(self, step: int) -> list[Pair]:
        draw, place = divmod(step, _BATCHES_PER_DRAW)
        return self._draw(draw)[place]

    def _batches(self, draw: int) -> list[list[Pair]]:
        random = generator_for("corrector", self._seed, draw)
        pairs: list[Pair] = []
        while len(pairs) < self._size * _BATCHES_PER_DRAW:
            if random.random() < self._real_share:
                pairs.append(self._real[int(random.integers(len(self._real)))])
            elif (pair := made_pair(self._text, self._tagger.lexicon, random)).raw:
                pairs.append(pair)
        spell = self._tagger.speller.pieces
        pairs.sort(key=lambda pair: sum(len(spell(token.word)) for token in pair.raw))
        starts = random.permutation(_BATCHES_PER_DRAW) * self._size
        return [pairs[start : start + self._size] for start in starts]


@dataclass(frozen=True)
class _Targets:
    action: int
    gap: int
    case: int
    mark: int
    replacement: int
    insertion: int


def losses(tagger: Tagger, pairs: Sequence[Pair]) -> dict[str, Tensor]:
    """Weighted, and summed over the words."""
    tags = tagger([pair.raw for pair in pairs])
    heard = [token.word for pair in pairs for token in pair.raw]
    targets = [target for pair in pairs for target in _targets(pair, tagger.lexicon.index)]

    def loss(logits: Tensor, name: str, rows: Sequence[int] = range(len(heard))) -> Tensor:
        wanted = torch.tensor([getattr(targets[n], name) for n in rows], device=logits.device)
        return cross_entropy(logits, wanted, reduction="sum", ignore_index=IGNORED)

    parts = {
        "action": loss(tags.action, "action"),
        "gap": loss(tags.gap, "gap"),
        "dress": _DRESS_WEIGHT * (loss(tags.case, "case") + loss(tags.mark, "mark")),
    }
    for name in ("replacement", "insertion"):
        if rows := [n for n, target in enumerate(targets) if getattr(target, name) != IGNORED]:
            words = [heard[n] for n in rows] if name == "replacement" else None
            logits = tagger.word_logits(tags.states[rows], words)
            parts[name] = _WORD_WEIGHT * loss(logits, name, rows)
    return parts


def _targets(pair: Pair, index: dict[str, int]) -> list[_Targets]:
    clean = [token.word for token in pair.clean]
    targets = []
    for label in labels_for([token.word for token in pair.raw], clean):
        shows_dress = label.clean and not pair.is_real
        is_replaced = label.action == Action.REPLACE
        targets.append(
            _Targets(
                label.action,
                int(label.missing is not None),
                CASES.index(pair.clean[label.clean[0]].case) if shows_dress else IGNORED,
                MARKS.index(pair.clean[label.clean[-1]].mark) if shows_dress else IGNORED,
                index.get(clean[label.clean[0]], IGNORED) if is_replaced else IGNORED,
                IGNORED if label.missing is None else index.get(clean[label.missing], IGNORED),
            )
        )
    return targets
