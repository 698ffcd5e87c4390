"""What reduced precision changes in the default model: word times, and the greedy WER.

    python tools/measure_precision.py DATA/longform/printing.flac DATA/librispeech

Each recording has a transcript of its own name. The WER is set beside transformers' own.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

import avalign
from avalign.files import read_text
from avalign.inference.hub_products import has_quick_products
from avalign.inference.recogniser import Recogniser
from avalign.media.audio import read_audio
from avalign.records import ReferenceWord
from avalign.scoring.error_rates import error_rates
from avalign.scoring.word_times import boundary_errors_ms
from avalign.timeline import SAMPLE_RATE


def report_word_times(media: Path, quick: Recogniser) -> None:
    exact = avalign.load(quick.name, device="cpu", precision="float32")
    words = (avalign.align(media, media.with_suffix(".txt"), model=m).words for m in (exact, quick))
    pairs = [(a, b) for a, b in zip(*words, strict=True) if a.start is not None]
    reference = [ReferenceWord(word.text, word.start, word.end) for word, _ in pairs]
    moves_ms = np.array(boundary_errors_ms(reference, [word for _, word in pairs]))
    print(
        f"Against float32, word edges move by {moves_ms.mean():.2f} ms on average, "
        f"and {np.mean(moves_ms > 20):.2%} of them by over 20 ms."
    )


@torch.inference_mode()
def report_word_errors(folder: Path, model: Recogniser) -> None:
    processor = Wav2Vec2Processor.from_pretrained(model.name)
    network = Wav2Vec2ForCTC.from_pretrained(model.name)

    def by_transformers(path: Path) -> str:
        inputs = processor(read_audio(path)[:], sampling_rate=SAMPLE_RATE, return_tensors="pt")
        return processor.decode(network(**inputs).logits[0].argmax(-1))

    files = sorted(folder.glob("*.flac"))
    said = [read_text(file.with_suffix(".txt")) for file in files]
    theirs = error_rates(said, list(map(by_transformers, files))).wer
    ours = error_rates(said, [avalign.transcribe(file, model=model).text for file in files]).wer
    print(f"Greedy WER on {len(files)} files: transformers {theirs:.2f}%, avalign {ours:.2f}%.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("media", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    if not has_quick_products():
        parser.exit(1, "This CPU has no bfloat16, so avalign does not reduce the precision.\n")
    model = avalign.load(device="cpu")
    report_word_times(options.media, model)
    report_word_errors(options.folder, model)


if __name__ == "__main__":
    main()
