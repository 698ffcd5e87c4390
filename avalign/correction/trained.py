"""A corrector that `avalign train` made: it applies only the edits that clear its margin."""

from collections.abc import Sequence
from dataclasses import dataclass

from avalign.correction.tagger import Tagger
from avalign.correction.tokens import Token
from avalign.correction.verdicts import verdicts
from avalign.correction.writing import dressed, edited, is_bare, undressed

# One fault can hide another, so a line that changed is read again.
_PASSES = 3


@dataclass(frozen=True)
class TrainedCorrector:
    name: str
    tagger: Tagger
    margin: float
    """In nats: the lead that an edit needs."""

    def correct(self, lines: Sequence[Sequence[str]]) -> list[list[str]]:
        """A line gets case and punctuation if it has none, and otherwise keeps its own."""
        texts = [list(line) for line in lines]
        unsettled = {n: is_bare(line) for n, line in enumerate(lines)}
        for _ in range(_PASSES):
            read = {n: undressed(texts[n]) if bare else texts[n] for n, bare in unsettled.items()}
            judged = verdicts(self.tagger, [list(map(Token.read, line)) for line in read.values()])
            for (n, line), found in zip(read.items(), judged, strict=True):
                sure = [verdict.surer_than(self.margin) for verdict in found]
                texts[n] = edited(dressed(line, sure) if unsettled[n] else line, sure)
                if not any(verdict.missing or verdict.change for verdict in sure):
                    del unsettled[n]
        return texts
