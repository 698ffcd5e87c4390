"""`avalign prepare`"""

from typing import TYPE_CHECKING

from avalign.cli.configs import Config
from avalign.cli.experiment_command import experiment_main

if TYPE_CHECKING:
    from pathlib import Path

    from avalign.workflows.prepare import PrepareReport

USAGE = """
usage: avalign prepare corpus={corpus} corpus.root=DIR store=DIR [KEY=VALUE ...]

Decode a corpus into a store of sound, mouth crops and Action Unit targets.
Run it again to resume, to take in new clips, or to add targets.

  face=NAME          how to find the mouth: {face} (default mediapipe)
  face.box=[X,Y,W,H] with face=fixed, the box to crop; without it, the whole picture
  face.size=96       the side of a stored crop, in pixels
  targets=SOURCE     take Action Units from a folder of OpenFace CSVs, or from "landmarks"
  features.root=DIR  store your own visual features, DIR/CLIP_ID.npy, in place of crops
  features.fps=R     their rate, unless they have a row for each frame of the video
  shard=I shards=N   prepare only share I of N, as one job of an array; afterwards, the same
                     command without shard= joins the shares
  limit=N            rehearse on N clips
  jobs=N             processes (default: one per core)
  overwrite=true     start the store anew
"""

_MOST_LISTED = 10


def main(argv: list[str]) -> int:
    return experiment_main("prepare", USAGE, argv, _prepare)


def _prepare(config: Config) -> int:
    from avalign.cli.overrides import checked
    from avalign.workflows.prepare import PrepareSettings, prepare, prepare_shard

    settings = checked(config, PrepareSettings)
    shard = settings.own_shard
    report = prepare_shard(settings, shard) if shard else prepare(settings)
    folder = shard.folder if shard else settings.store
    splits = ", ".join(f"{count} {split}" for split, count in report.utterances.items()) or "none"
    print(f"{folder}: {report.clips} clips, {report.hours:.2f} h; utterances: {splits}")
    print(f"Frames with a face: {report.face_coverage:.1%}; with targets: {report.au_coverage:.1%}")
    print(f"Check the crops in {folder / 'contact_sheet.png'}")
    if shard:
        print(f"When all {shard.count} shards are done, join them: the same command without shard=")
    return list_failures(report, folder)


def list_failures(report: "PrepareReport", store: "Path") -> int:
    """Name the clips that went wrong, and return the exit status."""
    from avalign.progress import console

    failures = [f"skipped {clip.id}: {clip.reason}" for clip in report.skipped]
    failures += [f"no targets for {clip.id}: {clip.reason}" for clip in report.without_targets]
    for failure in failures[:_MOST_LISTED]:
        console.print(failure)
    if failures:
        console.print(f"{store / 'report.json'} lists all {len(failures)}.")
    return 3 if failures else 0
