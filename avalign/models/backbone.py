"""What a run keeps of the transformers model that it started from, beside the weights."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from avalign.errors import ModelError
from avalign.models.attention import attend, split_heads

FAMILIES = {"wav2vec2": ("wav2vec2", "hubert", "unispeech-sat"), "whisper": ("whisper",)}

_NAMED_CHOICES = {
    "activation_function",
    "feat_extract_activation",
    "feat_extract_norm",
    "hidden_act",
}


@dataclass(frozen=True)
class Backbone:
    model_type: str
    config: dict[str, Any]
    standardises: bool = False
    """Whether wav2vec2 was trained on sound with a mean of 0 and a variance of 1."""
    tokenizer: str = ""
    """Whisper's, as the tokenizers library saves it."""
    suppressed: tuple[int, ...] = ()
    """The tokens that Whisper never writes."""
    multilingual: bool = False

    def build(self) -> Any:
        """The transformers model without its head, and with its weights unset."""
        from transformers import AutoConfig, AutoModel
        from transformers.initialization import no_init_weights

        if not any(self.model_type in types for types in FAMILIES.values()):
            raise ModelError(f"the backbone '{self.model_type}' is unknown; upgrade avalign")
        config = AutoConfig.for_model(self.model_type, **sizes_in(self.config))
        with no_init_weights():
            return AutoModel.from_config(config)


def sizes_in(config: dict[str, Any]) -> dict[str, Any]:
    """Any other text in a transformers config might be a private path, or name code to run."""
    return {
        key: value
        for key, value in config.items()
        if key in _NAMED_CHOICES or isinstance(value, int | float | list)
    }


def keys_and_values(attention: Any, source: Tensor) -> Tensor:
    """(batch, 2 * heads, frames, width / heads), by a transformers attention module's weights."""
    keys = functional.linear(source, attention.k_proj.weight)
    return split_heads(torch.cat([keys, attention.v_proj(source)], -1), 2 * attention.num_heads)


def consult(attention: Any, asking: Tensor, source: Tensor, bias: Tensor | None) -> Tensor:
    """A transformers attention module's answer, from the `keys_and_values` in `source`."""
    queries = split_heads(attention.q_proj(asking), attention.num_heads)
    keys, values = source.chunk(2, dim=1)
    return attention.out_proj(attend(queries, keys, values, bias))


class ClosedGate(nn.Module):
    """Lets nothing through until training opens it, channel by channel, at some `pace`."""

    def __init__(self, width: int, pace: float = 1.0) -> None:
        super().__init__()
        self.pace = pace
        self.opening = nn.Parameter(torch.zeros(width))

    def forward(self, values: Tensor) -> Tensor:
        return values * (self.pace * self.opening).tanh()
