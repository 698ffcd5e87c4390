"""How mouth crops are made. Stores and trained models record these settings."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from avalign.errors import UsageError

Detector = Literal["mediapipe", "opencv", "fixed", "auto_avsr", "av_hubert", "features"]
TOOLKITS = ("auto_avsr", "av_hubert")
"""Mouth crops that these toolkits made are imported as they are."""


@dataclass(frozen=True)
class CropSettings:
    detector: Detector = "mediapipe"
    size: int = 96
    """Pixels along each side of a crop; for `features`, their number of dimensions."""
    box: tuple[float, float, float, float] | None = None
    """For `fixed`: left, top, width and height in pixels. None if the picture is the crop."""

    def __post_init__(self) -> None:
        if self.detector not in get_args(Detector):
            raise UsageError(f"face={self.detector} is unknown; use mediapipe, opencv or fixed")
        if self.detector == "features":
            if not isinstance(self.size, int) or self.size < 1:
                raise UsageError(f"the features have {self.size} dimensions; expected 1 or more")
        elif not isinstance(self.size, int) or not 8 <= self.size <= 512:
            raise UsageError(f"the crop size is {self.size}; expected 8 to 512 whole pixels")
        if self.box is None:
            return
        if self.detector != "fixed":
            raise UsageError(f"a crop box needs face=fixed, not face={self.detector}")
        if not _is_box(self.box):
            raise UsageError(
                f"the crop box is {self.box}; expected [left, top, width, height] in pixels, "
                "none negative, and width and height at least 1"
            )
        # JSON and YAML give lists, which can't be hashed and never equal a tuple.
        object.__setattr__(self, "box", tuple(float(number) for number in self.box))

    @property
    def is_tracked(self) -> bool:
        return self.detector in ("mediapipe", "opencv")


def _is_box(box: tuple[float, ...]) -> bool:
    try:
        left, top, width, height = box
        return math.isfinite(sum(box)) and min(left, top) >= 0 and min(width, height) >= 1
    except (TypeError, ValueError):
        return False
