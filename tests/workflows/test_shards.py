import shutil
from dataclasses import replace

import pytest

from avalign.corpora.settings import CorpusSettings
from avalign.data.store_writer import StoreWriter
from avalign.errors import StoreError, UsageError
from avalign.face.settings import CropSettings
from avalign.workflows import prepare as preparing
from avalign.workflows.prepare import PrepareSettings, prepare, prepare_shard
from tests.workflows.test_prepare import TABLE, write_clip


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
    prepare(whole := settings_for(root))
    return root, files_of(whole.store)


@pytest.fixture
def settings(unsharded, tmp_path):
    return settings_for(shutil.copytree(unsharded[0], tmp_path / "lrs2"))


def settings_for(root):
    corpus, crop = CorpusSettings("lrs2", root, longest_s=2), CropSettings("fixed", 16)
    return PrepareSettings(corpus, crop, root.parent / "store", None, None, 1, overwrite=False)


def run_shards(settings, numbers, count):
    for own in (replace(settings, shard=number, shards=count) for number in numbers):
        prepare_shard(own, own.own_shard)


def files_of(store):
    root = str(store.parent).encode()
    return {path.name: path.read_bytes().replace(root, b"") for path in store.glob("[!.]*")}


def killed_after(calls, method):
    allowed = iter(range(calls))

    def call_or_die(*arguments):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        method(*arguments)

    return call_or_die


@pytest.mark.parametrize("numbers", [[3, 1, 2], range(6)])
def test_joined_shards_are_the_unsharded_store_byte_for_byte(
    numbers, settings, unsharded, monkeypatch
):
    run_shards(settings, numbers, len(numbers))
    monkeypatch.delattr(StoreWriter, "add")
    for _ in ("join", "again"):
        prepare(replace(settings, shards=len(numbers)))
        assert files_of(settings.store) == unsharded[1]


def test_a_missing_or_killed_shard_is_named_and_resumes(settings, unsharded, monkeypatch):
    run_shards(settings, [1], 3)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(StoreWriter, "add", killed_after(1, StoreWriter.add))
        run_shards(settings, [2], 3)
    with pytest.raises(StoreError, match="prepare them with -m shard=2,3 shards=3"):
        prepare(settings)
    run_shards(settings, [2, 3], 3)
    prepare(settings)
    assert files_of(settings.store) == unsharded[1]


@pytest.mark.parametrize("copies", range(5))
def test_a_killed_join_resumes(copies, settings, unsharded, monkeypatch):
    run_shards(settings, [1, 2], 2)
    monkeypatch.delattr(StoreWriter, "add")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(StoreWriter, "copy", killed_after(copies, StoreWriter.copy))
        prepare(settings)
    prepare(settings)
    assert files_of(settings.store) == unsharded[1]


def test_shards_prepare_only_what_the_store_lacks(settings, monkeypatch):
    prepare(settings)
    write_clip(settings.corpus.root / "main/7/2.mp4", "Text: SAY 2")
    prepare_clip, done = preparing.prepare_clip, []
    monkeypatch.setattr(
        preparing, "prepare_clip", lambda c, **rest: done.append(c.id) or prepare_clip(c, **rest)
    )
    run_shards(settings, [1, 2], 2)
    assert (prepare(settings).clips, done) == (5, ["main/7/2"])


def test_shards_of_other_settings_are_refused_and_kept(settings, unsharded, monkeypatch):
    run_shards(settings, [1, 2], 2)
    monkeypatch.delattr(StoreWriter, "add")
    with pytest.raises(StoreError, match="shards=2 and shards=3"):
        run_shards(settings, [1], 3)
    with pytest.raises(StoreError, match="size=24"):
        prepare(replace(settings, face=CropSettings("fixed", 24)))
    with pytest.raises(UsageError, match="at least 3"):
        run_shards(settings, [3], 2)
    prepare(settings)
    assert files_of(settings.store) == unsharded[1]
