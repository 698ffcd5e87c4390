"""From samples to the audio encoder's first vectors."""

import torch
from torch import Tensor, nn
from torchaudio.transforms import MelSpectrogram

from avalign.models.settings import AudioSettings
from avalign.timeline import SAMPLE_RATE

HOP = SAMPLE_RATE // 100
WINDOW = SAMPLE_RATE // 40
_FFT_SIZE = 512
_POWER_FLOOR = 1e-4
_STACKED_HOPS = 8


class LogMel(nn.Module):
    """Log-mel bands every 10 ms, the same whatever the recording's level."""

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.spectrogram = MelSpectrogram(
            SAMPLE_RATE, _FFT_SIZE, WINDOW, HOP, f_min=60.0, n_mels=bands, pad_mode="constant"
        )

    def forward(self, sound: Tensor, samples: Tensor) -> Tensor:
        """(batch, samples) to (batch, hops, bands), with zeros for padding."""
        power = self.power(nn.functional.pad(sound, (WINDOW // 2, WINDOW // 2)))
        centres = torch.arange(power.shape[1], device=sound.device) * HOP
        inside = (centres < samples[:, None])[..., None]
        level = (power * inside).sum((1, 2), keepdim=True) / inside.sum(1, keepdim=True)
        return relative_log(power, level) * inside

    def power(self, sound: Tensor) -> Tensor:
        """(batch, hops, bands), of just the windows that lie wholly within `sound`."""
        with torch.autocast(sound.device.type, enabled=False):
            tapered = sound.unfold(1, WINDOW, HOP) * self.spectrogram.spectrogram.window
            squares = torch.view_as_real(torch.fft.rfft(tapered, _FFT_SIZE)).square_()
            # The filters add the two parts up too. Magnitudes would take five times as long.
            return squares.flatten(2) @ self.spectrogram.mel_scale.fb.repeat_interleave(2, dim=0)


def relative_log(power: Tensor, level: Tensor) -> Tensor:
    """`level` is the usual power of a hop, over all its bands."""
    relative = power * power.shape[2] / (level + 1e-10)
    # Centred and scaled for speech, so that zero, the value of a mask, is a usual level.
    return (torch.log(relative + _POWER_FLOOR) + 4) / 3


class ConvolutionalAudio(nn.Module):
    """Two convolutions over time and frequency, which also lower the frame rate."""

    def __init__(self, settings: AudioSettings, stride: int, width: int) -> None:
        super().__init__()
        self.stride = stride
        channels = settings.channels
        self.subsample = nn.Conv2d(1, channels, (stride + 3, 5), (stride, 2), (0, 2))
        self.mix = nn.Conv2d(channels, channels, 3, (1, 2), (0, 1))
        self.project = nn.Linear(channels * -(-settings.mel_bands // 4), width)
        self.norm = nn.LayerNorm(width)

    def forward(self, log_mel: Tensor, mask: Tensor) -> Tensor:
        """(batch, hops, bands) to (batch, frames, width), for the frames of `mask`."""
        maps = self.subsampled(_pad_for(log_mel, mask.shape[1], self.stride, self.stride + 3))
        return self.mixed(nn.functional.pad(maps * mask[..., None, None], (0, 0, 0, 0, 1, 1)))

    def subsampled(self, log_mel: Tensor) -> Tensor:
        """(batch, frames, bands / 2, channels), with no padding in time."""
        picture = log_mel[:, None].contiguous(memory_format=torch.channels_last)
        return self.subsample(picture).relu().permute(0, 2, 3, 1)

    def mixed(self, maps: Tensor) -> Tensor:
        """(batch, frames - 2, width)"""
        maps = self.mix(maps.permute(0, 3, 1, 2)).relu()
        return self.norm(self.project(maps.permute(0, 2, 3, 1).flatten(2)))


class StackedAudio(nn.Module):
    """The papers' front end: eight hops side by side."""

    def __init__(self, settings: AudioSettings, stride: int, width: int) -> None:
        super().__init__()
        self.stride = stride
        self.project = nn.Linear(_STACKED_HOPS * settings.mel_bands, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, log_mel: Tensor, mask: Tensor) -> Tensor:
        padded = _pad_for(log_mel, mask.shape[1], self.stride, _STACKED_HOPS)
        return self.norm(self.project(padded.unfold(1, _STACKED_HOPS, self.stride).flatten(2)))


def _pad_for(log_mel: Tensor, frames: int, stride: int, kernel: int) -> Tensor:
    """So that a strided kernel gives `frames` frames, each centred on its own stretch of time."""
    before = (kernel - stride - 1) // 2
    after = (frames - 1) * stride + kernel - before - log_mel.shape[1]
    return nn.functional.pad(log_mel, (0, 0, before, after))
