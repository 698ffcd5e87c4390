import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avalign.text.script import Passage, make_script
from avalign.text.sentences import split_sentences
from avalign.text.transcripts import parse_transcript


def sentences(text):
    script = make_script(parse_transcript(text))
    return [(s.speaker, " ".join(script.words[slice(*s.words)])) for s in script.sentences]


@pytest.mark.parametrize(
    "text",
    [
        "\r\nWe sold\xa042\r\nbooks  & maps.\r\n\r\n",
        "Text:  We sold 42 books & maps.\nConf:  4\n\nWORD START END ASDSCORE\nWE 0.1 0.2 5.0\n",
        "1\n00:00:01,000 --> 00:00:02,000\n<i>We sold</i>\n42\n\n"
        '2\n00:00:02,000 --> 00:00:03,000\n{\\an8}<font color="red">books</font> & maps.\n',
        "1\n00:00:01,000 --> 00:00:02,000\nWe sold 42\n2\n0:00:02,0 --> 0:00:03,0\nbooks & maps.",
        "WEBVTT - a talk\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n"
        "00:01.000 --> 00:02.000 align:start\nWe <00:01.500><c>sold</c> 42\n\nNOTE check\nthis\n\n"
        "00:02.000 --> 00:03.000\nbooks &amp; maps.\n",
        "WEBVTT\n\n00:01.000 --> 00:02.000\n \nWe<00:01.500><c> sold</c>\n\n"
        "00:02.000 --> 00:02.010\nWe sold\n \n\n00:02.010 --> 00:03.000\nWe sold\n42 books\n\n"
        "00:03.000 --> 00:03.010\n42 books\n \n\n00:03.010 --> 00:04.000\n42 books\n& maps.\n",
        "1\n0:01 --> 0:02\nWe\n\n2\n0:02 --> 0:03\nWe\nsold\n\n3\n0:03 --> 0:04\nWe\nsold\n42\n\n"
        "4\n0:04 --> 0:05\nsold\n42\nbooks & maps.\n",
        "[00:00:01] We sold (0:02) 42 books 00:00:03.500 & maps.",
        "0:01\nWe sold 42\n1:02\nbooks & maps.",
        "10:01 We sold 42\n10:02 books & maps.",
        "0 46797 We sold 42 books & maps.",
        "0 1000000 sil\n1000000 2000000 We sold\n2000000 3000000 42 books & maps.",
        "0.5\t1.25\tWe sold 42\n1.25\t2.0\tbooks & maps.",
    ],
)
def test_only_the_words_are_read(text):
    assert sentences(text) == [(None, "We sold 42 books & maps.")]


@pytest.mark.parametrize(
    "text",
    [
        "12:30 was when we met, at 1:02:03 exactly.",
        "1914 1918 were the years.",
        "Pity the world: be kind.",
        "They went a very long way round to\nRome: it was far.",
        "If a < b then b > a.",
        unicodedata.normalize("NFD", "Café “déjà” vu."),
    ],
)
def test_text_that_only_resembles_markup_stays(text):
    assert sentences(text) == [(None, text.replace("\n", " "))]


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("Q: Why not?\nA: It rained. A lot.", "Q", "A"),
        ("Q: Why not? A: It rained. A lot.", "Q", "A"),
        ("**Ann:** Why not?\n**Bob**: It rained. A lot.", "Ann", "Bob"),
        ("ann: Why not?\nbob: It rained. A lot.", "ann", "bob"),
        (
            "Dr. Ann Lee (00:12):\nWhy not?\n\n[00:15] SPEAKER_2: It rained.\n\nA lot.",
            "Dr. Ann Lee",
            "SPEAKER_2",
        ),
        (
            "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ann>Why\n\n00:02.000 --> 00:03.000\n"
            "<v Ann>not?</v> <v.loud Bob &amp; Co>It rained. A lot.",
            "Ann",
            "Bob & Co",
        ),
    ],
)
def test_speakers(text, first, second):
    assert sentences(text) == [(first, "Why not?"), (second, "It rained."), (second, "A lot.")]


@pytest.mark.parametrize(
    "cues", [["Go!", "Go!", "Go!"], ["Go!", "Go!\nNow!", "Why?", "Just go.", "No."]]
)
def test_a_line_that_is_really_said_again_stays(cues):
    text = "".join(f"0:0{n} --> 0:0{n + 1}\n{cue}\n\n" for n, cue in enumerate(cues))

    assert make_script(parse_transcript(text)).words == " ".join(cues).split()


def test_a_turn_may_follow_a_heading():
    assert sentences("An interview\nAnn: Yes.") == [(None, "An interview"), ("Ann", "Yes.")]


def test_a_turn_ends_a_sentence():
    assert sentences("Ann: so we\nBob: no") == [("Ann", "so we"), ("Bob", "no")]


def test_free_standing_marks_join_a_neighbour():
    script = make_script([Passage("* * *"), Passage('Wait — he said " no " & left …')])

    assert script.words == ["* * * Wait —", "he", "said", '" no "', "&", "left …"]


def test_annotations():
    script = make_script([Passage("Yes [door slams] (laughs), {NS} (in 1815) book(s) end")])
    marked = [word for word, mark in zip(script.words, script.annotations(), strict=True) if mark]

    assert marked == ["[door", "slams]", "(laughs),", "{NS}"]


def test_sentences_end_inside_quotations_but_not_at_abbreviations():
    text = 'Dr. Lee paid $4.50, i.e. much. "Really?" he said. "Go now. Please."'

    assert split_sentences(text.split()) == [(0, 6), (6, 9), (9, 11), (11, 12)]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.sampled_from([*' \n\t.:"-[]', "Ann", "é", "00:01.000", " --> ", "<v A>", "1", "Text:"])
        | st.text(max_size=3)
    ).map("".join)
)
def test_sentences_cover_the_words_of_any_text_once(text):
    script = make_script(parse_transcript(text))

    assert [n for s in script.sentences for n in range(*s.words)] == list(range(len(script.words)))
    assert all(word and word == word.strip() for word in script.words)
