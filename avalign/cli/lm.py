"""`avalign lm`: train a language model on text, and tune its weights."""

import argparse
from pathlib import Path

from avalign.cli.file_options import at_least, check_writable

_EXAMPLES = """\
examples:
  avalign lm train books.txt minutes.txt -o my_lm
  avalign lm tune my_lm checked_talks/
  avalign transcribe talk.mp4 --lm my_lm"""


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    options.job(options)
    return 0


def _train(options: argparse.Namespace) -> None:
    check_writable(options.output)

    from avalign.workflows.language_model import train_language_model

    model = train_language_model(options.text, options.output, options.overwrite)
    print(
        f"{options.output}: {len(model.starts):,} words, {len(model.words.symbols) - 1:,} n-grams"
    )


def _tune(options: argparse.Namespace) -> None:
    check_writable(options.lm)

    from avalign.workflows.language_model import tune_language_model
    from avalign.workflows.lm_tuning import LM_WEIGHTS, WORD_BONUSES

    tuning = tune_language_model(
        options.lm, options.model, options.data, device=options.device, limit=options.limit
    )
    print(f"WER % on {tuning.words.sum():,} words, by weight (down) and word bonus (across)")
    print(" " * 5, *(f"{bonus:6g}" for bonus in WORD_BONUSES))
    for weight, rates in zip(LM_WEIGHTS, tuning.wer, strict=True):
        print(f"{weight:5g}", *(f"{rate:6.2f}" for rate in rates))
    best = tuning.best
    print(f"Saved in {options.lm}: weight {best.lm_weight:g}, word bonus {best.word_bonus:g}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="avalign lm",
        description="Make a language model for `transcribe --lm` and `evaluate decode.lm=`.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    jobs = parser.add_subparsers(required=True)

    summary = "learn a word n-gram model from text"
    train = jobs.add_parser("train", help=summary, description=summary)
    train.set_defaults(job=_train)
    train.add_argument(
        "text",
        type=Path,
        nargs="+",
        metavar="TEXT",
        help="plain text, subtitles, a timed transcript, or a store (its training split)",
    )
    train.add_argument(
        "-o", "--output", type=Path, required=True, metavar="LM", help="the folder to write"
    )
    train.add_argument("--overwrite", action="store_true", help="replace a language model in LM")

    summary = "find the weights that suit a recogniser, and keep them in LM"
    tune = jobs.add_parser("tune", help=summary, description=summary)
    tune.set_defaults(job=_tune)
    tune.add_argument("lm", type=Path, metavar="LM", help="the folder that `lm train` wrote")
    tune.add_argument(
        "data",
        type=Path,
        metavar="DATA",
        help="a folder of recordings with their transcripts, or a store, whose val split is read",
    )
    tune.add_argument("--model", metavar="RUN|HUB_ID", help="default: as for `transcribe`")
    tune.add_argument("--device", default="auto", help="auto (the default), cpu, cuda and so on")
    tune.add_argument("--limit", type=at_least(1), metavar="N", help="use only N recordings")
    return parser
