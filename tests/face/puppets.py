"""Drawn faces whose place and lips are known, and a finder for them that needs no model."""

from itertools import pairwise

import av
import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from avalign.face.geometry import SIDE_IN_EYE_WIDTHS, Square, cut_out
from avalign.face.sighting import LANDMARK_COUNT, LANDMARKS, Sighting
from avalign.face.tracks import Footage, Track
from avalign.media.video import Frame
from avalign.records import Span
from avalign.timeline import SAMPLE_RATE

RED, DARK = (255, 0, 0), (10, 10, 10)


def stage(*puppets, size=(320, 200), shade=120):
    """Each puppet is (person, x, y, side) or (person, x, y, side, opening), as a mouth square."""
    picture = np.full((size[1], size[0], 3), shade, np.uint8)
    for person, x, y, side, *opening in puppets:

        def box(left, top, right, bottom, colour, x=x, y=y, side=side):
            rows = slice(max(round(y + top * side), 0), max(round(y + bottom * side), 0))
            columns = slice(max(round(x + left * side), 0), max(round(x + right * side), 0))
            picture[rows, columns] = colour

        for (row, column), grey in np.ndenumerate(np.random.default_rng(person).random((5, 4))):
            left, top = column / 2 - 1, 0.44 * row - 1.6
            box(left, top, left + 0.5, top + 0.44, 70 + 180 * grey)
        box(-0.25, -0.25, 0.25, 0.25, RED)
        gap = 0.05 + 0.15 * sum(opening)
        box(-0.1, -gap, 0.1, gap, DARK)
    return picture


class PuppetFinder:
    """Like a real finder, it misses faces that are small in the region, or cut by its edge."""

    def __init__(self):
        self.calls = 0

    def find(self, picture, region):
        self.calls += 1
        size = min(round(region.side), 400)
        red, green, _ = cut_out(picture, region, size).astype(int).transpose(2, 0, 1)
        boxes = cv2.connectedComponentsWithStats((red - green > 128).astype(np.uint8))[2][1:]
        for left, top, width, height, _ in sorted(boxes.tolist(), key=lambda box: -box[2]):
            is_whole = min(left, top) > 0 and max(left + width, top + height) < size
            if is_whole and width > size / 20 and 0.7 < height / width < 1.4:
                x, y = region.to_picture(size) @ (left + width / 2, top + height / 2, 1)
                mouth = Square(x, y, 2 * width * region.side / size)
                dark = red[top : top + height, left + width // 2] < 128
                opening = np.clip((dark.mean() / 4 - 0.05) / 0.15, 0, 1)
                return Sighting(mouth, landmarks(mouth, opening), np.float32([opening, opening]))
        return None


def landmarks(mouth, opening):
    points = np.zeros((LANDMARK_COUNT, 2), np.float32)
    places = {
        "right_eye_outer": (-0.5, -0.9),
        "left_eye_outer": (0.5, -0.9),
        "right_corner": (-0.33, 0),
        "left_corner": (0.33, 0),
        "upper_lip": (0, -0.08),
        "inner_lower": (0, 0.15 * opening),
        "lower_lip": (0, 0.1 + 0.15 * opening),
    }
    for name, place in places.items():
        points[list(LANDMARKS).index(name)] = place
    return points * np.float32(mouth.side / SIDE_IN_EYE_WIDTHS) + np.float32(mouth[:2])


def as_frames(pictures, fps=25):
    for index, picture in enumerate(pictures):
        yield Frame(index, index / fps, av.VideoFrame.from_ndarray(picture, format="rgb24"))


class Babbler:
    """Sentences of random syllables, each 2.5 s from the last: loud while the mouth is open."""

    def __init__(self, seed, sentences):
        random = np.random.default_rng(seed)
        self.duration_s = 2.5 * sentences + 0.5
        self.spans, opening = [], np.zeros(round(self.duration_s * 100))
        for sentence in range(sentences):
            edges = 250 * sentence + 50 + np.cumsum([0, *random.integers(14, 34, size=6)])
            for start, end in pairwise(edges):
                self.spans.append(Span(start / 100, end / 100))
                opening[start + 4 : end - 4] = random.uniform(0.4, 1)
        self._opening = gaussian_filter1d(opening, 2)
        times_s = np.arange(round(self.duration_s * SAMPLE_RATE)) / SAMPLE_RATE
        loudness = 0.3 * 10 ** (2 * self.opening(times_s) - 2)
        self.sound = (loudness * random.uniform(-1, 1, len(times_s))).astype(np.float32)

    def opening(self, times_s):
        return np.interp(times_s, np.arange(len(self._opening)) / 100, self._opening)


def footage_with(times_s, *openings):
    """A track for each series of openings, from left to right. NaN hides the face."""
    tracks = []
    for place, opening in enumerate(openings):
        mouth, frames = Square(100 + 200 * place, 120, 60), np.flatnonzero(np.isfinite(opening))
        points = np.stack([landmarks(mouth, value) for value in opening[frames]])
        units = np.column_stack([opening[frames]] * 2).astype(np.float32)
        mouths = np.tile(np.float32(mouth), (len(frames), 1))
        tracks.append(Track(frames, mouths, points, units, np.eye(4, dtype=np.float32)[place]))
    return Footage(times_s, tracks, [])
