"""From one clip's media to the rows that the store keeps for it."""

import numpy as np

from avalign.data.features import FeatureSettings, read_features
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


def prepare_clip(clip: Clip, crop: CropSettings, features: FeatureSettings) -> list[Prepared]:
    utterances = [utterance for utterance in clip.utterances if normalise(utterance.text)]
    if not utterances:
        raise TextError(f"{clip.media}: its transcript has no words")
    sound = read_audio(clip.sound or clip.media)
    if sound.damage:
        raise MediaError(f"{clip.sound or clip.media}: {sound.damage}")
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
