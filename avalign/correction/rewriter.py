"""Any text-to-text T5 corrector of the transformers library, as a `Corrector`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from avalign.correction.corrector import stretches
from avalign.correction.tokens import Token
from avalign.text.sentences import split_sentences

_LONGEST_WORDS = 40
_PIECES_PER_BATCH = 16
_LONGEST_TOKENS = 512


@dataclass(frozen=True)
class Rewriter:
    """Such models learnt from single sentences, so they are given one at a time."""

    name: str
    network: Any
    tokenizer: Any
    prefix: str
    """The instruction that the model expects before each sentence, such as "grammar: "."""

    def correct(self, lines: Sequence[Sequence[str]]) -> list[list[str]]:
        pieces = [(n, piece) for n, line in enumerate(lines) for piece in _pieces(line)]
        corrected: list[list[str]] = [[] for _ in lines]
        for first in range(0, len(pieces), _PIECES_PER_BATCH):
            batch = pieces[first : first + _PIECES_PER_BATCH]
            texts = self._rewrite([" ".join(piece) for _, piece in batch])
            for (n, piece), text in zip(batch, texts, strict=True):
                corrected[n] += _trusted(piece, text.split())
        return corrected

    @torch.inference_mode()
    def _rewrite(self, texts: Sequence[str]) -> list[str]:
        inputs = self.tokenizer(
            [self.prefix + text for text in texts],
            padding=True,
            truncation=True,
            max_length=_LONGEST_TOKENS,
            return_tensors="pt",
        ).to(self.network.device)
        longest = inputs["input_ids"].shape[1] * 3 // 2 + 8
        tokens = self.network.generate(**inputs, max_length=longest, num_beams=1, do_sample=False)
        return self.tokenizer.batch_decode(tokens, skip_special_tokens=True)


def _pieces(line: Sequence[str]) -> list[Sequence[str]]:
    """Sentences, with the long ones in equal parts."""
    return [
        line[part[0] : part[-1] + 1]
        for start, stop in split_sentences(line)
        for part in np.array_split(range(start, stop), -((start - stop) // _LONGEST_WORDS))
    ]


def _trusted(raw: Sequence[str], rewritten: Sequence[str]) -> list[str]:
    """A rewrite of most of the words is no correction, and T5 cannot copy every character."""
    found = stretches(raw, rewritten)
    changed = sum(max(len(s.raw), len(s.corrected)) for s in found if s.is_edit)
    if changed > max(len(raw) / 2, 2) or not rewritten:
        return list(raw)
    words: list[str] = []
    for stretch in found:
        said = [raw[n] for n in stretch.raw]
        words += stretch.corrected if all(Token.read(word).is_plain for word in said) else said
    return words
