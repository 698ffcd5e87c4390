"""Finding the recordings in a folder, and running one job on each, with a summary."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from avalign.errors import AvalignError, MediaError, TextError, is_full_disk
from avalign.export.transcript import TIMED_SUFFIXES
from avalign.media.container import MEDIA_SUFFIXES
from avalign.progress import console, with_progress
from avalign.text.transcripts import TEXT_SUFFIXES
from avalign.workflows.folder_summary import SUMMARY, Row, Summary
from avalign.workflows.processes import in_processes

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
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and inner_out not in path.resolve().parents
    ]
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


def run_folder(
    job: Callable[[Source], Row],
    sources: Sequence[Source],
    out: Path,
    *,
    columns: Sequence[str],
    is_done: Callable[[Source], bool],
    jobs: int = 1,
) -> int:
    """Run `job` on each source that is not done, write the summary, and return the exit status.

    The summary's columns are `file`, `status`, `columns` and `reason`. `job` must pickle.
    """
    summary = Summary(out, columns)
    rows: dict[str, Row] = {}
    for source in filter(is_done, sources):
        row = summary.earlier(source.file) or {}
        # A kill between a file's outputs and its row would hide that its result is partial.
        if row.get("status") != "waiting":
            usable = row.get("status") in ("done", "partial")
            rows[source.file] = row if usable else {"file": source.file, "status": "done"}
    skipped = len(rows)
    waiting = [source for source in sources if source.file not in rows]
    summary.note([*rows.values(), *({"file": s.file, "status": "waiting"} for s in waiting)])
    results = in_processes(partial(_attempt, job), waiting, max(min(jobs, len(waiting)), 1))
    try:
        for source, result in with_progress(results, "Files", len(waiting)):
            if isinstance(result, AvalignError):
                result = {"status": "failed", "reason": str(result)}
            rows[source.file] = {"file": source.file, "status": "done", **result}
            summary.note([rows[source.file]])
    finally:
        summary.write()

    faulty = [row for row in rows.values() if row["status"] != "done"]
    for row in faulty:
        console.print(f"{row['status']}: {row['file']}: {row['reason']}")
    failed = sum(row["status"] == "failed" for row in faulty)
    print(f"{len(waiting) - failed} done, {skipped} already done, {failed} failed: {summary.path}")
    if not faulty:
        return 0
    return 1 if failed == len(rows) else 3


def _attempt(job: Callable[[Source], Row], source: Source) -> Row:
    try:
        return job(source)
    except AvalignError:
        raise
    except Exception as error:
        if is_full_disk(error):
            raise
        # Whatever else went wrong with one file, hundreds of others are waiting.
        raise AvalignError(f"{source.media}: {type(error).__name__}: {error}") from error
