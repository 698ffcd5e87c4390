import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange

from avalign.face.geometry import Square, cut_out
from avalign.face.pixels import Pixels
from avalign.media.video import Frame


@pytest.mark.parametrize("colour_range", [ColorRange.MPEG, ColorRange.JPEG])
@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p", "yuv444p", "yuv420p10le", "rgb24"])
def test_pixels_are_those_of_the_whole_converted_picture(layout, colour_range):
    blocks = np.random.default_rng(0).integers(256, size=(4, 4, 3), dtype=np.uint8)
    source = av.VideoFrame.from_ndarray(blocks.repeat(20, axis=0).repeat(26, axis=1), "rgb24")
    frame = Frame(0, 0.0, source.reformat(format=layout, dst_color_range=colour_range))
    pixels, square = Pixels(frame), Square(60, 40, 50, 0.3)
    assert pixels.shape == (80, 104)
    grey = cut_out(frame.grey(), square, 16).astype(int)
    assert pixels.grey_cut_out(square, 16) == pytest.approx(grey, abs=2)
    assert pixels.sampled(16)[2::4, 2::4] == pytest.approx(blocks.astype(int), abs=6)
