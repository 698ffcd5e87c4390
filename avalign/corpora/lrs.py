"""LRS2 and LRS3, which share a transcript format."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from avalign.corpora.listing import Listing, hold_out, read_split_lists, split_lists_in
from avalign.errors import CorpusError
from avalign.files import read_text
from avalign.records import Clip, ReferenceWord, Span, Utterance
from avalign.timeline import Seconds

_LRS3_VALIDATION_SHARE = 0.03
_MARGIN_S = 0.25


def read_lrs2(root: Path, longest_s: Seconds) -> Listing:
    """`root` is mvlrs_v1 or the folder around it; the lists may lie in either."""
    base = root / "mvlrs_v1" if (root / "mvlrs_v1").is_dir() else root
    lists = split_lists_in(root, base, base.resolve().parent)
    if not lists:
        raise CorpusError(
            f"{root}: found none of LRS2's pretrain.txt, train.txt, val.txt and test.txt; "
            "they come separately, and belong beside or inside mvlrs_v1"
        )

    def clip_id(split: str, line: str) -> str:
        # The same name can be two different clips, one in each folder.
        return f"{'pretrain' if split == 'pretrain' else 'main'}/{line.split()[0]}"

    return Listing(read_split_lists(lists, clip_id), partial(_read_clip, base, longest_s))


def read_lrs3(root: Path, longest_s: Seconds, seed: int) -> Listing:
    splits = {
        f"{part}/{path.parent.name}/{path.stem}": split
        for part, split in (("pretrain", "pretrain"), ("trainval", "train"), ("test", "test"))
        for path in sorted(root.glob(f"{part}/*/[!.]*"))
        if path.suffix in (".mp4", ".txt")
    }
    if not splits:
        raise CorpusError(f"{root}: found no pretrain, trainval or test/VIDEO/CLIP.mp4 of LRS3")
    return Listing(hold_out_talks(splits, seed), partial(_read_clip, root, longest_s))


def hold_out_talks(splits: Mapping[str, str], seed: int) -> dict[str, str]:
    """LRS3 has no validation set, so whole talks of `trainval` are held out as one."""
    talks = {name: name.rpartition("/")[0].rpartition("/")[2] for name in splits}
    in_trainval = (n for n in splits if splits[n] == "train" and "trainval" in n.split("/"))
    held_out = hold_out(sorted({talks[name] for name in in_trainval}), _LRS3_VALIDATION_SHARE, seed)
    # `pretrain` repeats the speech of `trainval`, so the held-out talks must not train there.
    moved = {"train": "val", "pretrain": "pretrain-of-val"}
    return {n: moved.get(s, s) if talks[n] in held_out else s for n, s in splits.items()}


def _read_clip(base: Path, longest_s: Seconds, clip_id: str, split: str) -> Clip:
    text, words = _read_transcript(base / f"{clip_id}.txt")
    speaker = clip_id.split("/")[1]
    utterances = [Utterance(clip_id, split, speaker, text, words=words)]
    if split.startswith("pretrain") and words and words[-1].end > longest_s:
        utterances = [
            Utterance(f"{clip_id}_{number:02}", split, speaker, _text(piece), span, piece)
            for number, (span, piece) in enumerate(cut_at_gaps(words, longest_s))
        ]
    return Clip(clip_id, base / f"{clip_id}.mp4", tuple(utterances))


def _read_transcript(path: Path) -> tuple[str, tuple[ReferenceWord, ...]]:
    rows = [row for row in map(str.split, read_text(path).splitlines()) if row]
    text = next((" ".join(row) for row in rows if row[0].startswith("Text:")), None)
    if text is None:
        raise CorpusError(f"{path}: has no line that starts with 'Text:'")
    header = next((n for n, row in enumerate(rows) if row[:3] == ["WORD", "START", "END"]), None)
    table = [] if header is None else rows[header + 1 :]
    return text.removeprefix("Text:").strip(), tuple(_table_word(path, row) for row in table)


def _table_word(path: Path, row: list[str]) -> ReferenceWord:
    try:
        start, end = map(float, row[1:3])
    except ValueError:
        start = end = math.nan
    if not 0 <= start <= end < math.inf:
        raise CorpusError(f"{path}: expected WORD START END in seconds, found '{' '.join(row)}'")
    return ReferenceWord(row[0], start, end)


def cut_at_gaps(
    words: Sequence[ReferenceWord], longest_s: Seconds, room: Span | None = None
) -> list[tuple[Span, tuple[ReferenceWord, ...]]]:
    """Pieces of at most `longest_s`, each with its words timed from its own start."""
    room = room or Span(0.0, math.inf)
    start = max(room.start, words[0].start - _MARGIN_S)
    end = min(room.end, words[-1].end + _MARGIN_S)
    if end - start <= longest_s or len(words) == 1:
        moved = (
            ReferenceWord(w.text, round(w.start - start, 3), round(w.end - start, 3)) for w in words
        )
        return [(Span(start, end), tuple(moved))]

    def merit(cut: int) -> float:
        # The widest gap, unless it would leave a scrap; among equal ones, the most central.
        gap_s = words[cut].start - words[cut - 1].end
        return (gap_s + 0.02) * min(words[cut - 1].end - start, end - words[cut].start)

    cut = max(range(1, len(words)), key=merit)
    middle = (words[cut - 1].end + words[cut].start) / 2
    before = cut_at_gaps(words[:cut], longest_s, Span(start, middle))
    return before + cut_at_gaps(words[cut:], longest_s, Span(middle, end))


def _text(words: Sequence[ReferenceWord]) -> str:
    return " ".join(word.text for word in words)
