"""When words and sentences were spoken, given that some words were not."""

from collections.abc import Sequence
from itertools import pairwise

from avalign.records import Segment, Span, Word

PHRASE_PAUSE_S = 0.8
"""In text without punctuation, so long a pause stands in for a full stop."""


def spoken_spans(words: Sequence[Word]) -> dict[int, Span]:
    """By word index, in order. A word that was stretched over the next one ends where it starts."""
    spans = {
        index: Span(word.start, word.end)
        for index, word in enumerate(words)
        if word.start is not None and word.end is not None
    }
    for earlier, later in pairwise(list(spans)):
        spans[earlier] = Span(spans[earlier].start, min(spans[earlier].end, spans[later].start))
    return spans


def segment_over(words: Sequence[Word], indices: tuple[int, int], speaker: str | None) -> Segment:
    inside = words[slice(*indices)]
    spoken = [word for word in inside if word.start is not None]
    start, end = (spoken[0].start, spoken[-1].end) if spoken else (None, None)
    return Segment(" ".join(word.text for word in inside), start, end, indices, speaker)


def phrased(words: Sequence[Word], sentences: list[Segment]) -> list[Segment]:
    """Recognised text that has no full stop is one endless sentence, so break it at its pauses."""
    if len(sentences) != 1 or not words[-1].text[-1].isalnum():
        return sentences
    starts = [
        index
        for (_, earlier), (index, later) in pairwise(spoken_spans(words).items())
        if later.start - earlier.end >= PHRASE_PAUSE_S
    ]
    return [segment_over(words, indices, None) for indices in pairwise([0, *starts, len(words)])]
