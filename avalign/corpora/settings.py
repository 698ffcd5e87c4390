"""Which corpus to read, and its reader."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from avalign.corpora.folder import read_folder
from avalign.corpora.grid import read_grid
from avalign.corpora.listing import Listing
from avalign.corpora.lrs import read_lrs2, read_lrs3
from avalign.corpora.toolkits import read_auto_avsr, read_av_hubert
from avalign.errors import CorpusError, UsageError
from avalign.timeline import Seconds


@dataclass(frozen=True)
class CorpusSettings:
    name: Literal["grid", "lrs2", "lrs3", "folder", "auto_avsr", "av_hubert"]
    root: Path | None
    split_seed: int = 0
    longest_s: Seconds = 12.0
    """Longer pretrain clips are cut at gaps between words."""
    lists: str = "*.csv"
    """Which of auto_avsr's label files to read."""


def read_corpus(corpus: CorpusSettings) -> Listing:
    if corpus.root is None:
        raise UsageError("give the corpus's folder as corpus.root=DIR")
    if not corpus.root.is_dir():
        raise CorpusError(f"{corpus.root}: no such corpus folder")
    match corpus.name:
        case "grid":
            return read_grid(corpus.root, corpus.split_seed)
        case "lrs2":
            return read_lrs2(corpus.root, corpus.longest_s)
        case "lrs3":
            return read_lrs3(corpus.root, corpus.longest_s, corpus.split_seed)
        case "folder":
            return read_folder(corpus.root, corpus.split_seed)
        case "auto_avsr":
            return read_auto_avsr(corpus.root, corpus.lists, corpus.split_seed)
        case "av_hubert":
            return read_av_hubert(corpus.root, corpus.split_seed)
