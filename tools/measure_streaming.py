"""Measure a streaming model live on GRID: its errors, and how soon its words are final.

    python tools/measure_streaming.py RUN STORE NOISE [--split val] [--limit N]

Sound comes in chunks, and each of the store's crops comes when a live tracker would give it. A
word's delay runs from its end in the corpus to the end of the chunk that made it final, so it
holds all the look-ahead, and none of the time to compute.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import jiwer
import numpy as np
import torch

from avalign.data.conditions import Condition, Sound
from avalign.data.example import Example
from avalign.data.noise_bank import NoiseBank
from avalign.data.stimuli import Stimuli
from avalign.data.store import Store
from avalign.face.live import look_ahead_s
from avalign.face.mouths import MouthFrame
from avalign.inference.live_trained import TrainedEngine
from avalign.inference.search import DecodeSettings
from avalign.inference.trained import TrainedRecogniser
from avalign.records import ReferenceWord, Word
from avalign.timeline import SAMPLE_RATE, Seconds, to_samples
from avalign.training.joining import concatenate, still

CHUNK_S = 0.02
PAUSE_S = 3.0


@dataclass
class Heard:
    words: list[Word] = field(default_factory=list)
    emitted_s: list[Seconds] = field(default_factory=list)
    log_probs: list[np.ndarray] = field(default_factory=list)


def listen(model: TrainedRecogniser, example: Example, chunk_s: Seconds) -> Heard:
    engine, heard, lips, shown = TrainedEngine(model), Heard(), example.lips, 0
    step, length = to_samples(chunk_s), len(example.sound)
    for start in range(0, length + step, step):
        read_s = min(start + step, length) / SAMPLE_RATE
        cropped_s = read_s - look_ahead_s(model.card.crop) if start < length else np.inf
        new = lips.take(slice(shown, np.searchsorted(lips.times_s, cropped_s + 1e-4)))
        rows = zip(new.times_s.tolist(), new.crops, new.found, strict=True)
        engine.see_mouths([MouthFrame(at_s, crop if found else None) for at_s, crop, found in rows])
        shown += len(new)
        update = engine.hear(example.sound[start:][:step]) if start < length else engine.flush()
        heard.words += update.final
        heard.emitted_s += [read_s] * len(update.final)
        heard.log_probs += [update.settled.log_probs] if update.settled else []
    return heard


def aligned(truths: Sequence[Sequence[ReferenceWord]], heards: Sequence[Heard]) -> jiwer.WordOutput:
    return jiwer.process_words(
        [" ".join(word.text for word in truth) for truth in truths],
        [" ".join(word.text for word in heard.words) for heard in heards],
    )


def delays(truths: Sequence[Sequence[ReferenceWord]], heards: Sequence[Heard]) -> str:
    """Of the words that were recognised, rightly or not."""
    rows = [
        (
            heard.emitted_s[h] - truth[r].end,
            abs((heard.words[h].end or 0.0) - truth[r].end),
            truth[r] is truth[-1],
        )
        for truth, heard, runs in zip(
            truths, heards, aligned(truths, heards).alignments, strict=True
        )
        for run in runs
        for r, h in zip(
            range(run.ref_start_idx, run.ref_end_idx),
            range(run.hyp_start_idx, run.hyp_end_idx),
            strict=False,
        )
    ]
    delay_s, error_s, is_last = np.array(rows).T
    median_ms, slow_ms = 1000 * np.percentile(delay_s, [50, 90])
    return (
        f"final after {median_ms:.0f} ms (90%: {slow_ms:.0f}; a sentence's last word: "
        f"{1000 * np.median(delay_s[is_last == 1]):.0f}); ends {1000 * error_s.mean():.0f} ms off"
    )


def clip_by_clip(model: TrainedRecogniser, stimuli: Stimuli, sounds: list[Sound]) -> None:
    """Only the first of `sounds` is timed; the others give the same words in longer chunks."""
    truths = [entry.reference_words for entry in stimuli.prepared]
    examples = [stimuli.example(e, Condition(sound)) for sound in sounds for e in stimuli.prepared]
    started_s = time.process_time()
    heards = [listen(model, example, CHUNK_S) for example in examples[: len(truths)]]
    load = (time.process_time() - started_s) / sum(e.duration_s for e in examples[: len(truths)])
    timing = delays(truths, heards)
    offline = (model.recognise_batch([e], DecodeSettings("greedy"))[0][1] for e in examples)
    pairs = zip(heards, offline, strict=False)
    apart = max(abs(np.concatenate(h.log_probs) - o.log_probs).max() for h, o in pairs)
    heards += [listen(model, example, 2.0) for example in examples[len(truths) :]]
    print(f"{sounds[0]}: WER {100 * aligned(truths * len(sounds), heards).wer:.1f}%; {timing}")
    print(f"  log-probabilities within {apart:.1e} of offline; {load:.0%} of a core, without faces")


def as_one_stream(model: TrainedRecogniser, stimuli: Stimuli, sound: Sound, pause_s: float) -> None:
    """All clips in a row, each followed by `pause_s` of silence and its last picture."""
    clips = [stimuli.example(entry, Condition(sound)) for entry in stimuli.prepared]
    parts = [concatenate([clip, still(clip, to_samples(pause_s))]) for clip in clips]
    starts_s = np.cumsum([0, *(part.duration_s for part in parts)])
    truth = [
        replace(word, start=word.start + start_s, end=word.end + start_s)
        for entry, start_s in zip(stimuli.prepared, starts_s, strict=False)
        for word in entry.reference_words
    ]
    heard = listen(model, concatenate(parts), 2.0)
    strays = sum(
        not any(said.start - 0.2 < word.end and word.start < said.end + 0.2 for said in truth)
        for word in heard.words
        if word.start is not None and word.end is not None
    )
    print(
        f"  as one stream of {starts_s[-1] / 60:.0f} minutes, with pauses of {pause_s:g} s: "
        f"WER {100 * aligned([truth], [heard]).wer:.1f}%; {strays} words where nobody speaks"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("run", "store", "noise"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int)
    args = parser.parse_args()
    model, store = TrainedRecogniser.load(args.run, torch.device("cpu")), Store(args.store)
    stimuli = Stimuli(store, args.split, NoiseBank(args.noise, ["babble"], store), args.limit)
    print(f"Look-ahead: {1000 * TrainedEngine(model).look_ahead_s:.0f} ms")
    for sounds in ([Sound()], [Sound("babble", "-5", seed) for seed in range(3)]):
        clip_by_clip(model, stimuli, sounds)
        for pause_s in (0.0, PAUSE_S):
            as_one_stream(model, stimuli, sounds[0], pause_s)


if __name__ == "__main__":
    main()
