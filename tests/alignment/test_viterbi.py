import itertools

import numpy as np
import pytest
import torch
import torchaudio.functional
from scipy.special import log_softmax

from avalign.alignment import viterbi
from avalign.alignment.graph import build_graph
from avalign.alignment.hearing import Column
from avalign.text.spelling import Reading, Target


def target(*spellings, **options):
    return Target(tuple(Reading("", tuple(tokens)) for tokens in spellings), **options)


def cheapest(text, costs):
    band = np.tile([0, len(text.readings)], (len(costs), 1))
    return viterbi.cheapest_path(text.graph, costs.__getitem__, band)


def ctc_labels(targets, log_probs):
    """The token of each frame by the forced search, with token 0 in every other column."""
    text = build_graph(targets, None, forced=True)
    costs = -np.column_stack([log_probs[:, [0] * Column.TOKENS], log_probs])
    path = cheapest(text, costs)
    if path is None:
        return None
    return np.maximum(text.graph.columns[path] - Column.TOKENS, 0).tolist()


def random_log_probs(rng, frames, tokens):
    return log_softmax(3 * rng.standard_normal((frames, tokens)), axis=1).astype(np.float32)


@pytest.mark.parametrize("seed", range(40))
def test_forced_search_equals_brute_force_over_all_labellings_and_readings(seed):
    rng = np.random.default_rng(seed)
    log_probs = random_log_probs(rng, rng.integers(1, 7), 3)
    words = [
        [rng.integers(1, 3, rng.integers(1, 3)).tolist() for _ in range(rng.integers(1, 3))]
        for _ in range(rng.integers(1, 4))
    ]
    texts = [list(itertools.chain(*choice)) for choice in itertools.product(*words)]
    fitting = [
        list(labels)
        for labels in itertools.product(range(3), repeat=len(log_probs))
        if [token for token, _ in itertools.groupby(labels) if token] in texts
    ]
    rows = np.arange(len(log_probs))
    expected = max(fitting, key=lambda labels: log_probs[rows, labels].sum(), default=None)

    assert ctc_labels([target(*word) for word in words], log_probs) == expected


@pytest.mark.parametrize("seed", range(10))
def test_forced_search_equals_torchaudio(seed):
    rng = np.random.default_rng(seed)
    log_probs = random_log_probs(rng, 300, 6)
    words = [rng.integers(1, 6, rng.integers(1, 6)).tolist() for _ in range(25)]
    expected, _ = torchaudio.functional.forced_align(
        torch.from_numpy(log_probs)[None], torch.tensor([list(itertools.chain(*words))])
    )

    assert ctc_labels([target(word) for word in words], log_probs) == expected[0].tolist()


def every_path(graph, costs, state, frames):
    """(cost, states) of each way to be in `state` after `frames` frames."""
    silent = graph.columns[state] == viterbi.SILENT
    if state == 0 and frames == 0:
        yield 0.0, []
    if not silent and frames == 0:
        return
    own_cost, own = (0.0, []) if silent else (costs[frames - 1, graph.columns[state]], [state])
    for arc in range(graph.first_arcs[state], graph.first_arcs[state + 1]):
        for cost, states in every_path(graph, costs, graph.sources[arc], frames - len(own)):
            yield cost + graph.arc_costs[arc] + own_cost, states + own


@pytest.mark.parametrize("seed", range(10))
def test_search_with_skips_and_untranscribed_speech_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    targets = [target([2], [3, 2]), target([3], optional=seed % 2 == 0), target([2])]
    text = build_graph(targets, 1, forced=False)
    costs = rng.uniform(0, 40, (3, Column.TOKENS + 4)).astype(np.float32)
    paths = list(every_path(text.graph, costs, len(text.readings) - 1, len(costs)))
    path = cheapest(text, costs).tolist()

    assert min(cost for cost, states in paths if states == path) == pytest.approx(min(paths)[0])


def test_blocks_do_not_change_the_path(monkeypatch):
    rng = np.random.default_rng(0)
    text = build_graph([target(rng.integers(2, 9, 4)) for _ in range(20)], 1, forced=False)
    costs = rng.uniform(0, 6, (200, Column.TOKENS + 9)).astype(np.float32)
    whole = cheapest(text, costs)
    monkeypatch.setattr(viterbi, "_BLOCK_FRAMES", 7)
    monkeypatch.setattr(viterbi, "_BLOCK_CELLS", 1500)
    monkeypatch.setattr(viterbi, "_KEPT_CELLS", 3000)

    assert cheapest(text, costs).tolist() == whole.tolist()
