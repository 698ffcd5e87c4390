import numpy as np
import pytest

from avalign.data.conditions import Condition, Sound, possible_conditions
from avalign.data.store import Store
from avalign.data.video_conditions import video_condition
from avalign.errors import UsageError
from tests.workflows.test_prepare import TABLE, prepare, report, write_clip


def counting(rows, dimensions=3):
    """Row `n` is all `n`."""
    return np.repeat(np.arange(rows, dtype=np.float16)[:, None], dimensions, axis=1)


@pytest.fixture
def corpus(tmp_path):
    for name in ("train/a", "train/b", "test/c"):
        write_clip(tmp_path / f"corpus/{name}.mp4", f"say {name[-1]}", fps=30)
        np.save(tmp_path / f"corpus/{name}.npy", counting(30))
    return tmp_path / "corpus"


def with_features(corpus, *overrides, **rest):
    return prepare(corpus, f"features.root={corpus}", *overrides, **rest)


def test_rows_take_their_frames_times_and_unknown_ones_show_no_face(corpus):
    with_features(corpus)
    features = counting(28)
    features[5, 1] = np.nan
    np.save(corpus / "test/c.npy", features)
    status, folder = with_features(corpus)
    store = Store(folder)
    lips = store.lips(store.split("test")[0])
    assert (status, store.header.crop.size, lips.crops.dtype) == (0, 3, np.float32)
    assert np.flatnonzero(~lips.found).tolist() == [5, 28, 29]
    np.testing.assert_allclose(lips.crops[lips.found, 0] / 30, lips.times_s[lips.found], atol=1e-3)
    assert not lips.crops[~lips.found].any()


def test_features_at_a_stated_rate_are_cut_with_their_clip(tmp_path):
    write_clip(tmp_path / "lrs2/pretrain/7/1.mp4", TABLE, seconds=4)
    np.save(tmp_path / "lrs2/pretrain/7/1.npy", counting(200))
    (tmp_path / "lrs2/pretrain.txt").write_text("7/1")
    overrides = "features.fps=50", "corpus.longest_s=2"
    store = Store(with_features(tmp_path / "lrs2", *overrides, kind="lrs2")[1])
    lips = store.lips(store.entries[1])
    assert len(lips) == 50
    np.testing.assert_allclose(lips.crops[:, 0] / 50, 2.75 + lips.times_s, atol=1e-3)


@pytest.mark.parametrize(
    ("array", "overrides", "complaint"),
    [
        (counting(50), [], "give features.fps="),
        (counting(50), ["features.fps=30"], "check the rate"),
        (counting(30, 4), [], "has 4 dimensions"),
        (np.zeros((30, 3), int), [], "expected floats"),
        (np.zeros((1, 30, 3)), [], "(frames, dimensions)"),
        (np.array([{"pickled": 1}]), [], "not a plain array"),
    ],
)
def test_an_array_that_does_not_fit_is_listed(array, overrides, complaint, corpus):
    np.save(corpus / "train/b.npy", array)
    status, folder = with_features(corpus, *overrides)
    [skipped] = report(folder)["skipped"]
    assert (status, skipped["id"]) == (3, "train/b") and complaint in skipped["reason"]


def test_features_and_crops_never_share_a_store(corpus, capsys):
    with_features(corpus)
    assert prepare(corpus)[0] == 1
    assert "detector='features'" in capsys.readouterr().err


def test_only_the_conditions_that_need_pictures_are_left_out(corpus):
    store = Store(with_features(corpus)[1])
    names = ["frozen", "reversed", "swapped", "dropped", "15fps", "late120ms", "covered", "blurred"]
    conditions = [Condition(Sound(), name) for name in names]
    assert possible_conditions(conditions, store, asked_for=False) == conditions[:-2]
    assert all(video_condition(name)(store, store.entries[0]).has_features for name in names[:-2])
    with pytest.raises(UsageError, match="covered needs pictures"):
        possible_conditions(conditions, store, asked_for=True)
