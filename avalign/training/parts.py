"""A network's parts, such as `video_encoder`: when each learns, and how fast."""

from collections.abc import Iterable
from functools import partial

from torch import nn
from torch.utils.checkpoint import checkpoint

from avalign.errors import UsageError
from avalign.models.gated_wav2vec2 import GatedWav2Vec2
from avalign.models.gated_whisper import GatedWhisper
from avalign.models.network import Network
from avalign.training.budget import learning_rate_share
from avalign.training.settings import TrainerSettings

LIP_PARTS = ("lip_front_end", "video_encoder", "lip_ctc_head", "action_unit_head")


def parts_of(network: Network) -> dict[str, nn.Module]:
    return {name: part for name, part in network.named_children() if list(part.parameters())}


def refuse_unknown_parts(names: Iterable[str], network: Network, where: str) -> None:
    for name in names:
        if name not in (parts := parts_of(network)):
            raise UsageError(f"{where} has no part '{name}'; it has {', '.join(parts)}")


def pretrained_parts(network: Network) -> tuple[str, ...]:
    if isinstance(network, GatedWav2Vec2):
        return "audio_front_end", "audio_encoder", "fused_encoder", "ctc_head"
    if isinstance(network, GatedWhisper):
        return "audio_front_end", "audio_encoder", "whisper_decoder"
    return ()


class PartSchedule:
    """A part's learning rate rises and falls over the share of the run in which it learns."""

    def __init__(self, network: Network, settings: TrainerSettings) -> None:
        refuse_unknown_parts([*settings.frozen_until, *settings.rate_factors], network, "the model")
        self._parts, self._settings = parts_of(network), settings
        self._learnable = {
            name: [parameter for parameter in part.parameters() if parameter.requires_grad]
            for name, part in self._parts.items()
        }
        both_streams = network.settings.audio and network.settings.video
        self.lips_alone = settings.lips_alone if both_streams else 0.0
        if all(self._start(name) >= 1 for name in self._parts):
            raise UsageError("trainer.frozen_until leaves nothing to train")
        # The optimiser and DDP then see all that will ever learn, and nothing else.
        self.thaw(progress=1 - 1e-9)

    def thaw(self, progress: float) -> None:
        """Let the parts learn whose time has come. The others keep their statistics, too."""
        for name, part in self._parts.items():
            learns = self._start(name) <= min(progress, 1 - 1e-9)
            if part.training != learns:
                part.train(learns)
            for parameter in self._learnable[name]:
                parameter.requires_grad = learns

    def rate(self, name: str, progress: float) -> float:
        start, settings = self._start(name), self._settings
        share = learning_rate_share(max(progress - start, 0) / (1 - start), settings.warm_up)
        return settings.learning_rate * settings.rate_factors.get(name, 1.0) * share

    def _start(self, name: str) -> float:
        earliest = 0.0 if name in LIP_PARTS else self.lips_alone
        return max(self._settings.frozen_until.get(name, 0.0), earliest)


def recompute_in_backward(network: Network) -> None:
    """Keep only each layer's input, and compute the rest again when its gradient is due."""
    stacks = [module for module in network.modules() if isinstance(module, nn.ModuleList)]
    layers = [layer for stack in stacks for layer in stack]
    if network.settings.video and network.settings.video.front_end == "resnet18":
        trunk = network.get_submodule("lip_front_end.trunk")
        layers += [stage for stage in trunk.children() if isinstance(stage, nn.Sequential)]
    for layer in layers:
        layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
