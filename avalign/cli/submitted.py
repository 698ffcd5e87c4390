"""The jobs of a sweep that submitit runs elsewhere, and how their outcomes come back.

Each job runs the plain command in a child process. That leaves submitit's signal handlers, which
queue a pre-empted job again, out of the reach of Lightning's.
"""

import json
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

from avalign.errors import AvalignError, UsageError
from avalign.files import write_json

_DONE = (0, 3)
_LONGEST_REASON = 500


@dataclass(frozen=True)
class Outcome:
    status: int
    results: str
    log: str


def check_submission(argv: Sequence[str], is_sweep: bool) -> bool:
    """Whether the command line asks for submitit. If so, refuse now what would fail later."""
    if not any(argument.startswith("hydra/launcher=submitit") for argument in argv):
        return False
    if not find_spec("submitit"):
        raise UsageError("hydra/launcher=submitit_... needs: pip install hydra-submitit-launcher")
    if not is_sweep:
        raise UsageError("Hydra launches only sweeps; add -m, even for one job")
    if "overwrite=true" in map(str.lower, argv):
        raise UsageError(
            "with overwrite=true, a job that is queued again would lose its work; "
            "delete the old folders instead"
        )
    return True


@contextmanager
def submission_errors() -> Iterator[None]:
    """Turn submitit's failures, such as a cancelled job or a missing sbatch, into one line."""
    try:
        yield
    except RuntimeError as error:
        if not _raised_by_submitit(error):
            raise
        raise AvalignError(f"submitit: {' '.join(str(error).split())[:_LONGEST_REASON]}") from error


def _raised_by_submitit(error: Exception) -> bool:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return frames[-1].f_globals["__name__"].startswith("submitit.")


def run_submitted(arguments: Sequence[str], folder: Path, number: int) -> None:
    import submitit

    job, evicted = submitit.JobEnvironment(), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: evicted.set())
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "avalign", *arguments],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.Signals[f"SIG{job.USR_SIG}"], signal.SIG_IGN),
    ) as child:
        try:
            results = child.communicate()[0]
        finally:
            child.terminate()
    while evicted.is_set() and child.returncode not in _DONE:
        # To return would report the job as over. The scheduler's next signal ends this process.
        signal.pause()
    print(results, end="")
    outcome = Outcome(child.returncode, results, str(job.paths.stderr))
    write_json(folder / str(number) / f"task{job.global_rank}.json", asdict(outcome))


def report_outcomes(folder: Path) -> list[int]:
    """Print each job's results, or where it went wrong. Returns their exit statuses."""
    statuses = []
    for path in sorted(folder.glob("*/task*.json"), key=lambda each: int(each.parent.name)):
        outcome = Outcome(**json.loads(path.read_bytes()))
        if path.stem == "task0":
            print(outcome.results, end="")
        if outcome.status:
            ending = f"job {path.parent.name} ended with status {outcome.status}"
            print(f"{ending}; {outcome.log} says: {_last_line(Path(outcome.log))}", file=sys.stderr)
        statuses.append(outcome.status if outcome.status in (*_DONE, 2) else 1)
    return statuses


def _last_line(log: Path) -> str:
    text = log.read_text("utf-8", "replace") if log.exists() else ""
    return text.strip().rpartition("\n")[2] or "nothing"
