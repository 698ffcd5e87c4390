"""Finding faces and their landmarks with MediaPipe's Face Landmarker."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from avalign.errors import ModelError
from avalign.face.geometry import SIDE_IN_EYE_WIDTHS, Picture, Square, cut_out
from avalign.face.sighting import LANDMARKS, WIDE_LIP_GAP, Sighting

_REGION_PIXELS = 320
_WIDE_JAW_OPEN = 0.5


class Landmarker:
    """Runs in MediaPipe's still-image mode: its video mode delays the lips by smoothing them."""

    def __init__(self, model: Path) -> None:
        import mediapipe as mp

        vision = mp.tasks.vision
        options = vision.FaceLandmarkerOptions(
            mp.tasks.BaseOptions(model_asset_buffer=model.read_bytes()),
            output_face_blendshapes=True,
        )
        self._as_image = lambda pixels: mp.Image(mp.ImageFormat.SRGB, pixels)
        try:
            with _native_logs_hidden():
                self._task = vision.FaceLandmarker.create_from_options(options)
                # Parts of the graph start, and log, on their own threads until the first call.
                self._task.detect(self._as_image(np.zeros((8, 8, 3), np.uint8)))
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"{model}: MediaPipe cannot load it as a face model") from error
        # It lasts as long as the process, at whose end MediaPipe would fail loudly to close it.
        self._task.close = lambda: None

    def find(self, picture: Picture, region: Square) -> Sighting | None:
        # MediaPipe samples its input without averaging too, and averaging would cost 3 ms in HD.
        pixels = cut_out(picture, region, _REGION_PIXELS, samples=1)
        result = self._task.detect(self._as_image(pixels))
        if not result.face_landmarks:
            return None
        mesh = result.face_landmarks[0]
        points = np.array([(mesh[i].x, mesh[i].y, mesh[i].z) for i in LANDMARKS.values()])
        matrix = region.to_picture()
        points[:, :2] = points[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        points[:, 2] *= region.side
        shapes = {shape.category_name: shape.score for shape in result.face_blendshapes[0]}
        return _sighting(points, shapes["jawOpen"])


def _sighting(points: NDArray[np.float64], jaw_open: float) -> Sighting:
    """From the kept landmarks, with depth, so that a turned head keeps its size."""
    at = dict(zip(LANDMARKS, points, strict=True))
    across = at["left_eye_outer"] - at["right_eye_outer"]
    eye_width = float(np.linalg.norm(across))
    x, y, _ = (at["nose_base"] + at["upper_lip"]) / 2
    philtrum = Square(x, y, eye_width, math.atan2(across[1], across[0]))
    lip_gap = np.linalg.norm((at["inner_lower"] - at["inner_upper"])[:2]) / eye_width
    action_units = np.clip([lip_gap / WIDE_LIP_GAP, jaw_open / _WIDE_JAW_OPEN], 0, 1)
    return Sighting(
        philtrum.moved(down=0.2, scale=SIDE_IN_EYE_WIDTHS),
        points[:, :2].astype(np.float32),
        action_units.astype(np.float32),
    )


@contextmanager
def _native_logs_hidden() -> Iterator[None]:
    """MediaPipe writes notices straight to the process's stderr, and has no switch for them."""
    sys.stderr.flush()
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
