"""Finding the words in plain text, label files, LRS transcripts and subtitles."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

from avalign.errors import TextError
from avalign.text.script import Passage

TEXT_SUFFIXES = (".txt", ".lab", ".srt", ".vtt")
_MARKED_UP_SUFFIXES = (
    *(".rtf", ".doc", ".docx", ".odt", ".pdf", ".html", ".htm", ".xml"),
    *(".ass", ".ssa", ".sbv", ".ttml", ".csv", ".ctm"),
)

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,:;]\d{1,3})?"
_CUE_TIMES = re.compile(rf"{_CLOCK}\s*-->\s*{_CLOCK}")
_CUE_TAG = re.compile(
    rf"</?(?:[biuvc]|font|lang|ruby|rt)(?:[ .][^<>]*)?>|<{_CLOCK}>|\{{\\[^{{}}]*\}}"
    r"|&#\d{8,};?",  # No character has such a number.
    re.I,
)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]+)>")
# A bare "12:30" may be a time of day, so it needs brackets, or seconds, to be a timecode.
_TIMECODE = re.compile(
    rf" ?[\[(<] ?{_CLOCK}(?: ?(?:-|–|-->) ?{_CLOCK})? ?[\])>]"
    r"|(?<!\S)#?(?:0\d|0):\d\d:\d\d(?:[.,:;-]\d{1,3})?#?(?!\S)"
    r"|(?<!\S)\d\d?:\d\d:\d\d[.,:;]\d{1,3}(?!\S)"
)
_LEADING_CLOCK = re.compile(rf"{_CLOCK}(?: ?[-–] ?{_CLOCK})?(?:\s+|$)(?![ap]\.?m\b)", re.I)
_LABEL_ROW = re.compile(r"(\d+(?:\.\d+)?)\s+(\d+\.\d+|\d{4,})(?:\s+(.*))?")
_SILENCE_LABELS = {"sil", "sp", "pau", "h#"}
_NAME_PART = r"[\w.'’\u0300-\u036f-]"
_NAME = re.compile(
    rf"(?:>>\s*|-\s*|\*\*)?([^\W\d]{_NAME_PART}*(?: {_NAME_PART}+){{0,2}})\** ?:\**(?:\s+|$)"
)
_SENTENCE_END = re.compile(r"[.?!…\])][\"”’']?$")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\x00\x1a"))
_MAX_TITLE_WORDS = 8
_MOST_ROLLING_LINES = 4


def refuse_marked_up(path: Path) -> None:
    """Read as plain text, such a file's markup would pass for words."""
    if path.suffix.lower() in _MARKED_UP_SUFFIXES:
        raise TextError(
            f"{path}: a {path.suffix} file cannot be read; save it as plain text (.txt)"
        )


def parse_transcript(text: str) -> list[Passage]:
    """The words of a transcript, whose kind is told from its content, not from its name."""
    lines = [" ".join(line.split()) for line in text.translate(_INVISIBLE).strip().splitlines()]
    if not lines:
        return []
    if lines[0].startswith("WEBVTT") or any(_CUE_TIMES.match(line) for line in lines):
        shown = list(_cue_lines(_unrolled(_cues(lines))))
        return _passages(_without_timecodes(shown), titles=False)
    if _is_lrs(lines):
        return [Passage(lines[0].removeprefix("Text:"))]
    if labels := _labels(lines):
        return [Passage(" ".join(label for label in labels if label not in _SILENCE_LABELS))]
    return _passages(_without_timecodes(lines), titles=True)


def _is_lrs(lines: list[str]) -> bool:
    rest = [line for line in lines[1:] if line]
    return lines[0].startswith("Text:") and (not rest or rest[0].startswith(("Conf:", "WORD ")))


def _labels(lines: list[str]) -> list[str]:
    """The last column if every row is "start end label", as HTK, Audacity and TIMIT write."""
    rows = [_LABEL_ROW.fullmatch(line) for line in lines if line]
    timed = [row for row in rows if row and float(row[1]) <= float(row[2])]
    # One row alone could be a sentence that begins "1914 1918".
    if len(timed) < len(rows) or (len(timed) == 1 and float(timed[0][1]) > 0):
        return []
    return [row[3] or "" for row in timed]


def _cues(lines: list[str]) -> list[list[str]]:
    """The lines of text of each SRT or WebVTT cue."""
    cues: list[list[str]] = []
    in_cue = False
    for previous, line, following in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if _CUE_TIMES.match(line):
            in_cue = True
            cues.append([])
        elif _CUE_TIMES.match(following) and (line.isdigit() or not previous):
            continue
        elif not previous and re.match(r"(NOTE|STYLE|REGION)\b", line):
            in_cue = False
        elif in_cue:
            parts = _VOICE.sub(lambda voice: f"\n\t{voice[1]}\t", line).split("\n")
            cues[-1] += filter(None, (html.unescape(_CUE_TAG.sub("", part)) for part in parts))
    return cues


def _unrolled(cues: list[list[str]]) -> list[list[str]]:
    """Captions that roll up, as YouTube's automatic ones do, show each line in several cues."""
    carried = [_shared_lines(earlier, cue) for earlier, cue in pairwise([[], *cues])]
    new = [cue[count:] for cue, count in zip(cues, carried, strict=True)]
    # Cues that merely repeat each other, such as a chant's, carry nothing into a longer cue.
    rolls = any(count and lines for count, lines in zip(carried, new, strict=True))
    return new if rolls and sum(map(bool, carried)) >= len(cues) / 2 else cues


def _shared_lines(earlier: list[str], later: list[str]) -> int:
    counts = range(1, min(len(later), _MOST_ROLLING_LINES) + 1)
    return max((count for count in counts if earlier[-count:] == later[:count]), default=0)


def _cue_lines(cues: list[list[str]]) -> Iterator[str]:
    """A sentence may run on from one cue to the next. A dash opens each turn of a dialogue."""
    for line in chain.from_iterable(cues):
        yield from ["", line] if line.startswith("- ") else [line]


def _without_timecodes(lines: list[str]) -> list[str]:
    stamped = sum(bool(_LEADING_CLOCK.match(line)) for line in lines)
    # A column of times is a column of timecodes; a line that happens to start with one is not.
    in_column = stamped >= max(2, sum(map(bool, lines)) / 5)
    kept = []
    for line in lines:
        stamp = _LEADING_CLOCK.match(line)
        is_timecode = stamp and (in_column or stamp[0].startswith(("0:", "00:")))
        rest = _TIMECODE.sub("", line[stamp.end() :] if stamp and is_timecode else line).strip(" ")
        if rest or not line:
            kept.append(rest)
    return kept


def _passages(lines: list[str], titles: bool) -> list[Passage]:
    """Lines joined into passages, which end at a blank line, a title or a change of speaker."""
    groups: list[tuple[str | None, list[str]]] = [(None, [])]
    for speaker, line in _turns(lines):
        if speaker or not line:
            groups.append((speaker or groups[-1][0], []))
        groups[-1][1].append(line)
    passages = []
    for speaker, group in groups:
        filled = [line for line in group if line]
        if titles and len(filled) > 1 and _is_title(filled[0], filled[1]):
            passages.append(Passage(filled.pop(0), speaker))
        if filled:
            passages.append(Passage(" ".join(filled), speaker))
    return passages


def _is_title(line: str, following: str) -> bool:
    return (
        len(line.split()) <= _MAX_TITLE_WORDS
        and len(line) < 0.6 * len(following)
        and line[-1].isalnum()
        and not following[0].islower()
    )


def _turns(lines: list[str]) -> Iterator[tuple[str | None, str]]:
    """Each line without its label, and the speaker if a turn starts there."""
    labels = _speaker_labels(lines)
    turns_taken = Counter(label[1] for label in labels if label)
    names = "|".join(map(re.escape, ["Q", "A", *(name for name, _ in turns_taken.most_common(50))]))
    later_turn = re.compile(rf"(?<=[.?!…]) ({names}): ")
    voice, may_start = None, True
    for line, label in zip(lines, labels, strict=True):
        speaker = None
        if line.startswith("\t"):
            named, _, line = line[1:].partition("\t")
            # WebVTT repeats the voice in every cue of a turn.
            speaker, voice = (named if named != voice else None), named
        # In wrapped prose, a line may start with "Rome: and" in the middle of a sentence.
        elif label and (
            may_start or turns_taken[label[1]] > 1 or not line[label.end() :][:1].islower()
        ):
            speaker, line = label[1], line[label.end() :]
        may_start = bool(speaker or not line or _SENTENCE_END.search(line))
        first, *rest = later_turn.split(line.removeprefix(">> "))
        if speaker or first or not line:
            yield speaker, first
        yield from zip(rest[::2], rest[1::2], strict=True)


def _speaker_labels(lines: list[str]) -> list[re.Match[str] | None]:
    """Names have capitals, unless every line of a dialogue starts with one."""
    labels = [_NAME.match(line) for line in lines]
    if sum(map(bool, labels)) == sum(map(bool, lines)) > 1:
        return labels
    return [
        m if m and not any(name[0].islower() for name in m[1].split()) else None for m in labels
    ]
