"""Putting edits, case and punctuation into a line of written words."""

from collections.abc import Iterator, Sequence

from avalign.correction.tokens import MARKS, STOPS, Token, as_written, in_case, parts
from avalign.correction.verdicts import Verdict

_MARKS = "".join(MARKS)


def is_bare(line: Sequence[str]) -> bool:
    """Whether it is as recognisers write: all in one case, and without punctuation."""
    text = " ".join(line)
    has_one_case = text in (text.lower(), text.upper())
    return has_one_case and not any(Token.read(word).mark for word in line)


def undressed(line: Sequence[str]) -> list[str]:
    return [w.rstrip(_MARKS).lower() if Token.read(w).is_plain else w for w in line]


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
        # These pass to whichever word now comes first.
        opening += before
        is_capital |= _opens_sentence(written) and core[:1].isupper()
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
        if (change := verdict.change) and not _is_fenced(line[place : place + change.replaces]):
            words, width = list(map(as_written, change.words.split())), change.replaces
            words[:1] = [in_case(word, verdict.case) for word in words[:1]]
        if verdict.missing:
            if (
                words
                and verdict.case == "lower"
                and _opens_sentence(line[max(place - 1, 0) : place])
            ):
                words[0] = as_written(words[0].lower())
            words.insert(0, as_written(verdict.missing.words))
        yield line[place : place + width], words
        place += width


def _opens_sentence(earlier: Sequence[str]) -> bool:
    return not earlier or Token.read(earlier[-1]).mark in STOPS


def _is_fenced(words: Sequence[str]) -> bool:
    """Whether punctuation parts two words, or encloses one, as in [music] or <unk>."""
    before, _, after = parts(words[0])
    return bool(after or parts(words[1])[0]) if words[1:] else bool(before and after.strip(_MARKS))


def _outranks(punctuation: str, other: str) -> bool:
    """Whether what followed a deleted word should now follow the word before it."""
    return not other or (other == "," and punctuation[0] in STOPS)
