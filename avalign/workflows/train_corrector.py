"""`avalign train experiment=corrector`: from clean text to a corrector's folder."""

from dataclasses import asdict, dataclass
from itertools import chain, islice
from pathlib import Path

import torch
from pydantic import TypeAdapter
from transformers import T5EncoderModel

from avalign.correction.clues import Speller
from avalign.correction.folder import CARD_FILE, TOKENIZER_FILE, WEIGHTS_FILE, save_corrector
from avalign.correction.lexicon import Lexicon
from avalign.correction.pairs import CleanText, real_pairs
from avalign.correction.tagger import Tagger
from avalign.data.fingerprints import fingerprint
from avalign.errors import TextError
from avalign.files import file_digest, write_json
from avalign.inference.correctors import read_t5
from avalign.inference.loading import choose_device
from avalign.progress import console
from avalign.training.budget import Budget
from avalign.training.corrector_lessons import Lessons
from avalign.training.corrector_loop import fit
from avalign.training.corrector_margin import safe_margin
from avalign.training.corrector_settings import CorrectorSettings
from avalign.workflows.output_folder import claimed, remove
from avalign.workflows.run_folder import REPORT_FILE, start_or_resume

CHECKPOINT_FILE = "checkpoint.pt"

_OWN_FILES = (CARD_FILE, WEIGHTS_FILE, TOKENIZER_FILE, CHECKPOINT_FILE)
_TRAINING_SHARE = 0.97
_FEWEST_WORDS = 200
_MOST_MARGIN_PASSAGES, _FEWEST_MARGIN_PASSAGES = 600, 40


@dataclass(frozen=True)
class CorrectorReport:
    """Written last, so it also marks a run as finished."""

    steps: int
    pairs: int
    minutes: float
    margin: float


def train_corrector(settings: CorrectorSettings) -> CorrectorReport:
    """Start the run, resume it, or return its report if it has finished."""
    trainer, out = settings.trainer, settings.out
    budget = Budget(trainer.steps, trainer.max_minutes)
    digests = [_digest(path) for path in (settings.text, *settings.pairs)]
    # Whatever is wrong with the settings should come out before the folder records them.
    text, real = CleanText(settings.text, 0, _TRAINING_SHARE), real_pairs(settings.pairs)
    torch.manual_seed(settings.seed)
    tagger = _untrained(settings.pretrained, text, [t.word for pair in real for t in pair.clean])
    tagger.to(choose_device(trainer.device))
    with claimed(out):
        start_or_resume(settings, fingerprint(digests), _OWN_FILES)
        if (out / REPORT_FILE).exists():
            console.print(f"{out} has already finished training.")
            return TypeAdapter(CorrectorReport).validate_json((out / REPORT_FILE).read_bytes())
        size = trainer.batch_pairs
        lessons = Lessons(tagger, text, real, settings.pairs_share, size, settings.seed)
        steps = fit(tagger, lessons, trainer, budget, out / CHECKPOINT_FILE)
        # A short run has no time for a long look.
        passages = min(max(steps // 5, _FEWEST_MARGIN_PASSAGES), _MOST_MARGIN_PASSAGES)
        kept_back = CleanText(settings.text, _TRAINING_SHARE, 1)
        margin = safe_margin(tagger, kept_back, settings.harm_share, passages)
        save_corrector(out, tagger, margin)
        report = CorrectorReport(steps, steps * size, round(budget.spent_s / 60, 2), margin)
        write_json(out / REPORT_FILE, asdict(report))
        remove(out, [CHECKPOINT_FILE])
    return report


def _untrained(pretrained: str, text: CleanText, real_words: list[str]) -> Tagger:
    plain = islice(filter(str.isascii, text.words()), _FEWEST_WORDS)
    if len(list(plain)) < _FEWEST_WORDS:
        raise TextError(
            f"{text.path}: has under {_FEWEST_WORDS} English words; give a few books' worth"
        )
    encoder, tokenizer = read_t5(pretrained, T5EncoderModel)
    ranks = tokenizer.get_vocab()
    whole = [piece[1:] for piece in sorted(ranks, key=ranks.get) if piece.startswith("▁")]
    further = [word for word in whole if word.islower() and len(word) > 2]
    lexicon = Lexicon.of(chain(text.words(), real_words), further)
    return Tagger(encoder, Speller(tokenizer.backend_tokenizer), lexicon)


def _digest(path: Path) -> str:
    if not path.is_file():
        raise TextError(f"{path}: no such file")
    return file_digest(path)
