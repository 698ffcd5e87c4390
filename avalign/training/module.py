"""The thin Lightning wrapper: one step of training, on this process's shares of a batch."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn

from avalign.errors import ModelError
from avalign.models.network import Network
from avalign.seeds import generator_for
from avalign.training.batch import Batch
from avalign.training.budget import Budget
from avalign.training.losses import LOSSES, lip_loss_sums, loss_counts, loss_sums, loss_weight
from avalign.training.optimisers import build_optimiser
from avalign.training.parts import PartSchedule, recompute_in_backward
from avalign.training.settings import TrainSettings


class TrainingModule(LightningModule):
    def __init__(self, network: Network, budget: Budget, settings: TrainSettings) -> None:
        super().__init__()
        # Lightning's own accumulation gives a short pass the weight of a long one.
        self.automatic_optimization = False
        self.network, self.budget, self.settings = network, budget, settings
        self.schedule = PartSchedule(network, settings.trainer)
        if settings.trainer.recompute:
            recompute_in_backward(network)
        # A process with no share of a batch must still go backward, or the others would wait.
        self.idle = nn.Parameter(torch.zeros(()))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        optimiser = build_optimiser(self.network, self.settings.trainer, self.trainer.precision)
        optimiser.add_param_group({"params": [self.idle], "part": "idle"})
        return optimiser

    def progress(self, steps_ahead: float = 0) -> float:
        """By the first process's clock, so that all take the same steps at the same rates."""
        return self.trainer.strategy.broadcast(self.budget.progress(self.global_step + steps_ahead))

    def training_step(self, shares: list[Batch]) -> None:
        progress = self.progress(0.5)
        self.schedule.thaw(progress)
        groups = self.trainer.optimizers[0].param_groups
        rates = [self.schedule.rate(group["part"], progress) for group in groups]
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate
        means = self._add_gradients(shares, lips_alone=progress < self.schedule.lips_alone)
        weights = means.new_tensor([loss_weight(name, self.settings.loss) for name in LOSSES])
        total, *parts = torch.cat([(means * weights).sum()[None], means]).tolist()
        if not -torch.inf < total < torch.inf:
            raise ModelError(
                f"the loss is {total} at step {self.global_step}; "
                "lower trainer.learning_rate, or set trainer.precision=32-true"
            )
        named = {f"train/{name}": part for name, part in zip(LOSSES, parts, strict=True) if part}
        self.log_dict({"learning_rate": max(rates), "train/loss": total, **named}, batch_size=1)
        with self._full_precision():
            self.optimizers().step()  # type: ignore[union-attr]
        self.zero_grad()

    def on_before_optimizer_step(self, _: Any) -> None:
        if limit := self.settings.trainer.gradient_clip:
            nn.utils.clip_grad_norm_(self.network.parameters(), limit, foreach=True)

    def _add_gradients(self, shares: list[Batch], *, lips_alone: bool) -> Tensor:
        """Returns each loss's mean over the whole batch, whose gradient this leaves behind."""
        strategy, means = self.trainer.strategy, torch.zeros(len(LOSSES), device=self.device)
        own_counts = sum((loss_counts(share, self.network.settings) for share in shares), means)
        counts = strategy.reduce(own_counts.clone(), reduce_op="sum").clamp(min=1)
        for number, share in enumerate(shares or [None], 1):
            # Dropout too depends on the step alone, so that resuming changes nothing.
            keys = self.settings.seed, self.global_step, self.global_rank, number
            torch.manual_seed(generator_for("dropout", *keys).integers(2**31))
            terms = []
            for name, loss in (self._losses(share, lips_alone) if share else {}).items():
                mean = loss / counts[LOSSES.index(name)]
                means[LOSSES.index(name)] += mean.detach()
                terms.append(loss_weight(name, self.settings.loss) * mean)
            total = torch.stack(terms).sum() if terms else 0 * self.idle
            is_last = number >= len(shares)
            waiting = getattr(strategy, "block_backward_sync", nullcontext)
            with nullcontext() if is_last else waiting(), self._full_precision():
                # DDP averages over processes, and these are parts of one sum.
                self.manual_backward(total * self.trainer.world_size)
        return strategy.reduce(means, reduce_op="sum")

    def _losses(self, share: Batch, lips_alone: bool) -> dict[str, Tensor]:
        network, settings = self.network, self.settings.loss
        if lips_alone:
            return lip_loss_sums(network, network.see(share.inputs), share, settings)
        return loss_sums(network, share, settings)

    def _full_precision(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, enabled=False)
