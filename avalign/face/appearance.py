"""Cheap comparisons of pixels: has the picture changed, is this the same face, is it covered."""

import numpy as np
from numpy.typing import NDArray

from avalign.face.geometry import Square
from avalign.face.pixels import Pixels

Thumbnail = NDArray[np.int16]
Portrait = NDArray[np.float32]

_THUMBNAIL_CELLS = 48
_PORTRAIT_CELLS = 12
_SAME_PERSON_CORRELATION = 0.8
_COVERED_CONTRAST = 0.08


def thumbnail(pixels: Pixels) -> Thumbnail:
    import cv2

    cells = (_THUMBNAIL_CELLS, _THUMBNAIL_CELLS)
    samples = pixels.sampled(4 * _THUMBNAIL_CELLS)
    return cv2.resize(samples, cells, interpolation=cv2.INTER_AREA).astype(np.int16)


def changed_share(before: Thumbnail, after: Thumbnail, levels: int) -> float:
    """The share of cells in which some colour moved by more than `levels` of 255."""
    red, green, blue = (np.abs(after - before) > levels).T
    return np.count_nonzero(red | green | blue) / red.size


def portrait(pixels: Pixels, mouth: Square) -> Portrait:
    """The head's light and shade, as a unit vector that ignores brightness and contrast."""
    head = pixels.grey_cut_out(mouth.moved(down=-0.5, scale=2.5), _PORTRAIT_CELLS, samples=6)
    shades = head.astype(np.float32).ravel()
    shades -= shades.mean()
    return shades / (np.linalg.norm(shades) + 1e-6)


def look_alike(one: Portrait, other: Portrait) -> bool:
    """True for one person under one camera. This is no face recognition."""
    return bool(one @ other > _SAME_PERSON_CORRELATION)


def mouth_is_covered(pixels: Pixels, mouth: Square) -> bool:
    """Whether the lips' place is blank. The landmarker draws lips on whatever is there."""
    lips = pixels.grey_cut_out(mouth.moved(down=0, scale=0.3), 8, samples=2)
    eyes = pixels.grey_cut_out(mouth.moved(down=-0.5, scale=0.9), 16, samples=2)
    return bool(lips.std() < _COVERED_CONTRAST * eyes.std())
