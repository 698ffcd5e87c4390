"""Reading only the pixels that are needed: converting a whole HD frame costs a millisecond."""

from functools import cached_property

import numpy as np
from av.video.reformatter import ColorRange

from avalign.face.geometry import Picture, Square, cut_out
from avalign.media.video import Frame

_PLANAR = ("yuv420p", "yuv422p", "yuv444p")
_FULL_RANGE = np.clip((np.arange(256) - 16) * 255 / 219, 0, 255).round().astype(np.uint8)


class Pixels:
    """One frame's upright picture, each form of which is made once, when it is first needed."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        source = frame.source
        self._is_plain = (
            source.format.name in _PLANAR
            and source.color_range != ColorRange.JPEG
            and not source.rotation
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """Height and width."""
        return self._brightness.shape

    @cached_property
    def rgb(self) -> Picture:
        return self.frame.rgb()

    def grey_cut_out(self, square: Square, size: int, samples: int | None = None) -> Picture:
        cut = cut_out(self._brightness, square, size, samples)
        return _FULL_RANGE.take(cut) if self._is_plain else cut

    def sampled(self, side: int) -> Picture:
        """(side, side, 3): the RGB picture, squeezed without averaging."""
        import cv2

        if not self._is_plain:
            return cv2.resize(self.rgb, (side, side), interpolation=cv2.INTER_NEAREST)
        y, u, v = (
            cv2.resize(self._plane(n), (side // shrink,) * 2, interpolation=cv2.INTER_NEAREST)
            for n, shrink in enumerate((1, 2, 2))
        )
        planes = np.concatenate([y, u, v], axis=None).reshape(-1, side)
        return cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420)

    @cached_property
    def _brightness(self) -> Picture:
        return self._plane(0) if self._is_plain else self.frame.grey()

    def _plane(self, number: int) -> Picture:
        plane = self.frame.source.planes[number]
        values = np.frombuffer(plane, np.uint8)  # type: ignore[call-overload]
        return values.reshape(plane.height, -1)[:, : plane.width]
