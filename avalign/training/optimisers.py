"""The optimisers. Muon reaches AdamW's accuracy in fewer steps, which small budgets need."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from avalign.models.network import Network
from avalign.training.parts import pretrained_parts
from avalign.training.settings import TrainerSettings

_BETAS = (0.9, 0.98)
_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_SMALLEST_MATRIX_SIDE = 32


def build_optimiser(
    network: Network, settings: TrainerSettings, precision: str
) -> torch.optim.Optimizer:
    """Each of its groups names the `part` of the network that it belongs to."""
    groups = []
    for name, part in network.named_children():
        layers = (m for m in part.modules() if isinstance(m, nn.Linear | nn.Conv2d))
        large = {
            m.weight for m in layers if min(m.weight.flatten(1).shape) >= _SMALLEST_MATRIX_SIDE
        }
        learning = [parameter for parameter in part.parameters() if parameter.requires_grad]
        matrices = {
            "params": [parameter for parameter in learning if parameter in large],
            "weight_decay": settings.weight_decay,
            # Pretrained weights stay with the optimiser that made them.
            "muon": settings.optimiser == "muon" and name not in pretrained_parts(network),
        }
        others = {"params": [p for p in learning if p not in large], "weight_decay": 0.0}
        groups += [group | {"part": name} for group in (others, matrices) if group["params"]]
    dtype = torch.bfloat16 if precision == "bf16-mixed" else torch.float32
    # The fused step would undo float16's loss scaling itself, too late for clipping and Muon.
    return Muon(groups, settings.learning_rate, dtype, fused=precision != "16-mixed")


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for the groups that are marked `muon`, and AdamW for the others.

    PyTorch's own Muon would be a second optimiser, takes no convolutions, and works through its
    matrices one by one in bfloat16, which is slow on a CPU.
    """

    def __init__(
        self, groups: Iterable[dict[str, Any]], rate: float, dtype: torch.dtype, fused: bool = False
    ) -> None:
        super().__init__(groups, rate, _BETAS, foreach=not fused, fused=fused)
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        by_shape = defaultdict(list)
        for group in self.param_groups:
            for matrix in group["params"] if group.get("muon") else []:
                if matrix.grad is not None:
                    by_shape[matrix.flatten(1).shape].append((matrix, group))
        for (rows, columns), members in by_shape.items():
            updates = _orthogonalise(torch.stack([self._momentum(m) for m, _ in members]))
            # This scale gives updates the size of AdamW's, so that one learning rate serves both.
            scale = 0.2 * max(rows, columns) ** 0.5
            for (matrix, group), update in zip(members, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(update.reshape(matrix.shape), alpha=group["lr"] * scale)
                # AdamW passes over a parameter that has no gradient.
                matrix.grad = None
        super().step()
        return loss

    def _momentum(self, matrix: Tensor) -> Tensor:
        assert matrix.grad is not None
        state = self.state[matrix]
        if not state:
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
        state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
        return matrix.grad.lerp(state["momentum"], _MOMENTUM).flatten(1).to(self.dtype)


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of each of (count, rows, columns) matrices close to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT.contiguous()).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear
        )
    return x
