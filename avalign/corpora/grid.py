"""The GRID corpus: a folder per speaker, in which a clip's name spells its sentence."""

import re
from collections import defaultdict
from pathlib import Path

from avalign.corpora.listing import (
    Listing,
    complete_splits,
    read_split_lists,
    split_lists_in,
)
from avalign.errors import CorpusError
from avalign.files import read_text
from avalign.media.container import VIDEO_SUFFIXES, media_files
from avalign.records import Clip, ReferenceWord, Utterance

_DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_SLOTS = (
    {"b": "bin", "l": "lay", "p": "place", "s": "set"},
    {"b": "blue", "g": "green", "r": "red", "w": "white"},
    {"a": "at", "b": "by", "i": "in", "w": "with"},
    {letter: letter for letter in "abcdefghijklmnopqrstuvxyz"},
    dict(zip("z123456789", _DIGITS, strict=True)),
    {"a": "again", "n": "now", "p": "please", "s": "soon"},
)
_TICKS_PER_SECOND = 25_000


def read_grid(root: Path, seed: int) -> Listing:
    videos = {
        f"{path.parent.name}/{path.stem}": path
        for path in media_files(root)
        if re.fullmatch(r"s\d+", path.parent.name) and path.suffix.lower() in VIDEO_SUFFIXES
    }
    if not videos:
        raise CorpusError(f"{root}: found no GRID videos, such as s1/bbaf2n.mpg")
    alignments = _match_alignments(root, list(videos))

    def read_clip(clip_id: str, split: str) -> Clip:
        speaker, _, name = clip_id.rpartition("/")
        words = _read_alignment(alignments[clip_id]) if clip_id in alignments else ()
        utterance = Utterance(clip_id, split, speaker, sentence_of(name), words=words)
        return Clip(clip_id, videos.get(clip_id, root / f"{clip_id}.mpg"), (utterance,))

    listed = read_split_lists(split_lists_in(root))
    return Listing(complete_splits(listed, videos, seed), read_clip)


def sentence_of(name: str) -> str:
    try:
        return " ".join(slot[letter] for slot, letter in zip(_SLOTS, name.lower(), strict=True))
    except (KeyError, ValueError):
        raise CorpusError(f"'{name}' does not spell a GRID sentence, as bbaf2n does") from None


def _match_alignments(root: Path, clip_ids: list[str]) -> dict[str, Path]:
    """Many published alignment folders bear another speaker's name, so go by the clips in them."""
    folders: dict[Path, set[str]] = defaultdict(set)
    for path in sorted(root.rglob("[!.]*.align")):
        folders[path.parent].add(path.stem)
    speakers: dict[str, set[str]] = defaultdict(set)
    for speaker, name in (clip_id.split("/") for clip_id in clip_ids):
        speakers[speaker].add(name)
    matched: dict[str, Path] = {}
    for speaker, names in speakers.items():
        ranked = ((len(names & held), f.name == speaker, f) for f, held in folders.items())
        shared, _, folder = max(ranked, default=(0, False, root))
        # Speakers share a few sentences by chance; that is no match.
        if 2 * shared > min(len(names), len(folders[folder])):
            matched |= {f"{speaker}/{n}": folder / f"{n}.align" for n in names & folders[folder]}
    return matched


def _read_alignment(path: Path) -> tuple[ReferenceWord, ...]:
    rows = filter(None, map(str.split, read_text(path).splitlines()))
    try:
        return tuple(
            ReferenceWord(word, int(start) / _TICKS_PER_SECOND, int(end) / _TICKS_PER_SECOND)
            for start, end, word in rows
            if word not in ("sil", "sp")
        )
    except (ValueError, OverflowError) as error:
        raise CorpusError(f"{path}: expected lines of START END WORD ({error})") from None
