"""Ways for the video to be other than it should, for training and for evaluation.

They change the pictures, and leave a model no flag or gap that would tell it so. What a clip shows
depends only on the clip and the condition.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

from avalign.data.example import Lips
from avalign.data.store import Entry, Store
from avalign.errors import StoreError, UsageError
from avalign.seeds import generator_for
from avalign.timeline import Seconds, nearest_frames

VideoCondition = Callable[[Store, Entry], Lips]

INTACT, ABSENT = "intact", "absent"
NEED_PICTURES = ("covered", "blurred")
"""What these would do to features that were computed elsewhere cannot be known."""

_BLUR_SHARE = 1 / 16
_STALL_S = 0.12
_USUAL_STEP_S = 0.04


def frozen(lips: Lips) -> Lips:
    """The first frame that shows a face, for the whole clip."""
    return (
        lips.take(np.full(len(lips), lips.found.argmax())).at(lips.times_s) if len(lips) else lips
    )


def backwards(lips: Lips) -> Lips:
    return _showing(lips, lips.times_s[0] + lips.times_s[-1] - lips.times_s, lips.times_s)


def covered(lips: Lips, rng: Generator) -> Lips:
    """One half of the picture is behind something flat and grey."""
    crops = lips.crops.copy()
    turned = np.rot90(crops, int(rng.integers(4)), axes=(1, 2))
    turned[:, : turned.shape[1] // 2] = rng.integers(64, 192)
    return replace(lips, crops=crops)


def blurred(lips: Lips) -> Lips:
    sigma = _BLUR_SHARE * lips.crops.shape[1]
    crops = gaussian_filter(lips.crops, (0, sigma, sigma), output=np.float32, truncate=3)
    return replace(lips, crops=crops.round().astype(np.uint8))


def dropped(lips: Lips, rng: Generator) -> Lips:
    """Half of the frames are lost in bursts, during which the last picture stays, as in a call."""
    bursts = ((lips.times_s - lips.times_s[0] + 1e-4) // _STALL_S).astype(int)
    arrived = (rng.permutation(bursts[-1] + 1) % 2 == 0)[bursts]
    return lips.take(np.maximum.accumulate(np.arange(len(lips)) * arrived)).at(lips.times_s)


def delayed(lips: Lips, delay_s: Seconds) -> Lips:
    """The first or last picture fills the gap. Only a part of a frame moves the timestamps."""
    step_s = frame_step_s(lips)
    times_s = lips.times_s + (delay_s - round(delay_s / step_s) * step_s)
    return _showing(lips, times_s - delay_s, times_s)


def at_frame_rate(lips: Lips, fps: float) -> Lips:
    """Frames repeated or dropped, as a video converter does it."""
    times_s = np.arange(lips.times_s[0], lips.times_s[-1] + frame_step_s(lips) - 1e-4, 1 / fps)
    return _showing(lips, times_s, times_s)


def swapped(store: Store, entry: Entry) -> Lips:
    """The lips of a clip with another sentence, looped if that is shorter."""
    times_s, other = store.rows("times_s", entry), store.lips(_stranger(store, entry))
    return _showing(other, times_s % (other.times_s[-1] + frame_step_s(other)), times_s)


def frame_step_s(lips: Lips) -> Seconds:
    return float(np.median(np.diff(lips.times_s))) if len(lips) > 1 else _USUAL_STEP_S


_NAMED: dict[str, VideoCondition] = {
    INTACT: Store.lips,
    ABSENT: lambda store, entry: Lips.absent(),
    "frozen": lambda store, entry: frozen(store.lips(entry)),
    "reversed": lambda store, entry: backwards(store.lips(entry)),
    "swapped": swapped,
    "covered": lambda store, entry: covered(store.lips(entry), generator_for("cover", entry.id)),
    "blurred": lambda store, entry: blurred(store.lips(entry)),
    "dropped": lambda store, entry: dropped(store.lips(entry), generator_for("drop", entry.id)),
}


def video_condition(name: str) -> VideoCondition:
    change = _NAMED.get(name) or _with_number(name)
    return lambda store, entry: change(store, entry) if entry.frames else Lips.absent()


def _with_number(name: str) -> VideoCondition:
    if rate := re.fullmatch(r"([1-9]\d{0,2}(?:\.\d+)?)fps", name):
        return lambda store, entry: at_frame_rate(store.lips(entry), float(rate[1]))
    if shift := re.fullmatch(r"(early|late)(\d{1,3})ms", name):
        delay_s = int(shift[2]) / (1000 if shift[1] == "late" else -1000)
        return lambda store, entry: delayed(store.lips(entry), delay_s)
    raise UsageError(
        f"video={name} is unknown; use {', '.join(_NAMED)}, a rate such as 30fps, "
        "or a shift such as early120ms or late400ms"
    )


def _showing(lips: Lips, moments_s: np.ndarray, times_s: np.ndarray) -> Lips:
    """A video that at each of `times_s` shows the picture from the matching one of `moments_s`."""
    return lips.take(nearest_frames(lips.times_s, moments_s)).at(times_s)


def _stranger(store: Store, entry: Entry) -> Entry:
    for split in (entry.split, None):
        if others := [each for each in _with_faces(store, split) if each.text != entry.text]:
            return others[generator_for("swap", entry.id).integers(len(others))]
    raise StoreError(
        f"{store.folder}: video=swapped needs a face that says something else than {entry.id}; "
        "list the video conditions without it"
    )


@lru_cache(maxsize=2)
def _with_faces(store: Store, split: str | None) -> list[Entry]:
    entries = store.split(split) if split else store.entries
    return [entry for entry in entries if store.shows_face(entry)]
