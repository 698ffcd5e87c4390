"""Corpora that auto_avsr or AV-HuBERT has prepared: mouth videos, with the sound apart."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from avalign.corpora.listing import Listing, complete_splits
from avalign.corpora.lrs import hold_out_talks
from avalign.errors import CorpusError
from avalign.files import read_text
from avalign.progress import console
from avalign.records import Clip, Utterance

_LIST_NAMES = {"test": "test", "val": "val", "valid": "val", "dev": "val", "train": "train"}
_STRONGEST_CLAIM_FIRST = ("test", "val", "train")
_LONGEST_LIST_BYTES = 2_000_000_000


@dataclass(frozen=True, slots=True)
class _Row:
    id: str
    split: str
    """By the name of its list."""
    video: Path
    sound: Path
    text: str | Path


def read_auto_avsr(root: Path, lists: str, seed: int) -> Listing:
    """`lists` is a pattern that chooses among the files in labels/."""
    paths = [path for path in sorted(root.glob("labels/[!.]*.csv")) if path.match(lists)]
    if not paths:
        raise CorpusError(f"{root}: found no labels/{lists}; give auto_avsr's --root-dir")
    rows = _one_row_each(row for path in paths for row in _auto_avsr_rows(root, path))
    splits = _settle_splits(rows, seed)
    tested = {name: name.partition("/")[0] for name, split in splits.items() if split == "test"}
    if len(set(tested.values())) > 1:
        # A score pooled over LRS2 and LRS3 could be compared with nothing.
        splits |= {name: f"test-{dataset}" for name, dataset in tested.items()}
    return _listing(rows, splits)


def read_av_hubert(root: Path, seed: int) -> Listing:
    paths = [path for name in _LIST_NAMES if (path := root / f"{name}.tsv").is_file()]
    if not paths:
        raise CorpusError(
            f"{root}: found no train.tsv, valid.tsv or test.tsv; give a folder such as 433h_data"
        )
    rows = _one_row_each(row for path in paths for row in _av_hubert_rows(path))
    return _listing(rows, _settle_splits(rows, seed))


def _auto_avsr_rows(root: Path, path: Path) -> Iterator[_Row]:
    named = (_LIST_NAMES.get(word) for word in re.split(r"[\W_]", path.stem))
    split = next(filter(None, named), "train")
    columns = "DATASET, VIDEO, FRAMES and TOKENS between commas"
    for fields in _table(path, _lines(path), ",", columns):
        dataset, video = fields[0], PurePosixPath(fields[1].replace("\\", "/"))
        # The top folder, such as lrs3_video_seg16s, tells only how the clips were cut.
        name = re.sub(r"^[^/]*_video_[^/]*/", "", str(video.with_suffix("")))
        text = root / dataset / str(video.with_suffix(".txt")).replace("_video_", "_text_", 1)
        media = root / dataset / video
        yield _Row(f"{dataset}/{name}", split, media, media.with_suffix(".wav"), text)


def _av_hubert_rows(path: Path) -> Iterator[_Row]:
    root, *lines = _lines(path) or [""]
    table = list(_table(path, lines, "\t", "ID, VIDEO, AUDIO, FRAMES and SAMPLES between tabs"))
    texts = _lines(path.with_suffix(".wrd"))
    if len(texts) < len(table) or any(texts[len(table) :]):
        raise CorpusError(
            f"{path.with_suffix('.wrd')}: has {len(texts)} lines for the {len(table)} clips "
            f"that {path.name} lists under its root line; make both again"
        )
    base = path.parent / root
    for (name, video, sound, *_), text in zip(table, texts, strict=False):
        yield _Row(name, _LIST_NAMES[path.stem], base / video, base / sound, text)


def _lines(path: Path) -> list[str]:
    # Not splitlines(), which also breaks at characters that a transcript may hold.
    return [line.strip() for line in io.StringIO(read_text(path, _LONGEST_LIST_BYTES), None)]


def _table(path: Path, lines: list[str], separator: str, expected: str) -> Iterator[list[str]]:
    for line in (line for line in lines if line.strip(separator)):
        # Cut short, since only the first fields matter, and csv refuses very long ones.
        [cells] = csv.reader([line[: csv.field_size_limit()]], delimiter=separator)
        fields = [cell.strip() for cell in cells]
        if len(fields) < 4 or not PurePosixPath(fields[1]).suffix:
            raise CorpusError(f"{path}: expected {expected}, found '{line[:80]}'")
        yield fields


def _one_row_each(listed: Iterable[_Row]) -> dict[str, _Row]:
    """A clip that is in several lists belongs to the test set, or else to validation."""
    rows: dict[str, _Row] = {}
    claims: dict[Path, str] = {}
    for row in sorted(listed, key=lambda row: _STRONGEST_CLAIM_FIRST.index(row.split)):
        if claims.setdefault(row.video, row.split) != row.split:
            continue
        first = rows.setdefault(row.id, row)
        if first.split == row.split and first.video != row.video:
            raise CorpusError(
                f"{row.video}: is listed as {row.id}, and so is {first.video}; list only one "
                "(for auto_avsr, choose lists with a pattern such as corpus.lists='*seg16s.csv')"
            )
    return rows


def _settle_splits(rows: dict[str, _Row], seed: int) -> dict[str, str]:
    """auto_avsr validates LRS3 on its test list. Here, training clips are held out instead."""
    splits = {name: _split_of(row) for name, row in rows.items()}
    if "val" in splits.values():
        return splits
    console.print("The lists have no validation clips but test ones, so training clips serve.")
    return complete_splits(hold_out_talks(splits, seed), [], seed)


def _split_of(row: _Row) -> str:
    folders = row.id.split("/")[:-1]
    if "test" in folders:
        return "test"
    is_pretrain = row.split == "train" and {"pretrain", "short-pretrain"} & set(folders)
    return "pretrain" if is_pretrain else row.split


def _listing(rows: dict[str, _Row], splits: dict[str, str]) -> Listing:
    def read_clip(name: str, split: str) -> Clip:
        row, speaker = rows[name], PurePosixPath(name).parent.name or name
        text = read_text(row.text) if isinstance(row.text, Path) else row.text
        utterance = Utterance(name, split, speaker, " ".join(text.split()))
        return Clip(name, row.video, (utterance,), row.sound)

    return Listing(splits, read_clip)
