"""Correcting timed words: the sound has a veto, and the times and the raw text are kept."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from avalign.alignment.emissions import Emissions
from avalign.alignment.spoken import segment_over
from avalign.correction.acoustics import Ear
from avalign.correction.corrector import Corrector, Stretch, stretches
from avalign.correction.tokens import STOPS, Token, in_case, parts
from avalign.records import TimedText, Word
from avalign.text.sentences import split_sentences
from avalign.text.vocabulary import Vocabulary

_SHORTEST_S, _ADDED_S = 0.04, 0.15


def correct_transcript(
    timed: TimedText, corrector: Corrector, emissions: Emissions, vocabulary: Vocabulary
) -> TimedText:
    """For recognised text only. Its segments become the corrected text's sentences."""
    words = correct_words(timed.words, corrector, emissions, vocabulary)
    sentences = split_sentences([word.text for word in words])
    segments = [segment_over(words, sentence, None) for sentence in sentences]
    return replace(
        timed, words=words, segments=segments, corrector=corrector.name, raw_text=timed.text
    )


def correct_words(
    words: Sequence[Word],
    corrector: Corrector,
    emissions: Emissions | None = None,
    vocabulary: Vocabulary | None = None,
    *,
    before: Sequence[str] = (),
) -> list[Word]:
    """Each word that comes out has its `raw` text. `emissions` are on the words' clock.

    `before` is the raw text that led up to `words`. It is read, but not corrected.
    """
    ear = Ear(emissions, vocabulary) if emissions and vocabulary else None
    raw = [*before, *(word.text for word in words)]
    corrected: list[Word] = []
    for whole in stretches(raw, corrector.correct([raw])[0]):
        first, last = whole.raw.start - len(before), whole.raw.stop - len(before)
        stretch = replace(whole, raw=range(max(first, 0), max(last, 0)))
        said = [words[n] for n in stretch.raw]
        if first < 0 or (stretch.is_edit and ear and not ear.allows(words, stretch)):
            corrected += _restored(said, stretch.corrected if first >= 0 else [], corrected)
        elif said:
            corrected += _in_place_of(said, stretch.corrected)
        else:
            corrected[-1:] = _with_added(corrected[-1:], stretch, words[last : last + 1])
    return corrected


def _restored(said: Sequence[Word], refused: Sequence[str], earlier: Sequence[Word]) -> list[Word]:
    """The recognised words, in the case and punctuation that the refused ones had."""
    texts = [word.text for word in said]
    if texts and refused:
        opens = not earlier or Token.read(earlier[-1].text).mark in STOPS
        texts[0] = in_case(texts[0], "capital" if opens and refused[0][0].isupper() else "lower")
        texts[-1] += "" if parts(texts[-1])[2] else Token.read(refused[-1]).mark
    return [replace(word, text=text, raw=word.text) for word, text in zip(said, texts, strict=True)]


def _in_place_of(said: Sequence[Word], texts: Sequence[str]) -> list[Word]:
    """Word for word if there are as many; otherwise they share the time by their letters."""
    if len(texts) == len(said):
        return [replace(w, text=text, raw=w.text) for w, text in zip(said, texts, strict=True)]
    raw = " ".join(word.text for word in said)
    timed = [word for word in said if word.start is not None]
    if not timed:
        return [Word(text, raw=raw) for text in texts]
    first, last = timed[0], timed[-1]
    frames = (first.frames[0], last.frames[1]) if first.frames and last.frames else None
    whole = replace(first, end=last.end, frames=frames, raw=raw)
    edges = list(accumulate(map(len, texts), initial=0))
    return [
        replace(_part(whole, start / edges[-1], stop / edges[-1]), text=text)
        for text, (start, stop) in zip(texts, pairwise(edges), strict=True)
    ]


def _part(word: Word, first: float, last: float) -> Word:
    """`word`, between two shares of its length."""
    assert word.start is not None and word.end is not None
    start, end = (round(word.start + s * (word.end - word.start), 4) for s in (first, last))
    if word.frames is None:
        return replace(word, start=start, end=end)
    low, high = word.frames
    frames = low + math.floor(first * (high - low)), low + math.ceil(last * (high - low))
    return replace(word, start=start, end=end, frames=frames)


def _with_added(earlier: list[Word], edit: Stretch, following: Sequence[Word]) -> list[Word]:
    """`earlier`, which is one word or none, and then the added words.

    These take the pause before the `following` word, or else the end of the earlier one.
    """
    count = len(edit.corrected)
    opens_s = earlier[-1].end if earlier else 0.0
    closes_s = following[0].start if following else opens_s
    if opens_s is not None and closes_s is not None and closes_s - opens_s >= _SHORTEST_S * count:
        pause = Word("", max(opens_s, closes_s - _ADDED_S * count), closes_s)
        return earlier + _in_place_of([pause], edit.corrected)
    if not earlier:
        return earlier
    shortened, *added = _in_place_of(earlier, [earlier[-1].text, *edit.corrected])
    added = [replace(word, score=None, raw="") for word in added]
    return [replace(shortened, raw=earlier[-1].raw), *added]
