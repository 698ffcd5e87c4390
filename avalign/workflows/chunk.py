"""`avalign chunk`: from recordings and their transcripts to a corpus of short pieces."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

from avalign.alignment.chunks import LOSSES, PieceLimits, Plan, plan_pieces
from avalign.errors import AlignmentError, CorpusError, MediaError, UsageError
from avalign.export.corpus import LRS2_FPS
from avalign.export.transcript import TIMED_SUFFIXES, Transcript
from avalign.files import file_digest
from avalign.inference.align import align_recording, read_script
from avalign.inference.recording import Recording, damage_in
from avalign.inference.video_findings import add_video_findings
from avalign.media.audio import read_audio
from avalign.media.container import open_media
from avalign.records import TimedText
from avalign.timeline import SAMPLE_RATE, Samples
from avalign.workflows.chunk_files import write_face_pieces, write_sound_pieces
from avalign.workflows.chunk_ledger import Cutting, Ledger, media_digest, recording_id
from avalign.workflows.chunk_report import report
from avalign.workflows.folder import run_folder
from avalign.workflows.folder_sources import Source
from avalign.workflows.folder_summary import Row, Summary
from avalign.workflows.timing import FileSettings

_COLUMNS = ("transcript", "duration_s", "pieces", "kept_s", *(f"{name}_s" for name in LOSSES))
_RECORDED_SETTINGS = (
    *("models", "language", "device", "audio_track"),
    *("channel", "video", "face", "jobs"),
)
_OVERHANG_S = 0.1
"""By how much saved times may pass the end of the sound; decoders differ by a packet."""


@dataclass(frozen=True)
class ChunkJob:
    settings: FileSettings
    limits: PieceLimits
    ledger: Ledger
    sample_rate: int | None = SAMPLE_RATE
    """None keeps each recording's own."""
    overwrite: bool = False

    def run(self, sources: Sequence[Source]) -> int:
        """Cut the sources that are not done, list the whole corpus, and return the exit status."""
        self.ledger.open()
        done = set() if self.overwrite else set(filter(self._is_done, sources))
        if any(s.text and not _has_times(s.text) and s not in done for s in sources):
            self.settings.check_models()
        try:
            summary = Summary(self.ledger.root, [*_COLUMNS, "reason"])
            status = run_folder(self._cut, sources, summary, done, jobs=self.settings.jobs)
        finally:
            totals = self.ledger.write_lists()
        failed = [source.media for source in sources if not self.ledger.has(_id(source))]
        print(report(totals, self.limits, failed), end="")
        return status

    @property
    def _with_video(self) -> bool:
        return self.ledger.format == "lrs2"

    @property
    def _options(self) -> str:
        """Everything that changes the pieces. Corpora record this, so its form is fixed."""
        listening = replace(self.settings, device="auto", jobs=1)
        values = attrgetter(*_RECORDED_SETTINGS)(listening)
        return repr([*vars(self.limits).values(), self.sample_rate, *values])

    def _is_done(self, source: Source) -> bool:
        """A recording whose transcript has changed, or that has lost a piece, is cut again."""
        cutting = self.ledger.get(_id(source))
        if cutting and cutting.options != self._options:
            raise UsageError(
                f"{self.ledger.root}: holds {source.file} cut with other options; "
                "add --overwrite to cut it again, or use a new folder"
            )
        return (
            cutting is not None
            and all(path.is_file() for path in [source.media, *self._paths(source, cutting.plan)])
            and cutting.media_digest == media_digest(source.media)
            and (source.text is None or cutting.text_digest == file_digest(source.text))
        )

    def _cut(self, source: Source) -> Row:
        text, digest = source.require_text(), media_digest(source.media)
        earlier = None if self.overwrite else self.ledger.get(_id(source))
        if earlier and earlier.media_digest != digest:
            raise CorpusError(
                f"{source.media}: the corpus holds another recording of this name, "
                f"{earlier.source}; rename this one, or add --overwrite to replace that"
            )
        recording = self.settings.open(source.media)
        sound, sample_rate = self._sound(source.media, recording)
        timed = replace(self._time(recording, text), duration=len(sound) / sample_rate)
        plan = plan_pieces(timed, self.limits, LRS2_FPS if self._with_video else None)
        if not plan.pieces:
            raise AlignmentError(f"{source.media}: {_why_nothing(plan, timed)}")

        self.ledger.forget(_id(source))
        try:
            paths = self._paths(source, plan)
            if self._with_video and timed.video:
                write_face_pieces(
                    plan.pieces, paths, sound, sample_rate, source.media, timed.video.faces
                )
            else:
                write_sound_pieces(plan.pieces, paths, sound, sample_rate)
        except BaseException:
            self.ledger.forget(_id(source))
            raise
        name = str(source.media).encode(errors="replace").decode()
        made_by = (self._options, sample_rate, self.settings.language)
        self.ledger.add(Cutting(_id(source), name, digest, file_digest(text), *made_by, plan))
        return _summarise(text, timed, plan, recording.notes)

    def _paths(self, source: Source, plan: Plan) -> list[Path]:
        files = (self.ledger.layout.file(_id(source), n) for n in range(len(plan.pieces)))
        return [self.ledger.root / file for file in files]

    def _sound(self, media: Path, recording: Recording) -> tuple[Samples, int]:
        if recording.sound is None:
            raise MediaError(f"{media}: has no audio track, so there is no speech to cut")
        if self._with_video and not recording.has_video:
            raise MediaError(f"{media}: has no video, which lrs2 needs; use --format hf or lhotse")
        track, channel = self.settings.audio_track, self.settings.channel
        with open_media(media) as container:
            rate = self.sample_rate or container.streams.audio[track].sample_rate
        if rate == SAMPLE_RATE:
            return recording.sound, rate
        return read_audio(media, track=track, channel=channel, sample_rate=rate), rate

    def _time(self, recording: Recording, text: Path) -> TimedText:
        if _has_times(text):
            return self._saved_times(recording, text)
        script = read_script(text, self.settings.language)
        (recogniser,) = self.settings.recognisers()
        # The model may use the lips, but pieces of sound have no need to know whose they are.
        emissions = recogniser.emissions(recording)
        looked_at = replace(recording, has_video=self._with_video)
        language = self.settings.language
        return align_recording(
            looked_at, script, recogniser, language=language, emissions=emissions
        )

    def _saved_times(self, recording: Recording, text: Path) -> TimedText:
        timed = Transcript.load(text)
        last_s = max((word.end or 0 for word in timed.words), default=0)
        sound_s = len(recording.sound or []) / SAMPLE_RATE
        if last_s > sound_s + _OVERHANG_S:
            raise AlignmentError(
                f"{text}: has words until {last_s:.1f} s, but {recording.path} has {sound_s:.1f} s "
                "of sound; check that they belong together"
            )
        has_faces = timed.video and timed.video.faces and self.settings.face is None
        return add_video_findings(timed, recording) if self._with_video and not has_faces else timed


def with_saved_times(source: Source) -> Source:
    """Beside a recording, a TextGrid comes before our JSON, and that before a plain transcript."""
    for suffix in (".TextGrid", ".textgrid", ".json"):
        path = source.media.with_suffix(suffix)
        # Downloaders leave JSON files of their own.
        if path.is_file() and (
            suffix != ".json" or re.search(rb'"format": *\d', path.read_bytes())
        ):
            return replace(source, text=path)
    return source


def _id(source: Source) -> str:
    return recording_id(source.file)


def _has_times(text: Path) -> bool:
    return text.suffix.lower() in TIMED_SUFFIXES


def _why_nothing(plan: Plan, timed: TimedText) -> str:
    losses = [(seconds, name) for name, seconds in plan.lost_s.items() if name != "pauses"]
    seconds, reason = max(losses)
    finding = f"{seconds:.1f} s went to {LOSSES[reason]}" if seconds else "no word has times"
    return " ".join(
        [f"no piece is fit to keep: {finding}; `avalign align` shows where.", *timed.notes]
    )


def _summarise(text: Path, timed: TimedText, plan: Plan, notes: list[str]) -> Row:
    return {
        "status": "partial" if damage_in(notes) else "done",
        "transcript": text.name,
        "duration_s": round(timed.duration, 2),
        "pieces": len(plan.pieces),
        "kept_s": round(sum(piece.duration_s for piece in plan.pieces), 2),
        **{f"{reason}_s": round(seconds, 2) for reason, seconds in plan.lost_s.items()},
        "reason": " ".join(notes),
    }
