from pathlib import Path

import pytest

from avalign.correction import trained
from avalign.correction.corrector import correct_lines
from avalign.correction.folder import read_corrector
from avalign.correction.tokens import Token
from avalign.correction.trained import TrainedCorrector
from avalign.correction.verdicts import Edit, Verdict, _windows, verdicts

FORMAT_1 = Path(__file__).with_name("corrector_1")
CHANGES = {
    "um": Edit("", 1, 5.0),
    "sea": Edit("see", 1, 5.0),
    "inthe": Edit("in the", 1, 5.0),
    "gar": Edit("garden", 2, 5.0),
    "umsea": Edit("um sea", 1, 5.0),
    "doubtful": Edit("", 1, 0.5),
}


def planted(_, lines):
    def verdict(before, token):
        missing = Edit("i", 0, 5.0) if token.word == "am" and before.word != "i" else None
        mark = "." if token.word == "home" else ""
        return Verdict(missing, CHANGES.get(token.word), "lower", mark)

    return [list(map(verdict, [Token(""), *line], line)) for line in lines]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("We sea it inthe gar den, now.", "We see it in the garden, now."),
        ('"Um, we go um."', '"We go."'),
        ("Go, um, now", "Go, now"),
        ("Now, am here.", "Now, I am here."),
        ("We umsea it.", "We see it."),
        ("A  doubtful\tedit. ", "A  doubtful\tedit. "),
        ("go home i said", "Go home. I said"),
        ("GO HOME UM NOW", "Go home. Now"),
        ("go to 日本 at 3:30 <b>", "Go to 日本 at 3:30 <b>"),
        ("", ""),
        ("Now. Am here.", "Now. I am here."),
        ('Say "um" or [sea], gar (den) sea\u0301.', 'Say "um" or [sea], gar (den) sea\u0301.'),
        ("  7\tum we sea\tit,  um\t9 ", "  7\twe see\tit,  \t9 "),
        ("We sea it, gar\tden now.", "We see it, gar\tden now."),
        (" ", " "),
        ("Go\xa0um\xa0now.", "Go\xa0now."),
    ],
)
def test_edits_over_the_margin_are_applied_and_punctuation_is_kept(monkeypatch, raw, expected):
    monkeypatch.setattr(trained, "verdicts", planted)
    assert correct_lines(TrainedCorrector("planted", None, margin=1.0), [raw]) == [expected]


def test_windows_give_each_word_one_verdict_with_context_on_both_sides():
    for words in range(200):
        windows = list(_windows(words))
        assert [at for _, kept in windows for at in kept] == list(range(words))
        for seen, kept in windows:
            assert seen.start <= max(kept.start - 8, 0) and seen.stop >= min(kept.stop + 8, words)


@pytest.fixture(scope="module")
def released():
    return read_corrector(FORMAT_1)


def test_format_1_corrects_as_it_always_did(released):
    raw = "The baker baker has painted the window by the sea."
    assert correct_lines(released, [raw]) == ["The baker has painted the window by the sea."]


def test_batch_mates_change_no_verdict(released):
    line = list(map(Token, ["my", "sister", "sister", "will", "repair", "zz", "boat"]))
    (alone,), (_, among, _) = (
        verdicts(released.tagger, lines) for lines in ([line], [line[:2], line, line * 9])
    )
    assert [v.change.words for v in among] == [v.change.words for v in alone]
    assert [v.change.lead for v in among] == pytest.approx([v.change.lead for v in alone], abs=1e-4)
