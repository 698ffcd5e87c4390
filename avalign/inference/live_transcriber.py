"""Recognising speech while it is spoken, from chunks of sound and single pictures."""

import math
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

from avalign.alignment.spoken import phrased, segment_over
from avalign.correction.corrector import Corrector
from avalign.errors import MediaError, UsageError
from avalign.export.transcript import Transcript
from avalign.inference.live import LiveEngine, Update
from avalign.inference.live_correction import CorrectedEngine
from avalign.inference.live_engines import start_engine, why_blind
from avalign.inference.recogniser import Recogniser
from avalign.inference.recording import mono_samples
from avalign.inference.resolving import corrector_for, recogniser_for
from avalign.media.audio import MonoResampler
from avalign.media.sources import CHUNK_SAMPLES
from avalign.media.video import Frame
from avalign.records import Word
from avalign.text import languages
from avalign.text.sentences import split_sentences
from avalign.timeline import SAMPLE_RATE, Seconds


class LiveTranscriber:
    """One stream: `hear` each chunk of sound, `see` any pictures, and `flush` at the end.

    `model` is a hub id, a folder, or what `avalign.load` returned, which streams may share.
    """

    def __init__(
        self,
        model: str | Path | Recogniser | None = None,
        *,
        sample_rate: int = SAMPLE_RATE,
        corrector: str | Path | Corrector | None = None,
        language: str = "en",
        device: str = "auto",
    ) -> None:
        if sample_rate <= 0:
            raise UsageError(f"sample_rate must be above 0, such as 16000, not {sample_rate}")
        self._language = languages.language(language).code
        corrector = corrector_for(corrector, language, device) if corrector else None
        model = recogniser_for(model, language, device)
        self._name = model.name
        self._engine: LiveEngine = start_engine(model)
        self._corrected: CorrectedEngine | None = None
        if corrector:
            self._engine = self._corrected = CorrectedEngine(
                self._engine, corrector, model.vocabulary
            )
        reason = why_blind(model)
        self.reads_lips = model.reads_lips and not reason
        """Whether pictures are of any use."""
        self.notes = [f"The model worked from the sound alone: {reason}."] if reason else []
        self._sample_rate = int(sample_rate)
        self._resampler = MonoResampler(None, SAMPLE_RATE, CHUNK_SAMPLES)
        self._samples = self._pictures = 0
        self._seen_s = -math.inf
        self._has_ended = False

    @property
    def latency_s(self) -> Seconds:
        """How much sound must follow a word's end, as a rule, before the word is final."""
        return self._engine.latency_s

    @property
    def heard_s(self) -> Seconds:
        return self._samples / self._sample_rate

    def hear(self, samples: ArrayLike) -> Update:
        """Take the next float or signed integer samples, as (samples,) or (samples, channels)."""
        self._check_open()
        array = np.asarray(samples)
        mono = mono_samples(array, SAMPLE_RATE, None) if array.size else np.zeros(0, np.float32)
        resampled = self._resample(mono)
        self._samples += len(mono)
        return self._engine.hear(resampled)

    def see(self, picture: ArrayLike, time_s: Seconds) -> None:
        """Take (height, width, 3) RGB bytes, shown `time_s` after the first sample."""
        pixels = np.ascontiguousarray(picture)
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
            raise MediaError(
                f"got a {pixels.dtype} picture of shape {pixels.shape}; "
                "expected uint8 RGB of shape (height, width, 3)"
            )
        self.see_frame(Frame(self._pictures, time_s, av.VideoFrame.from_ndarray(pixels, "rgb24")))

    def see_frame(self, frame: Frame) -> None:
        """As `see`, for a decoded frame. One that is no later than the last is passed over."""
        self._check_open()
        if self.reads_lips and frame.time_s > self._seen_s:
            self._pictures, self._seen_s = self._pictures + 1, frame.time_s
            self._engine.see(frame)

    def flush(self) -> Update:
        """End the stream, and make every remaining word final."""
        self._check_open()
        self._has_ended = True
        update = self._engine.hear(_joined(self._resampler.flush()))
        return Update((*update.final, *self._engine.flush().final))

    def transcript(self, words: Iterable[Word], media: str | Path | None = None) -> Transcript:
        """The final words that you kept, ready to save."""
        words = list(words)
        sentences = split_sentences([word.text for word in words], self._language)
        return Transcript(
            media=None if media is None else str(media),
            duration=self.heard_s,
            model=self._name,
            words=words,
            segments=phrased(words, [segment_over(words, indices, None) for indices in sentences]),
            notes=list(self.notes),
            corrector=self._corrected.name if self._corrected else None,
            raw_text=self._corrected.raw_text if self._corrected else None,
        )

    def _resample(self, mono: NDArray[np.float32]) -> NDArray[np.float32]:
        """With one filter for the whole stream, so that chunks' edges leave no clicks."""
        if self._sample_rate == SAMPLE_RATE or not len(mono):
            return mono
        frame = av.AudioFrame.from_ndarray(mono[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = self._sample_rate, self._samples
        frame.time_base = Fraction(1, self._sample_rate)
        return _joined(self._resampler.push(frame))

    def _check_open(self) -> None:
        if self._has_ended:
            raise UsageError("this stream has been flushed; start another LiveTranscriber")


def _joined(blocks: Iterable[NDArray[np.float32]]) -> NDArray[np.float32]:
    return np.concatenate([np.zeros(0, np.float32), *blocks])
