"""Carrying a face's landmarks from frame to frame by optical flow, far faster than finding them."""

import cmath

import numpy as np
from numpy.typing import NDArray

from avalign.face.geometry import SIDE_IN_EYE_WIDTHS, Square
from avalign.face.pixels import Pixels
from avalign.face.sighting import LANDMARKS, LIPS, WIDE_LIP_GAP, Sighting

Points = NDArray[np.complex128]
"""Places as x + iy, so that one product turns and scales them."""

_PATCH_PIXELS = 96
_WINDOW_PIXELS = (16, 8)
_NUMBER = {name: number for number, name in enumerate(LANDMARKS)}
_SKULL = slice(_NUMBER["chin"])
_EYES, _NOSE = slice(_NUMBER["nose_tip"]), slice(_NUMBER["nose_tip"], _SKULL.stop)
_FOLLOWED = [
    *range(_SKULL.stop),
    *(_NUMBER[name] for name in ("upper_lip", "lower_lip", "right_corner", "left_corner")),
]
# Flow can't follow the inner lips, which appear from nowhere. So all that moves is told from two
# things that it can follow: the growth of the outer lips' height, and that of their width.
# The gains are rounded from a fit to GRID's training clips.
_SINKING = {
    "chin": (0.65, -0.15),
    "corner": (0.45, -0.2),
    "inner_upper": (-0.1, -0.35),
    "inner_lower": (0.95, -0.05),
    "upper_lip": (-0.05, -0.2),
    "lower_lip": (1.1, -0.25),
}
_SINKING_OF_LANDMARKS = np.array(
    [next((_SINKING[part] for part in _SINKING if part in name), (0, 0)) for name in LANDMARKS]
)
_WIDENING = np.array([-0.5, 0.8])
_LIP_GAP = np.subtract(_SINKING["inner_lower"], _SINKING["inner_upper"])
_ACTION_UNITS = np.array([_LIP_GAP / WIDE_LIP_GAP, (5.1, 0.15)])

# Beyond these, the flow is not believed. The first is in the patch's standard deviations, and
# the second in distances between the eyes' outer corners.
_MOST_CHANGE = 0.6
_MOST_STRAIN = 0.08


class Flow:
    """Starts from a key frame, in which a finder has placed the landmarks."""

    def __init__(self, pixels: Pixels, key: Sighting) -> None:
        self.key_s = pixels.frame.time_s
        self._key, self._mouth = key, key.mouth
        self._eye_width = cmath.rect(key.mouth.side / SIDE_IN_EYE_WIDTHS, key.mouth.angle)
        self._face = (_as_points(key.landmarks) - complex(*key.mouth[:2])) / self._eye_width
        """The key frame's landmarks: upright, around the mouth, and in eye widths."""
        self._points = _as_points(key.landmarks[_FOLLOWED])
        self._last = _Patch(pixels, key.mouth)
        self._lip_size = _lip_size(self._face[_FOLLOWED])
        across = self._face[LIPS].real
        self._sideways = np.zeros(len(LANDMARKS))
        self._sideways[LIPS] = (across - across.mean()) / np.ptp(across)

    def carry(self, pixels: Pixels) -> Sighting | None:
        """The face in the next frame, or None if it has changed too much to tell."""
        patch = _Patch(pixels, self._mouth)
        points = self._last.follow(self._points, patch)
        if points is None:
            return None
        origin, eye_width = self._pose(points)
        upright = (points - origin) / eye_width
        if np.abs(upright[_SKULL] - self._face[_SKULL]).max() > _MOST_STRAIN:
            return None
        sighting = self._sighting(origin, eye_width, _lip_size(upright) - self._lip_size)
        self._last, self._points, self._mouth = patch, points, sighting.mouth
        return sighting

    def _pose(self, points: Points) -> tuple[complex, complex]:
        """Where the face's origin and unit now lie: turned with the eyes, moved with the nose.

        Its size stays the key frame's, because flow takes a blink for a change of size.
        """
        eyes = self._face[_EYES]
        angle = cmath.phase(np.vdot(eyes - eyes.mean(), points[_EYES]))
        eye_width = cmath.rect(abs(self._eye_width), angle)
        return complex((points[_NOSE] - eye_width * self._face[_NOSE]).mean()), eye_width

    def _sighting(self, origin: complex, eye_width: complex, growth: NDArray) -> Sighting:
        shift = self._sideways * (_WIDENING @ growth) + 1j * (_SINKING_OF_LANDMARKS @ growth)
        # The square hangs from the nose and the upper lip alike.
        centre = origin + eye_width * shift[_NUMBER["upper_lip"]] / 2
        side, angle = cmath.polar(eye_width * SIDE_IN_EYE_WIDTHS)
        return Sighting(
            Square(centre.real, centre.imag, side, angle),
            _as_pairs(origin + eye_width * (self._face + shift)),
            (self._key.action_units + _ACTION_UNITS @ growth).astype(np.float32),
        )


class _Patch:
    """A small, upright, grey picture of a face."""

    def __init__(self, pixels: Pixels, mouth: Square) -> None:
        face = mouth.moved(down=-0.23, scale=1.65)
        self._grey = pixels.grey_cut_out(face, _PATCH_PIXELS, samples=2)
        self._pixel = cmath.rect(face.side / _PATCH_PIXELS, face.angle)
        self._first = complex(face.x, face.y) - self._pixel * (1 + 1j) * (_PATCH_PIXELS - 1) / 2

    def follow(self, points: Points, later: "_Patch") -> Points | None:
        """Where `points` of the whole picture have gone in `later`."""
        import cv2

        moved, found, change = cv2.calcOpticalFlowPyrLK(
            self._grey,
            later._grey,
            _as_pairs((points - self._first) / self._pixel),
            _as_pairs((points - later._first) / later._pixel),
            winSize=_WINDOW_PIXELS,
            maxLevel=2,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        if not found.all() or change.max() > _MOST_CHANGE * cv2.meanStdDev(self._grey)[1].item():
            return None
        return later._first + later._pixel * _as_points(moved)


def _lip_size(followed: Points) -> NDArray[np.float64]:
    upper, lower, right, left = followed[_SKULL.stop :]
    return np.array([(lower - upper).imag, (left - right).real])


def _as_points(pairs: NDArray) -> Points:
    return pairs.astype(np.float64).view(np.complex128).ravel()


def _as_pairs(points: Points) -> NDArray[np.float32]:
    return points.astype(np.complex64).view(np.float32).reshape(-1, 2)
