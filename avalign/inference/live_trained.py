"""The live engine for our own streaming models."""

import math
from bisect import bisect_left

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from avalign.alignment.emissions import Emissions
from avalign.data.collation import collate
from avalign.data.example import Example, Lips
from avalign.face.live import LiveMouths, look_ahead_s
from avalign.face.mouths import MouthFrame, Mouths
from avalign.inference.closing_words import WordCloser
from avalign.inference.live import Update
from avalign.inference.speller import Speller
from avalign.inference.trained import TrainedRecogniser
from avalign.media.video import Frame
from avalign.models.decoder import TransformerDecoder
from avalign.models.live_network import LiveState, advance
from avalign.models.streaming import StreamingNetwork
from avalign.models.streams import Stream
from avalign.timeline import SAMPLE_RATE, Seconds, to_samples

# A step costs about the same for one frame as for three, so less sound than this waits for more.
_STEP_S = 0.08
# Attention over a chunk grows with the square of its length, so a long one is taken in pieces.
_PIECE_S = 2.0
# Pictures wait for their sound in memory, and a wrong timestamp would shut out all later ones.
_FURTHEST_LEAD_S = 60.0


def can_stream(recogniser: TrainedRecogniser) -> bool:
    return isinstance(recogniser.network, StreamingNetwork)


def speller_of(recogniser: TrainedRecogniser) -> Speller | None:
    """None unless the decoder has learnt to end every word with a separator."""
    decoder, card = recogniser.network.decoder, recogniser.card
    separator = card.tokenizer.separator if card.tokenizer.closes_words else None
    if separator is None or not isinstance(decoder, TransformerDecoder):
        return None
    return Speller(decoder, separator, card.network.frame_s, card.longest_s)


class TrainedEngine:
    """A `LiveEngine`, whose frames are those that the model gives offline."""

    def __init__(self, recogniser: TrainedRecogniser) -> None:
        assert isinstance(recogniser.network, StreamingNetwork)
        self._network, self._card = recogniser.network, recogniser.card
        self._device = recogniser.device
        self._state = LiveState()
        self._words = WordCloser(
            recogniser.vocabulary, self._card.network.frame_s, speller_of(recogniser)
        )
        self._cropper: LiveMouths | None = None
        self._sound = np.zeros(0, np.float32)
        self._mouths: list[MouthFrame] = []
        self._latest_s = -math.inf

    @property
    def look_ahead_s(self) -> Seconds:
        """Of the features, the crops and all layers together."""
        return self._network.look_ahead_s(look_ahead_s(self._card.crop))

    @property
    def latency_s(self) -> Seconds:
        return self.look_ahead_s + _STEP_S / 2

    def see(self, frame: Frame) -> None:
        if not self._latest_s < frame.time_s < self._heard_s + _FURTHEST_LEAD_S:
            return
        self._latest_s = frame.time_s
        # Not before it is needed: a stream of sound alone does without the face tracker.
        self._cropper = self._cropper or LiveMouths(self._card.crop)
        self.see_mouths(self._cropper.add(frame))

    def see_mouths(self, mouths: list[MouthFrame]) -> None:
        """In the place of `see`, for crops that are already made."""
        self._mouths += mouths

    def hear(self, samples: NDArray[np.float32]) -> Update:
        sound = self._sound = np.concatenate([self._sound, samples])
        if len(sound) < to_samples(_STEP_S):
            return Update(provisional=tuple(self._words.open_words))
        self._sound, size = np.zeros(0, np.float32), to_samples(_PIECE_S)
        pieces = (sound[at : at + size] for at in range(0, len(sound), size))
        return self._update(torch.cat([self._advance(piece) for piece in pieces]))

    def flush(self) -> Update:
        if self._cropper:
            self.see_mouths(self._cropper.flush())
        update = self._update(self._advance(self._sound, last=True))
        return Update((*update.final, *self._words.close()), (), update.settled)

    @property
    def _heard_s(self) -> Seconds:
        return self._state.samples / SAMPLE_RATE

    def _advance(self, samples: NDArray[np.float32], *, last: bool = False) -> Tensor:
        """The (frames, width) vectors that are newly settled."""
        sound = torch.tensor(samples, dtype=torch.float32, device=self._device)[None]
        crops = self._take_crops(self._heard_s + _PIECE_S + self._network.window_s)
        encoding, self._state = advance(self._network, self._state, sound, crops, last=last)
        return encoding.fused.values[0]

    def _take_crops(self, until_s: Seconds) -> Stream | None:
        """The waiting crops up to the first beyond `until_s`, as the network sees them."""
        count = 1 + bisect_left(self._mouths, until_s, key=lambda mouth: mouth.time_s)
        rows, self._mouths = self._mouths[:count], self._mouths[count:]
        if not rows:
            return None
        mouths = Mouths.of(rows, self._card.crop.size)
        lips = Lips(mouths.times_s, mouths.crops, mouths.found, mouths.action_units)
        inputs = collate([Example(np.zeros(0, np.float32), lips)], self._card.network.video)
        # A batch holds its times in float32, which after an hour is a quarter of a millisecond off.
        inputs.times_s = torch.from_numpy(mouths.times_s)[None]
        inputs = inputs.to(self._device)
        return Stream(inputs.crops, inputs.times_s, inputs.seen)

    @torch.inference_mode()
    def _update(self, vectors: Tensor) -> Update:
        log_probs = self._network.ctc_head(vectors).log_softmax(-1)
        final = tuple(self._words.add(log_probs, vectors))
        settled = Emissions(log_probs.cpu().numpy(), self._card.network.frame_s)
        return Update(final, tuple(self._words.open_words), settled)
