"""Running one job on each recording of a folder, with a summary."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from avalign.errors import AvalignError, is_full_disk
from avalign.progress import console, with_progress
from avalign.workflows.folder_sources import Source
from avalign.workflows.folder_summary import Row, Summary
from avalign.workflows.processes import in_processes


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
