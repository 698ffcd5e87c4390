"""What `align` and `transcribe` do alike: everything but where the words come from."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from avalign.cli.file_options import add_file_options, check_writable, file_settings
from avalign.errors import UsageError

if TYPE_CHECKING:
    from avalign.workflows.timing import FileSettings

_FORMATS = "json, TextGrid, ctm, csv, srt, vtt, ass or html"


def make_parser(command: str, description: str, examples: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"avalign {command}",
        description=description,
        epilog=f"examples:\n{examples}\n\n"
        "exit status: 0 done, 1 failed, 2 wrong usage, 3 done except for listed files",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "media", type=Path, metavar="MEDIA", help="a sound or video file, or a folder of them"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help=f"a file that ends in {_FORMATS}; may be repeated (default: JSON on stdout). "
        "For a folder, the folder to write to",
    )
    parser.add_argument(
        "--format",
        action="append",
        default=[],
        help="for a folder, the extension of its outputs; may be repeated (default: json)",
    )
    add_file_options(parser)
    return parser


def run(options: argparse.Namespace, *, with_text: bool) -> int:
    return (_folder if options.media.is_dir() else _one_file)(options, with_text)


def _one_file(options: argparse.Namespace, with_text: bool) -> int:
    from avalign.export.json_format import json_text
    from avalign.export.transcript import check_outputs
    from avalign.progress import console
    from avalign.workflows.folder_sources import source_for

    source = source_for(options.media, options.transcript if with_text else None)
    text = source.require_text() if with_text else None
    extensions = {path.suffix[1:].lower() for path in options.output} or {"json"}
    if options.shard[1] > 1 or not extensions.issuperset(map(str.lower, options.format)):
        raise UsageError("--format and --shard are for a folder; for one file, use -o NAME.srt")
    check_outputs(options.output, filter(None, [options.media, text]))
    _check_models(options, extensions)
    for path in options.output:
        check_writable(path.parent)
    settings = _settings(options, with_text)

    from avalign.workflows.timing import save, time_file

    transcripts = time_file(options.media, text, settings)
    for note in dict.fromkeys(note for transcript in transcripts for note in transcript.notes):
        console.print(f"{options.media}: {note}")
    for path in options.output:
        save(transcripts, path)
        print(path)
    if not options.output:
        # JSON is UTF-8, whatever the terminal's encoding.
        sys.stdout.buffer.write(json_text(transcripts[0]).encode())
    return 0


def _folder(options: argparse.Namespace, with_text: bool) -> int:
    from avalign.export.transcript import FORMATS
    from avalign.workflows.folder_sources import find_sources

    spellings = {name.lower(): name for name in FORMATS}
    asked = [name.lower().lstrip(".") for name in options.format or ["json"]]
    if unknown := [name for name in asked if name not in spellings]:
        raise UsageError(f"unknown --format {unknown[0]!r}; choose from {_FORMATS}")
    if with_text and options.transcript:
        raise UsageError("in a folder, each recording has a transcript of its own name; give none")
    if len(options.output) != 1:
        raise UsageError(f"{options.media}: is a folder, so name one folder to write to with -o")
    out = options.output[0]
    if out.suffix[1:].lower() in spellings and not out.is_dir():
        raise UsageError(f"{out}: expected a folder; choose the kind of file with --format")
    _check_models(options, set(asked))
    check_writable(out)
    settings = _settings(options, with_text)

    from avalign.workflows.folder_timing import FolderJob

    formats = tuple(spellings[name] for name in asked)
    job = FolderJob(settings, out, formats, with_text, options.overwrite)
    return job.run(find_sources(options.media, out, options.shard))


def _settings(options: argparse.Namespace, with_text: bool) -> "FileSettings":
    settings = file_settings(options)
    if with_text:
        return settings

    from avalign.decoding.settings import DecodeSettings

    decode = DecodeSettings.with_lm(options.lm, options.lm_weight, options.word_bonus)
    return replace(settings, decode=decode, corrector=options.corrector)


def _check_models(options: argparse.Namespace, extensions: set[str]) -> None:
    if len(options.model or []) > (2 if "html" in extensions else 1):
        raise UsageError("give --model once, or twice with an .html output to compare two models")
