"""A recipe's language model: learnt from its training transcripts, and tuned for each run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from avalign.data.fingerprints import fingerprint
from avalign.data.store import TRAINING_SPLITS, Store
from avalign.decoding.settings import DecodeSettings
from avalign.files import file_digest, write_text
from avalign.models.folder import WEIGHTS_FILE
from avalign.progress import console
from avalign.training.settings import TrainSettings
from avalign.workflows.ablation_plan import ANY_NUMBER
from avalign.workflows.language_model import is_tuned, train_language_model, tune_language_model

_SOURCES_FILE = "sources.txt"
_TUNINGS_FOLDER = "tuned_for"


@dataclass(frozen=True)
class LanguageModelPlan:
    train: bool
    texts: Annotated[list[Path], ANY_NUMBER]
    """To learn from besides the training transcripts."""


def tuned_decoding(
    plan: LanguageModelPlan, decode: DecodeSettings, runs: Sequence[TrainSettings], folder: Path
) -> DecodeSettings:
    """`decode` for runs that are compared, so all of them get the language model, or none does."""
    takes_none = decode.method == "greedy" or any(run.tunes_whisper for run in runs)
    if not plan.train or decode.lm or takes_none:
        return decode
    _learn_once(folder, Store(runs[0].store), plan.texts)
    for run in runs:
        _tune_once(folder, run, decode)
    return replace(decode, lm=folder)


def _learn_once(folder: Path, store: Store, texts: Sequence[Path]) -> None:
    record = folder / _SOURCES_FILE
    now = fingerprint(store.fingerprint(store.split(*TRAINING_SPLITS)), *map(file_digest, texts))
    earlier = record.read_text() if record.exists() else None
    if earlier != now:
        # Only a model that a recipe made is replaced.
        if not folder.exists():
            write_text(record, earlier := "unfinished")
        train_language_model([store.folder, *texts], folder, overwrite=earlier is not None)
        write_text(record, now)


def _tune_once(folder: Path, run: TrainSettings, decode: DecodeSettings) -> None:
    """The language model knows a run only by its folder, which may have been trained anew."""
    model, record = str(run.out), folder / _TUNINGS_FOLDER / f"{run.out.name}.txt"
    now = fingerprint(file_digest(run.out / WEIGHTS_FILE), decode)
    if not (is_tuned(folder, model) and record.exists() and record.read_text() == now):
        console.print(f"Tuning the language model's weights for {run.out.name}")
        tune_language_model(folder, model, run.store, decode, run.trainer.device, run.limit)
        write_text(record, now)
