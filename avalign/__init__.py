"""Audio-visual speech recognition and forced alignment."""

import importlib
import os
from typing import Any

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Resolved on first use, so that importing the package does not import PyTorch.
_HOMES = {
    "AvalignError": "avalign.errors",
    "LiveTranscriber": "avalign.inference.live_transcriber",
    "Segment": "avalign.records",
    "Transcript": "avalign.export.transcript",
    "Word": "avalign.records",
    "align": "avalign.inference.align",
    "correct_lines": "avalign.correction.corrector",
    "load": "avalign.inference.loading",
    "load_corrector": "avalign.inference.correctors",
    "transcribe": "avalign.inference.transcribe",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'avalign' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
