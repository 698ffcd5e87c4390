import pytest

from avalign.records import ReferenceWord, Word
from avalign.scoring.error_rates import error_rates
from avalign.scoring.word_times import boundary_errors_ms

REFERENCES, HYPOTHESES = ["A b c d", "e"], ["a b, c d", "x y"]


def test_errors_are_pooled_over_the_corpus():
    rates = error_rates(REFERENCES, HYPOTHESES)
    assert (rates.wer, rates.cer) == pytest.approx((100 * 2 / 5, 100 * 3 / 8))


def test_an_empty_hypothesis_is_all_deletions():
    assert error_rates(["a b", "c d"], ["", "c d"]).wer == 50


def test_an_untimed_word_counts_as_200_ms():
    reference = [ReferenceWord("a", 0.0, 0.5), ReferenceWord("b", 0.5, 1.0)]
    errors = boundary_errors_ms(reference, [Word("a", 0.02, 0.47), Word("b")])
    assert errors == pytest.approx([20, 30, 200, 200])
