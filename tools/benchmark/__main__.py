"""Time each job beside its peer, and print a table. Run it on an idle Linux machine.

python -m tools.benchmark DATA --peer-python PYTHON [--model RUN --store STORE] [--jobs JOB ...]
"""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from tools.benchmark.costs import AVALIGN, Cost, Setting, whole_process

JOBS = ["aligning", "viterbi", "beam_search", "training_step", "preparing", "ablation"]


def cell(cost: Cost) -> str:
    return f"{cost.seconds:.3g} s, {cost.peak_mb:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    parser.add_argument("data", type=Path, help="holds grid/, librispeech/, longform/ and noise/")
    parser.add_argument("--peer-python", type=Path, required=True, help="of the peers' environment")
    parser.add_argument("--whisperx-python", type=Path, help="it needs an environment to itself")
    parser.add_argument("--model", type=Path, help="an audio-visual run, for the ablation")
    parser.add_argument("--store", type=Path, help="and the store that it is scored on")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    options = vars(parser.parse_args())

    print("| Job | Peer | avalign | The peer | Times as fast |\n|---|---|---:|---:|---:|")
    for job in options.pop("jobs"):
        with tempfile.TemporaryDirectory() as scratch:
            setting = Setting(scratch=Path(scratch), **options)
            for row in importlib.import_module(f"tools.benchmark.{job}").compare(setting):
                cells = row.job, row.peer_name, cell(row.ours), cell(row.peer)
                ratio = row.peer.seconds / row.ours.seconds
                print(f"| {' | '.join(cells)} | {ratio:.1f} |", flush=True)
    helping = whole_process(*AVALIGN, "--help").seconds
    importing = whole_process(sys.executable, "-c", "import avalign").seconds
    print(f"\n`avalign --help` takes {helping:.2f} s, and `import avalign` {importing:.2f} s.")


if __name__ == "__main__":
    main()
