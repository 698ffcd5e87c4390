"""What a language model from novels and speeches does to the default model's word errors.

    python tools/measure_language_model.py DATA

DATA holds text/, librispeech/, timit/ and longform/. Every figure but transformers' own is that of
`avalign transcribe`. Weights are tuned on four LibriSpeech speakers and used on the fifth, in turn.
"""

import argparse
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

import avalign
from avalign.alignment.emissions import Emissions
from avalign.decoding.lm_folder import load_lm
from avalign.decoding.settings import DecodeSettings
from avalign.inference.align import read_script
from avalign.inference.hub_ctc import HubRecogniser
from avalign.inference.recording import Recording, open_recording
from avalign.inference.transcribe import spoken_text
from avalign.scoring.error_rates import word_errors
from avalign.text.normaliser import normalise
from avalign.timeline import SAMPLE_RATE
from avalign.workflows.language_model import train_language_model
from avalign.workflows.lm_tuning import Tuning, try_weights


@dataclass(frozen=True)
class Heard:
    model: HubRecogniser
    recording: Recording
    emissions: Emissions
    reference: str

    @classmethod
    def of(cls, model: HubRecogniser, media: Path) -> "Heard":
        recording, script = open_recording(media), read_script(media.with_suffix(".txt"))
        return cls(model, recording, model.emissions(recording), normalise(" ".join(script.words)))

    def read(self, decode: DecodeSettings) -> list[str]:
        return [self.model.read(self.emissions, decode)]

    def transcribed(self, decode: DecodeSettings) -> str:
        return spoken_text(self.recording, self.model, *self.read(decode), self.emissions, "en")


@torch.inference_mode()
def by_transformers(name: str, files: list[Heard]) -> list[str]:
    processor, network = (
        Wav2Vec2Processor.from_pretrained(name),
        Wav2Vec2ForCTC.from_pretrained(name),
    )
    sounds = (each.recording.sound[:] for each in files)
    inputs = (processor(sound, sampling_rate=SAMPLE_RATE, return_tensors="pt") for sound in sounds)
    return [processor.decode(network(**each).logits[0].argmax(-1)) for each in inputs]


def tuned_on_the_others(files: list[Heard], decode: DecodeSettings) -> list[str]:
    tuning = try_weights((([each.reference], each.read) for each in files), decode)
    print(f"WER by weight and word bonus, on all speakers:\n{tuning.wer.round(2)}")
    speakers = np.array([each.recording.path.name.split("-")[0] for each in files])
    chosen = {
        speaker: Tuning(tuning.errors[speakers != speaker], tuning.words[speakers != speaker]).best
        for speaker in dict.fromkeys(speakers.tolist())
    }
    print(*(f"Without {speaker}: {weights}" for speaker, weights in chosen.items()), sep="\n")
    searches = (decode.weighted(chosen[speaker]) for speaker in speakers)
    return list(map(Heard.transcribed, files, searches))


def report(files: list[Heard], texts: dict[str, list[str]], known: set[str]) -> None:
    """Gains are against the first texts, with a 95% interval over the files."""
    references = [each.reference for each in files]
    unknown = [Counter(word for word in each.split() if word not in known) for each in references]
    words, unknown_words = len(" ".join(references).split()), sum(map(Counter.total, unknown))
    draws = np.random.default_rng(0).integers(len(files), size=(2000, len(files)))
    errors = {name: np.array(list(map(word_errors, references, texts[name]))) for name in texts}
    first = next(iter(errors.values()))
    for name, wrong in errors.items():
        low, high = np.percentile(1 - wrong[draws].sum(1) / first[draws].sum(1), [2.5, 97.5])
        interval = f"[{low:.1%}, {high:.1%}]" if len(files) > 1 else "(one file)"
        written = (Counter(normalise(text).split()) for text in texts[name])
        kept = sum((a & b).total() for a, b in zip(unknown, written, strict=True))
        print(
            f"  {name:28} WER {wrong.sum() / words:.2%} ({wrong.sum()} of {words}), "
            f"gain {1 - wrong.sum() / first.sum():.1%} {interval}, "
            f"unknown words right: {kept} of {unknown_words}",
            flush=True,
        )


def measure(data: Path, lm: Path) -> None:
    started_s = time.process_time()
    train_language_model([data / "text" / "speeches.txt", data / "text" / "novels.txt"], lm)
    print(f"Training: {time.process_time() - started_s:.1f} s of CPU")
    model, known = avalign.load(), set(load_lm(lm).letters.tobytes().decode().split())
    searches = {"no language model": DecodeSettings(), "default weights": DecodeSettings(lm=lm)}
    for pattern in ("librispeech/*.flac", "timit/*/*.wav", "longform/printing.flac"):
        print(pattern)
        files = [Heard.of(model, media) for media in sorted(data.glob(pattern))]
        texts = {name: [each.transcribed(searches[name]) for each in files] for name in searches}
        if pattern.startswith("librispeech"):
            texts["tuned on the other speakers"] = tuned_on_the_others(files, DecodeSettings(lm=lm))
            texts["transformers, greedy"] = by_transformers(model.name, files)
        report(files, texts, known)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        measure(parser.parse_args().data, Path(scratch))
