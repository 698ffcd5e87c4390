"""Whisper's own tokens: its prompt, its text and its timestamps."""

from dataclasses import astuple

import tokenizers

from avalign.errors import ModelError
from avalign.models.backbone import Backbone
from avalign.records import Span

TIMESTAMP_S = 0.02


class WhisperTokens:
    def __init__(self, backbone: Backbone, language: str) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_str(backbone.tokenizer)
        if not backbone.multilingual and language != "en":
            raise ModelError(f"this Whisper knows English only, not {language}")
        task = [language, "transcribe"] if backbone.multilingual else []
        self.prompt = [self._mark(name) for name in ("startoftranscript", *task)]
        self.end, self.no_timestamps = self._mark("endoftext"), self._mark("notimestamps")
        self.suppressed = [token for token in backbone.suppressed if token < self.end]

    def labels(self, text: str, speech: Span | None) -> list[int]:
        """The prompt and all that should follow it; with timestamps if `speech` is given."""
        words = self._tokenizer.encode(f" {text}", add_special_tokens=False).ids if text else []
        if speech is None:
            return [*self.prompt, self.no_timestamps, *words, self.end]
        start, end = (self.no_timestamps + 1 + round(t / TIMESTAMP_S) for t in astuple(speech))
        return [*self.prompt, start, *words, end, self.end]

    def decode(self, tokens: list[int]) -> str:
        return " ".join(self._tokenizer.decode(tokens).split())

    def _mark(self, name: str) -> int:
        if (token := self._tokenizer.token_to_id(f"<|{name}|>")) is None:
            raise ModelError(f"this Whisper has no token <|{name}|>; check model.audio.language")
        return token
