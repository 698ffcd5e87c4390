"""One face in one frame, and what every kind of face finder can do."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from avalign.face.geometry import Picture, Square

LANDMARKS = {
    "right_eye_outer": 33,
    "right_eye_inner": 133,
    "left_eye_inner": 362,
    "left_eye_outer": 263,
    "nose_tip": 1,
    "nose_base": 2,
    "chin": 152,
    "right_corner": 61,
    "upper_lip_right": 39,
    "upper_lip": 0,
    "upper_lip_left": 269,
    "left_corner": 291,
    "lower_lip_left": 405,
    "lower_lip": 17,
    "lower_lip_right": 181,
    "inner_right_corner": 78,
    "inner_upper_right": 81,
    "inner_upper": 13,
    "inner_upper_left": 311,
    "inner_left_corner": 308,
    "inner_lower_left": 402,
    "inner_lower": 14,
    "inner_lower_right": 178,
}
"""The points that are kept, in order, with their numbers in MediaPipe's face mesh.

Left and right are the person's own.
"""
LANDMARK_COUNT = len(LANDMARKS)
LIPS = slice(list(LANDMARKS).index("right_corner"), None)
ACTION_UNITS = ("AU25", "AU26")
"""Lips part, and jaw drop."""
WIDE_LIP_GAP = 0.25
"""The gap at which AU25 is 1, over the distance between the eyes' outer corners."""


def unknown(*shape: int) -> NDArray[np.float32]:
    return np.full(shape, np.nan, np.float32)


@dataclass(frozen=True)
class Sighting:
    mouth: Square
    """About twice as wide as the resting mouth, and fixed to the skull, not the jaw."""
    landmarks: NDArray[np.float32] = field(default_factory=lambda: unknown(LANDMARK_COUNT, 2))
    action_units: NDArray[np.float32] = field(default_factory=lambda: unknown(len(ACTION_UNITS)))


class Finder(Protocol):
    """Finds faces. It remembers nothing from one call to the next."""

    def find(self, picture: Picture, region: Square) -> Sighting | None:
        """The clearest face that spans a sixth or more of `region` of the RGB `picture`."""
