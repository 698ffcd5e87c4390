"""Running one job on each recording of a folder, with a summary."""

from collections.abc import Callable, Container, Sequence

from avalign.errors import AvalignError
from avalign.progress import console, with_progress
from avalign.workflows.folder_sources import Source
from avalign.workflows.folder_summary import Row, Summary
from avalign.workflows.processes import in_processes


def run_folder(
    job: Callable[[Source], Row],
    sources: Sequence[Source],
    summary: Summary,
    done: Container[Source] = (),
    *,
    overwrite: bool = False,
    jobs: int = 1,
) -> int:
    """Run `job`, which must pickle, on each source that is not `done`; return the exit status.

    With `overwrite` it runs on all, and a finished row stands until its file has been redone.
    """
    finished: dict[str, Row] = {}
    for source in filter(done.__contains__, sources):
        row = summary.earlier(source.file) or {}
        # A kill between a file's outputs and its row would hide that its result is partial.
        if row.get("status") != "waiting":
            usable = row.get("status") in ("done", "partial")
            done_now = {**row, "file": source.file, "status": "done", "reason": ""}
            finished[source.file] = row if usable else done_now
    summary.note(finished.get(s.file, {"file": s.file, "status": "waiting"}) for s in sources)
    rows = {} if overwrite else finished
    skipped = len(rows)
    waiting = [source for source in sources if source.file not in rows]
    results = in_processes(job, waiting, max(min(jobs, len(waiting)), 1))
    try:
        for source, result in with_progress(results, "Files", len(waiting)):
            if isinstance(result, AvalignError):
                # Earlier outputs are still there, and so must be the record of what made them.
                earlier = finished.get(source.file, {})
                result = {**earlier, "status": "failed", "reason": str(result)}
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
