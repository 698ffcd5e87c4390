"""Padding examples into one batch of network inputs."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from avalign.data.example import Example, Lips
from avalign.models.settings import VideoSettings
from avalign.models.streams import Inputs


def collate(examples: Sequence[Example], video: VideoSettings | None) -> Inputs:
    """`video` says how the model looks at crops; a model without eyes is given none."""
    lips = [example.lips if video else Lips.absent() for example in examples]
    pictures = (
        [_model_view(each.crops, video) for each in lips]
        if video
        else [np.zeros((0, 1, 1))] * len(lips)
    )
    return Inputs(
        sound=padded([example.sound for example in examples], torch.float32),
        samples=torch.tensor([len(example.sound) for example in examples]),
        crops=padded(pictures, torch.float32),
        times_s=padded([each.times_s for each in lips], torch.float32),
        seen=padded([each.found for each in lips], torch.bool),
    )


def padded(arrays: Sequence[NDArray], dtype: torch.dtype, fill: float = 0) -> Tensor:
    longest = max(1, *map(len, arrays))
    batch = torch.full((len(arrays), longest, *arrays[0].shape[1:]), fill, dtype=dtype)
    for row, array in zip(batch.numpy(), arrays, strict=True):
        row[: len(array)] = array
    return batch


def _model_view(crops: NDArray, video: VideoSettings) -> NDArray[np.float32]:
    """The centre of each crop, at the model's size. Features stay as they are."""
    if video.front_end == "features":
        return crops.astype(np.float32).reshape(len(crops), video.size)
    if not len(crops):
        return np.zeros((0, video.size, video.size), np.float32)
    rows, columns = (round(side * (1 - video.zoom) / 2) for side in crops.shape[1:])
    centre = crops[:, rows : crops.shape[1] - rows, columns : crops.shape[2] - columns]
    pictures = torch.from_numpy(centre.astype(np.float32))[None]
    size = (video.size, video.size)
    return torch.nn.functional.interpolate(pictures, size, mode="bilinear", antialias=True)[
        0
    ].numpy()
