import pytest
import torch
from torchaudio.transforms import MelSpectrogram

from avalign.models.audio_front_ends import LogMel, relative_log


@pytest.mark.parametrize("samples", [1601, 4799, 4801])
def test_the_bands_are_torchaudios(samples):
    sound = torch.randn(1, samples, generator=torch.Generator().manual_seed(samples))
    theirs = MelSpectrogram(16_000, 512, 400, 160, f_min=60.0, n_mels=64, pad_mode="constant")
    power = theirs(sound).mT

    ours = LogMel(64)(sound, torch.tensor([samples]))
    torch.testing.assert_close(ours, relative_log(power, power.sum(2).mean()), atol=1e-4, rtol=0)
