"""Ways to bring the video into the audio encoder.

A fusion is a module made as `Fusion(width, heads, **options)`. It is called with the audio and the
video `Stream`, and returns (batch, audio frames, width), which is added to the audio's values.
One that attends also has `weights(audio, video)`, which gives (batch, audio frames, video frames).
"""

from collections.abc import Callable
from importlib.metadata import entry_points

import torch
from torch import Tensor, nn

from avalign.errors import ModelError
from avalign.models.attention import TimedAttention, key_bias, pair_bias
from avalign.models.recurrent import RecurrentAVAlign
from avalign.models.settings import NetworkSettings
from avalign.models.streams import Stream, nearest, pick

ENTRY_POINT_GROUP = "avalign.fusions"

# Beyond this a frame has no weight anyway, and half precision would lose the logit.
_STRONGEST_PRIOR = 50.0


class AVAlign(nn.Module):
    """Each audio frame attends to the video's frames, at the video's own rate.

    `prior_s` is the width of a Gaussian prior on the time difference, and `window_s` a hard limit
    on it. With neither, attention is free. Without `rotary`, it cannot see the difference at all.
    """

    def __init__(
        self,
        width: int,
        heads: int,
        prior_s: float | None = None,
        window_s: float | None = None,
        rotary: bool = True,
    ) -> None:
        super().__init__()
        self.prior_s, self.window_s, self.rotary = prior_s, window_s, rotary
        self.norm = nn.LayerNorm(width)
        self.attention = TimedAttention(width, heads)

    def forward(self, audio: Stream, video: Stream) -> Tensor:
        return self.attention(*self._arguments(audio, video))

    def weights(self, audio: Stream, video: Stream) -> Tensor:
        return self.attention.weights(*self._arguments(audio, video)).mean(1)

    def remember(self, video: Stream) -> Stream:
        """The video's keys and values, for `recall` to use when the sound has caught up."""
        return video.holding(self.attention.remember(video.values, video.times_s * self.rotary))

    def recall(self, audio: Stream, memory: Stream, visible: Tensor) -> Tensor:
        """As `forward`, between the (batch, audio frames, video frames) that are `visible`."""
        bias = self._with_priors(pair_bias(visible), audio, memory)
        audio_s = audio.times_s * self.rotary
        return self.attention.recall(self.norm(audio.values), audio_s, memory.values, bias.float())

    def _arguments(self, audio: Stream, video: Stream) -> tuple[Tensor, ...]:
        bias = self._with_priors(key_bias(video.mask), audio, video)
        audio_s, video_s = audio.times_s * self.rotary, video.times_s * self.rotary
        return self.norm(audio.values), audio_s, video.values, video_s, bias

    def _with_priors(self, bias: Tensor, audio: Stream, video: Stream) -> Tensor:
        apart_s = audio.times_s[:, None, :, None] - video.times_s[:, None, None, :]
        if self.prior_s is not None:
            bias = bias - (0.5 * (apart_s / self.prior_s).square()).clamp(max=_STRONGEST_PRIOR)
        if self.window_s is not None:
            bias = bias - _STRONGEST_PRIOR * (apart_s.abs() > self.window_s)
        return bias


class Concatenation(nn.Module):
    """The baseline: the video is resampled to the audio's frames, and a linear layer joins them."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.join = nn.Linear(2 * width, width)

    def forward(self, audio: Stream, video: Stream) -> Tensor:
        frames, _ = nearest(video.times_s, video.mask, audio.times_s)
        return self.join(torch.cat([audio.values, pick(video.values, frames)], dim=-1))


_BUILT_IN: dict[str, Callable[..., nn.Module]] = {
    "av_align": AVAlign,
    "av_align_lstm": RecurrentAVAlign,
    "concatenation": Concatenation,
}


def build_fusion(settings: NetworkSettings) -> nn.Module:
    """Only a built-in or installed name is looked up, so a model folder cannot name code to run."""
    name, installed = settings.fusion.name, entry_points(group=ENTRY_POINT_GROUP)
    if name not in _BUILT_IN and name not in installed.names:
        known = ", ".join(sorted({*_BUILT_IN, *installed.names}))
        raise ModelError(f"the fusion '{name}' is not among {known}; install the package with it")
    fusion = _BUILT_IN.get(name) or installed[name].load()
    try:
        return fusion(settings.width, settings.heads, **settings.fusion.options)
    except TypeError as error:
        raise ModelError(f"the fusion '{name}' does not take these options: {error}") from error
