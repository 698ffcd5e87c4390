"""Recognising the words of a recording, and timing them."""

from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from avalign.alignment.emissions import Emissions
from avalign.alignment.spoken import phrased
from avalign.alignment.timing import time_words
from avalign.correction.corrector import Corrector
from avalign.correction.timed import correct_transcript
from avalign.decoding.settings import DecodeSettings
from avalign.export.transcript import Transcript
from avalign.inference.align import timed_transcript
from avalign.inference.recogniser import Recogniser
from avalign.inference.recording import Recording, open_recording
from avalign.inference.resolving import corrector_for, recogniser_for
from avalign.inference.searching import searching
from avalign.inference.voice_activity import is_voiced, speech_in


def transcribe(
    media: str | Path | ArrayLike,
    *,
    model: str | Path | Recogniser | None = None,
    sample_rate: int | None = None,
    language: str = "en",
    device: str = "auto",
    audio_track: int = 0,
    channel: int | None = None,
    video: bool = True,
    face: int | None = None,
    lm: str | Path | None = None,
    lm_weight: float | None = None,
    word_bonus: float | None = None,
    corrector: str | Path | Corrector | None = None,
) -> Transcript:
    """The words that are spoken in `media`, with their times.

    `lm` is a language model's folder, and `corrector` a run or a hub id. The other options are
    those of `align`.
    """
    decode = DecodeSettings.with_lm(lm, lm_weight, word_bonus)
    recording = open_recording(
        media,
        sample_rate=sample_rate,
        audio_track=audio_track,
        channel=channel,
        video=video,
        face=face,
    )
    corrector = corrector_for(corrector, language, device) if corrector else None
    model = recogniser_for(model, language, device)
    model = searching(model, decode) if lm else model
    return transcribe_recording(recording, model, language=language, corrector=corrector)


def transcribe_recording(
    recording: Recording,
    recogniser: Recogniser,
    *,
    language: str = "en",
    corrector: Corrector | None = None,
) -> Transcript:
    """As `transcribe`, for a recording that is already open."""
    text, emissions = recogniser.recognise(recording)
    text = spoken_text(recording, recogniser, text, emissions, language)
    transcript = timed_transcript(recording, text, recogniser, emissions, language=language)
    if corrector is not None:
        corrected = correct_transcript(transcript, corrector, emissions, recogniser.vocabulary)
        transcript = Transcript.of(corrected)
    # On the result, not on the recording, in which a second model may yet find speech.
    notes = transcript.notes if text else ["No speech was found.", *transcript.notes]
    return replace(transcript, segments=phrased(transcript.words, transcript.segments), notes=notes)


def spoken_text(
    recording: Recording, recogniser: Recogniser, text: str, emissions: Emissions, language: str
) -> str:
    """Without the words that were made of music or hum. But lips can show what no ear finds."""
    if not text or (recogniser.reads_lips and recording.has_video):
        return text
    if not (speech := speech_in(recording)):
        return ""
    words = time_words(emissions, recogniser.vocabulary, text.split(), language=language)
    return " ".join(
        word.text
        for word in words
        if word.start is None or word.end is None or is_voiced(speech, word.start, word.end)
    )
