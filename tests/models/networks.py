"""Small networks and made-up examples."""

from dataclasses import replace

import numpy as np
import torch

from avalign.data.example import Example, Lips
from avalign.models.network import Network
from avalign.models.settings import (
    AudioSettings,
    FusionSettings,
    NetworkSettings,
    StreamingSettings,
    VideoSettings,
)
from avalign.models.streaming import StreamingNetwork

TOKENS = 7
SETTINGS = NetworkSettings(
    audio=AudioSettings("convolutional", mel_bands=18, channels=4, layers=1),
    video=VideoSettings("motion", size=12, zoom=0.9, channels=(4, 8), layers=1),
    fusion=FusionSettings("av_align", {"prior_s": 0.1}),
    gate=True,
    encoder="conformer",
    decoder="transformer",
    frame_ms=30,
    width=16,
    heads=2,
    feedforward=24,
    kernel=5,
    dropout=0.0,
    fused_layers=1,
    decoder_layers=2,
)
_PAPER = {
    "audio": replace(SETTINGS.audio, front_end="stacked"),
    "video": replace(SETTINGS.video, front_end="residual"),
    "fused_layers": 0,
}
STREAMING = {
    "fusion": FusionSettings("av_align", {"window_s": 0.1}),
    "streaming": StreamingSettings(history_s=0.4, audio_ahead=3, fused_ahead=2),
}
VARIANTS = {
    "streaming": STREAMING,
    "time_biased": {},
    "windowed": {"fusion": FusionSettings("av_align", {"window_s": 0.1}), "frame_ms": 40},
    "concatenation": {"fusion": FusionSettings("concatenation", {}), "frame_ms": 20},
    "audio": {"video": None},
    "lips": {"audio": None},
    "transformer": _PAPER | {"encoder": "transformer", "fusion": FusionSettings("av_align", {})},
    "lstm": _PAPER
    | {"encoder": "lstm", "decoder": "lstm", "fusion": FusionSettings("av_align_lstm", {})},
}


def network(**changes):
    torch.manual_seed(0)
    settings = replace(SETTINGS, **changes)
    return (StreamingNetwork if settings.streaming else Network)(settings, TOKENS).eval()


def example(seconds, fps=25, seed=0):
    rng = np.random.default_rng(seed)
    times_s = np.arange(0, seconds, 1 / fps)
    crops = rng.integers(256, size=(len(times_s), 16, 16), dtype=np.uint8)
    lips = Lips(times_s, crops, np.ones(len(times_s), bool), rng.random((len(times_s), 2)))
    return Example(rng.normal(0, 0.1, round(seconds * 16_000)).astype(np.float32), lips)
