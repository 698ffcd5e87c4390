"""Putting edits, case and punctuation into a line of written words."""

from collections.abc import Iterator, Sequence

from avalign.correction.tokens import MARKS, STOPS, Token, as_written, in_case, parts
from avalign.correction.verdicts import Verdict


def is_bare(line: Sequence[str]) -> bool:
    """Whether it is as recognisers write: all in one case, and without punctuation."""
    text = " ".join(line)
    has_one_case = text in (text.lower(), text.upper())
    return has_one_case and not any(Token.read(word).mark for word in line)


def undressed(line: Sequence[str]) -> list[str]:
    return [w.rstrip("".join(MARKS)).lower() if Token.read(w).is_plain else w for w in line]


def dressed(line: Sequence[str], verdicts: Sequence[Verdict]) -> list[str]:
    words, mark = [], "."
    for word, verdict in zip(line, verdicts, strict=True):
        case = "capital" if mark in STOPS and verdict.case == "lower" else verdict.case
        is_plain = Token.read(word).is_plain and not parts(word)[2]
        mark = verdict.mark if is_plain else ""
        words.append(in_case(as_written(word), case) + mark if is_plain else word)
    return words


def edited(line: Sequence[str], verdicts: Sequence[Verdict]) -> list[str]:
    """With every edit of `verdicts` made. The punctuation around a deleted word stays."""
    written: list[str] = []
    opening, is_capital = "", False
    for old, words in _swaps(line, verdicts):
        (before, core, _), after = parts(old[0]), parts(old[-1])[2]
        opens_sentence = not written or Token.read(written[-1]).mark in STOPS
        # These pass to whichever word now comes first.
        opening += before
        is_capital |= opens_sentence and core[:1].isupper()
        if words:
            words[0] = opening + in_case(words[0], "capital" if is_capital else "lower")
            written += [*words[:-1], words[-1] + after]
            opening, is_capital = "", False
        elif written and after and _outranks(after, parts(written[-1])[2]):
            written[-1] = written[-1].rstrip(",") + after
    return written


def _swaps(
    line: Sequence[str], verdicts: Sequence[Verdict]
) -> Iterator[tuple[Sequence[str], list[str]]]:
    """One or two written words at a time, and what takes their place, without punctuation."""
    place = 0
    while place < len(line):
        verdict, words, width = verdicts[place], [parts(line[place])[1]], 1
        if change := verdict.change:
            words, width = list(map(as_written, change.words.split())), change.replaces
            words[:1] = [in_case(word, verdict.case) for word in words[:1]]
        if verdict.missing:
            words.insert(0, as_written(verdict.missing.words))
        yield line[place : place + width], words
        place += width


def _outranks(punctuation: str, other: str) -> bool:
    """Whether what followed a deleted word should now follow the word before it."""
    return not other or (other == "," and punctuation[0] in STOPS)
