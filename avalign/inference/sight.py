"""The faces in a user's recording: tracked once, and cropped a window at a time."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from avalign.errors import MediaError
from avalign.face.finders import ensure_available, open_finder
from avalign.face.lip_sync import find_delay, match_lips
from avalign.face.mouths import MouthFrame, Mouths, fixed_mouths, tracked_mouths
from avalign.face.settings import TOOLKITS, CropSettings, Detector
from avalign.face.speakers import choose_speakers
from avalign.face.speech_cues import expected_lips
from avalign.face.tracker import track_faces
from avalign.face.tracks import NOBODY, Footage, main_faces, same_face
from avalign.inference.recording import Recording, partial_note
from avalign.media.video import Frame, read_frames
from avalign.progress import with_progress
from avalign.records import Span
from avalign.timeline import Seconds

_STRETCH_S = 0.4
_SHORTFALL_S = 0.25
_LARGEST_FACE = (
    "The model was shown the largest face: its face=opencv crops can't tell who speaks. "
    "Choose another with --face."
)


def mouths_of(
    recording: Recording,
    settings: CropSettings,
    start_s: Seconds = 0.0,
    end_s: Seconds | None = None,
) -> Mouths:
    """The mouth of `recording.face`, or of whoever seems to speak, from `start_s` up to `end_s`.

    Windows may overlap. Asked for in order, they decode the video only once between them.
    """
    reel = recording.seen.get(settings)
    if reel is None or start_s < reel.start_s:
        reel = recording.seen[settings] = _Reel(_mouth_frames(recording, settings))
    return Mouths.of(reel.window(start_s, math.inf if end_s is None else end_s), settings.size)


def ensure_croppable(recording: Recording, settings: CropSettings) -> None:
    """Raise now the `ModelError` that asking for this recording's mouths would raise."""
    ensure_available(settings)
    if settings.detector in TOOLKITS:
        next(_mouth_frames(recording, settings), None)


def footage_of(recording: Recording, detector: Detector = "mediapipe") -> Footage:
    if detector not in recording.seen:
        finder = open_finder(detector)
        recording.seen[detector] = track_faces(_with_bar(recording), finder)
    return recording.seen[detector]


def was_seen_without_landmarks(recording: Recording) -> bool:
    """Whether a model has asked for this recording's crops from `opencv` or `fixed`."""
    return any(
        isinstance(key, CropSettings) and key.detector != "mediapipe" for key in recording.seen
    )


def chosen_face(recording: Recording, footage: Footage) -> NDArray[np.int64] | None:
    """For each frame, the track of the face that the user chose; None if they chose none."""
    if recording.face is None:
        return None
    if not 0 <= recording.face < len(footage.tracks):
        faces = f"faces 0 to {len(footage.tracks) - 1}" if footage.tracks else "no face"
        raise MediaError(
            f"{recording.path}: shows {faces}, so --face {recording.face} cannot be followed; "
            "without --face, the JSON transcript lists the faces under video.faces"
        )
    return same_face(footage, recording.face)


def frames_of(recording: Recording) -> Iterator[Frame]:
    """As many frames as can be decoded. Damage is noted on `recording`."""
    # Sound may rightly outlast the picture, and it reports a truncated file itself.
    promised_s = recording.duration_s if recording.sound is None else 0.0
    # The generator holds no reference to `recording`, so the file closes as soon as that goes.
    return _until_damage(_video_path(recording), promised_s, recording.notes)


def _with_bar(recording: Recording) -> Iterator[Frame]:
    """The frames, counted off in seconds, because few files know how many frames they hold."""
    frames = frames_of(recording)
    seconds = groupby(frames, key=lambda frame: int(frame.time_s))
    for _, second in with_progress(seconds, "Tracking faces", math.ceil(recording.duration_s)):
        yield from second


def _until_damage(path: Path, promised_s: Seconds, notes: list[str]) -> Iterator[Frame]:
    reached_s, step_s, note = 0.0, 0.0, None
    try:
        for frame in read_frames(path):
            reached_s, step_s = frame.time_s, max(step_s, frame.time_s - reached_s)
            yield frame
        # The last picture may stay on screen for as long as any other did.
        if reached_s + step_s < promised_s - _SHORTFALL_S:
            note = partial_note(f"the video stops at {reached_s:.1f} s of {promised_s:.1f} s")
    except MediaError:
        note = partial_note(f"the video is damaged, and was not used after {reached_s:.1f} s")
    if note and note not in notes:
        notes.append(note)


def _video_path(recording: Recording) -> Path:
    if recording.path is None or not recording.has_video:
        raise MediaError(f"{recording.path or 'the array'}: has no video")
    return recording.path


def _mouth_frames(recording: Recording, settings: CropSettings) -> Iterator[MouthFrame]:
    if not settings.is_tracked:
        return fixed_mouths(_video_path(recording), frames_of(recording), settings)
    footage = footage_of(recording, settings.detector)
    followed = chosen_face(recording, footage)
    if followed is None:
        followed = _speaking_faces(recording, footage)
    return tracked_mouths(frames_of(recording), footage, followed, settings.size)


def _speaking_faces(recording: Recording, footage: Footage) -> NDArray[np.int64]:
    """For each frame, the likeliest speaker by the sound alone: the words are not known yet.

    A lone face is always shown to the model, since it matters most when the sound is too noisy
    to confirm it.
    """
    followed = main_faces(footage)
    if all(followed[track.frames[0]] == index for index, track in enumerate(footage.tracks)):
        return followed
    if np.isnan(footage.tracks[0].landmarks).any():
        recording.notes.append(_LARGEST_FACE)
        return followed
    duration_s = max(recording.duration_s, footage.times_s[-1])
    spans = [Span(start, start + _STRETCH_S) for start in np.arange(0, duration_s, _STRETCH_S)]
    matches = match_lips(footage, expected_lips(recording.sound, [], duration_s), spans)
    delay = find_delay(matches)
    speakers = choose_speakers(matches, delay.best, [True] * len(spans), nobody=False)
    for span, speaker in zip(spans, speakers, strict=True):
        if speaker != NOBODY:
            track = footage.tracks[speaker]
            followed[track.frames[track.rows(footage.shown(span))]] = speaker
    return followed


class _Reel:
    """A one-way stream of crops that remembers those from `start_s` on."""

    def __init__(self, frames: Iterator[MouthFrame]) -> None:
        self.start_s = -math.inf
        self._frames = frames
        self._held: deque[MouthFrame] = deque()

    def window(self, start_s: Seconds, end_s: Seconds) -> list[MouthFrame]:
        self.start_s = start_s
        while self._held and self._held[0].time_s < start_s:
            self._held.popleft()
        if not self._held or self._held[-1].time_s < end_s:
            for frame in self._frames:
                if frame.time_s >= start_s:
                    self._held.append(frame)
                if frame.time_s >= end_s:
                    break
        return [frame for frame in self._held if frame.time_s < end_s]
