"""A plain folder in which NAME.mp4 has its words in NAME.txt."""

from pathlib import Path

from avalign.corpora.listing import (
    SPLITS,
    Listing,
    complete_splits,
    read_split_lists,
    split_lists_in,
)
from avalign.errors import CorpusError
from avalign.files import read_text
from avalign.media.container import VIDEO_SUFFIXES, media_files
from avalign.records import Clip, Skipped, Utterance
from avalign.text.transcripts import TEXT_SUFFIXES, parse_transcript


def read_folder(root: Path, seed: int) -> Listing:
    """Splits come from train.txt and the like, or from folders so named, or from the seed."""
    media: dict[str, Path] = {}
    passed_over = []
    for path in sorted(media_files(root), key=lambda p: p.suffix.lower() not in VIDEO_SUFFIXES):
        name = path.relative_to(root).with_suffix("").as_posix()
        if media.setdefault(name, path) != path:
            passed_over.append(
                Skipped(name + path.suffix, f"{path}: {media[name].name} is used instead")
            )
    if not media:
        raise CorpusError(f"{root}: holds no sound or video files")

    def read_clip(clip_id: str, split: str) -> Clip:
        path = media.get(clip_id, root / f"{clip_id}.mp4")
        beside = [path.with_suffix(s) for x in TEXT_SUFFIXES for s in (x, x.upper())]
        passages = parse_transcript(read_text(next(filter(Path.is_file, beside), beside[0])))
        text = " ".join(word for passage in passages for word in passage.text.split())
        speaker = clip_id.rpartition("/")[0] or clip_id
        return Clip(clip_id, path, (Utterance(clip_id, split, speaker, text),))

    # Beside train.mp4, train.txt is a transcript and not a list.
    lists = {split: path for split, path in split_lists_in(root).items() if split not in media}
    by_folder = {
        name: top for name in media if (top := name.rpartition("/")[0].split("/")[0]) in SPLITS
    }
    splits = complete_splits(read_split_lists(lists) or by_folder, media, seed)
    if not lists:
        reason = f"it is in none of the folders {', '.join(SPLITS)}"
        passed_over += [Skipped(name, reason) for name in media if name not in splits]
    return Listing(splits, read_clip, passed_over)
