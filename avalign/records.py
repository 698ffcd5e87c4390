"""The plain records that pass between packages."""

from dataclasses import dataclass, field
from pathlib import Path

from avalign.timeline import Seconds


@dataclass(frozen=True)
class Span:
    start: Seconds
    end: Seconds


@dataclass(frozen=True)
class Word:
    """One written word. Its times are None if it was not spoken."""

    text: str
    start: Seconds | None = None
    end: Seconds | None = None
    score: float | None = None
    """From 0 to 1: how well the sound bears the word out."""
    frames: tuple[int, int] | None = None
    """The source video's frames that show the word."""
    face: int | None = None
    """Index into `VideoFindings.faces`, or None if no visible mouth speaks the word."""
    visible: float | None = None
    """The share of `frames` in which that face was found."""
    mouth: tuple[int, int, int, int] | None = None
    """Left, top, width and height in pixels of the upright picture."""
    action_units: dict[str, float] | None = None
    raw: str | None = None
    """What was recognised in its place, if a corrector has been over it; empty if it was added."""


@dataclass(frozen=True)
class Segment:
    """A sentence, or a speaker's turn if that is shorter."""

    text: str
    start: Seconds | None
    end: Seconds | None
    words: tuple[int, int]
    speaker: str | None = None


@dataclass(frozen=True)
class Face:
    """One face, followed within one shot."""

    start: Seconds
    end: Seconds
    box: tuple[int, int, int, int]
    """Its usual left, top, width and height in pixels of the upright picture."""


@dataclass(frozen=True)
class VideoFindings:
    offset: Seconds | None = None
    """By how much the sound comes after the lips, or None if that can't be told."""
    faces: list[Face] = field(default_factory=list)
    cuts: list[Seconds] = field(default_factory=list)


@dataclass(frozen=True)
class TimedText:
    """A recording's words and their times. `avalign.Transcript` adds saving and loading."""

    media: str | None
    duration: Seconds
    model: str | None
    words: list[Word]
    segments: list[Segment]
    untranscribed: list[Span] = field(default_factory=list)
    video: VideoFindings | None = None
    notes: list[str] = field(default_factory=list)
    """What is missing from this result, and why."""
    corrector: str | None = None
    raw_text: str | None = None
    """All that was recognised, before `corrector` went over it."""

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True, slots=True)
class ReferenceWord:
    """A word with the times that its corpus gives it."""

    text: str
    start: Seconds
    end: Seconds


@dataclass(frozen=True)
class Utterance:
    """What a corpus says about one clip, or about one piece of a long clip."""

    id: str
    split: str
    speaker: str
    text: str
    span: Span | None = None
    """The part of the clip that `text` covers; None for all of it."""
    words: tuple[ReferenceWord, ...] = ()
    """Timed from the start of `span`. For scoring only."""


@dataclass(frozen=True)
class Clip:
    """One media file of a corpus."""

    id: str
    media: Path
    utterances: tuple[Utterance, ...]
    sound: Path | None = None
    """A file of its own that holds the sound, if `media` does not."""


@dataclass(frozen=True)
class Skipped:
    id: str
    reason: str
