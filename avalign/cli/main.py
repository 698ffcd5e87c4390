"""The `avalign` command: picks a subcommand, and turns failures into exit statuses."""

import argparse
import atexit
import gc
import importlib
import sys

from avalign.errors import AvalignError, UsageError, explain

_OBJECTS_BETWEEN_COLLECTIONS = 50_000

COMMANDS = {
    "demo": "run the whole pipeline on a small synthetic corpus",
    "align": "time each word of a transcript",
    "transcribe": "recognise the words of a recording, and time them",
    "stream": "recognise words live, from a file or a pipe",
    "correct": "clean up a recogniser's text",
    "export": "convert a timed transcript to other formats",
    "chunk": "cut recordings into a training corpus",
    "run": "run every stage of a recipe",
    "prepare": "turn a corpus into a store of sound and mouth crops",
    "train": "train a model on a store",
    "lm": "train a language model on text, and tune its weights",
    "evaluate": "score a model, in noise if asked",
    "ablate": "find out what the lips contribute, and whether bad video hurts",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    command = _parser().parse_args(argv[:1]).command
    slow_the_collector()
    try:
        return importlib.import_module(f"avalign.cli.{command}").main(argv[1:])
    except (AvalignError, OSError) as error:
        print(f"avalign {command}: error: {explain(error)}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print(f"avalign {command}: interrupted", file=sys.stderr)
        return 130


def slow_the_collector() -> None:
    """At its usual pace, it takes a fifth of PyTorch's import, and another second at exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="avalign",
        usage="avalign COMMAND [--help | ARGUMENTS]",
        description=f"Audio-visual speech recognition and alignment.\n\ncommands:\n{listing}",
        epilog="exit status: 0 done, 1 failed, 2 wrong usage, 3 done except for listed files",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    return parser
