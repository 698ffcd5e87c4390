"""Aligning or transcribing one of a user's files, and saving the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from avalign.export.transcript import Transcript
from avalign.inference.align import align_recording, read_script
from avalign.inference.recogniser import Recogniser
from avalign.inference.recording import Recording, open_recording
from avalign.inference.resolving import corrector_for, recogniser_for
from avalign.workflows.processes import usable_cores

if TYPE_CHECKING:
    from avalign.correction.corrector import Corrector
    from avalign.decoding.settings import DecodeSettings


@dataclass(frozen=True)
class FileSettings:
    """How to open and listen to each file. The fields are the flags of `avalign transcribe`."""

    models: tuple[str | None, ...] = (None,)
    language: str = "en"
    device: str = "auto"
    audio_track: int = 0
    channel: int | None = None
    video: bool = True
    face: int | None = None
    jobs: int = 1
    decode: "DecodeSettings | None" = None
    corrector: str | None = None

    def open(self, media: Path) -> Recording:
        return open_recording(
            media,
            audio_track=self.audio_track,
            channel=self.channel,
            video=self.video,
            face=self.face,
        )

    def recognisers(self) -> list[Recogniser]:
        """Loaded once in each process."""
        loaded = [_load(model, self.language, self.device, self.jobs) for model in self.models]
        if self.decode is None:
            return loaded

        from avalign.inference.searching import searching

        return [searching(model, self.decode) for model in loaded]

    def loaded_corrector(self) -> "Corrector | None":
        return (
            _load_corrector(self.corrector, self.language, self.device) if self.corrector else None
        )

    def check_models(self) -> None:
        """Before a folder: a model that can't be had is one error, not one for each file."""
        self.loaded_corrector()
        self.recognisers()
        if self.jobs > 1:
            _load.cache_clear()
            _load_corrector.cache_clear()


@cache
def _load(model: str | None, language: str, device: str, jobs: int) -> Recogniser:
    if jobs > 1:
        torch.set_num_threads(max(usable_cores() // jobs, 1))
    return recogniser_for(model, language, device)


_load_corrector = cache(corrector_for)


def time_file(media: Path, text: Path | None, settings: FileSettings) -> list[Transcript]:
    """A transcript by each model: of `text`, or without it, of the words that the model hears."""
    script = read_script(text, settings.language) if text else None
    recording = settings.open(media)
    if script:
        time = partial(align_recording, script=script)
    else:
        from avalign.inference.transcribe import transcribe_recording

        time = partial(transcribe_recording, corrector=settings.loaded_corrector())
    return [
        time(recording, recogniser=recogniser, language=settings.language)
        for recogniser in settings.recognisers()
    ]


def save(transcripts: Sequence[Transcript], path: Path) -> None:
    """A page shows every transcript; other formats hold the first."""
    if path.suffix.lower() == ".html":
        from avalign.export.page import write_page

        write_page(path, transcripts)
    else:
        transcripts[0].save(path)
