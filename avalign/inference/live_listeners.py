"""Offline models as `Listener`s, whose every window is heard whole."""

from collections import deque
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from avalign.data.example import Example, Lips
from avalign.decoding.settings import DecodeSettings
from avalign.face.live import LiveMouths
from avalign.face.mouths import MouthFrame, Mouths
from avalign.inference.trained import TrainedRecogniser
from avalign.media.video import Frame
from avalign.timeline import SAMPLE_RATE

if TYPE_CHECKING:
    from avalign.inference.hub_ctc import HubRecogniser

_CONTEXT_S, _LEAST_CONTEXT_S = 5.0, 2.0
# Ten seconds of the quickest cameras.
_MOST_MOUTHS = 1200


class HubListener:
    context_s = _CONTEXT_S

    def __init__(self, recogniser: "HubRecogniser") -> None:
        self.frame_s = recogniser.frame_samples / SAMPLE_RATE
        self._recogniser = recogniser

    def see(self, frame: Frame) -> None:
        """It only hears."""

    def listen(self, sound: NDArray[np.float32], first_frame: int) -> NDArray[np.float32]:
        return self._recogniser.log_probs(sound[None])[0]


class TrainedListener:
    """Each face is tracked once, and its crop serves every window that covers it."""

    def __init__(self, recogniser: TrainedRecogniser) -> None:
        self.frame_s = recogniser.card.network.frame_s
        # A model copes with little more than the longest utterance that it trained on.
        self.context_s = min(max(recogniser.card.longest_s, _LEAST_CONTEXT_S), _CONTEXT_S)
        self._recogniser = recogniser
        self._cropper: LiveMouths | None = None
        self._mouths: deque[MouthFrame] = deque(maxlen=_MOST_MOUTHS)

    def see(self, frame: Frame) -> None:
        self._cropper = self._cropper or LiveMouths(self._recogniser.card.crop)
        self._mouths += self._cropper.add(frame)

    def listen(self, sound: NDArray[np.float32], first_frame: int) -> NDArray[np.float32]:
        start_s = first_frame * self.frame_s
        end_s = start_s + len(sound) / SAMPLE_RATE
        inside = (mouth for mouth in self._mouths if start_s <= mouth.time_s < end_s)
        mouths = Mouths.of(inside, self._recogniser.card.crop.size)
        lips = Lips(mouths.times_s - start_s, mouths.crops, mouths.found, mouths.action_units)
        example = Example(sound, lips if len(lips) else Lips.absent())
        return self._recogniser.recognise_batch([example], DecodeSettings("greedy"))[0][1].log_probs
