"""Giving a recogniser another search, such as one with a language model."""

from copy import copy
from typing import Protocol, TypeVar, runtime_checkable

from avalign.decoding.lm_folder import load_lm
from avalign.decoding.settings import DecodeSettings
from avalign.errors import ModelError
from avalign.inference.recogniser import Recogniser

Model = TypeVar("Model", bound=Recogniser)


@runtime_checkable
class _Searches(Protocol):
    decode: DecodeSettings


def searching(model: Model, decode: DecodeSettings) -> Model:
    """A copy that shares the network. It takes the weights that were tuned for it, if any."""
    other = copy(model)
    if not isinstance(other, _Searches):
        if decode.lm:
            raise ModelError(f"{model.name}: takes no language model; use it with a CTC model")
        return model
    if decode.lm:
        load_lm(decode.lm)  # A damaged one is then found before any long work.
    other.decode = decode.tuned_for(model.name)
    return other
