import copy

import pytest
import torch

from avalign.training.budget import Budget, learning_rate_share
from avalign.training.optimisers import Muon


def test_muon_follows_pytorchs_muon_and_adamw():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(torch.nn.Linear(40, 64), torch.nn.Linear(64, 40))
    theirs, start = copy.deepcopy(ours), copy.deepcopy(ours)
    groups = [
        {"params": [layer.bias for layer in ours], "weight_decay": 0.0},
        {"params": [layer.weight for layer in ours], "weight_decay": 0.1, "muon": True},
    ]
    matrices, biases = [layer.weight for layer in theirs], [layer.bias for layer in theirs]
    optimisers = [
        Muon(groups, 0.01, torch.float32),
        torch.optim.Muon(matrices, 0.01, 0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(biases, 0.01, (0.9, 0.98), weight_decay=0),
    ]
    for _ in range(4):
        for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    for mine, other, first in zip(*(m.parameters() for m in (ours, theirs, start)), strict=True):
        # PyTorch's works in bfloat16.
        assert (mine - other).norm() < 0.03 * (other - first).norm()


def test_the_clock_leads_only_when_time_would_run_out_first():
    assert Budget(steps=100, minutes=10, spent_before_s=60).progress(50) == 0.5
    assert Budget(steps=100, minutes=10, spent_before_s=480).progress(50) == pytest.approx(
        0.8, 0.02
    )
    assert Budget(steps=100, minutes=10, spent_before_s=595).progress(50) == 1
    assert Budget(steps=100, minutes=None, spent_before_s=1e6).progress(50) == 0.5


def test_the_learning_rate_rises_then_falls_to_nothing():
    shares = [learning_rate_share(progress, warm_up=0.2) for progress in (0, 0.1, 0.2, 0.6, 1)]
    assert shares == pytest.approx([0, 0.5, 1, 0.5, 0])
