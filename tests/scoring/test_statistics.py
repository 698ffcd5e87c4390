import jiwer
import numpy as np
import pytest
from scipy import stats

from avalign.scoring.speech_sounds import missed_sounds
from avalign.scoring.statistics import (
    Tally,
    difference,
    gain_db,
    p_value,
    p_values_of_excess,
    relative_gain,
)
from avalign.scoring.study import Cell, Outcome


def paired(seed, count=150, rates=(0.3, 0.2)):
    """Two systems that find the same utterances hard."""
    rng = np.random.default_rng(seed)
    sizes, hardness = rng.integers(3, 15, count), rng.uniform(0, 2, count)
    return [Tally(rng.binomial(sizes, rate * hardness) * 1.0, sizes * 1.0) for rate in rates]


def flat(rate):
    return Tally(np.full(20, rate, float), np.full(20, 100.0))


@pytest.mark.parametrize(
    ("ours", "statistic"),
    [
        (lambda a, b: a.estimate(), lambda a, b, n: 100 * a / n),
        (difference, lambda a, b, n: 100 * (a - b) / n),
        (relative_gain, lambda a, b, n: 100 * (1 - b / a)),
    ],
)
def test_intervals_are_scipys(ours, statistic):
    first, second = paired(0)
    data = first.errors, second.errors, first.sizes
    low, high = stats.bootstrap(
        data,
        lambda *arrays, axis: statistic(*(array.sum(axis) for array in arrays)),
        paired=True,
        method="percentile",
        random_state=0,
    ).confidence_interval
    found = ours(first, second)
    assert found.value == pytest.approx(statistic(*map(np.sum, data)))
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.05 * (high - low))


def test_intervals_hold_the_planted_rate_19_times_in_20():
    estimates = [paired(seed)[0].estimate() for seed in range(300)]
    assert np.mean([each.low <= 30 <= each.high for each in estimates]) == pytest.approx(0.95, 0.04)


@pytest.mark.parametrize("seed", range(4))
def test_the_paired_test_is_scipys_exact_one(seed):
    first, second = paired(seed, count=11)
    exact = stats.permutation_test(
        (first.errors, second.errors),
        lambda a, b, axis: (a - b).sum(axis),
        permutation_type="samples",
    )
    assert p_value(first, second) == pytest.approx(exact.pvalue, abs=0.03)


def test_the_worst_of_many_equal_pairs_is_seldom_blamed():
    def chances(first_seed, *more):
        pairs = [tuple(paired(first_seed + n, 40, (0.2, 0.2))) for n in range(20)]
        return p_values_of_excess([*pairs, *more])

    assert np.mean([min(chances(20 * trial)) < 0.05 for trial in range(100)]) <= 0.1
    worse, better = paired(0, 40, (0.4, 0.2))
    *_, of_worse, of_better = chances(0, (worse, better), (better, worse))
    assert of_worse < 0.01 and of_better > 0.99


def test_equal_systems_do_not_differ():
    tally = paired(0)[0]
    assert p_value(tally, tally) == 1
    assert difference(tally, tally).low == difference(tally, tally).high == 0
    assert relative_gain(flat(0), flat(0)) is None


def test_one_error_fewer_is_no_certain_gain():
    gain = relative_gain(Tally(np.eye(20)[0], np.full(20, 100.0)), flat(0))
    assert (gain.value, gain.low, gain.high) == (100, 0, 100)


def test_repeating_a_draw_is_no_more_evidence():
    tally = paired(0)[0]
    assert Tally.mean_of([tally] * 3).estimate() == tally.estimate()


@pytest.mark.parametrize(
    ("snr_db", "rate", "expected", "bound"),
    [(-10, 30, 7.5, ""), (0, 60, -7.5, ""), (5, 4, 0, ""), (10, 4, 0, ""), (0, 1, 10, "≥")],
)
def test_gain_in_db_is_the_distance_to_the_baselines_curve(snr_db, rate, expected, bound):
    curve = {-10: flat(80), -5: flat(40), 0: flat(20), 5: flat(4), 10: flat(4)}
    gain = gain_db(curve, flat(rate), snr_db)
    assert (gain.value, gain.low) == pytest.approx([expected] * 2)
    assert (gain.high, gain.bound) == (np.inf if bound else gain.low, bound)


@pytest.mark.parametrize("pool", [True, False])
def test_a_cells_rates_are_jiwers(pool):
    references = ["bin blue at f two now", "lay red", "set white by a one again please"]
    texts = ["bin blew at two now now", "", "set white by a one again please"]
    cell = Cell.of(references, [Outcome(text) for text in texts], pool)
    for tally, rate in ((cell.wer, jiwer.wer), (cell.cer, jiwer.cer)):
        expected = rate(references, texts) if pool else np.mean(list(map(rate, references, texts)))
        assert tally.rate == pytest.approx(100 * expected)


def test_missed_sounds_fall_in_their_own_groups():
    missed = missed_sounds(["bat fin zzxq", "map"], [["cat fin", "map"], ["cat thin", ""]])
    assert {group: (t.errors.sum(), t.sizes.sum()) for group, t in missed.items()} == {
        "lips closed (p b m)": (2, 3),
        "lip on teeth (f v)": (0.5, 1),
        "tongue tip (t d n l)": (0, 2),
        "open vowels (ah a eye)": (0.5, 2),
        "spread vowels (ee i e ay)": (0, 1),
    }
