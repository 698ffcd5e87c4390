"""`avalign demo`"""

import argparse
from functools import partial
from pathlib import Path

from avalign.cli.run import run_recipe

_BARELY = ["trainer.epochs=1", "trainer.validations=1"]
_NEXT = """
For real speech and faces, run the GRID recipe, which downloads one speaker:
  avalign run recipe=grid out=exp/grid"""


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="avalign demo",
        description="Render a small synthetic corpus, train an audio-only and an audio-visual "
        "model on it, compare them in noise and align a clip. Nothing is downloaded.",
    )
    parser.add_argument(
        "--out", type=Path, default=Path("demo"), metavar="DIR", help="default: demo"
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="only check that every stage runs, in DIR/quick; the models learn next to nothing",
    )
    options = parser.parse_args(argv)
    out = options.out / "quick" if options.quick else options.out

    from avalign.cli.overrides import run_with_overrides
    from avalign.workflows.demo import CLIPS, FEW_CLIPS, align_test_clip, render_once

    corpus = render_once(out / "corpus", FEW_CLIPS if options.quick else CLIPS)
    overrides = ["recipe=demo", f"out={out}", f"corpus.root={corpus}", f"targets={corpus}/openface"]
    if options.quick:
        overrides.append("caveat='These models have had one step of training, and know nothing.'")
    job = partial(run_recipe, for_training=_BARELY if options.quick else [])
    status = run_with_overrides("run", overrides, job)
    transcript, files = align_test_clip(corpus, out / "demo_av", out / "aligned")
    print("\nA test clip, aligned by the audio-visual model:")
    for word in transcript.words:
        times = "not found" if word.start is None else f"{word.start:.2f} to {word.end:.2f} s"
        print(f"  {word.text:<10}{times}")
    print(f"Saved as {', '.join(map(str, files))}\n{_NEXT}")
    return status
