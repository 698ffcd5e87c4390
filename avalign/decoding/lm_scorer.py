"""A language model, as a rescorer for the beam search."""

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

from avalign.decoding.beam_search import END
from avalign.decoding.shallow_fusion import Places, ShallowFusion, add_token, end_text, text_start


class LmScorer:
    def __init__(self, fusion: ShallowFusion, utterances: int) -> None:
        self._fusion = fusion
        self._places = np.tile(text_start(fusion), (utterances, 1, 1))

    def scores_of(self, tokens: Tensor) -> Tensor:
        places = self._places[:, :, None].repeat(tokens.shape[2], axis=2)
        return torch.from_numpy(self._move(places, tokens)).to(tokens.device)

    def advance(self, utterances: Tensor, parents: Tensor, tokens: Tensor) -> None:
        self._places = self._places[utterances.cpu().numpy()[:, None], parents.cpu().numpy()]
        self._move(self._places, tokens)

    def _move(self, places: Places, tokens: Tensor) -> NDArray[np.float32]:
        rows = places.reshape(tokens.numel(), -1)
        return _add_each(self._fusion, rows, tokens.cpu().numpy().ravel()).reshape(tokens.shape)


@njit(cache=True)
def _add_each(fusion: ShallowFusion, places: Places, tokens: NDArray) -> NDArray[np.float32]:
    gains = np.empty(len(tokens), np.float32)
    for row, token in enumerate(tokens):
        place = places[row]
        gains[row] = end_text(fusion, place) if token == END else add_token(fusion, place, token)
    return gains
