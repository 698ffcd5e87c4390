"""`avalign ablate` on 40 conditions, beside `avalign evaluate` on each in turn in one process."""

import sys
from collections.abc import Iterator
from itertools import product

from tools.benchmark.costs import AVALIGN, Row, Setting, whole_process

LEVELS = ["clean", "10", "5", "0", "-5"]
VIDEOS = ["intact", "absent", "frozen", "reversed", "swapped", "covered", "early120ms", "late120ms"]


def compare(setting: Setting) -> Iterator[Row]:
    if not (setting.model and setting.store):
        print("The ablation needs --model and --store.", file=sys.stderr)
        return
    for clips in (10, 100):
        common = [f"store={setting.store}", f"noise.root={setting.data / 'noise'}", "seed=0"]
        common += ["noise.types=[babble]", f"limit={clips}", f"device={setting.device}"]
        grid = [f"noise.snr_db=[{','.join(LEVELS)}]", f"video=[{','.join(VIDEOS)}]"]
        out = setting.scratch / f"ablation{clips}"
        yield Row(
            f"An ablation of 40 conditions, {clips} clips",
            "each in turn",
            whole_process(
                *AVALIGN, "ablate", f"models=[{setting.model}]", f"out={out}", *common, *grid
            ),
            whole_process(
                sys.executable, "-m", __name__, out, f"model={setting.model}", "jobs=1", *common
            ),
        )


if __name__ == "__main__":
    from avalign.cli.main import main

    for level, video in product(LEVELS, VIDEOS):
        cell = [f"noise.snr_db={level}", f"video={video}", f"out={sys.argv[1]}-{level}-{video}"]
        if status := main(["evaluate", *sys.argv[2:], *cell]):
            sys.exit(status)
