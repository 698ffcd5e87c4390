"""`avalign transcribe`: recognise the words of a recording, and time them."""

from functools import partial

from avalign.cli.file_options import add_corrector_option
from avalign.cli.timing import make_parser, run

_DESCRIPTION = """\
Recognise the words of a recording, and time them. The default model writes
lower-case words; a Whisper model adds capitals and punctuation."""

_EXAMPLES = """\
  avalign transcribe talk.mp4 -o talk.json
  avalign transcribe talk.mp4 --model openai/whisper-small -o talk.srt
  avalign transcribe talk.mp4 --lm my_lm --corrector runs/corrector -o talk.srt
  avalign transcribe talks/ -o timed/ --format vtt"""


def main(argv: list[str]) -> int:
    parser = make_parser("transcribe", _DESCRIPTION, _EXAMPLES)
    text = parser.add_argument_group("text").add_argument
    text("--lm", metavar="FOLDER", help="a language model that `avalign lm train` made")
    number = partial(text, type=float, metavar="X")
    number("--lm-weight", help="its weight (default: as `avalign lm tune` found, or else 0.5)")
    number("--word-bonus", help="what each word gains with it (default: as tuned, or else 1)")
    add_corrector_option(text)
    return run(parser.parse_args(argv), with_text=False)
