"""AV Align with a limited look-ahead and a bounded memory, after AV Taris (Sterpu and Harte).

Each stage takes a chunk and a state, and returns its output and the next state. Training and
offline use pass a whole utterance as one chunk, so a live stream is computed by the same code.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import torch
from torch import Tensor, nn

from avalign.models.audio_front_ends import HOP, ConvolutionalAudio
from avalign.models.chunks import SLACK_S, Window, recent, visible
from avalign.models.conformer import Conformer
from avalign.models.fusion import AVAlign
from avalign.models.gate import pooled
from avalign.models.lip_front_ends import LipFrontEnd
from avalign.models.network import Encoding, Network, frame_count, frame_samples
from avalign.models.settings import NetworkSettings
from avalign.models.streaming_conformer import GridState, VideoState, encode_grid, encode_video
from avalign.models.streaming_front_ends import (
    SoundState,
    lip_vectors,
    samples_ahead,
    sound_vectors,
)
from avalign.models.streams import Inputs, Stream
from avalign.timeline import SAMPLE_RATE, Seconds


@dataclass(frozen=True)
class Hearing:
    frames: int = 0
    """How many have entered the encoder."""
    front_end: SoundState = field(default_factory=SoundState)
    encoder: GridState = ()


@dataclass(frozen=True)
class Seeing:
    pictures: Stream | None = None
    encoder: VideoState = ()


@dataclass(frozen=True)
class Fusing:
    video_keys: Stream | None = None
    agreement: Tensor | None = None
    """The gate's latest evidence."""
    encoder: GridState = ()


class StreamingNetwork(Network):
    """It has the weights of a `Network`, and differs in which frames each of them is shown."""

    audio_front_end: ConvolutionalAudio
    audio_encoder: Conformer
    lip_front_end: LipFrontEnd
    video_encoder: Conformer
    fusion: AVAlign
    fused_encoder: Conformer

    def __init__(self, settings: NetworkSettings, tokens: int) -> None:
        super().__init__(settings, tokens)
        assert settings.streaming
        self.limits = settings.streaming
        self.window_s: Seconds = settings.fusion.options["window_s"] if settings.video else 0.0

    def look_ahead_s(self, crop_ahead_s: Seconds = 0.0) -> Seconds:
        """No sound or picture further than this past a frame's time has a say in its output.

        `crop_ahead_s` is how far the making of a mouth crop looks ahead.
        """
        frame_s = self.settings.frame_s
        sound_s = self._front_end_samples / SAMPLE_RATE - frame_s / 2
        sound_s += self.limits.audio_ahead * frame_s if self.settings.audio else 0.0
        picture_s = crop_ahead_s + self.window_s if self.settings.video else 0.0
        return max(sound_s, picture_s) + self.limits.fused_ahead * frame_s

    def hear(self, inputs: Inputs, augment: Callable[[Tensor], Tensor] | None = None) -> Stream:
        audio, _ = self.hear_chunk(inputs.sound, Hearing(), inputs.samples, augment)
        return replace(audio, times_s=audio.times_s.float())

    def see(self, inputs: Inputs) -> Stream | None:
        if not self.can_see(inputs):
            return None
        return self.see_chunk(Stream(inputs.crops, inputs.times_s, inputs.seen), Seeing())[0]

    def fuse(self, audio: Stream, video: Stream | None) -> Encoding:
        return self.fuse_chunk(audio, video, Fusing(), last=True)[0]

    def hear_chunk(
        self,
        sound: Tensor,
        state: Hearing,
        total_samples: Tensor | None = None,
        augment: Callable[[Tensor], Tensor] | None = None,
    ) -> tuple[Stream, Hearing]:
        """The last chunk comes with `total_samples`, the whole length of each row's stream."""
        last = total_samples is not None
        if last:
            sound = nn.functional.pad(sound, (0, self._front_end_samples))
        values, front_end = self._sound_vectors(sound, state.front_end, augment)
        numbers = state.frames + torch.arange(values.shape[1], device=sound.device)
        times_s = ((numbers.double() + 0.5) * self.settings.frame_s).expand(len(sound), -1)
        audio = Stream(values, times_s, torch.ones_like(times_s, dtype=torch.bool))
        if total_samples is not None:
            mask = numbers < frame_count(total_samples, self.settings)[:, None]
            audio = replace(audio, mask=mask).take(slice(int(mask.any(0).sum())))
        frames, encoder = state.frames + audio.length, state.encoder
        if self.settings.audio:
            reach = self.limits.history_s, self.limits.audio_ahead
            audio, encoder = encode_grid(self.audio_encoder, audio, encoder, *reach, last)
        return audio, Hearing(frames, front_end, encoder)

    def see_chunk(self, crops: Stream, state: Seeing) -> tuple[Stream, Seeing]:
        vectors, pictures = lip_vectors(self.lip_front_end, crops, state.pictures)
        history_s = self.limits.history_s
        video, encoder = encode_video(self.video_encoder, vectors, state.encoder, history_s)
        return video, Seeing(pictures, encoder)

    def fuse_chunk(
        self, audio: Stream, video: Stream | None, state: Fusing, *, last: bool
    ) -> tuple[Encoding, Fusing]:
        """`video` is the frames that are new. Those that come after their sound go unused."""
        keys = state.video_keys
        keys = self.fusion.remember(video).after(keys) if video else keys
        keys = recent(keys, audio, self.window_s)
        joined, trust, agreement = audio, None, state.agreement
        if keys and audio.length:
            from_video, trust, agreement = self._look_chunk(audio, keys, agreement)
            joined = audio.holding(audio.values + from_video)
        reach = self.limits.history_s, self.limits.fused_ahead
        fused, encoder = encode_grid(self.fused_encoder, joined, state.encoder, *reach, last)
        return Encoding(audio, video, fused, trust), Fusing(keys, agreement, encoder)

    def _look_chunk(
        self, audio: Stream, keys: Stream, agreement: Tensor | None
    ) -> tuple[Tensor, Stream | None, Tensor | None]:
        in_window = visible(audio, keys, self.window_s - SLACK_S, self.window_s - SLACK_S)
        sighted = replace(audio, mask=in_window.any(2) & audio.mask)
        from_video = self.fusion.recall(audio, keys, in_window) * sighted.mask[..., None]
        if not self.gate:
            return from_video, None, None
        frames = 1 + round(self.limits.history_s / self.settings.frame_s)
        log_odds, agreement = Window(frames, before=frames - 1).slide(
            partial(pooled, frames=frames), self.gate.agreement(sighted, from_video), agreement
        )
        return from_video * log_odds.sigmoid()[..., None], sighted.holding(log_odds), agreement

    def _sound_vectors(
        self, sound: Tensor, state: SoundState, augment: Callable[[Tensor], Tensor] | None
    ) -> tuple[Tensor, SoundState]:
        if self.settings.audio:
            parts = self.log_mel, self.audio_front_end
            return sound_vectors(*parts, sound, state, self.limits.history_s, augment)
        # To a lip reader, the sound is only a clock.
        step, width = frame_samples(self.settings), self.settings.width
        zeros, samples = Window(step, before=0, step=step).slide(
            lambda held: held.new_zeros(len(held), held.shape[1] // step, width),
            sound,
            state.samples,
        )
        return zeros, SoundState(samples)

    @property
    def _front_end_samples(self) -> int:
        step = frame_samples(self.settings)
        return samples_ahead(step // HOP) if self.settings.audio else step
