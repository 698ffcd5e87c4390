"""The flags that `align`, `transcribe` and `chunk` share."""

import argparse
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from avalign.errors import UsageError
from avalign.text.languages import LANGUAGES, language

if TYPE_CHECKING:
    from avalign.workflows.timing import FileSettings

AddOption = Callable[..., argparse.Action]


def add_model_options(parser: argparse.ArgumentParser) -> AddOption:
    model = parser.add_argument_group("model").add_argument
    model(
        "--model",
        action="append",
        metavar="RUN|HUB_ID",
        help=f"one of your runs, a model folder or a hub id (English: {LANGUAGES['en'].model})",
    )
    model(
        "--language",
        default="en",
        metavar="CODE",
        help=f"picks number words, sentence rules and the default model: {', '.join(LANGUAGES)}",
    )
    model("--device", default="auto", help="auto (the default), cpu, cuda, cuda:1 and so on")
    return model


def add_corrector_option(add: AddOption) -> None:
    add(
        "--corrector",
        metavar="RUN|HUB_ID",
        help="a text corrector, which mends the recognised words and adds case and punctuation",
    )


def add_recording_options(parser: argparse.ArgumentParser) -> AddOption:
    media = parser.add_argument_group("recording").add_argument
    number = partial(media, type=at_least(0), metavar="N")
    number("--audio-track", default=0, help="the audio track to use, from 0")
    number("--channel", help="use only this channel, from 0 (default: the mean of all)")
    media("--no-video", action="store_true", help="use the sound only, which is quicker")
    return media


def add_file_options(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    add_recording_options(parser)(
        "--face",
        type=at_least(0),
        metavar="N",
        help="give the words to this face, from 0 (default: whoever speaks)",
    )
    folder = parser.add_argument_group("folders").add_argument
    folder("--jobs", type=at_least(1), default=1, metavar="N", help="files at a time (default: 1)")
    folder(
        "--shard",
        type=_shard,
        default=(1, 1),
        metavar="I/N",
        help="do share I of N of the files, such as 2/8; shards may write to one folder",
    )
    folder("--overwrite", action="store_true", help="redo the files that are done")


def file_settings(options: argparse.Namespace) -> "FileSettings":
    if options.no_video and options.face is not None:
        raise UsageError("--face needs the video; leave out either it or --no-video")
    code = language(options.language).code

    from avalign.workflows.timing import FileSettings

    return FileSettings(
        models=tuple(options.model or [None]),
        language=code,
        device=options.device,
        audio_track=options.audio_track,
        channel=options.channel,
        video=not options.no_video,
        face=options.face,
        jobs=options.jobs if options.media.is_dir() else 1,
    )


def check_writable(folder: Path) -> None:
    """Refuse, before any long work, a folder that can be neither written to nor made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise UsageError(f"{nearest}: is a file, where the output needs a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise UsageError(f"{nearest}: cannot be written to; choose another place for the output")


def at_least(lowest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < lowest:
            raise argparse.ArgumentTypeError(f"expected a whole number from {lowest}, got {text!r}")
        return int(text)

    return parse


def _shard(text: str) -> tuple[int, int]:
    """0/N is N/N, so that counting from 0 and counting from 1 both cover every file once."""
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", text)
    if not match or int(match[1]) > int(match[2]):
        raise argparse.ArgumentTypeError(f"expected I/N with I up to N, such as 2/8, got {text!r}")
    return int(match[1]), int(match[2])
