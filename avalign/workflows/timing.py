"""Aligning or transcribing a user's files, and saving the results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from avalign.alignment.scores import DOUBTFUL_BELOW
from avalign.export.transcript import Transcript, check_outputs
from avalign.inference.align import align_recording, read_script
from avalign.inference.recogniser import Recogniser
from avalign.inference.recording import Recording, damage_in, open_recording
from avalign.inference.resolving import corrector_for, recogniser_for
from avalign.workflows.folder import run_folder
from avalign.workflows.folder_sources import Source
from avalign.workflows.folder_summary import Row
from avalign.workflows.processes import usable_cores

if TYPE_CHECKING:
    from avalign.correction.corrector import Corrector
    from avalign.decoding.settings import DecodeSettings

_COLUMNS = ("duration_s", "words", "untimed", "doubtful", "untranscribed_s")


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


@dataclass(frozen=True)
class FolderJob:
    settings: FileSettings
    out: Path
    formats: tuple[str, ...]
    with_text: bool

    def run(self, sources: Sequence[Source], *, overwrite: bool) -> int:
        def is_done(source: Source) -> bool:
            outputs = [path.resolve() for path in self._outputs(source)]
            is_input = source.text is not None and source.text.resolve() in outputs
            return all(map(Path.is_file, outputs)) and not (overwrite or is_input)

        if not self.with_text:
            sources = [replace(source, text=None) for source in sources]
        if not all(map(is_done, sources)):
            self.settings.check_models()
        job = partial(self._process, overwrite=overwrite)
        jobs = self.settings.jobs
        return run_folder(job, sources, self.out, columns=_COLUMNS, is_done=is_done, jobs=jobs)

    def _outputs(self, source: Source) -> list[Path]:
        return [self.out / f"{source.name}.{extension}" for extension in self.formats]

    def _process(self, source: Source, overwrite: bool) -> Row:
        text = source.require_text() if self.with_text else None
        check_outputs(self._outputs(source), filter(None, [source.media, text]))
        transcripts = time_file(source.media, text, self.settings)
        for path in self._outputs(source):
            if overwrite or not path.exists():
                save(transcripts, path)
        return _summarise(transcripts[0])


def _summarise(transcript: Transcript) -> Row:
    scores = [word.score for word in transcript.words if word.start is not None]
    return {
        "status": "partial" if damage_in(transcript.notes) else "done",
        "duration_s": round(transcript.duration, 2),
        "words": len(transcript.words),
        "untimed": len(transcript.words) - len(scores),
        "doubtful": sum(score is not None and score < DOUBTFUL_BELOW for score in scores),
        "untranscribed_s": round(sum(s.end - s.start for s in transcript.untranscribed), 2),
        "reason": " ".join(transcript.notes),
    }
