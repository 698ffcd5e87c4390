"""What a run keeps as it goes: its best model, a checkpoint to resume from, and the time."""

import math
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, Trainer
from torch.utils.data import DataLoader

from avalign.errors import Stopped
from avalign.files import replacing
from avalign.models.folder import ModelCard, save_model
from avalign.orphans import outlast_sigterm
from avalign.progress import progress_bars
from avalign.timeline import Seconds
from avalign.training.averaging import Snapshots
from avalign.training.budget import Forecast
from avalign.training.module import TrainingModule
from avalign.training.ranks import from_all_ranks, take_first_ranks
from avalign.training.validation import ValidationSet, recognise, scores_of

CHECKPOINT_FILE = "last.ckpt"

_CHECKPOINT_EVERY_S = 600
_WORTH_AN_ESTIMATE_S = 3600


class Keeper(Callback):
    """Validates at even shares of the budget and at its end, and keeps the lowest CER.

    Every process makes the same decisions, and the first one writes the files.
    """

    def __init__(
        self, folder: Path, card: ModelCard, module: TrainingModule, validation: ValidationSet
    ) -> None:
        self._folder, self._card, self._module = folder, card, module
        self._validation, self._settings = validation, module.settings.trainer
        self._snapshots = Snapshots(folder, self._settings.average)
        self._saved_s: Seconds = 0.0
        self._bars = progress_bars()
        self._bar = self._bars.add_task("Training", total=1.0)
        self._forecast = Forecast(module.budget)
        self._told_to_stop = False
        self.workers = 0
        self.validated = 0
        self.best: dict[str, float] = {"cer": math.inf}

    def on_train_start(self, trainer: Trainer, _: Any) -> None:
        # Lightning's own handler talks to the other processes in mid-step, which can hang them all.
        with suppress(ValueError):  # Only the main thread has signals.
            signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_told_to_stop", True))
        if trainer.is_global_zero:
            self._bars.start()
        # A run that was killed after its last validation has no step left to take.
        trainer.should_stop = self.validated >= self._settings.validations

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        progress, lips_alone = self._module.progress(), self._module.schedule.lips_alone
        self._bars.update(self._bar, completed=progress)
        trainer.should_stop = progress >= 1
        if progress > lips_alone and trainer.is_global_zero:
            left_s = self._forecast.after(trainer.global_step)
            if left_s and left_s > _WORTH_AN_ESTIMATE_S:
                self._bars.console.print(f"At this pace, {left_s / 3600:.1f} h of training remain.")
        # While the lips learn alone, the model's output cannot change.
        due = math.floor((progress - lips_alone) / (1 - lips_alone) * self._settings.validations)
        if validates := due > self.validated:
            self.validated = due
            scores = self._keep_if_best(trainer, f"step {trainer.global_step}")
            if self._snapshots.offer(trainer.global_step, scores["cer"]) and trainer.is_global_zero:
                self._snapshots.save(trainer.global_step, self._module.network)
            for logger in trainer.loggers:
                logger.log_metrics({f"val/{n}": v for n, v in scores.items()}, trainer.global_step)
        own = self._module.budget.spent_s - self._saved_s > _CHECKPOINT_EVERY_S, self._told_to_stop
        overdue, stops = map(any, zip(*from_all_ranks([own]), strict=True))
        if validates or overdue or stops:
            self._save_checkpoint(trainer)
        if stops:
            raise Stopped.early(self._folder)

    def on_train_end(self, trainer: Trainer, _: Any) -> None:
        if (count := len(self._snapshots.cers)) > 1:
            if trainer.is_global_zero:
                self._module.network.load_state_dict(self._snapshots.mean())
            take_first_ranks(self._module.network.parameters())
            self._keep_if_best(trainer, f"the mean of {count} checkpoints", averaged=count)
        self._bars.stop()
        if any(from_all_ranks([self._told_to_stop])):
            raise Stopped.early(self._folder)

    def on_exception(self, *_: Any) -> None:
        self._bars.stop()

    def state_dict(self) -> dict[str, Any]:
        state = {"validated": self.validated, "best": self.best, "spent_s": self._saved_s}
        return state | {"snapshots": self._snapshots.cers}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.validated, self.best = state_dict["validated"], state_dict["best"]
        self._module.budget.spent_before_s = self._saved_s = state_dict["spent_s"]
        self._snapshots.cers = state_dict["snapshots"]

    def _keep_if_best(self, trainer: Trainer, name: str, **facts: float) -> dict[str, float]:
        scores = self._validate(trainer)
        if is_best := self._is_best(scores):
            self.best = {"step": trainer.global_step, **facts, **scores}
        if trainer.is_global_zero:
            if is_best:
                save_model(self._folder, self._card, self._module.network)
            self._bars.console.print(
                f"{name}, {self._module.budget.spent_s / 60:.1f} min: validation "
                f"CER {scores['cer']:.1f}%, clean WER {scores['wer_clean']:.1f}%"
                + (" (best)" if is_best else "")
            )
        return scores

    def _validate(self, trainer: Trainer) -> dict[str, float]:
        network, device = self._module.network.eval(), self._module.device
        # Each process has its own batch statistics, and the first one's are those that are saved.
        take_first_ranks(network.buffers())
        own = range(trainer.global_rank, len(self._validation), trainer.world_size)
        batches = DataLoader(
            self._validation,
            None,
            sampler=own,
            num_workers=self.workers,
            worker_init_fn=outlast_sigterm,
        )
        with trainer.precision_plugin.val_step_context():
            heard = [
                row for batch in batches for row in recognise(network, self._card, batch, device)
            ]
        network.train()
        return scores_of(from_all_ranks(heard))

    def _is_best(self, scores: dict[str, float]) -> bool:
        # A tie goes to the later model, which has had more training.
        return scores["cer"] <= self.best["cer"]

    def _save_checkpoint(self, trainer: Trainer) -> None:
        self._saved_s = self._module.budget.spent_s
        if not trainer.is_global_zero:
            trainer.save_checkpoint(self._folder / CHECKPOINT_FILE, weights_only=False)
            return
        with replacing(self._folder / CHECKPOINT_FILE) as scratch:
            trainer.save_checkpoint(scratch, weights_only=False)
        self._snapshots.tidy()
