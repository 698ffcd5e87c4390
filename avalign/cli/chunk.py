"""`avalign chunk`: cut recordings into a training corpus."""

import argparse
from pathlib import Path

from avalign.alignment.scores import DOUBTFUL_BELOW
from avalign.cli.file_options import add_file_options, check_writable, file_settings
from avalign.errors import UsageError

_MIN_S, _MAX_S = 20.0, 30.0
_EPILOG = """\
examples:
  avalign chunk book.mp3 book.txt -o corpus --min-s 3 --max-s 12 --sample-rate source
  avalign chunk talks/ -o corpus --jobs 4
  avalign chunk footage/ -o corpus --format lrs2 --min-s 2 --max-s 8

exit status: 0 done, 1 failed, 2 wrong usage, 3 done except for listed files"""


def main(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    _check(options)

    from avalign.alignment.chunks import PieceLimits
    from avalign.workflows.chunk import ChunkJob, with_saved_times
    from avalign.workflows.chunk_ledger import Ledger
    from avalign.workflows.folder_sources import find_sources, source_for

    limits = PieceLimits(*_lengths_s(options.min_s, options.max_s), options.min_score)
    if options.media.is_dir():
        sources = find_sources(options.media, options.output, options.shard)
    else:
        sources = [source_for(options.media, options.transcript)]
    if not options.transcript:
        sources = [with_saved_times(source) for source in sources]
    ledger = Ledger(options.output, options.format)
    job = ChunkJob(file_settings(options), limits, ledger, options.sample_rate, options.overwrite)
    return job.run(sources)


def _check(options: argparse.Namespace) -> None:
    if options.media.is_dir():
        if options.transcript:
            raise UsageError("in a folder, transcripts are found by name; give none")
        if options.output.resolve() == options.media.resolve():
            raise UsageError(
                f"{options.output}: holds the recordings; give the corpus its own folder"
            )
    elif options.shard[1] > 1:
        raise UsageError("--shard is for a folder of recordings")
    if options.format == "lrs2" and options.no_video:
        raise UsageError("--format lrs2 needs the video; leave out --no-video")
    if len(options.model or []) > 1:
        raise UsageError("give --model once")
    check_writable(options.output)


def _lengths_s(min_s: float | None, max_s: float | None) -> tuple[float, float]:
    """A limit that is left out makes room for the one that is given."""
    if max_s is None:
        max_s = max(_MAX_S, (min_s or 0) * _MAX_S / _MIN_S)
    return min(_MIN_S, max_s * _MIN_S / _MAX_S) if min_s is None else min_s, max_s


def _sample_rate(text: str) -> int | None:
    if text == "source":
        return None
    if not text.isdecimal() or not 8000 <= int(text) <= 192_000:
        raise argparse.ArgumentTypeError(f"expected 8000 to 192000, or source; got {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="avalign chunk",
        description="Cut recordings into one corpus of pieces that end where sentences do.\n"
        "Stretches where text and sound disagree are left out. Run it again to resume.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("media", type=Path, metavar="MEDIA", help="a sound or video file, or a folder of them")
    add(
        "transcript",
        type=Path,
        nargs="?",
        metavar="TRANSCRIPT",
        help="a text to align, or a .json or .TextGrid whose times are kept "
        "(default: the one named as MEDIA)",
    )
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="the corpus")
    add(
        "--format",
        choices=["hf", "lhotse", "lrs2"],
        default="hf",
        help="a Hugging Face audio folder (the default), Lhotse manifests, "
        "or face videos for `avalign prepare corpus=lrs2`",
    )
    add = parser.add_argument_group("pieces").add_argument
    add(
        "--min-s",
        type=float,
        metavar="S",
        help=f"no piece is shorter where that can be helped (default: {_MIN_S:g})",
    )
    add("--max-s", type=float, metavar="S", help=f"no piece is ever longer (default: {_MAX_S:g})")
    add(
        "--min-score",
        type=float,
        default=DOUBTFUL_BELOW,
        metavar="0..1",
        help="leave out words that score less (default: %(default)s)",
    )
    add(
        "--sample-rate",
        type=_sample_rate,
        default="16000",
        metavar="HZ|source",
        help="`source` keeps each recording's own, as speech synthesis needs (default: 16000)",
    )
    add_file_options(parser)
    return parser
