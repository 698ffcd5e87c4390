"""`align` and `transcribe` on a folder: what is done already, and what a rerun leaves alone."""

import shlex
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from avalign.alignment.scores import DOUBTFUL_BELOW
from avalign.data.fingerprints import fingerprint
from avalign.export.transcript import Transcript, check_outputs
from avalign.files import file_digest
from avalign.inference.recording import damage_in
from avalign.progress import console
from avalign.text.languages import language
from avalign.workflows.folder import run_folder
from avalign.workflows.folder_sources import Source
from avalign.workflows.folder_summary import Row, Summary
from avalign.workflows.timing import FileSettings, save, time_file

_COLUMNS = (
    *("duration_s", "words", "untimed", "doubtful", "untranscribed_s", "reason"),
    *("made_by", "made_from", "made_with"),
)
_WEIGHTS = (".safetensors", ".bin")
_MOST_NAMED = 5


@dataclass(frozen=True)
class FolderJob:
    settings: FileSettings
    out: Path
    formats: tuple[str, ...]
    with_text: bool
    overwrite: bool = False

    def run(self, sources: Sequence[Source]) -> int:
        """The exit status. Outdated outputs are listed and kept: they may hold corrections."""
        if not self.with_text:
            sources = [replace(source, text=None) for source in sources]
        summary = Summary(self.out, _COLUMNS)
        maker = {"made_by": self._command(), "made_with": self._learnt()}
        outdated = {} if self.overwrite else self._outdated(sources, summary, maker)
        done = set(filter(self._has_outputs, sources)).union(*outdated.values())
        if self.overwrite or not done.issuperset(sources):
            self.settings.check_models()
        job = partial(self._process, maker)
        status = run_folder(
            job, sources, summary, done, overwrite=self.overwrite, jobs=self.settings.jobs
        )
        for reason, kept in outdated.items():
            console.print(
                f"outdated: {_some_of(kept)}: {reason}; "
                "add --overwrite, delete those outputs, or write to another folder"
            )
        return status or (3 if outdated else 0)

    def _outputs(self, source: Source) -> list[Path]:
        return [self.out / f"{source.name}.{extension}" for extension in self.formats]

    def _has_outputs(self, source: Source) -> bool:
        outputs = [path.resolve() for path in self._outputs(source)]
        is_input = source.text is not None and source.text.resolve() in outputs
        return all(map(Path.is_file, outputs)) and not is_input

    def _outdated(
        self, sources: Sequence[Source], summary: Summary, maker: Row
    ) -> dict[str, list[Source]]:
        """By reason, the sources that have outputs which this run would not make."""
        outdated = defaultdict(list)
        for source in sources:
            row = summary.earlier(source.file) or {}
            if not (row.get("made_by") and any(map(Path.is_file, self._outputs(source)))):
                continue
            if row["made_by"] != maker["made_by"]:
                outdated[f"made by `{row['made_by']}`"].append(source)
            elif row["made_with"] != maker["made_with"]:
                outdated["a model has been trained or tuned again since"].append(source)
            elif row["made_from"] != _fingerprint(source):
                outdated["the transcript or the recording has changed since"].append(source)
        return outdated

    @property
    def _models(self) -> list[str]:
        return [model or language(self.settings.language).model for model in self.settings.models]

    def _learnt(self) -> str:
        """Changes when one of the user's own models is trained or tuned again in its folder."""
        located = map(_located, [*self._models, self.settings.corrector])
        folders = [folder for folder in located if isinstance(folder, Path)]
        files = [path for folder in folders for path in sorted(folder.iterdir())]
        parts: list[object] = [file_digest(path) for path in files if path.suffix in _WEIGHTS]
        if (decode := self.settings.decode) and decode.lm:
            parts += [decode.tuned_for(model).contents for model in self._models]
        return fingerprint(*parts)

    def _command(self) -> str:
        """With the flags that change a result, spelled the same from any working directory."""
        settings, decode = self.settings, self.settings.decode
        flags = [
            *(("--model", _located(model)) for model in self._models),
            ("--language", settings.language),
            ("--audio-track", settings.audio_track or None),
            ("--channel", settings.channel),
            ("--face", settings.face),
            ("--lm", decode and _located(decode.lm)),
            ("--lm-weight", decode and decode.lm_weight),
            ("--word-bonus", decode and decode.word_bonus),
            ("--corrector", _located(settings.corrector)),
        ]
        words = [str(word) for flag in flags if flag[1] is not None for word in flag]
        command = "align" if self.with_text else "transcribe"
        line = shlex.join([command, *words, *([] if settings.video else ["--no-video"])])
        return line.encode(errors="replace").decode()

    def _process(self, maker: Row, source: Source) -> Row:
        text = source.require_text() if self.with_text else None
        check_outputs(self._outputs(source), filter(None, [source.media, text]))
        origin = {**maker, "made_from": _fingerprint(source)}
        transcripts = time_file(source.media, text, self.settings)
        for path in self._outputs(source):
            if self.overwrite or not path.exists():
                save(transcripts, path)
        return {**_summarise(transcripts[0]), **origin}


def _located(name: str | Path | None) -> str | Path | None:
    """A folder's full path; a hub id as it is."""
    return folder.resolve() if name and (folder := Path(name).expanduser()).is_dir() else name


def _fingerprint(source: Source) -> str:
    """The recording's size, so that resuming need not read it, and the transcript's checksum."""
    size = source.media.stat().st_size if source.media.is_file() else 0
    text = source.text.read_bytes() if source.text and source.text.is_file() else b""
    return f"{size}_{zlib.crc32(text):08x}"


def _some_of(sources: Sequence[Source]) -> str:
    names = ", ".join(source.file for source in sources[:_MOST_NAMED])
    return f"{names} and {more} more" if (more := len(sources) - _MOST_NAMED) > 0 else names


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
