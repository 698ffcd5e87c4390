import numpy as np
import pytest

from avalign.inference.live_words import read_words
from avalign.records import Word
from avalign.text.tokenizers import Tokenizer
from tests.inference.planted_speech import VOCABULARY, rows_of


def test_a_word_lasts_from_its_first_letter_to_its_last():
    rows = rows_of([1, 0, 2, 2, 0, 2, 3, 1, 1, 0, 4, 0])
    rows[10, 4] = np.log(0.5)
    assert read_words(rows, 0.02, VOCABULARY, 100) == [
        Word("aab", 2.04, 2.14, 1.0),
        Word("c", 2.2, 2.22, 0.5),
    ]


def test_subwords_mark_their_own_starts():
    pieces = Tokenizer(("<blank>", "▁", "▁a", "b"), (("▁", "a"),))
    words = read_words(rows_of([2, 3, 0, 2, 1, 0, 3, 3]), 1.0, pieces)
    assert [(w.text, w.start, w.end) for w in words] == [("ab", 0, 2), ("a", 3, 4), ("b", 6, 8)]


@pytest.mark.parametrize("tokens", [[], [0, 1, 0]])
def test_no_letters_make_no_words(tokens):
    assert read_words(rows_of(tokens), 0.02, VOCABULARY) == []
