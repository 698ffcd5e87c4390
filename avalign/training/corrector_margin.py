"""Choosing how sure a corrector must be, so that it leaves right words alone."""

import numpy as np

from avalign.correction.labels import Action, labels_for
from avalign.correction.noise import bare, spoilt
from avalign.correction.pairs import HEARING_FAULTS, CleanText, drawn_faults
from avalign.correction.tagger import Tagger
from avalign.correction.verdicts import verdicts
from avalign.seeds import generator_for

_PASSAGE_WORDS = 30
_MISHEARD_SHARE = 0.1


def safe_margin(tagger: Tagger, text: CleanText, harm_share: float, passages: int) -> float:
    """The least margin, from 0 up, that lets at most `harm_share` of the right words be edited.

    The text is as a recogniser gives it: without case or punctuation, and with some words
    misheard, which makes their neighbours look wrong too.
    """
    random = generator_for("margin")
    lines, labels = [], []
    for _ in range(passages):
        clean = text.passage(_PASSAGE_WORDS, random, spoken=True)
        faults = drawn_faults(HEARING_FAULTS, len(clean), _MISHEARD_SHARE, random)
        lines.append(raw := bare(spoilt(clean, faults, tagger.lexicon, random)))
        labels += labels_for([token.word for token in raw], [token.word for token in clean])
    found = [verdict for line in verdicts(tagger, lines) for verdict in line]
    leads = [
        max((edit.lead for edit in (verdict.missing, verdict.change) if edit), default=0.0)
        for verdict, label in zip(found, labels, strict=True)
        if label.action == Action.KEEP and label.clean and label.missing is None
    ]
    return max(float(np.quantile(leads or [0.0], 1 - harm_share, method="higher")), 0.0)
