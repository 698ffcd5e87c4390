"""Where a face is, told by the square that is cut around its mouth."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avalign.timeline import Seconds

Picture = NDArray[np.uint8]

SIDE_IN_EYE_WIDTHS = 1.35
"""A mouth square's side, over the distance between the eyes' outer corners."""
SMOOTHING_S = 0.16
"""How far before and after a frame other frames have a say in where it is cropped."""


class Square(NamedTuple):
    """A square in the upright picture, in pixels. `angle` is clockwise, in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    def moved(self, down: float, scale: float) -> "Square":
        """This square `scale` times as large, and `down` of its sides along its own vertical."""
        shift = down * self.side
        x, y = self.x - shift * math.sin(self.angle), self.y + shift * math.cos(self.angle)
        return Square(x, y, self.side * scale, self.angle)

    def to_picture(self, size: int = 1) -> NDArray[np.float64]:
        """The (2, 3) matrix from a cut-out of `size` pixels a side to the picture."""
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        left, top = self.x - (cos - sin) / 2, self.y - (sin + cos) / 2
        return np.array([[cos / size, -sin / size, left], [sin / size, cos / size, top]])

    def matches(self, other: "Square") -> bool:
        """Whether one mouth could have moved from this square to `other` in a moment."""
        smaller, larger = sorted((self.side, other.side))
        return math.dist(self[:2], other[:2]) < 0.7 * smaller and larger < 1.5 * smaller


def face_square(mouth: Square) -> Square:
    """The face, from brow to chin, that has this mouth square."""
    return mouth.moved(down=-0.38, scale=1.5)


def cut_out(picture: Picture, square: Square, size: int, samples: int | None = None) -> Picture:
    """`square`, upright and `size` pixels a side. The picture's edge is repeated beyond it.

    Each pixel is the mean of all that it covers, or, to save time, of at most `samples` squared.
    """
    import cv2

    # A warp samples points, so it runs at the picture's own detail and is averaged down.
    shrinkage = math.ceil(square.side / size)
    fine = size * min(shrinkage, samples or shrinkage)
    matrix = square.to_picture(fine)
    # OpenCV counts from the centre of the first pixel; squares count from its corner.
    matrix[:, 2] = matrix @ (0.5, 0.5, 1) - 0.5
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cut = cv2.warpAffine(picture, matrix, (fine, fine), None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(cut, (size, size), interpolation=cv2.INTER_AREA)


def hann(apart: NDArray) -> NDArray[np.float64]:
    """Weights that fall from 1 to 0 as `apart` goes from 0 to 1 either way."""
    return np.cos(np.minimum(np.abs(apart), 1) * np.pi / 2) ** 2


def smooth(times_s: NDArray, rows: NDArray, reach_s: Seconds = SMOOTHING_S) -> NDArray[np.float64]:
    """Each of `rows` (N, D) averaged with those within `reach_s`, under a Hann window."""
    total, weight = rows.astype(np.float64), np.ones((len(rows), 1))
    for step in range(1, len(rows)):
        apart = (times_s[step:] - times_s[:-step])[:, None] / reach_s
        if apart.min() >= 1:
            break
        share = hann(apart)
        total[step:] += share * rows[:-step]
        total[:-step] += share * rows[step:]
        weight[step:] += share
        weight[:-step] += share
    return total / weight
