from dataclasses import replace

import numpy as np
import pytest

from avalign.data.example import Lips
from avalign.training.joining import in_pairs, joined
from tests.models.networks import example


def utterance(seed):
    """Half a second of speech from 0.6 s on, with the frames that show it marked."""
    clip = example(2.0, seed=seed)
    clip.sound[:9600] *= 1e-3
    clip.sound[17_600:] *= 1e-3
    clip.lips.crops[:] = ((clip.lips.times_s > 0.59) & (clip.lips.times_s < 1.1))[:, None, None]
    return clip


@pytest.mark.parametrize("pause_s", [0.2, 1.0, 2.4])
@pytest.mark.parametrize("seed", range(4))
def test_a_pair_keeps_its_speech_and_its_lips_in_step_around_the_pause(pause_s, seed):
    pair = joined(utterance(0), utterance(1), pause_s, np.random.default_rng(seed))
    loud = np.abs(pair.sound[: len(pair.sound) // 160 * 160]).reshape(-1, 160).max(1) > 0.05
    edges_s = (np.flatnonzero(np.diff(loud)) + 1) / 100
    np.testing.assert_allclose(edges_s, [0.6, 1.1, 1.1 + pause_s, 1.6 + pause_s], atol=0.021)
    speaking = pair.lips.crops[:, 0, 0] == 1
    np.testing.assert_array_equal(speaking, loud[(pair.lips.times_s * 100 + 0.5).astype(int)])
    assert 0 < np.diff(pair.lips.times_s).min() <= np.diff(pair.lips.times_s).max() < 0.081


def test_an_utterance_without_video_can_be_joined_to_one_with_it():
    unseen = replace(utterance(0), lips=Lips.absent())
    pair = joined(unseen, utterance(1), 2.4, np.random.default_rng(0))
    assert pair.lips.times_s[pair.lips.crops[:, 0, 0] == 1][0] == pytest.approx(3.5, abs=0.021)
    assert not len(joined(unseen, unseen, 1.0, np.random.default_rng(0)).lips)


def test_no_utterance_of_a_batch_is_left_out():
    assert in_pairs([4, 5, 6]) == [(4, 5), (6, 4)]
    assert in_pairs([4, 5]) == [(4, 5)]
