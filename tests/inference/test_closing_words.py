import numpy as np
import pytest
import torch

from avalign.decoding.greedy import greedy_search
from avalign.inference.closing_words import PAUSE_S, WordCloser
from avalign.text.tokenizers import Tokenizer, TokenizerSettings

LETTERS = Tokenizer.learn(["a b"], TokenizerSettings("characters", 0, closes_words=True))
SUBWORDS = Tokenizer.learn(["bin blue at bin blew"] * 9, TokenizerSettings("subwords", 36))
FRAME_S = 0.03


def frames_of(tokens, vocabulary):
    return (torch.eye(len(vocabulary))[tokens] * 0.9 + 1e-3).log()


def closings(path):
    """Each word, and the frame that closes it. In `path`, _ is a blank."""
    tokens = [0 if mark == "_" else LETTERS.pieces.index(mark.replace(" ", "▁")) for mark in path]
    closer, rows = WordCloser(LETTERS, FRAME_S, None), frames_of(tokens, LETTERS)
    return [(word, n) for n, row in enumerate(rows) for word in closer.add(row[None], row[None])]


def test_a_separator_closes_a_word_at_once():
    found = [(word.text, word.start, word.end, n) for word, n in closings("__bb_in_ _ at ___")]
    assert found == [("bin", 0.06, 0.21, 8), ("at", 0.33, 0.39, 13)]


def test_a_word_without_its_separator_closes_after_a_pause():
    [(word, frame)] = closings("so_on" + "_" * 40 + " __")
    assert word.text == "soon"
    assert (frame + 1) * FRAME_S - word.end == pytest.approx(PAUSE_S, abs=FRAME_S)


def test_letters_without_end_are_not_held_for_ever():
    assert len(closings("ab" * 500)) >= 5


@pytest.mark.parametrize("vocabulary", [LETTERS, SUBWORDS])
def test_the_words_are_those_of_greedy_search_however_the_frames_are_grouped(vocabulary):
    rng = np.random.default_rng(0)
    tokens = [0, 0, *vocabulary.encode("bin blue at blew lab")]
    for _ in range(30):
        rows = frames_of(rng.choice(tokens, 40).repeat(rng.integers(1, 3, 40)), vocabulary)
        closer = WordCloser(vocabulary, FRAME_S, None)
        groups = rows.tensor_split(sorted(rng.integers(len(rows), size=rng.integers(9)).tolist()))
        words = [word for group in groups for word in closer.add(group, group)] + closer.close()
        [best] = greedy_search(rows[None], torch.tensor([len(rows)]))
        assert [word.text for word in words] == vocabulary.decode(best).split()
