"""`avalign stream`: recognise words live, from a file or a pipe."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from avalign.cli.file_options import (
    add_corrector_option,
    add_model_options,
    add_recording_options,
    check_writable,
)
from avalign.errors import UsageError
from avalign.text.languages import language

if TYPE_CHECKING:
    from avalign.media.sources import Source

_DESCRIPTION = """\
Recognise words while they are spoken. A terminal shows live captions. Anything
else gets a JSON line for each final word, which never changes, and lines with
the key "partial" for guesses. Ctrl-C gives the last words, saves and ends."""

_EPILOG = """\
examples:
  avalign stream talk.mp4
  ffmpeg -v error -f pulse -i default -f wav - | avalign stream - -o talk.srt

exit status: 0 done or stopped, 1 failed, 2 wrong usage"""


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    model, *others = options.model or [None]
    if others:
        raise UsageError("give --model once")
    code = language(options.language).code

    from avalign.export.transcript import check_outputs

    check_outputs(options.output, [options.media])
    for path in options.output:
        check_writable(path.parent)
    # Before the model, so that what is said while it loads is kept.
    source = _open_source(options)

    from rich.console import Console

    from avalign.inference.live_transcriber import LiveTranscriber
    from avalign.workflows.stream import stream
    from avalign.workflows.stream_views import Captions, JsonLines

    live = LiveTranscriber(model, corrector=options.corrector, language=code, device=options.device)
    is_terminal = sys.stdout is not None and sys.stdout.isatty()
    view = Captions(Console()) if is_terminal else JsonLines()
    media = options.media if options.media.is_file() and not _is_stdin(options) else None
    if is_terminal and not media:
        view.remark("Listening. Ctrl-C ends it.")
    stream(source, live, view, video=not options.no_video, outputs=options.output, media=media)
    return 0


def _open_source(options: argparse.Namespace) -> "Source":
    from avalign.media.sources import FileSource, PipeSource

    path, choice = options.media, (options.audio_track, options.channel)
    if _is_stdin(options):
        if not sys.stdin or sys.stdin.isatty():
            raise UsageError("- reads WAV or Matroska from a pipe, and there is none; see --help")
        return PipeSource(sys.stdin.fileno(), "standard input", *choice)
    if path.is_fifo():
        return PipeSource(os.open(path, os.O_RDONLY), str(path), *choice)
    if path.is_dir():
        raise UsageError(f"{path}: is a folder; name one file, or use `avalign transcribe`")
    return FileSource(path, *choice)


def _is_stdin(options: argparse.Namespace) -> bool:
    return options.media == Path("-")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="avalign stream",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "media",
        type=Path,
        metavar="MEDIA",
        help="a sound or video file, or - for WAV or Matroska on standard input",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="at the end, save a .json, .TextGrid, .ctm, .csv, .srt, .vtt, .ass or .html file; "
        "may be repeated",
    )
    add_corrector_option(add_model_options(parser))
    add_recording_options(parser)
    return parser
