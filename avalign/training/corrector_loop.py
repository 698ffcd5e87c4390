"""Fine-tuning a corrector within a budget, from where it last stopped."""

import io
import time
from pathlib import Path
from pickle import UnpicklingError

import torch

from avalign.correction.tagger import Tagger
from avalign.errors import ModelError
from avalign.files import replacing
from avalign.progress import console, progress_bars
from avalign.training.budget import Budget, learning_rate_share
from avalign.training.corrector_lessons import Lessons, losses
from avalign.training.corrector_settings import CorrectorTrainer
from avalign.training.precision import has_bfloat16

_SAVE_EVERY_S = 120
_USUAL_WORDS_PER_PAIR = 24


def fit(
    tagger: Tagger, lessons: Lessons, settings: CorrectorTrainer, budget: Budget, checkpoint: Path
) -> int:
    """Train `tagger`, and return the steps that it has had in all."""
    optimiser = _optimiser(tagger, settings)
    rates = [group["lr"] for group in optimiser.param_groups]
    step = 0
    if checkpoint.exists():
        step, budget.spent_before_s = _resume(tagger, optimiser, checkpoint)
    device = tagger.spellings.device
    saved_s, recent = time.monotonic(), []
    tagger.eval()  # No pair is seen twice, so dropout would only slow the learning.
    with progress_bars() as bars:
        bar = bars.add_task("Training", total=1.0)
        while (progress := budget.progress(step + 0.5)) < 1:
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * learning_rate_share(progress, settings.warm_up)
            with torch.autocast(device.type, torch.bfloat16, _is_reduced(settings, device)):
                parts = losses(tagger, lessons.batch(step))
            loss = torch.stack([*parts.values()]).sum() / (
                settings.batch_pairs * _USUAL_WORDS_PER_PAIR
            )
            loss.backward()
            torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            step += 1
            recent.append(loss.item())
            bars.update(bar, completed=progress)
            if time.monotonic() - saved_s > _SAVE_EVERY_S:
                _save(tagger, optimiser, step, budget.spent_s, checkpoint)
                console.print(f"step {step}, {progress:.0%}: loss {sum(recent) / len(recent):.3f}")
                saved_s, recent = time.monotonic(), []
    _save(tagger, optimiser, step, budget.spent_s, checkpoint)
    return step


def _optimiser(tagger: Tagger, settings: CorrectorTrainer) -> torch.optim.Optimizer:
    groups = [
        {
            "params": [weight],
            "lr": settings.learning_rate * float(weight.detach().square().mean().sqrt())
            if name.startswith("encoder.")
            else settings.head_learning_rate,
        }
        for name, weight in tagger.named_parameters()
        if weight.requires_grad
    ]
    return torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)


def _is_reduced(settings: CorrectorTrainer, device: torch.device) -> bool:
    if settings.precision != "auto":
        return settings.precision == "bf16-mixed"
    return has_bfloat16(device.type)


def _save(
    tagger: Tagger, optimiser: torch.optim.Optimizer, step: int, spent_s: float, path: Path
) -> None:
    state = {"tagger": tagger.state_dict(), "optimiser": optimiser.state_dict()}
    # PyTorch's own writer reports a full disk as an internal error.
    torch.save(state | {"step": step, "spent_s": spent_s}, saved := io.BytesIO())
    with replacing(path) as scratch:
        scratch.write_bytes(saved.getbuffer())


def _resume(tagger: Tagger, optimiser: torch.optim.Optimizer, path: Path) -> tuple[int, float]:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        tagger.load_state_dict(state["tagger"])
        optimiser.load_state_dict(state["optimiser"])
    except (RuntimeError, KeyError, EOFError, UnpicklingError) as error:
        raise ModelError(f"{path}: damaged; delete it to train from the start") from error
    return state["step"], state["spent_s"]
