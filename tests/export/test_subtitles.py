import random
import re
import unicodedata
from dataclasses import replace
from itertools import accumulate, pairwise

import pysubs2
import pytest
import webvtt

from avalign.export.subtitles import ass_text, srt_text, vtt_text
from avalign.export.transcript import Transcript
from avalign.records import Segment, Word
from tests.export.samples import AWKWARD, FORMAT_1, spoken


def cues(transcript, suffix="srt"):
    """Start, end and the visible text of each cue, as another library reads them."""
    if suffix == "vtt":
        return [
            (milliseconds(cue.start) / 1000, milliseconds(cue.end) / 1000, cue.text)
            for cue in webvtt.from_string(vtt_text(transcript))
        ]
    text = {"srt": srt_text, "ass": ass_text}[suffix](transcript)
    events = pysubs2.SSAFile.from_string(text, format_=suffix)
    return [(event.start / 1000, event.end / 1000, event.plaintext) for event in events]


def milliseconds(clock):
    hours, minutes, seconds = map(float, clock.split(":"))
    return round(1000 * (3600 * hours + 60 * minutes + seconds))


@pytest.mark.parametrize("suffix", ["srt", "vtt", "ass"])
def test_each_sentence_has_its_own_cue(suffix):
    transcript = spoken("It was late in the day.", "Yes.", "Go home!", start=3599)
    assert cues(transcript, suffix) == [
        (3599.0, 3600.8, "It was late in the day."),
        (3601.2, 3601.9, "Yes."),  # stays up to be read, until the next one
        (3601.9, 3602.9, "Go home!"),
    ]


@pytest.mark.parametrize("suffix", ["srt", "vtt", "ass"])
def test_text_stays_text(suffix):
    shown = " ".join(text for _, _, text in cues(spoken(AWKWARD), suffix))
    plain = unicodedata.normalize("NFKC", shown).replace("\u2060", "")
    # pysubs2 turns SRT into ASS, and so hides what an SRT player shows.
    hidden = re.compile(r"\{.*\}" if suffix == "srt" else "$^")
    assert plain.split() == [word for word in AWKWARD if not hidden.match(word)]


def test_srt_keeps_marks_in_braces_but_breaks_up_override_codes():
    assert "{NS} {\u2060\\an8}" in srt_text(spoken("{NS} {\\an8}"))


def test_speakers_are_carried():
    transcript = spoken("Why?", "Tell me.", "No.", speakers=["Q", "Q", "A, <b>"])
    assert [text for _, _, text in cues(transcript)] == ["Q: Why?", "Tell me.", "A, <\u2060b>: No."]
    voices = [cue.voice for cue in webvtt.from_string(vtt_text(transcript))]
    assert voices == ["Q", "Q", "A, <b>"]
    events = pysubs2.SSAFile.from_string(ass_text(transcript))
    assert [(event.name, event.plaintext) for event in events][-1] == ("A， <b>", "No.")


def test_a_remark_stays_and_a_sentence_that_was_never_said_goes():
    shown = [text for _, _, text in cues(Transcript.load(FORMAT_1), "vtt")]
    assert shown == ["Café opened — (laughs) 1455.", "“Really?”"]


def test_ass_lights_each_word_as_it_starts():
    transcript = spoken("one two three four five six seven eight nine ten eleven", word_s=0.333)
    (event,) = pysubs2.SSAFile.from_string(ass_text(transcript))
    lengths = [10 * int(length) for length in re.findall(r"\\k(\d+)", event.text)]
    starts = list(accumulate(lengths, initial=event.start))[:-1]
    assert starts == pytest.approx([1000 * word.start for word in transcript.words], abs=5.01)


def test_a_long_sentence_breaks_at_its_clauses():
    sentence = (
        "When the harbour froze over in the second winter, the pilots walked out to the ships, "
        "and the cargo came ashore on sledges."
    )
    shown = [text for _, _, text in cues(spoken(sentence))]
    assert len(shown) == 2
    assert shown[0].endswith(",")


@pytest.mark.parametrize("seed", range(20))
def test_any_speech_gives_readable_cues_that_lose_no_word(seed):
    draw, words, clock = random.Random(seed), [], 0.0
    for _ in range(120):
        start = clock + draw.choices([0, 0.3, 4], [20, 4, 1])[0]
        clock = round(start + draw.uniform(0.03, 0.9), 2)
        words.append(Word("x" * draw.randint(1, 14) + draw.choice(["", "", "", ","]), start, clock))
    transcript = replace(spoken("x"), words=words, duration=clock)
    shown = cues(replace(transcript, segments=[Segment("", 0, clock, (0, len(words)))]))
    remaining = iter(words)
    for start, end, text in shown:
        inside = [next(remaining) for _ in text.split()]
        assert text.split() == [word.text for word in inside]
        assert start == pytest.approx(inside[0].start) and inside[-1].end <= end <= start + 7.001
        assert text.count("\n") <= 1 and max(map(len, text.splitlines())) <= 42
        assert all(later.start - earlier.end < 2 for earlier, later in pairwise(inside))
    assert next(remaining, None) is None
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(shown))
