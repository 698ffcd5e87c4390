"""Following every face through a video, and finding the video's cuts, a frame at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from avalign.face.appearance import Thumbnail, changed_share, look_alike, portrait, thumbnail
from avalign.face.backlog import Backlog, Moment, View
from avalign.face.follower import Follower
from avalign.face.geometry import Square
from avalign.face.pixels import Pixels
from avalign.face.search import SLOWEST_SEARCH_S, Search
from avalign.face.sighting import Finder
from avalign.face.tracks import Footage
from avalign.face.trail import Trails
from avalign.media.video import Frame
from avalign.timeline import Seconds

MOST_FACES = 8
"""Followed at one time. Larger faces are found first."""
RIVAL_SHARE = 2 / 3
"""Where one face is wanted, others are searched for only down to this share of its size."""
PATIENCE_S = 1.0
"""How long a lost face is looked for in its last place, before it is left to the search."""

_MOST_REMEMBERED_FACES = 64

# Shares of the picture that change between two frames.
_CHANGED_LEVELS = 30
_CUT_IF_NOBODY_STAYS = 0.25
_CUT = 0.7


def track_faces(frames: Iterable[Frame], finder: Finder) -> Footage:
    trails = Trails()
    for moment in Tracker(finder).follow(frames):
        trails.add(moment)
    return trails.footage()[0]


@dataclass(eq=False)
class _Face:
    follower: Follower
    last: View
    seen_s: Seconds


class Tracker:
    """Gives each frame back `delay_s` later. Only so far back is a late find traced."""

    _previous: Pixels

    def __init__(
        self, finder: Finder, delay_s: Seconds = SLOWEST_SEARCH_S, smallest_share: float = 0.0
    ) -> None:
        self._finder = finder
        self._search = Search(finder, smallest_share)
        self._backlog = Backlog(delay_s)
        self._in_shot: list[_Face] = []
        self._present: list[_Face] = []
        self._thumbnail: Thumbnail | None = None
        self._changes = deque([0.0], maxlen=3)

    def follow(self, frames: Iterable[Frame]) -> Iterator[Moment]:
        for frame in frames:
            yield from self.add(frame)
        yield from self.flush()

    def add(self, frame: Frame) -> list[Moment]:
        now, pixels = Moment(frame), Pixels(frame)
        self._backlog.add(now)
        small = thumbnail(pixels)
        self._follow_known_faces(now, pixels, self._sudden_change(small))
        for mouth in self._search.glimpses(pixels, small, _mouths(now)):
            if len(now.views) >= MOST_FACES:
                break
            self._take_up(now, pixels, mouth)
        self._present = [face for face in self._in_shot if face in now.views]
        self._previous = pixels
        return self._backlog.release()

    def flush(self) -> list[Moment]:
        return self._backlog.release(everything=True)

    def _sudden_change(self, small: Thumbnail) -> float:
        """The share of the picture that has just changed, or 0 if it was changing already."""
        before, self._thumbnail = self._thumbnail, small
        change = 0.0 if before is None else changed_share(before, small, _CHANGED_LEVELS)
        is_sudden = change > 2 * max(self._changes)
        self._changes.append(change)
        return change if is_sudden else 0.0

    def _follow_known_faces(self, now: Moment, pixels: Pixels, change: float) -> None:
        is_replaced = False
        for face in self._in_shot if change < _CUT else []:
            was_present = face in self._present
            if not was_present and now.frame.time_s - face.seen_s > PATIENCE_S:
                continue
            if not (view := face.follower.look(pixels, _mouths(now))):
                if was_present:
                    self._take_back(face)
                continue
            if self._is_another(face, view, change):
                is_replaced = True
            else:
                self._extend(now, face, view)
        if is_replaced or (change >= _CUT_IF_NOBODY_STAYS and not now.views):
            # Faces that are still in place, as on a split screen, carry on.
            now.is_cut = True
            self._in_shot = [face for face in self._in_shot if face in now.views]
            self._search.restart()

    def _is_another(self, face: _Face, view: View, change: float) -> bool:
        """Whether a cut has put somebody else in the place of `face`."""
        if view.is_carried or face.follower.drift or not change:
            return False
        if face in self._present:
            before = portrait(self._previous, face.last.sighting.mouth)
            return not look_alike(before, view.portrait)
        # A face that was hidden changes the picture by coming back, and may have turned.
        return change > _CUT_IF_NOBODY_STAYS and not look_alike(face.last.portrait, view.portrait)

    def _take_up(self, now: Moment, pixels: Pixels, glimpsed: Square) -> None:
        """Begin to follow a face that the search turned up."""
        follower = Follower(self._finder, glimpsed)
        if not (view := follower.look(pixels, _mouths(now))):
            return
        absent = [face for face in self._in_shot if face not in now.views]
        face = next((face for face in reversed(absent) if _is_return(face.last, view)), None)
        if face is None:
            self._in_shot.append(face := _Face(follower, view, now.frame.time_s))
            if len(absent) > _MOST_REMEMBERED_FACES:
                self._in_shot.remove(min(absent, key=lambda face: face.seen_s))
        face.follower = follower
        self._extend(now, face, view)

    def _extend(self, now: Moment, face: _Face, view: View) -> None:
        if drift := face.follower.drift:
            self._backlog.undo_drift(face, *drift, view.sighting)
        now.views[face], face.last, face.seen_s = view, view, now.frame.time_s
        self._trace_back(face)

    def _trace_back(self, face: _Face) -> None:
        """Add `face` to the frames just before, in which it was overlooked."""
        later = face.last
        for moment in self._backlog.earlier():
            if face in moment.views:
                return
            view = self._find_again(moment, later, _mouths(moment))
            if not view or not look_alike(view.portrait, later.portrait):
                return
            moment.views[face] = later = view

    def _take_back(self, face: _Face) -> None:
        """Flow follows whatever is there, so a face that is lost may have left some frames ago."""
        for moment in self._backlog.carried(face):
            if self._find_again(moment, moment.views[face]):
                return
            del moment.views[face]

    def _find_again(self, moment: Moment, near: View, taken: Sequence[Square] = ()) -> View | None:
        return Follower(self._finder, near.sighting.mouth).look(Pixels(moment.frame), taken)


def _mouths(moment: Moment) -> list[Square]:
    return [view.sighting.mouth for view in moment.views.values()]


def _is_return(last: View, view: View) -> bool:
    """Within a shot, a face is the one that was last seen in its place, or that looked like it."""
    in_place = last.sighting.mouth.matches(view.sighting.mouth)
    return in_place or look_alike(last.portrait, view.portrait)
