"""`avalign chunk` on saved times, which needs no model. The media shows its own clock."""

import csv
import gzip
import json
import shutil
import wave
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from avalign.cli.main import main
from avalign.corpora.lrs import read_lrs2
from avalign.media.audio import read_audio
from avalign.media.encode import write_sound, write_video
from avalign.media.video import read_frames
from avalign.records import Face, VideoFindings
from tests.export.samples import spoken

SENTENCES = ["One two three four.", "Five <|x|> =7 eight.", "Nine ten más doce."]
SHORT = ["--min-s", "1", "--max-s", "2"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def add_talk(name, sample_rate=16000, seed=0):
    """Each sample is a tenth of its time in seconds."""
    transcript = spoken(*SENTENCES, speakers=["Q"] * 3)
    times_s = np.arange(round(transcript.duration * sample_rate) + seed) / sample_rate
    write_sound(Path(f"{name}.wav"), times_s / 10, sample_rate)
    transcript.save(f"{name}.json")
    return transcript


def chunk(*arguments):
    return main(["chunk", *arguments, "-o", "out"])


def listed(name="metadata.jsonl"):
    with (gzip.open if name.endswith(".gz") else open)(Path("out", name), "rt") as lines:
        return list(map(json.loads, lines))


def summary():
    with Path("out/summary.csv").open() as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def written():
    return {path: path.stat().st_mtime_ns for path in Path("out").rglob("*.wav")}


@pytest.mark.parametrize(("option", "rate"), [([], 16000), (["--sample-rate", "source"], 22050)])
def test_each_file_holds_the_sound_and_words_that_its_row_says(option, rate, capsys):
    add_talk("talk", 22050)
    assert chunk("talk.wav", *SHORT, *option) == 0
    rows = listed()
    assert [(row["text"], row["source"]) for row in rows] == [(s, "talk.wav") for s in SENTENCES]
    for row in rows:
        with wave.open(f"out/{row['file_name']}") as file:
            assert file.getframerate() == rate
            times_s = np.frombuffer(file.readframes(10**6), np.int16) / 3276.8
        assert times_s[[0, -1]] == pytest.approx([row["start"], row["end"]], abs=0.001)
    assert rows[1]["words"][0] == {"text": "Five", "start": 0.2, "end": 0.5, "score": 0.99}
    assert rows[1]["whisper_text"] == "<|0.20|> Five < |x|> =7 eight.<|1.40|>"
    assert "kept        0.001 h  91.5%  3 pieces" in capsys.readouterr().out


def test_lhotse_manifests_agree_with_the_files():
    add_talk("talk")
    assert chunk("talk.wav", "--format", "lhotse", *SHORT) == 0
    cuts = listed("cuts_train.jsonl.gz")
    assert [cut["recording"] for cut in cuts] == listed("recordings_train.jsonl.gz")
    assert [cut["supervisions"][0] for cut in cuts] == listed("supervisions_train.jsonl.gz")
    for cut, sentence in zip(cuts, SENTENCES, strict=True):
        (supervision,), recording = cut["supervisions"], cut["recording"]
        with wave.open(recording["sources"][0]["source"]) as file:
            assert file.getnframes() == recording["num_samples"] == round(16000 * cut["duration"])
        assert (supervision["text"], supervision["recording_id"]) == (sentence, recording["id"])
    assert supervision["alignment"]["word"][0] == ["Nine", 0.2, 0.3, 0.99]


def test_a_folder_becomes_one_corpus_whose_splits_share_no_recording(capsys):
    for seed in range(5):
        add_talk(f"in/day {seed}/test", seed=seed)
    shutil.copytree("in", "copies")
    shutil.move("copies", "in")
    Path("in/broken.mp3").write_bytes(b"not sound")
    Path("in/broken.json").write_text('{"format": 1}')
    assert chunk("in", *SHORT, "--shard", "1/2") == 3
    assert chunk("in", *SHORT, "--shard", "2/2") == 0
    splits = {(Path(row["source"]).parent.name, row["split"]) for row in listed()}
    assert (len(listed()), len(written()), len(splits)) == (30, 30, 5)
    assert {split for _, split in splits} == {"train", "val", "test"}
    assert [row["status"] for row in summary().values()] == ["failed"] + ["done"] * 10
    assert "broken.mp3" in capsys.readouterr().err


def test_a_second_run_redoes_only_what_changed():
    transcripts = [add_talk(f"in/{name}", seed=seed) for seed, name in enumerate("abc")]
    assert chunk("in", *SHORT) == 0
    before, rows = written(), listed()
    Path("out/metadata.jsonl").unlink()
    assert chunk("in", *SHORT) == 0
    assert (written(), listed()) == (before, rows)

    replace(
        transcripts[1], segments=transcripts[1].segments[:1], words=transcripts[1].words[:4]
    ).save("in/b.TextGrid")
    Path("out", rows[-1]["file_name"]).unlink()
    assert chunk("in", *SHORT) == 0
    assert "".join(Path(row["source"]).stem for row in listed()) == "aaabccc"
    assert (len(written()), len(written().items() & before.items())) == (7, 3)
    assert summary()["b.wav"]["transcript"] == "b.TextGrid"


def test_a_corpus_of_the_first_release_resumes():
    add_talk("talk")
    assert chunk("talk.wav") == 0
    (record,), before = Path("out/.chunk/hf").glob("*.json"), written()
    released = "[20.0, 30.0, 0.5, 16000, (None,), 'en', 'auto', 0, None, True, None, 1]"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"options": released}))
    assert chunk("talk.wav") == 0
    assert written() == before


def test_nothing_is_replaced_unasked():
    add_talk("one/talk")
    add_talk("two/talk", seed=1)
    assert chunk("one/talk.wav", *SHORT) == 0
    before = written()
    assert chunk("one/talk.wav") == 2
    assert chunk("one/talk.wav", *SHORT, "--format", "lhotse", "--overwrite") == 2
    assert chunk("two/talk.wav", *SHORT) == 1
    assert written() == before
    assert chunk("one/talk.wav", "--overwrite") == 0
    assert (len(listed()), len(written())) == (1, 1)

    Path("two/metadata.jsonl").write_text("mine")
    assert main(["chunk", "one", "-o", "two"]) == 1
    assert main(["chunk", "one", "-o", "one"]) == 2
    assert Path("two/metadata.jsonl").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["talk.wav", "--min-score", "1"], "no piece is fit to keep: 3.6 s went to words that"),
        (["talk.wav", "long.json"], "has words until 101.2 s"),
        (["talk.wav", "--format", "lrs2"], "has no video"),
    ],
)
def test_a_recording_that_gives_nothing_says_why(arguments, message, capsys):
    add_talk("talk")
    spoken(SENTENCES[0], start=100).save("long.json")
    assert chunk(*arguments) == 1
    assert message in capsys.readouterr().err
    assert not written()
    assert chunk("talk.wav") == 0


def test_a_video_piece_shows_its_own_face_in_step_with_its_sound():
    """Red speaks, then green. Blue counts the time, and a beep starts with each sentence."""
    transcript = spoken(*SENTENCES)
    faces = [Face(0, 6, (20, 30, 40, 40)), Face(0, 6, (100, 30, 40, 40))]
    words = [
        replace(word, face=int(n >= 4), mouth=(30 + 80 * (n >= 4), 56, 20, 8))
        for n, word in enumerate(transcript.words)
    ]
    replace(transcript, words=words, video=VideoFindings(0, faces, [3.5])).save("talk.json")
    pictures = np.zeros((265, 100, 160, 3), np.uint8)
    pictures[:, :, :80, 0] = pictures[:, :, 80:, 1] = 255
    pictures[..., 2] = (np.arange(265) % 25 * 10)[:, None, None]
    times_s = np.arange(round(5.3 * 16000)) / 16000
    write_video(
        Path("talk.mkv"), pictures, np.sin(4000 * times_s) * ((times_s - 0.5) % 1.6 < 1), fps=50
    )

    assert chunk("talk.mkv", "--format", "lrs2") == 0
    clips = read_lrs2(Path("out"), 30).clips
    assert [clip.utterances[0].text for clip in clips] == SENTENCES
    for clip, row, colour in zip(clips, listed(), [0, 1, 1], strict=True):
        frames = list(read_frames(clip.media))
        assert [frame.time_s for frame in frames] == pytest.approx(np.arange(len(frames)) / 25)
        assert 0 <= row["duration"] - len(frames) / 25 < 0.04
        for frame in frames:
            assert frame.rgb().shape == (160, 160, 3) and frame.rgb()[..., colour].min() > 200
            source_frame = round(50 * (row["start"] + frame.time_s))
            assert frame.rgb()[..., 2].mean() == pytest.approx(source_frame % 25 * 10, abs=7)
        beep_s = np.argmax(np.abs(read_audio(clip.media)[:]) > 0.3) / 16000
        assert beep_s == pytest.approx(clip.utterances[0].words[0].start, abs=0.01)
