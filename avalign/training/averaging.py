"""The few best weights of a run, kept on disk so that their mean can be tried at its end."""

from dataclasses import dataclass, field
from pathlib import Path

import safetensors.torch
from torch import Tensor

from avalign.models.folder import save_weights
from avalign.models.network import Network

SNAPSHOT_FOLDER = "snapshots"


@dataclass
class Snapshots:
    run: Path
    most: int
    cers: dict[int, float] = field(default_factory=dict)
    """By step."""

    def offer(self, step: int, cer: float) -> bool:
        """Whether these weights are among the best so far. A tie goes to the later ones."""
        ranked = sorted((self.cers | {step: cer}).items(), key=lambda pair: (pair[1], -pair[0]))
        self.cers = dict(ranked[: self.most])
        return self.most > 1 and step in self.cers

    def save(self, step: int, network: Network) -> None:
        save_weights(self._path(step), network)

    def tidy(self) -> None:
        """Only once a checkpoint no longer names them may the beaten ones go."""
        for path in set((self.run / SNAPSHOT_FOLDER).glob("*")) - set(map(self._path, self.cers)):
            path.unlink()

    def mean(self) -> dict[str, Tensor]:
        first, *others = map(self._path, sorted(self.cers))
        mean = safetensors.torch.load_file(first)
        for count, path in enumerate(others, 2):
            for name, value in safetensors.torch.load_file(path).items():
                mean[name] = (
                    mean[name].lerp(value, 1 / count) if value.is_floating_point() else value
                )
        return mean

    def _path(self, step: int) -> Path:
        return self.run / SNAPSHOT_FOLDER / f"{step}.safetensors"
