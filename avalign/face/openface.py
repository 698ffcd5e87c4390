"""Action Unit targets from the CSV files that OpenFace writes."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from avalign.errors import CorpusError
from avalign.face.sighting import ACTION_UNITS, unknown
from avalign.files import read_text

_INTENSITIES = [f"{unit}_r" for unit in ACTION_UNITS]
# OpenFace's scale runs to 5, but speech seldom passes 3, where the AV Align papers clip it.
_FULL_INTENSITY = 3.0
# Decoders disagree by a frame or two on where a clip ends.
_SPARE_FRAMES = 2


def read_openface(path: Path, frames: int) -> NDArray[np.float32]:
    """(frames, 2): AU25 and AU26 from 0 to 1, and NaN where OpenFace found no face."""
    try:
        return _read_targets(path, frames)
    except csv.Error as error:
        raise CorpusError(f"{path}: not a CSV file ({error}); run OpenFace again") from error


def _read_targets(path: Path, frames: int) -> NDArray[np.float32]:
    targets = unknown(frames, len(ACTION_UNITS))
    rows = csv.DictReader(read_text(path).splitlines(), skipinitialspace=True)
    if missing := [
        c for c in ("frame", "success", *_INTENSITIES) if c not in (rows.fieldnames or ())
    ]:
        raise CorpusError(
            f"{path}: has no column {', '.join(missing)}; make it with OpenFace's "
            "`FeatureExtraction -aus`"
        )
    for row in rows:
        try:
            number, success = int(row["frame"]), float(row["success"])
            intensities = np.array([float(row[column]) for column in _INTENSITIES])
        except (TypeError, ValueError) as error:
            raise CorpusError(
                f"{path}: line {rows.line_num} is cut short or not numeric; run OpenFace again"
            ) from error
        if not 1 <= number <= frames + _SPARE_FRAMES:
            raise CorpusError(
                f"{path}: has frame {number}, but the clip has frames 1 to {frames}; "
                "run OpenFace on this same clip"
            )
        if success and number <= frames:
            targets[number - 1] = np.clip(intensities / _FULL_INTENSITY, 0, 1)
    return targets
