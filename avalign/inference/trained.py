"""One of our own trained models, run on prepared examples or on a user's recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from torch import Tensor

from avalign.alignment.emissions import Emissions
from avalign.data.collation import collate
from avalign.data.example import Example, Lips
from avalign.decoding.settings import DecodeSettings
from avalign.errors import MediaError, ModelError
from avalign.inference.recording import Recording
from avalign.inference.search import best_texts
from avalign.inference.sight import ensure_croppable, mouths_of
from avalign.inference.signs_of_speech import nobody_speaks
from avalign.inference.windows import plan_windows, stitch
from avalign.models.folder import ModelCard, load_model
from avalign.models.gated_whisper import WINDOW_S, GatedWhisper
from avalign.models.network import Encoding, Network, frame_count, frame_samples
from avalign.models.settings import PretrainedAudio
from avalign.models.whisper_scorer import whisper_texts
from avalign.progress import with_progress
from avalign.text.tokenizers import BLANK, Tokenizer
from avalign.timeline import to_samples

# A model copes with a little more than the longest utterance that it trained on.
_WINDOW_ALLOWANCE = 1.1
_SHORTEST_WINDOW_S = 2.0
_PRETRAINED_WINDOW_S = {"wav2vec2": 20.0, "whisper": WINDOW_S}
_PAUSE_S = 0.3


class TrainedRecogniser:
    def __init__(self, name: str, card: ModelCard, network: Network, device: torch.device) -> None:
        self.name, self.card, self.device = name, card, device
        self.network = network.to(device).eval()
        longest_s = max(card.longest_s * _WINDOW_ALLOWANCE, _SHORTEST_WINDOW_S)
        self._trained_frames = frame_count(to_samples(longest_s), card.network)
        self.is_whisper = isinstance(network, GatedWhisper)
        self.decode = DecodeSettings()

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "TrainedRecogniser":
        return cls(str(folder), *load_model(folder), device)

    @property
    def vocabulary(self) -> Tokenizer:
        return self.card.tokenizer

    @property
    def reads_lips(self) -> bool:
        return self.card.network.video is not None

    @torch.inference_mode()
    def recognise_batch(
        self, examples: Sequence[Example], decode: DecodeSettings
    ) -> list[tuple[str, Emissions]]:
        inputs = collate(examples, self.card.network.video).to(self.device)
        return self.read(self.network(inputs), decode)

    @torch.inference_mode()
    def read(
        self, encoding: Encoding, decode: DecodeSettings, log_probs: Tensor | None = None
    ) -> list[tuple[str, Emissions]]:
        """Each utterance's best text and emissions. `log_probs` may stand in for CTC's own."""
        if decode.method == "joint" and not self.card.ctc_trained:
            decode = replace(decode, method="attention")
        if log_probs is None:
            log_probs = self.network.ctc_log_probs(encoding)
        texts = self._texts(encoding, decode, log_probs)
        frame_s, lengths = self.card.network.frame_s, encoding.fused.mask.sum(1).tolist()
        return [
            (text, Emissions(rows[:length], frame_s))
            for text, rows, length in zip(texts, log_probs.cpu().numpy(), lengths, strict=True)
        ]

    def emissions(self, recording: Recording) -> Emissions:
        longest = self._window_frames(recording)
        windows = plan_windows(self._frames(recording), longest, longest // 3)
        heard = self._hear(recording, windows, None)
        log_probs = stitch(windows, (emissions.log_probs for _, emissions in heard))
        return Emissions(log_probs, self.card.network.frame_s)

    def recognise(self, recording: Recording) -> tuple[str, Emissions]:
        frames, longest = self._frames(recording), self._window_frames(recording)
        if frames <= longest:
            return next(self._hear(recording, [range(frames)], self.decode))
        # Beam search reads whole utterances, so a first pass finds the pauses to cut at.
        emissions = self.emissions(recording)
        pause_frames = round(_PAUSE_S / emissions.frame_s)
        pieces = _between_pauses(emissions.log_probs, longest, pause_frames)
        has_letter = (emissions.log_probs.argmax(axis=1) != BLANK) | self.is_whisper
        pieces = [piece for piece in pieces if has_letter[piece.start : piece.stop].any()]
        texts = (text for text, _ in self._hear(recording, pieces, self.decode))
        return " ".join(filter(None, texts)), emissions

    def _texts(self, encoding: Encoding, decode: DecodeSettings, log_probs: Tensor) -> list[str]:
        if not isinstance(network := self.network, GatedWhisper):
            found = best_texts(network.decoder, encoding.fused, log_probs, decode, self.vocabulary)
            return [self.vocabulary.decode(tokens) for tokens in found]
        if decode.lm:
            raise ModelError(
                f"{self.name}: Whisper's decoder takes no language model; leave it out"
            )
        return whisper_texts(network, encoding, 1 if decode.method == "greedy" else decode.beam)

    def _window_frames(self, recording: Recording) -> int:
        """A pretrained model has heard long recordings, but has seen only what it was tuned on."""
        audio, sees = self.card.network.audio, self.reads_lips and recording.has_video
        if not isinstance(audio, PretrainedAudio):
            return self._trained_frames
        heard = frame_count(to_samples(_PRETRAINED_WINDOW_S[audio.family]), self.card.network)
        return min(heard, self._trained_frames) if sees else heard

    def _frames(self, recording: Recording) -> int:
        samples = (
            to_samples(recording.duration_s) if recording.sound is None else len(recording.sound)
        )
        return max(frame_count(samples, self.card.network), 1)

    def _hear(
        self, recording: Recording, windows: Sequence[range], decode: DecodeSettings | None
    ) -> Iterator[tuple[str, Emissions]]:
        sees = self._can_see(recording)
        step, saw_a_face = frame_samples(self.card.network), False
        for number, window in enumerate(with_progress(windows, "Listening"), 1):
            samples = slice(window.start * step, window.stop * step)
            sound = np.zeros(len(window) * step, np.float32)
            if recording.sound is not None and samples.start < len(recording.sound):
                sound = recording.sound[samples]
            example = Example(sound, self._lips(recording, window) if sees else Lips.absent())
            saw_a_face |= bool(example.lips.found.any())
            if sees and not saw_a_face and number == len(windows):
                self._do_without_lips(recording, "no face was found")
            yield self._read_window(recording, window, example, decode)

    @torch.inference_mode()
    def _read_window(
        self, recording: Recording, window: range, example: Example, decode: DecodeSettings | None
    ) -> tuple[str, Emissions]:
        """Without `decode`, only the emissions are wanted."""
        encoding = self.network(collate([example], self.card.network.video).to(self.device))
        frame_s = self.card.network.frame_s
        emissions = Emissions(self.network.ctc_log_probs(encoding)[0].cpu().numpy(), frame_s)
        if self.reads_lips and recording.has_video:
            times_s = encoding.fused.times_s[0].cpu().numpy()
            # Whisper's decoder writes words whatever the CTC head finds.
            may_write = (emissions.log_probs.argmax(1) != BLANK) | self.is_whisper
            empty = nobody_speaks(recording, example, window.start * frame_s, times_s, may_write)
            emissions = emissions.silenced(empty, BLANK)
            decode = None if empty.all() else decode
        if decode is None:
            return "", emissions
        log_probs = torch.from_numpy(emissions.log_probs)[None].to(self.device)
        return self.read(encoding, decode, log_probs)[0]

    def _lips(self, recording: Recording, window: range) -> Lips:
        start_s, end_s = (
            frame * self.card.network.frame_s for frame in (window.start, window.stop)
        )
        mouths = mouths_of(recording, self.card.crop, start_s, end_s)
        return Lips(mouths.times_s - start_s, mouths.crops, mouths.found, mouths.action_units)

    def _can_see(self, recording: Recording) -> bool:
        if not self.reads_lips:
            if recording.sound is None:
                raise MediaError(
                    f"{recording.path}: has no audio, and {self.name} cannot read lips"
                )
            return False
        if not recording.has_video:
            self._do_without_lips(recording, "there is no video to use")
            return False
        try:
            ensure_croppable(recording, self.card.crop)
        except ModelError as error:
            # Never another detector's crops: the model has not learnt to read them.
            self._do_without_lips(recording, str(error))
            return False
        return True

    def _do_without_lips(self, recording: Recording, reason: str) -> None:
        if recording.sound is None or self.card.network.audio is None:
            raise MediaError(f"{recording.path or 'the array'}: needs lip-reading, but {reason}")
        note = f"The model worked from the sound alone: {reason}."
        # That a recording has no video is noted with every result.
        if recording.has_video and note not in recording.notes:
            recording.notes.append(note)


def _between_pauses(log_probs: NDArray[np.float32], longest: int, pause: int) -> list[range]:
    """Stretches of at most `longest` frames, cut where it is quietest."""
    quiet = uniform_filter1d(np.exp(log_probs[:, BLANK]), pause)
    cuts = [0]
    while len(quiet) - cuts[-1] > longest:
        earliest = cuts[-1] + longest // 2
        cuts.append(earliest + int(quiet[earliest : cuts[-1] + longest].argmax()))
    return [range(a, b) for a, b in pairwise([*cuts, len(quiet)])]
