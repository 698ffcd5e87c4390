"""A corrector that `avalign train` made: it applies only the edits that clear its margin."""

from collections.abc import Sequence
from dataclasses import dataclass

from avalign.correction.tagger import Tagger
from avalign.correction.tokens import STOPS, Token, in_case, parts
from avalign.correction.verdicts import Edit, Verdict, verdicts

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
        is_bare = [_is_bare(line) for line in lines]
        texts = [list(line) for line in lines]
        unsettled = list(range(len(lines)))
        for _ in range(_PASSES):
            written = [
                list(map(_undressed, texts[n])) if is_bare[n] else texts[n] for n in unsettled
            ]
            judged = verdicts(self.tagger, [list(map(Token.read, line)) for line in written])
            for n, line, found in zip(unsettled, written, judged, strict=True):
                texts[n] = self._edited(_dressed(line, found) if is_bare[n] else line, found)
            changed = [any(map(self._edits, found)) for found in judged]
            unsettled = [
                n for n, has_changed in zip(unsettled, changed, strict=True) if has_changed
            ]
        return texts

    def _edits(self, verdict: Verdict) -> list[Edit]:
        return [e for e in (verdict.missing, verdict.change) if e and e.lead > self.margin]

    def _edited(self, line: Sequence[str], found: Sequence[Verdict]) -> list[str]:
        edited: list[str] = []
        opening, is_capital, place = "", False, 0
        while place < len(line):
            before, core, after = parts(line[place])
            verdict, words, width = found[place], [core], 1
            for edit in reversed(self._edits(verdict)):
                new = [_written(word) for word in edit.words.split()]
                if edit.replaces:
                    words, width = (
                        [in_case(w, verdict.case) for w in new[:1]] + new[1:],
                        edit.replaces,
                    )
                else:
                    words = new + words
            after = parts(line[place + width - 1])[2]
            # What opened a sentence passes to whichever word now comes first.
            opening += before
            is_capital |= core[:1].isupper() and (
                not edited or Token.read(edited[-1]).mark in STOPS
            )
            if words:
                words[0] = opening + in_case(words[0], "capital" if is_capital else "lower")
                words[-1] += after
                opening, is_capital = "", False
            elif edited and after and _outranks(after, parts(edited[-1])[2]):
                edited[-1] = edited[-1].rstrip(",") + after
            edited += words
            place += width
        return edited


def _is_bare(line: Sequence[str]) -> bool:
    text = " ".join(line)
    has_one_case = text in (text.lower(), text.upper())
    return has_one_case and not any(Token.read(word).mark for word in line)


def _undressed(word: str) -> str:
    return word.rstrip(",.?!;:").lower() if Token.read(word).is_plain else word


def _dressed(line: Sequence[str], found: Sequence[Verdict]) -> list[str]:
    dressed, mark = [], "."
    for word, verdict in zip(line, found, strict=True):
        case = "capital" if mark in STOPS and verdict.case == "lower" else verdict.case
        is_plain = Token.read(word).is_plain and not parts(word)[2]
        mark = verdict.mark if is_plain else ""
        dressed.append(in_case(_written(word), case) + mark if is_plain else word)
    return dressed


def _written(word: str) -> str:
    return word.capitalize() if word.split("'")[0] == "i" else word


def _outranks(punctuation: str, other: str) -> bool:
    """Whether what followed a deleted word should now follow the word before it."""
    return not other or (other == "," and punctuation[0] in STOPS)
