"""Choosing how sure a corrector must be, so that it leaves clean text alone."""

import numpy as np

from avalign.correction.noise import bare
from avalign.correction.pairs import CleanText
from avalign.correction.tagger import Tagger
from avalign.correction.verdicts import verdicts
from avalign.seeds import generator_for

_PASSAGE_WORDS = 30


def safe_margin(tagger: Tagger, text: CleanText, harm_share: float, passages: int) -> float:
    """The least margin, from 0 up, that lets at most `harm_share` of the clean words be edited.

    The text is read without its case and punctuation, which is the harder way.
    """
    random = generator_for("margin")
    lines = [bare(text.passage(_PASSAGE_WORDS, random, spoken=True)) for _ in range(passages)]
    found = [verdict for line in verdicts(tagger, lines) for verdict in line]
    leads = [max((e.lead for e in (v.missing, v.change) if e), default=0.0) for v in found]
    return max(float(np.quantile(leads or [0.0], 1 - harm_share, method="higher")), 0.0)
