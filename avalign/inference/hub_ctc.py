"""Any CTC model of the transformers library, as a `Recogniser`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer

from avalign.alignment.emissions import Emissions
from avalign.errors import MediaError, ModelError
from avalign.inference.hub_files import read_part
from avalign.inference.hub_products import has_quick_products
from avalign.inference.hub_speedups import speed_up
from avalign.inference.hub_vocabulary import read_vocabulary
from avalign.inference.recording import Recording
from avalign.inference.windows import plan_windows, stitch, two_at_a_time
from avalign.progress import with_progress
from avalign.timeline import SAMPLE_RATE, Samples

if TYPE_CHECKING:
    from avalign.decoding.settings import DecodeSettings

# Attention costs the square of the length, so only short recordings are heard whole.
_WHOLE_S, _WINDOW_S, _OVERLAP_S = 20.0, 10.0, 0.6
_WINDOWS_PER_BATCH = {"cuda": 16}
# A multiple of every frame length in use, from 10 to 160 ms.
_PROBE_SAMPLES = 15_360
_SHORTEST_FRAMES = 8


class HubRecogniser:
    reads_lips = False
    decode: "DecodeSettings | None" = None

    def __init__(self, name: str, folder: Path, device: torch.device, *, exact: bool) -> None:
        self.name, self._device = name, device
        network, report = read_part(
            AutoModelForCTC, folder, dtype=torch.float32, output_loading_info=True
        )
        if untrained := sorted(k for k in report["missing_keys"] if "masked_spec_embed" not in k):
            raise ModelError(
                f"{name}: has no weights for {untrained[0]}; choose a model that was fine-tuned "
                "for speech recognition with CTC"
            )
        if device.type == "cpu":
            speed_up(network, reduce_precision=not exact and has_quick_products())
        self.network = network.to(device).eval()
        self.features = read_part(AutoFeatureExtractor, folder)
        self.frame_samples, outputs = self._measure()
        tokenizer = read_part(AutoTokenizer, folder)
        self.vocabulary = read_vocabulary(tokenizer, outputs, network.config.pad_token_id)

    def emissions(self, recording: Recording) -> Emissions:
        sound = sound_of(recording, self.name)
        frame_s = self.frame_samples / SAMPLE_RATE
        frames = max(len(sound) // self.frame_samples, 1)
        window_s = _WHOLE_S if frames * frame_s <= _WHOLE_S else _WINDOW_S
        windows = plan_windows(frames, round(window_s / frame_s), round(_OVERLAP_S / frame_s))
        return Emissions(stitch(windows, self._listen(sound, windows)), frame_s)

    def recognise(self, recording: Recording) -> tuple[str, Emissions]:
        emissions = self.emissions(recording)
        return self.read(emissions, self.decode), emissions

    def read(self, emissions: Emissions, decode: "DecodeSettings | None") -> str:
        """Greedy, unless there is a language model: without one, a search gains next to nothing."""
        if decode and (decode.lm or decode.method == "ctc"):
            return self.vocabulary.decode(decode.ctc_text(emissions.log_probs, self.vocabulary))
        best = emissions.log_probs.argmax(axis=1)
        tokens = best[(np.diff(best, prepend=-1) != 0) & (best != self.vocabulary.blank)]
        return self.vocabulary.decode(tokens.tolist())

    def _listen(self, sound: Samples, windows: Sequence[range]) -> Iterator[NDArray[np.float32]]:
        hop, size = self.frame_samples, _WINDOWS_PER_BATCH.get(self._device.type, 1)

        def batch_from(first: int) -> NDArray[np.float32]:
            pieces = [sound[w.start * hop : w.stop * hop] for w in windows[first : first + size]]
            batch = np.stack(pieces) if len(windows) > 1 else sound[:][None]
            return np.pad(batch, ((0, 0), (0, max(_SHORTEST_FRAMES * hop - batch.shape[1], 0))))

        batches = map(batch_from, with_progress(range(0, len(windows), size), "Listening"))
        in_pairs = self._device.type == "cpu" and len(windows) > 2 and torch.get_num_threads() > 1
        for log_probs in (two_at_a_time if in_pairs else map)(self.log_probs, batches):
            yield from log_probs

    @torch.inference_mode()
    def log_probs(self, batch: NDArray[np.float32]) -> NDArray[np.float32]:
        """(windows, samples) to (windows, frames, tokens)."""
        rate = self.features.sampling_rate
        if rate != SAMPLE_RATE:
            from scipy.signal import resample_poly

            batch = resample_poly(batch, rate, SAMPLE_RATE, axis=1)
        inputs = self.features(list(batch), sampling_rate=rate, return_tensors="pt")
        if "input_values" in inputs:
            inputs.pop("attention_mask", None)  # Waveforms of one length need no padding.
        logits = self.network(**inputs.to(self._device)).logits
        return logits.log_softmax(dim=-1).cpu().numpy()

    def _measure(self) -> tuple[int, int]:
        """Samples per frame, and tokens. Configs state the former in many ways, or wrongly."""
        noise = np.random.default_rng(0).standard_normal((1, 2 * _PROBE_SAMPLES), np.float32)
        short, long = self.log_probs(noise[:, :_PROBE_SAMPLES]), self.log_probs(noise)
        frames = long.shape[1] - short.shape[1]
        if frames <= 0 or _PROBE_SAMPLES % frames:
            raise ModelError(f"{self.name}: has no steady frame rate, so it cannot time words")
        return _PROBE_SAMPLES // frames, long.shape[2]


def sound_of(recording: Recording, model: str) -> Samples:
    if recording.sound is None:
        raise MediaError(
            f"{recording.path}: has no audio track, and {model} cannot read lips; "
            "give --model a run that was trained on video"
        )
    return recording.sound
