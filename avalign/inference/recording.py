"""A user's recording, decoded once and shared by everything that looks at it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from avalign.errors import MediaError, UsageError
from avalign.media.audio import read_audio
from avalign.media.container import is_cut_riff, probe
from avalign.timeline import SAMPLE_RATE, Samples, Seconds

_PARTIAL = "Partial result: "


@dataclass
class Recording:
    path: Path | None
    """None for sound that was given as an array."""
    duration_s: Seconds
    sound: Samples | None
    """At `SAMPLE_RATE`; None if the file has no audio."""
    has_video: bool
    """False too if the user asked to leave the video out."""
    face: int | None = None
    """The face that the user chose; None to follow whoever speaks."""
    notes: list[str] = field(default_factory=list)
    """What could not be done for this recording, and why. Copied to the transcript."""
    seen: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)
    """What `avalign.inference.sight` has worked out, so that faces are tracked only once."""


def partial_note(damage: object) -> str:
    return f"{_PARTIAL}{damage}."


def damage_in(notes: Iterable[str]) -> list[str]:
    """What each `partial_note` among `notes` says."""
    return [note.removeprefix(_PARTIAL)[:-1] for note in notes if note.startswith(_PARTIAL)]


def open_recording(
    media: str | Path | ArrayLike,
    *,
    sample_rate: int | None = None,
    audio_track: int = 0,
    channel: int | None = None,
    video: bool = True,
    face: int | None = None,
) -> Recording:
    """Decode a file, or take an array of samples with its `sample_rate`."""
    if not isinstance(media, str | Path):
        samples = mono_samples(np.asarray(media), sample_rate, channel)
        return Recording(None, len(samples) / SAMPLE_RATE, samples, has_video=False)
    path = Path(media)
    info = probe(path)
    has_video = video and info.has_video
    if has_video and not info.audio_tracks:
        notes = [partial_note("the file is cut short")] if is_cut_riff(path) else []
        return Recording(path, info.duration_s or 0.0, None, has_video, face, notes)
    sound = read_audio(path, track=audio_track, channel=channel)
    notes = [partial_note(sound.damage)] if sound.damage else []
    duration_s = max(sound.duration_s, (info.duration_s or 0.0) if info.has_video else 0.0)
    return Recording(path, duration_s, sound, has_video, face, notes)


def mono_samples(array: np.ndarray, sample_rate: int | None, channel: int | None) -> np.ndarray:
    from scipy.signal import resample_poly

    if not sample_rate or sample_rate < 0:
        raise UsageError("an array of samples needs its sample_rate, such as sample_rate=16000")
    if array.ndim not in (1, 2) or array.size == 0 or array.dtype.kind not in "fi":
        raise MediaError(
            f"got a {array.dtype} array of shape {array.shape}; expected float or signed integer "
            "samples, with one axis for time and at most one more for channels"
        )
    if array.dtype == np.int64:
        # As from a list of Python integers, whose full scale is anyone's guess.
        raise MediaError("got int64 samples; convert them to int16, int32 or floats from -1 to 1")
    if not np.isfinite(array).all():
        raise MediaError("the array holds NaN or infinite samples")
    full_scale = np.iinfo(array.dtype).max + 1 if array.dtype.kind == "i" else 1
    channels = np.atleast_2d(array).astype(np.float32) / np.float32(full_scale)
    # Libraries disagree on the order of the axes; time is the longer one.
    channels = channels.T if channels.shape[0] > channels.shape[1] else channels
    if channel is not None and not 0 <= channel < len(channels):
        raise MediaError(f"the array has channels 0 to {len(channels) - 1}, not {channel}")
    mono = channels.mean(axis=0) if channel is None else channels[channel]
    return resample_poly(mono, SAMPLE_RATE, int(sample_rate)).astype(np.float32)
