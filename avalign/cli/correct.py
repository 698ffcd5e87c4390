"""`avalign correct`: clean up recognised text, line for line."""

import argparse
import io
import sys
from pathlib import Path

from avalign.errors import TextError
from avalign.files import read_text

_LINES_AT_A_TIME = 128


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    text = _piped_text() if options.text == "-" else read_text(Path(options.text))
    lines = [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]

    from avalign.correction.corrector import correct_lines
    from avalign.inference.correctors import load_corrector
    from avalign.progress import with_progress

    corrector = load_corrector(options.model, device=options.device, prefix=options.prefix)
    for first in with_progress(range(0, len(lines), _LINES_AT_A_TIME), "Correcting"):
        corrected = correct_lines(corrector, lines[first : first + _LINES_AT_A_TIME])
        # UTF-8, as on stdin, since the locale's encoding may lack some of the text's letters.
        sys.stdout.buffer.write("".join(f"{line}\n" for line in corrected).encode())
        sys.stdout.buffer.flush()
    return 0


def _piped_text() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise TextError("stdin: not UTF-8 text; convert it, or name the file instead") from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="avalign correct",
        description="Correct recognised English text. Each line in gives one line on stdout.",
        epilog="example: avalign correct --model runs/corrector raw.txt > clean.txt",
    )
    add = parser.add_argument
    add("text", nargs="?", default="-", metavar="TEXT_FILE", help="or - for stdin (the default)")
    add(
        "--model",
        required=True,
        metavar="RUN|HUB_ID",
        help="a run of `avalign train experiment=corrector`, or a T5 corrector's folder or hub id",
    )
    add("--prefix", default="", help='what a hub model expects before a text, such as "grammar: "')
    add("--device", default="auto", help="auto (the default), cpu, cuda, cuda:1 and so on")
    return parser
