import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avalign.alignment.emissions import Emissions
from avalign.correction.timed import correct_transcript, correct_words
from avalign.export.transcript import Transcript
from avalign.records import TimedText, Word
from avalign.text.tokenizers import Tokenizer
from tests.correction.fakes import Swapper

VOCABULARY = Tokenizer.of_letters(list("abcdefghijklmnopqrstuvwxyz'"))
FRAME_S = 0.02


def heard(text, unsure=None):
    """Words and emissions, with a blank after each letter. `unsure` gives letters a runner-up."""
    rows, words = [], []
    for word in text.split():
        start = len(rows)
        for letter in word:
            rival = (unsure or {}).get(letter, letter)
            rows += [VOCABULARY.spell(letter) + VOCABULARY.spell(rival), [VOCABULARY.blank] * 2]
        words.append(Word(word, start * FRAME_S, len(rows) * FRAME_S, 0.9, (start, len(rows))))
        rows += [[VOCABULARY.separator] * 2] + [[VOCABULARY.blank] * 2] * 4
    chances = np.full((len(rows), len(VOCABULARY)), 1e-7, np.float32)
    for frame, (first, second) in enumerate(rows):
        chances[frame, first] += 0.6
        chances[frame, second] += 0.4
    return words, Emissions(np.log(chances), FRAME_S)


def texts(words):
    return " ".join(word.text for word in words)


def test_the_sound_allows_what_it_was_unsure_of_and_vetoes_the_rest():
    words, emissions = heard("it is very very cold in the bark", unsure={"b": "p"})
    corrector = Swapper({"very very": "very", "bark": "park.", "it is": "It was"})
    assert texts(correct_words(words, corrector)) == "It was very cold in the park."
    checked = correct_words(words, corrector, emissions, VOCABULARY)
    assert texts(checked) == "It is very very cold in the park."
    assert [(w.start, w.end, w.raw) for w in checked] == [(w.start, w.end, w.text) for w in words]


def test_a_refused_word_keeps_the_punctuation():
    words, emissions = heard("cats run")
    checked = correct_words(words, Swapper({"cats run": "Dogs bark."}), emissions, VOCABULARY)
    assert texts(checked) == "Cats run."


def test_joined_split_and_added_words_get_times():
    words, _ = heard("she going inthe big gar den")
    swaps = {"she going": "she is going", "inthe": "in the", "gar den": "garden"}
    she, added, going, first, second, _, garden = correct_words(words, Swapper(swaps))
    assert (she.end, going.start) == (words[0].end, words[1].start)
    assert (added.start, added.end) == pytest.approx((she.end, going.start))
    assert (added.raw, added.score) == ("", None)
    assert (first.start, first.end, second.end) == pytest.approx((0.52, 0.6, 0.72))
    assert (first.frames, second.frames, second.raw) == ((26, 30), (30, 36), "inthe")
    assert (garden.start, garden.end) == pytest.approx((words[4].start, words[5].end))
    assert garden.raw == "gar den"


def test_earlier_words_are_read_but_never_changed():
    words, _ = heard("the sea")
    corrector = Swapper({"buy the sea": "by the Sea."})
    assert texts(correct_words(words, corrector, before=["buy"])) == "the Sea."
    assert texts(correct_words(words, Swapper({"the the": "the"}), before=["by", "the"])) == "sea"
    assert texts(correct_words(words, Swapper({"gar the": "garthe"}), before=["gar"])) == "the sea"


TEXTS = st.lists(st.sampled_from(["a", "bee", "see", "indeed"]), min_size=1, max_size=7)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(TEXTS, TEXTS, st.sampled_from([0.0, 0.3]))
def test_any_correction_gives_words_in_order_that_never_overlap(raw, new, pause_s):
    words = [Word(w, 1 + n * (0.2 + pause_s), 1.2 + n * (0.2 + pause_s)) for n, w in enumerate(raw)]
    corrected = correct_words(words, Swapper({" ".join(raw): " ".join(new)}))
    assert texts(corrected) == " ".join(new)
    assert all(word.start < word.end for word in corrected)
    times = [round(time, 3) for word in corrected for time in (word.start, word.end)]
    assert times == sorted(times)


def test_the_json_keeps_the_raw_text_beside_the_corrected(tmp_path):
    words, emissions = heard("go to the bark now sit", unsure={"b": "p"})
    corrector = Swapper({"go to the bark now sit": "Go to the park. Now sit."})
    timed = TimedText(None, 3.0, "model", words, [])
    Transcript.of(correct_transcript(timed, corrector, emissions, VOCABULARY)).save(
        tmp_path / "a.json"
    )
    document = json.loads((tmp_path / "a.json").read_bytes())
    assert (document["raw_text"], document["corrector"]) == (timed.text, "swapper")
    assert [segment["text"] for segment in document["segments"]] == ["Go to the park.", "Now sit."]
    loaded = Transcript.load(tmp_path / "a.json")
    assert (loaded.words[3].text, loaded.words[3].raw, loaded.raw_text) == (
        "park.",
        "bark",
        timed.text,
    )
