"""Which utterances a model can train on, and why it cannot train on the others."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from avalign.data.store import Entry, Store
from avalign.models.gated_whisper import WINDOW_S
from avalign.models.network import frame_count
from avalign.records import Skipped
from avalign.text.normaliser import normalise
from avalign.text.tokenizers import Tokenizer
from avalign.timeline import SAMPLE_RATE
from avalign.training.settings import TrainSettings


def least_frames(tokens: Sequence[int]) -> int:
    """CTC needs a frame for each token, and one more between two that are the same."""
    return len(tokens) + sum(first == second for first, second in pairwise(tokens))


def select(
    store: Store, entries: Sequence[Entry], tokenizer: Tokenizer, settings: TrainSettings
) -> tuple[list[Entry], list[Skipped]]:
    def needed(text: str) -> int:
        return least_frames(tokenizer.encode(normalise(text)))

    # A sum over words is never too low, and spares tokenising nearly all of a large corpus.
    at_most = cache(lambda word: needed(word) + 1)

    def obstacle(entry: Entry) -> str | None:
        frames, duration_s = frame_count(entry.samples, settings.model), entry.samples / SAMPLE_RATE
        if frames < sum(map(at_most, entry.text.split())) and frames < needed(entry.text):
            return (
                f"too short for its text: {duration_s:.2f} s gives {frames} frames, and it needs "
                f"{needed(entry.text)}; use subwords or a smaller model.frame_ms"
            )
        if duration_s > settings.trainer.longest_s:
            return f"{duration_s:.1f} s is over trainer.longest_s={settings.trainer.longest_s:g}"
        if settings.tunes_whisper and duration_s > WINDOW_S:
            return f"{duration_s:.1f} s is over the {WINDOW_S:g} s that Whisper hears"
        if settings.model.audio is None and not store.shows_face(entry):
            return "it shows no face, and this model only reads lips"
        return None

    usable, left_out = [], []
    for entry in entries:
        if reason := obstacle(entry):
            left_out.append(Skipped(entry.id, reason))
        else:
            usable.append(entry)
    return usable, left_out
