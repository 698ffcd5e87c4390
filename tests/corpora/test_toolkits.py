import json

import numpy as np
import pytest

from avalign.cli.main import main
from avalign.corpora.lrs import read_lrs3
from avalign.corpora.toolkits import read_auto_avsr, read_av_hubert
from avalign.data.store import Store
from avalign.errors import CorpusError, ModelError
from avalign.inference.recording import open_recording
from avalign.inference.sight import ensure_croppable
from avalign.media.encode import write_video
from tests.corpora.layouts import write_auto_avsr, write_av_hubert, write_mouth

TALKS = [f"talk{number}" for number in range(8)]
TRAIN = [f"{part}/{talk}/0000a" for part in ("trainval", "pretrain") for talk in TALKS]
TEST = ["test/other/0000b", "test/other/0000c"]
SMALL = {"train": ["trainval/x/0000a"], "valid": ["trainval/y/0000b"], "test": TEST[1:]}


@pytest.fixture(params=["auto_avsr", "av_hubert"])
def toolkit(request):
    return request.param


def write(toolkit, root, lists, media=False):
    if toolkit == "av_hubert":
        return write_av_hubert(root, lists, media=media)
    write_auto_avsr(root, lists, media=media)
    return root


def splits_of(toolkit, root, lists):
    root = write(toolkit, root, lists)
    listing = read_av_hubert(root, 0) if toolkit == "av_hubert" else read_auto_avsr(root, "*", 0)
    return {clip.id.removeprefix("lrs3/"): clip.utterances[0].split for clip in listing.clips}


def prepare(toolkit, root, store, *overrides):
    corpus = [f"corpus={toolkit}", f"corpus.root={root}"]
    return main(["prepare", *corpus, f"store={store}", "jobs=1", *overrides])


@pytest.mark.parametrize("valid", [None, TEST])
def test_validation_is_held_out_as_from_raw_lrs3_and_never_from_test(toolkit, valid, tmp_path):
    for name in TRAIN + TEST:
        (tmp_path / "raw" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "raw" / f"{name}.txt").touch()
    lists = {"train": TRAIN + TEST[:1], "test": TEST} | ({"valid": valid} if valid else {})
    splits = splits_of(toolkit, tmp_path, lists)
    assert splits == read_lrs3(tmp_path / "raw", 12, 0).splits
    assert set(splits.values()) == {"pretrain", "train", "val", "pretrain-of-val", "test"}


def test_a_validation_list_loses_only_its_test_clips(toolkit, tmp_path):
    lists = {"train": ["main/p/1", "main/p/2"], "valid": ["main/p/2", "main/q/3", *TEST[:1]]}
    assert splits_of(toolkit, tmp_path, lists | {"test": ["main/q/3"]}) == {
        "main/p/1": "train",
        "main/p/2": "val",
        "main/q/3": "test",
        TEST[0]: "test",
    }


def test_a_test_video_under_another_id_does_not_validate(tmp_path):
    folder = write_av_hubert(tmp_path, {"train": ["a", "b"], "valid": ["c"], "test": ["c"]})
    (folder / "valid.tsv").write_text((folder / "valid.tsv").read_text().replace("\nc\t", "\nd\t"))
    splits = read_av_hubert(folder, 0).splits
    assert (splits.pop("c"), sorted(splits.values())) == ("test", ["train", "val"])


def test_two_corpora_are_not_scored_as_one_and_two_cuts_are_not_mixed(tmp_path):
    write_auto_avsr(tmp_path, SMALL)
    write_auto_avsr(tmp_path, {"test": ["main/p/1"]}, dataset="lrs2")
    assert {"test-lrs2", "test-lrs3"} < set(read_auto_avsr(tmp_path, "*", 0).splits.values())
    write_auto_avsr(tmp_path, SMALL, cut="seg24s")
    with pytest.raises(CorpusError, match=r"corpus\.lists="):
        read_auto_avsr(tmp_path, "*", 0)
    splits = read_auto_avsr(tmp_path, "lrs3*24s.csv", 0).splits
    assert sorted(splits.values()) == ["test", "train", "val"]


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("train.wrd", "one\ntwo\n", "has 2 lines for the 1 clips"),
        ("train.wrd", "", "has 0 lines for the 1 clips"),
        ("train.tsv", "/\na b.mp4 c.wav 1 2\n", "between tabs"),
    ],
)
def test_lists_that_do_not_fit_are_refused(name, text, complaint, tmp_path):
    folder = write_av_hubert(tmp_path, SMALL)
    (folder / name).write_text(text)
    with pytest.raises(CorpusError, match=complaint):
        read_av_hubert(folder, 0)


def test_a_list_with_semicolons_is_told_to_have_commas(tmp_path):
    write_auto_avsr(tmp_path, {"train": TRAIN})
    [path] = tmp_path.glob("labels/*")
    path.write_text(path.read_text().replace(",", ";"))
    with pytest.raises(CorpusError, match="between commas, found 'lrs3;"):
        read_auto_avsr(tmp_path, "*", 0)


@pytest.mark.parametrize("ending", ["\r", "\r\n", "\n,,,\n"])
def test_a_list_that_a_spreadsheet_saved_reads_the_same(ending, tmp_path):
    write_auto_avsr(tmp_path, {"train": TRAIN})
    expected, [path] = read_auto_avsr(tmp_path, "*", 0).clips, tmp_path.glob("labels/*")
    quoted = ['"' + line.replace(",", '","') + '"' for line in path.read_text().splitlines()]
    path.write_bytes(ending.join(quoted).encode("utf-8-sig"))
    assert read_auto_avsr(tmp_path, "*", 0).clips == expected


def test_crops_and_sound_arrive_unchanged_and_bad_clips_are_listed(toolkit, tmp_path, capsys):
    root, folder = write(toolkit, tmp_path, SMALL, media=True), tmp_path / "store"
    write_mouth(next(tmp_path.rglob("0000a.mp4")), next(tmp_path.rglob("0000a.wav")), side=160)
    next(tmp_path.rglob("0000b.wav")).unlink()
    assert prepare(toolkit, root, folder) == 3
    store = Store(folder)
    [entry] = store.split("test")
    example = store.example(entry)
    assert (entry.text.lower(), example.lips.crops.shape) == ("i say c", (20, 96, 96))
    np.testing.assert_allclose(example.lips.crops.mean((1, 2)), 100 + np.arange(20), atol=1.5)
    np.testing.assert_allclose(example.sound, 100 / 256, atol=1e-3)
    whole_face, no_sound = json.loads((folder / "report.json").read_text())["skipped"]
    assert "160x160" in whole_face["reason"] and "0000b.wav: no such file" in no_sound["reason"]
    assert prepare(toolkit, root, folder, "targets=landmarks") == 2
    assert "keeps only mouths" in capsys.readouterr().err


def test_what_learnt_from_imported_crops_is_never_shown_a_whole_frame(tmp_path):
    write_auto_avsr(tmp_path, {"train": TRAIN[:1]}, media=True)
    # As --combine-av leaves it.
    mouth, frame = next(tmp_path.rglob("*.mp4")), tmp_path / "frame.mp4"
    for path, side in ((mouth, 96), (frame, 128)):
        write_video(path, np.zeros((9, side, side, 3), np.uint8), np.ones(6000, "f") / 4, fps=25)
    mouth.with_suffix(".wav").unlink()
    assert prepare("auto_avsr", tmp_path, tmp_path / "store", "face=fixed") == 0
    crop = Store(tmp_path / "store").header.crop
    ensure_croppable(open_recording(mouth), crop)
    with pytest.raises(ModelError, match="mouth crops that auto_avsr makes"):
        ensure_croppable(open_recording(frame), crop)
