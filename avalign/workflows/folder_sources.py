"""Finding a user's recordings, and the transcript of each."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from avalign.errors import MediaError, TextError
from avalign.export.transcript import TIMED_SUFFIXES
from avalign.media.container import MEDIA_SUFFIXES, files_below
from avalign.text.transcripts import TEXT_SUFFIXES
from avalign.workflows.folder_summary import SUMMARY

_TEXT_SUFFIXES = TEXT_SUFFIXES + TIMED_SUFFIXES


@dataclass(frozen=True)
class Source:
    file: str
    """The recording's path inside the folder."""
    name: str
    """What to call its outputs: `file` without its extension, unless another file has that name."""
    media: Path
    text: Path | None

    def require_text(self) -> Path:
        if self.text is None:
            raise TextError(
                f"{self.media}: has no transcript; put {self.media.stem}.txt beside it, "
                "or use `avalign transcribe`"
            )
        return self.text


def source_for(media: Path, text: Path | None = None) -> Source:
    """One recording, with `text` or else the transcript of the same name beside it."""
    if not media.is_file():
        raise MediaError(f"{media}: no such file or folder")
    text = text or _texts(media.parent.iterdir()).get(media.with_suffix(""))
    return Source(media.name, media.stem, media, text)


def find_sources(folder: Path, out: Path, shard: tuple[int, int] = (1, 1)) -> list[Source]:
    """The recordings under `folder` but not under `out`, sorted; of these, share I of N."""
    inner_out = out.resolve() if folder.resolve() in out.resolve().parents else None
    files = [path for path in files_below(folder) if inner_out not in path.resolve().parents]
    recordings = [path for path in files if path.suffix.lower() in MEDIA_SUFFIXES]
    if not recordings:
        raise MediaError(f"{folder}: holds no recordings; expected {', '.join(MEDIA_SUFFIXES)}")
    texts = _texts(files)
    taken = Counter(path.with_suffix("") for path in [*recordings, folder / SUMMARY])
    sources = []
    for path in recordings:
        inside, stem = path.relative_to(folder), path.with_suffix("")
        name = inside.with_suffix("") if taken[stem] == 1 else inside
        sources.append(Source(inside.as_posix(), name.as_posix(), path, texts.get(stem)))
    index, count = shard
    return sources[(index - 1) % count :: count]


def _texts(files: Iterable[Path]) -> dict[Path, Path]:
    """For each path without its extension, the transcript of the most plain kind."""
    kinds = defaultdict(list)
    for path in files:
        if path.suffix.lower() in _TEXT_SUFFIXES:
            kinds[path.with_suffix("")].append((_TEXT_SUFFIXES.index(path.suffix.lower()), path))
    return {stem: min(found)[1] for stem, found in kinds.items()}
