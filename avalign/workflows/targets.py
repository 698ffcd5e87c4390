"""Putting Action Unit targets into a store that already has its crops."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from avalign.data.features import FeatureSettings
from avalign.data.store import IndexLine, map_array, read_header, read_index
from avalign.errors import AvalignError, CorpusError, UsageError
from avalign.face.mouths import ensure_available, extract_mouths
from avalign.face.openface import read_openface
from avalign.face.settings import TOOLKITS, CropSettings
from avalign.media.video import read_frames
from avalign.progress import with_progress
from avalign.records import Clip, Skipped
from avalign.workflows.processes import in_processes

FROM_LANDMARKS = "landmarks"
_TRACKING_ONLY = CropSettings("mediapipe", size=8)


def check_target_source(source: str | None, corpus: str, features: FeatureSettings) -> None:
    if source is not None and features.fps:
        raise UsageError("targets= gives a row per video frame, so it cannot go with features.fps=")
    if source == FROM_LANDMARKS and corpus in TOOLKITS:
        raise UsageError(
            f"targets=landmarks needs whole faces, and {corpus} keeps only mouths; "
            "give a folder of OpenFace CSVs, or train with loss.action_units=0"
        )
    if source == FROM_LANDMARKS:
        ensure_available(_TRACKING_ONLY)
    elif source is not None and not Path(source).is_dir():
        raise UsageError(f"targets={source}: expected 'landmarks' or a folder of OpenFace CSVs")


def add_targets(store: Path, clips: list[Clip], source: str | None, jobs: int) -> list[Skipped]:
    """Write the targets in place. Returns the clips that keep their old ones, with the reason."""
    if source is None:
        return []
    lines = read_index(store)
    targets = map_array(store, read_header(store), "action_units", writable=True)
    if source == FROM_LANDMARKS:
        # Tracking is slow, so a rerun passes over the clips that have targets.
        clips = [c for c in clips if np.isnan(targets[lines[c.id].entries[0].frame_rows]).all()]
        outcomes = in_processes(_from_landmarks, clips, jobs)
    else:
        names = Counter(clip.media.stem for clip in clips)
        outcomes = in_processes(partial(_from_openface, Path(source), names, lines), clips, 1)
    failures = []
    for clip, outcome in with_progress(outcomes, "Adding targets", len(clips)):
        if isinstance(outcome, AvalignError):
            failures.append(Skipped(clip.id, str(outcome)))
            continue
        for entry in lines[clip.id].entries:
            targets[entry.frame_rows] = outcome[entry.source_frame :][: entry.frames]
    return failures


def _from_landmarks(clip: Clip) -> NDArray[np.float32]:
    return extract_mouths(clip.media, _TRACKING_ONLY).action_units


def _from_openface(
    folder: Path, names: Counter[str], lines: dict[str, IndexLine], clip: Clip
) -> NDArray[np.float32]:
    # OpenFace writes all its files to one folder, which serves only where names don't repeat.
    flat = [folder / f"{clip.media.stem}.csv"] if names[clip.media.stem] == 1 else []
    last = lines[clip.id].entries[-1]
    # The last piece of a clip that was cut may end before the clip does.
    frames = sum(1 for _ in read_frames(clip.media)) if clip.utterances[-1].span else last.frames
    for path in (folder / f"{clip.id}.csv", *flat):
        if path.is_file():
            return read_openface(path, frames)
    raise CorpusError(f"{folder / clip.id}.csv: no such file")
