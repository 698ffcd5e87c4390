"""One live stream through a streaming network: its whole state, and who waits for whom."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from avalign.models.network import Encoding
from avalign.models.streaming import Fusing, Hearing, Seeing, StreamingNetwork
from avalign.models.streams import Stream
from avalign.timeline import Seconds

PATIENCE_S = 0.3
"""The longest that the sound waits for its pictures."""


@dataclass(frozen=True)
class LiveState:
    """Its size does not grow with the stream. The default is that of a new stream."""

    samples: int = 0
    shown_s: Seconds = 0.0
    """The time of the latest picture, with or without a face."""
    waiting: Stream | None = None
    """Audio frames whose pictures have yet to come."""
    hearing: Hearing = field(default_factory=Hearing)
    seeing: Seeing = field(default_factory=Seeing)
    fusing: Fusing = field(default_factory=Fusing)


@torch.inference_mode()
def advance(
    network: StreamingNetwork,
    state: LiveState,
    sound: Tensor,
    crops: Stream | None = None,
    *,
    last: bool = False,
) -> tuple[Encoding, LiveState]:
    """The encoding of the frames that this chunk settles, and the next state.

    `sound` is (1, samples), and `crops` holds (1, frames, size, size) at ascending float64 times.
    Either may be empty. The results add up to the offline network's, unless pictures come too late.
    """
    samples = state.samples + sound.shape[1]
    total = torch.tensor([samples], device=sound.device) if last else None
    audio, hearing = network.hear_chunk(sound, state.hearing, total)
    video, seeing, shown_s = None, state.seeing, state.shown_s
    if crops and crops.length and network.settings.video:
        shown_s = float(crops.times_s[0, -1])
        if crops.mask.any():
            video, seeing = network.see_chunk(crops.take(crops.mask[0]), seeing)
    queue = audio.after(state.waiting)
    waits = network.settings.video and not last
    ready = _ready(queue.times_s[0] + network.window_s, shown_s) if waits else queue.length
    encoding, fusing = network.fuse_chunk(queue.take(slice(ready)), video, state.fusing, last=last)
    waiting = queue.take(slice(ready, None))
    return encoding, LiveState(samples, shown_s, waiting, hearing, seeing, fusing)


def _ready(needed_s: Tensor, shown_s: Seconds) -> int:
    """How many frames go on, given the time up to which each would like its pictures."""
    # Video that is further behind has stalled, and waiting for it would only delay every word.
    has_stalled = (needed_s > shown_s + PATIENCE_S).any()
    return len(needed_s) if has_stalled else int((needed_s <= shown_s).sum())
