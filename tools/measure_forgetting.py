"""What tuning did to a pretrained model: its WER on other speech, and Whisper's timestamps.

python tools/measure_forgetting.py DATA/librispeech RUN [RUN ...] [--untuned]

Each recording has a transcript of its own name. Decoding is greedy.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

import avalign
from avalign.data.collation import collate
from avalign.data.example import Example, Lips
from avalign.files import read_text
from avalign.inference.search import DecodeSettings
from avalign.inference.trained import TrainedRecogniser
from avalign.media.audio import read_audio
from avalign.media.container import media_files
from avalign.models.gated_whisper import GatedWhisper
from avalign.models.network import Encoding
from avalign.models.whisper_tokens import TIMESTAMP_S
from avalign.scoring.error_rates import error_rates
from avalign.workflows.backbones import pretrained_network


def untuned(model: TrainedRecogniser) -> TrainedRecogniser:
    _, network = pretrained_network(model.card.network, model.card.tokenizer)
    name = model.card.network.audio.pretrained
    return TrainedRecogniser(name, model.card, network, model.device)


def closing_time_s(network: GatedWhisper, encoding: Encoding, text: str) -> float:
    """The time that follows `text` when Whisper is asked for timestamps; NaN if it writes none."""
    marks = network.whisper_tokens
    *labels, _ = marks.labels(text, None)
    labels[len(marks.prompt)] = marks.no_timestamps + 1
    logits, _ = network.write(torch.tensor([labels]), network.remember(encoding))
    # Words and marks are ruled out, so the choice is between a time and ending with none.
    chances = logits[0, -1].softmax(-1)
    times = chances[marks.no_timestamps + 1 :]
    return int(times.argmax()) * TIMESTAMP_S if times.sum() > chances[marks.end] else np.nan


@torch.inference_mode()
def measure(model: TrainedRecogniser, recordings: list[Path]) -> str:
    texts, early_s = [], []
    for path in recordings:
        example = Example(read_audio(path)[:], Lips.absent())
        encoding = model.network(collate([example], None))
        texts.append(model.read(encoding, DecodeSettings("greedy"))[0][0])
        if isinstance(model.network, GatedWhisper):
            early_s.append(example.duration_s - closing_time_s(model.network, encoding, texts[-1]))
    references = [read_text(path.with_suffix(".txt")) for path in recordings]
    result = f"{model.name}: WER {error_rates(references, texts).wer:.1f}%"
    if early_s:
        near = np.mean(np.abs(early_s) < 1)
        result += f"; a closing timestamp within 1 s of the clip's end for {near:.0%}"
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--untuned", action="store_true", help="also the first run's source")
    options = parser.parse_args()
    models = [avalign.load(run, device="cpu") for run in options.runs]
    for model in [untuned(models[0]), *models] if options.untuned else models:
        print(measure(model, media_files(options.folder)), flush=True)


if __name__ == "__main__":
    main()
