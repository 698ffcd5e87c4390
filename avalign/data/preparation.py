"""From one clip's media to the rows that the store keeps for it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from avalign.data.features import FeatureSettings, read_features
from avalign.data.fingerprints import fingerprint
from avalign.data.store import IndexLine
from avalign.data.store_writer import Prepared, to_stored_sound
from avalign.errors import MediaError, TextError
from avalign.face.mouths import Mouths, extract_mouths
from avalign.face.settings import CropSettings
from avalign.media.audio import Sound, read_audio
from avalign.media.container import probe
from avalign.records import Clip, Span, Utterance
from avalign.text.normaliser import normalise
from avalign.timeline import to_samples

SHORTEST_S = 0.1
LONGEST_S = 120.0

_SAMPLED_BYTES = 4096


def missing_clips(
    lines: Mapping[str, IndexLine], clips: Sequence[Clip], features: FeatureSettings
) -> list[Clip]:
    """Those that an index lacks, or has as they were before a change."""
    stored = {name: line.fingerprint for name, line in lines.items() if line.fingerprint}
    return [
        clip
        for clip in clips
        if clip.id not in stored or not stored[clip.id].startswith(clip_fingerprint(clip, features))
    ]


def clip_fingerprint(clip: Clip, features: FeatureSettings) -> str:
    """Of the text and split, then of the files as far as they are there: a store outlives them."""
    parts = [fingerprint(clip.utterances, *filter(None, [features.fps]))]
    with suppress(OSError):
        for path in filter(None, (clip.media, features.file_of(clip), clip.sound)):
            with path.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(size // 2)
                parts.append(fingerprint(size, file.read(_SAMPLED_BYTES)))
    return "".join(parts)


def prepare_clip(clip: Clip, crop: CropSettings, features: FeatureSettings) -> list[Prepared]:
    utterances = [utterance for utterance in clip.utterances if normalise(utterance.text)]
    if not utterances:
        raise TextError(f"{clip.media}: its transcript has no words")
    sound = read_audio(sound_file := _sound_file(clip))
    if sound.damage:
        raise MediaError(f"{sound_file}: {sound.damage}")
    if sound.duration_s > LONGEST_S and utterances[0].span is None:
        raise MediaError(
            f"{clip.media}: lasts {sound.duration_s:.0f} s, and an utterance may last "
            f"{LONGEST_S:.0f} s; cut it up with avalign chunk"
        )
    if path := features.file_of(clip):
        mouths = read_features(path, crop.size, features.fps, clip.media, sound.duration_s)
    elif probe(clip.media).has_video:
        mouths = extract_mouths(clip.media, crop)
    else:
        mouths = Mouths.of([], crop.size)
    return [_cut(clip, utterance, sound, mouths) for utterance in utterances]


def _sound_file(clip: Clip) -> Path:
    # auto_avsr's --combine-av deletes the file once it has put the sound into the video.
    if clip.sound and (clip.sound.exists() or not probe(clip.media).audio_tracks):
        return clip.sound
    return clip.media


def _cut(clip: Clip, utterance: Utterance, sound: Sound, mouths: Mouths) -> Prepared:
    span = utterance.span or Span(0.0, np.inf)
    samples = sound[to_samples(span.start) : to_samples(min(span.end, sound.duration_s))]
    if len(samples) < to_samples(SHORTEST_S):
        raise MediaError(f"{clip.media}: has under {SHORTEST_S} s of sound for '{utterance.text}'")
    if not samples.any():
        raise MediaError(f"{clip.media}: its sound is digital silence")
    frames = slice(*map(int, np.searchsorted(mouths.times_s, [span.start, span.end])))
    rows = {name: array[frames] for name, array in vars(mouths).items()}
    rows |= {"times_s": rows["times_s"] - span.start, "sound": to_stored_sound(samples)}
    return Prepared(utterance, frames.start, rows)
