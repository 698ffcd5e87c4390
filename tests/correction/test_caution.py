import math

import pytest

from avalign.correction import caution
from avalign.correction.lexicon import Lexicon, could_be_word

WORDS = "it started to rain we came saw and in garden their there day one"
LEXICON = Lexicon({"the": 49_999, "thee": 4, "bomb": 4} | dict.fromkeys(WORDS.split(), 1000))


@pytest.mark.parametrize(
    ("word", "other", "handicap"),
    [
        ("garsen", "garden", 0),
        ("gardn", "garden", 0),
        ("gurdin", "garden", 2),
        ("gurdim", "garden", math.inf),
        ("there", "their", 2),
        ("thee", "the", 2 + math.log(10_000)),
        ("thee", "bomb", 2),
        ("rainest", "rain", 2 + math.log(1001)),
    ],
)
def test_a_real_word_is_harder_to_replace_and_its_rarity_is_no_fault(word, other, handicap):
    assert caution.for_replacing(word, other, LEXICON) == pytest.approx(handicap)


@pytest.mark.parametrize(
    ("marked", "handicap"),
    [
        ("we |um uh| came", 0),
        ("the |gar| garden", 0),
        ("it started to |rai started to| rain", 0),
        ("we came |we came| in", 2),
        ("we came |we came|", 5),
        ("we |you know| came", 2),
        ("we saw |thee| the day", 5),
        ("the |zorb quux| garden", 5),
        ("we came and |we zaw and| it", 5),
        ("one five |five| nine", math.inf),
        ("one |five um| five", math.inf),
        ("|two thousand| two thousand day", math.inf),
    ],
)
def test_a_deletion_is_free_only_where_the_spelling_explains_it(marked, handicap):
    before, run, after = map(str.split, marked.split("|"))
    leads = [-1.0] * len(before) + [3.0] * len(run) + [-1.0] * len(after)
    found = caution.deletion_leads([*before, *run, *after], leads, LEXICON)
    assert found == [lead - handicap if lead > 0 else lead for lead in leads]


def test_a_repeated_phrase_goes_whole_or_stays():
    words = ["we", "came", "we", "came", "in"]
    assert caution.deletion_leads(words, [-1, -2, 5, 1, -3], LEXICON) == [-1, -2, 1, 1, -3]


def test_words_formed_by_rule_are_real_and_misspellings_are_not():
    assert all(map(could_be_word, ["knowest", "walketh", "foggish", "wordiness", "unsquashed"]))
    assert not any(map(could_be_word, ["perfetly", "garsen", "exhibi", "inthe"]))
