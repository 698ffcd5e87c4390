"""Looking over whole pictures for faces that are not being followed yet."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from avalign.face.appearance import Thumbnail, changed_share
from avalign.face.geometry import Picture, Square, face_square
from avalign.face.pixels import Pixels
from avalign.face.sighting import Finder

# Finders miss small faces, so the picture is also searched in tiles. For each size of tile:
# its side over the picture's longer side, and the seconds between visits.
_TILINGS = ((1.25, 0.5), (0.48, 1.0), (0.19, 2.0))
SLOWEST_SEARCH_S = _TILINGS[-1][1]
_TILE_STEP = 0.7
_SMALLEST_FACE_IN_A_TILE = 1 / 6
_SMALLEST_TILE_PIXELS = 100
_MOST_FACES_IN_A_TILE = 8
_NOTICEABLE_LEVELS = 12


class Search:
    """Passes over tiles that look as they did when last searched."""

    def __init__(self, finder: Finder, smallest_share: float) -> None:
        """A `smallest_share` means that one face is wanted. Once there is one, others are looked
        for at leisure, and only down to that share of its size.
        """
        self._finder = finder
        self._smallest_share = smallest_share
        self.restart()

    def restart(self) -> None:
        """Forget what has been searched, as a new shot begins."""
        self._visited_s = [-math.inf] * len(_TILINGS)
        self._searched: dict[Square, Thumbnail] = {}
        self._known_count = 0

    def glimpses(
        self, pixels: Pixels, small: Thumbnail, known: Sequence[Square]
    ) -> Iterator[Square]:
        """Rough mouth squares of faces other than the `known` ones, large faces first."""
        if len(known) < self._known_count:
            # The lost face may come back to a tile that was searched with it painted over.
            self._searched.clear()
        self._known_count = len(known)
        found, picture = list(known), None
        for tile in self._tiles_due(pixels, found):
            if not self._has_changed(tile, _part_under(tile, small, pixels.shape)):
                continue
            if picture is None:
                # With known faces painted over, the finder spends no time on them.
                picture = pixels.rgb.copy()
                for mouth in known:
                    _paint_over(picture, mouth)
            for _ in range(_MOST_FACES_IN_A_TILE):
                if not (sighting := self._finder.find(picture, tile)):
                    break
                _paint_over(picture, sighting.mouth)
                found.append(sighting.mouth)
                yield sighting.mouth

    def _tiles_due(self, pixels: Pixels, found: list[Square]) -> Iterator[Square]:
        """Large tiles first. What is `found` in them may spare the small ones."""
        (height, width), time_s = pixels.shape, pixels.frame.time_s
        has_a_face = found and self._smallest_share
        for level, (scale, interval_s) in enumerate(_TILINGS):
            side = scale * max(height, width)
            wait_s = SLOWEST_SEARCH_S if has_a_face else interval_s
            is_due = time_s >= self._visited_s[level] + wait_s
            if is_due and (level == 0 or side >= _SMALLEST_TILE_PIXELS):
                self._visited_s[level] = time_s
                for y in _centres(height, side):
                    yield from (Square(x, y, side) for x in _centres(width, side))
            largest = max((face_square(mouth).side for mouth in found), default=0)
            if _SMALLEST_FACE_IN_A_TILE * side <= self._smallest_share * largest:
                return

    def _has_changed(self, tile: Square, now: Thumbnail) -> bool:
        before = self._searched.get(tile)
        if before is not None and changed_share(before, now, _NOTICEABLE_LEVELS) == 0:
            return False
        self._searched[tile] = now
        return True


def _centres(length: int, side: float) -> list[float]:
    if side >= length:
        return [length / 2]
    count = math.ceil((length - side) / (_TILE_STEP * side)) + 1
    return np.linspace(side / 2, length - side / 2, count).tolist()


def _part_under(tile: Square, small: Thumbnail, shape: tuple[int, ...]) -> Thumbnail:
    cells_per_pixel = np.divide(small.shape[:2], shape)
    corners = np.add.outer((-tile.side / 2, tile.side / 2), (tile.y, tile.x)) * cells_per_pixel
    (top, left), (bottom, right) = corners.round().clip(0).astype(int)
    return small[top:bottom, left:right]


def _paint_over(picture: Picture, mouth: Square) -> None:
    import cv2

    face = face_square(mouth)
    cv2.circle(picture, (round(face.x), round(face.y)), round(0.55 * face.side), [128] * 3, -1)
