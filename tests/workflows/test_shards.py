import shutil

import pytest

from avalign.data.store_writer import StoreWriter
from avalign.workflows import prepare as preparing
from tests.workflows.test_prepare import TABLE, prepare, write_clip


@pytest.fixture(scope="module")
def unsharded(tmp_path_factory):
    """A corpus with a clip that is cut up and one that fails, and its store's files."""
    root = tmp_path_factory.mktemp("whole") / "lrs2"
    write_clip(root / "pretrain/7/0.mp4", TABLE, seconds=4)
    for number in range(4):
        write_clip(root / f"main/7/{number}.mp4", f"Text: SAY {number}", seconds=1 + number / 5)
    (root / "main/7/2.mp4").write_text("not a video")
    for split, names in {"pretrain": "7/0", "train": "7/0\n7/1", "test": "7/2\n7/3"}.items():
        (root / f"{split}.txt").write_text(names)
    return root, files_of(run(root)[1])


@pytest.fixture
def corpus(unsharded, tmp_path):
    return shutil.copytree(unsharded[0], tmp_path / "lrs2")


def run(root, *overrides):
    return prepare(root, "corpus.longest_s=2", *overrides, kind="lrs2")


def files_of(store):
    root = str(store.parent).encode()
    return {p.name: p.read_bytes().replace(root, b"") for p in store.glob("[!.]*")}


@pytest.mark.parametrize("numbers", [[2, 1], range(6)])
def test_joined_shards_are_the_unsharded_store_byte_for_byte(
    numbers, corpus, unsharded, monkeypatch
):
    for number in numbers:
        run(corpus, f"shard={number}", f"shards={len(numbers)}")
    monkeypatch.delattr(StoreWriter, "add")
    status, store = run(corpus)
    assert (status, files_of(store)) == (3, unsharded[1])
    assert run(corpus, f"shards={len(numbers)}")[0] == 3


def test_a_missing_or_killed_shard_is_named_and_resumes(corpus, unsharded, monkeypatch, capsys):
    run(corpus, "shard=2", "shards=3")
    with monkeypatch.context() as killed:
        killed.setattr(StoreWriter, "finish", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        run(corpus, "shard=1", "shards=3")
    assert run(corpus)[0] == 1
    assert "prepare them with -m shard=1,3 shards=3" in capsys.readouterr().err
    run(corpus, "-m", "shard=1,3", "shards=3")
    assert files_of(run(corpus)[1]) == unsharded[1]


@pytest.mark.parametrize("copies", [1, 3])
def test_a_killed_join_resumes(copies, corpus, unsharded, monkeypatch):
    run(corpus, "-m", "shard=1,2", "shards=2")
    copy, allowed = StoreWriter.copy, iter(range(copies))

    def copy_or_die(*arguments):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        copy(*arguments)

    monkeypatch.delattr(StoreWriter, "add")
    with monkeypatch.context() as killed:
        killed.setattr(StoreWriter, "copy", copy_or_die)
        assert run(corpus)[0] == 130
    assert files_of(run(corpus)[1]) == unsharded[1]


def test_shards_prepare_only_what_the_store_lacks(corpus, monkeypatch):
    run(corpus)
    write_clip(corpus / "main/7/2.mp4", "Text: SAY 2")
    prepare_clip, done = preparing.prepare_clip, []
    monkeypatch.setattr(
        preparing, "prepare_clip", lambda c, **rest: done.append(c.id) or prepare_clip(c, **rest)
    )
    run(corpus, "-m", "shard=1,2", "shards=2")
    assert (run(corpus)[0], done) == (0, ["main/7/2"])


def test_shards_of_other_settings_are_refused_and_kept(corpus, unsharded, capsys):
    run(corpus, "-m", "shard=1,2", "shards=2")
    assert run(corpus, "shard=1", "shards=3")[0] == run(corpus, "face.size=24")[0] == 1
    assert run(corpus, "shard=3", "shards=2")[0] == run(corpus, "shard=1")[0] == 2
    errors = capsys.readouterr().err
    assert "shards=2 and shards=3" in errors and "size=24" in errors
    assert files_of(run(corpus)[1]) == unsharded[1]
