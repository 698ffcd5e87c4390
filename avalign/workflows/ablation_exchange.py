"""Comparing with another toolkit: test sets go out, and its hypotheses come back."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from avalign.data.conditions import Condition, Sound
from avalign.data.example import Example
from avalign.data.stimuli import Stimuli
from avalign.data.video_conditions import ABSENT, frame_step_s
from avalign.errors import TextError, UsageError
from avalign.files import read_text, replacing, write_text
from avalign.media.encode import write_video
from avalign.progress import console, with_progress
from avalign.scoring.study import Outcome
from avalign.text.normaliser import normalise
from avalign.timeline import SAMPLE_RATE, nearest_frames

EXPORT_FOLDER = "test_sets"


def sound_name(sound: Sound) -> str:
    return f"{sound.noise}_{sound.snr_db}dB_seed{sound.seed}" if sound.is_noisy else sound.snr_db


def set_name(draw: Condition) -> str:
    return f"{sound_name(draw.sound)}.{draw.video}"


def export_test_sets(stimuli: Stimuli, draws: Sequence[Condition], folder: Path) -> None:
    """Each sound and each video is written once, and a manifest per test set pairs them."""
    if stimuli.store.header.has_features:
        raise UsageError(f"{stimuli.store.folder}: holds features, so it has no video to export")
    sounds = list(dict.fromkeys(draw.sound for draw in draws))
    videos = list(dict.fromkeys(draw.video for draw in draws))
    for entry in with_progress(stimuli.prepared, "Exporting"):
        for sound in sounds:
            # As floats, since a loud mix passes full scale and clipping would change its SNR.
            with replacing(folder / _sound_file(sound, entry.id)) as scratch:
                wavfile.write(scratch, SAMPLE_RATE, stimuli.sound(entry, sound))
        for video in videos:
            if name := _video_file(video, entry.id, entry.frames):
                pictures, fps = constant_rate(stimuli.example(entry, Condition(Sound(), video)))
                write_video(folder / name, pictures, fps=fps, crf=0)
    for draw in draws:
        lines = (
            {
                "id": entry.id,
                "audio": _sound_file(draw.sound, entry.id),
                "video": _video_file(draw.video, entry.id, entry.frames),
                "text": normalise(entry.text),
            }
            for entry in stimuli.prepared
        )
        manifest = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        write_text(folder / f"{set_name(draw)}.jsonl", manifest)


def constant_rate(example: Example) -> tuple[np.ndarray, float]:
    """Pictures from the sound's start to its end, black where no face was found, and their rate."""
    lips = example.lips
    fps = round(1 / frame_step_s(lips), 2)
    shown = nearest_frames(lips.times_s, np.arange(max(round(example.duration_s * fps), 1)) / fps)
    return lips.crops[shown] * lips.found[shown, None, None], fps


def _sound_file(sound: Sound, utterance: str) -> str:
    return f"audio/{sound_name(sound)}/{utterance}.wav"


def _video_file(video: str, utterance: str, frames: int) -> str | None:
    return f"video/{video}/{utterance}.mp4" if frames and video != ABSENT else None


@dataclass(frozen=True)
class OutsideHypotheses:
    """A folder with a text file for each test set, which has a line of `ID WORDS` per utterance."""

    conditions: list[Condition]
    """Those for which the folder has a file."""
    texts: dict[Condition, list[str | None]]

    @classmethod
    def read(
        cls, folder: Path, stimuli: Stimuli, conditions: Sequence[Condition], seeds: Sequence[int]
    ) -> "OutsideHypotheses":
        if not folder.is_dir():
            raise TextError(f"{folder}: no such folder; give one with a .txt file per test set")
        files = {c: {d: _file_for(folder, d) for d in c.draws(seeds)} for c in conditions}
        covered = [condition for condition in conditions if any(files[condition].values())]
        if not covered:
            example = set_name(conditions[0].draws(seeds)[0])
            raise TextError(f"{folder}: has no file for any test set; expected {example}.txt")
        ids = {entry.id for entry in stimuli.store.split(stimuli.split)}
        texts = {}
        for draw, path in (pair for condition in covered for pair in files[condition].items()):
            found = dict(_lines(path, ids)) if path else {}
            texts[draw] = [found.get(entry.id) for entry in stimuli.entries]
        missing = sum(each.count(None) for each in texts.values())
        console.print(
            f"{folder} covers {len(covered)} of {len(conditions)} conditions, and in those lacks "
            f"{missing} hypotheses" + (", which count as deletions" if missing else "")
        )
        return cls(covered, texts)

    def outcomes(self, draw: Condition) -> list[Outcome]:
        return [Outcome(text or "") for text in self.texts[draw]]


def _file_for(folder: Path, draw: Condition) -> Path | None:
    """A file that is named for a sound alone serves every video condition."""
    paths = (folder / f"{name}.txt" for name in (set_name(draw), sound_name(draw.sound)))
    return next((path for path in paths if path.is_file()), None)


def _lines(path: Path, ids: set[str]) -> Iterator[tuple[str, str]]:
    lines: dict[str, int] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (words := line.split()):
            continue
        # An id may hold spaces, so take the longest start of the line that is one.
        size = next((n for n in range(len(words), 0, -1) if " ".join(words[:n]) in ids), 0)
        if not size:
            raise TextError(
                f"{path}, line {number}: '{words[0][:80]}' is no utterance of this split; "
                f"start each line with an id such as {min(ids)}, then a space and the words"
            )
        utterance = " ".join(words[:size])
        if (first := lines.setdefault(utterance, number)) != number:
            raise TextError(f"{path}, line {number}: {utterance} is on line {first} too; keep one")
        yield utterance, normalise(" ".join(words[size:]))
