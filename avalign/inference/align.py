"""Timing the words of a given transcript."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from numpy.typing import ArrayLike

from avalign.alignment.agreement import check_agreement, check_length
from avalign.alignment.emissions import Emissions
from avalign.alignment.spoken import segment_over
from avalign.alignment.timing import Timing, time_script
from avalign.errors import AlignmentError, TextError, UsageError
from avalign.export.transcript import TIMED_SUFFIXES, Transcript
from avalign.files import read_text
from avalign.inference.non_speech import without_non_speech
from avalign.inference.recogniser import Recogniser
from avalign.inference.recording import Recording, damage_in, open_recording
from avalign.inference.resolving import recogniser_for
from avalign.inference.video_findings import add_video_findings
from avalign.records import TimedText
from avalign.text import languages
from avalign.text.script import Passage, Script, Sentence, make_script
from avalign.text.spelling import check_alphabet
from avalign.text.transcripts import TEXT_SUFFIXES, parse_transcript, refuse_marked_up


def align(
    media: str | Path | ArrayLike,
    text: str | Path,
    *,
    model: str | Path | Recogniser | None = None,
    sample_rate: int | None = None,
    language: str = "en",
    device: str = "auto",
    audio_track: int = 0,
    channel: int | None = None,
    video: bool = True,
    face: int | None = None,
) -> Transcript:
    """Time each word of `text`, which is the words if it is a `str` and a file if it is a `Path`.

    `media` is a file, or an array with its `sample_rate`. `model` is a hub id, a folder, or what
    `avalign.load` returned. The other options are those of `avalign align`.
    """
    script = read_script(text, language)
    recording = open_recording(
        media,
        sample_rate=sample_rate,
        audio_track=audio_track,
        channel=channel,
        video=video,
        face=face,
    )
    model = recogniser_for(model, language, device)
    return align_recording(recording, script, model, language=language)


def align_recording(
    recording: Recording,
    script: Script,
    recogniser: Recogniser,
    *,
    language: str = "en",
    emissions: Emissions | None = None,
) -> Transcript:
    """As `align`, for a recording that is already open. The wrong transcript is refused."""
    language = languages.language(language).code
    with _naming(recording):
        check_alphabet(script, recogniser.vocabulary)
        check_length(script, recording.duration_s)
    emissions = emissions or recogniser.emissions(recording)
    vocabulary = recogniser.vocabulary
    timing = time_script(emissions, vocabulary, script, recording.sound, language)
    by_ear_alone = not (recogniser.reads_lips and recording.has_video)
    if by_ear_alone and (
        cleared := without_non_speech(emissions, vocabulary.blank, timing, recording)
    ):
        timing = time_script(cleared, vocabulary, script, recording.sound, language)
    with _naming(recording):
        notes = check_agreement(timing)
    return _transcript(recording, recogniser, script, timing, notes)


def timed_transcript(
    recording: Recording,
    text: str,
    recogniser: Recogniser,
    emissions: Emissions,
    *,
    language: str = "en",
) -> Transcript:
    """Time words that a model recognised. They are taken as they are, and may be none."""
    language = languages.language(language).code
    script = make_script([Passage(text)], language)
    timing = time_script(emissions, recogniser.vocabulary, script, recording.sound, language)
    return _transcript(recording, recogniser, script, timing, [])


def read_script(text: str | Path, language: str = "en") -> Script:
    """The words of a `str`, or of a transcript file of any supported kind."""
    language = languages.language(language).code
    if isinstance(text, Path):
        refuse_marked_up(text)
    elif _names_a_transcript(text):
        raise UsageError(f"a str is the words themselves; for the file, pass Path({text!r})")
    if isinstance(text, Path) and text.suffix.lower() in TIMED_SUFFIXES:
        timed = Transcript.load(text)
        sentences = [Sentence(segment.words, segment.speaker) for segment in timed.segments]
        script = Script([word.text for word in timed.words], sentences)
    else:
        content = read_text(text) if isinstance(text, Path) else text
        script = make_script(parse_transcript(content), language)
    if not script.words:
        name = text if isinstance(text, Path) else "the text"
        raise TextError(f"{name}: empty, with no words to align; `avalign transcribe` needs none")
    return script


def _names_a_transcript(text: str) -> bool:
    # Path.is_file would raise on a text that is too long for a name.
    return text.lower().endswith(TEXT_SUFFIXES + TIMED_SUFFIXES) and os.path.isfile(text)  # noqa: PTH113


@contextmanager
def _naming(recording: Recording) -> Iterator[None]:
    """Damage is named first, since it is then the likelier cause."""
    try:
        yield
    except (AlignmentError, TextError) as error:
        faults = "; ".join([*damage_in(recording.notes), str(error)])
        raise type(error)(f"{recording.path or 'the array'}: {faults}") from None


def _transcript(
    recording: Recording, recogniser: Recogniser, script: Script, timing: Timing, notes: list[str]
) -> Transcript:
    timed = TimedText(
        media=None if recording.path is None else str(recording.path),
        duration=recording.duration_s,
        model=recogniser.name,
        words=timing.words,
        segments=[segment_over(timing.words, s.words, s.speaker) for s in script.sentences],
        untranscribed=timing.untranscribed,
        notes=[*recording.notes, *notes],
    )
    return Transcript.of(add_video_findings(timed, recording))
