import csv
import json
from pathlib import Path

import numpy as np
import pytest

from avalign.cli.main import main
from avalign.inference import loading, transcribe, voice_activity
from avalign.media.encode import write_sound
from avalign.records import Span
from avalign.workflows import timing
from tests.alignment.planted import PlantedModel


@pytest.fixture(autouse=True)
def models(monkeypatch, tmp_path):
    """The models that were loaded. Each hears the same two words."""
    loaded = []

    def load(model, **options):
        loaded.append(PlantedModel("hello world", name=model or "planted"))
        return loaded[-1]

    monkeypatch.setattr(loading, "load", load)
    monkeypatch.chdir(tmp_path)
    add("talk.wav", "talk.txt")
    yield loaded
    timing._load.cache_clear()


def add(media, text=None):
    write_sound(Path(media), 0.1 * np.random.default_rng(0).standard_normal(16_000, np.float32))
    if text:
        Path(text).write_text("Hello, world!")


def run(command):
    return main(command.split())


def summary(folder="out"):
    with Path(folder, "summary.csv").open() as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_json_goes_to_stdout_and_the_transcript_is_found_by_name(capsys):
    assert run("align talk.wav") == 0
    timed = json.loads(capsys.readouterr().out)

    assert [word["text"] for word in timed["words"]] == ["Hello,", "world!"]
    assert timed["media"] == "talk.wav"


def test_several_outputs_and_two_models():
    assert run("align talk.wav -o a/t.json talk.txt -o t.html --model one-1 --model two-2") == 0

    assert json.loads(Path("a/t.json").read_text())["model"] == "one-1"
    assert all(name in Path("t.html").read_text() for name in ("one-1", "two-2"))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("talk.wav -o talk.doc", 2, "unknown output format"),
        ("talk.wav old.srt -o old.srt", 2, "is an input"),
        ("talk.wav -o talk.txt/a.json", 2, "is a file"),
        ("talk.wav --model a --model b -o a.json", 2, "twice with an .html"),
        ("talk.wav --format srt", 2, "for a folder"),
        ("talk.wav --language xx", 2, "unknown language"),
        ("talk.wav --face 0 --no-video", 2, "--face needs the video"),
        (".", 2, "-o"),
        (". -o all.json", 2, "expected a folder"),
        (". -o out --format doc", 2, "unknown --format"),
        ("missing.wav talk.txt", 1, "no such file"),
        ("talk.wav missing.txt", 1, "no such file"),
        ("talk.wav old.srt", 1, "no words"),
        ("talk.txt talk.txt", 1, "not a sound or video file"),
    ],
)
def test_mistakes_are_refused_before_a_model_loads(arguments, status, message, models, capsys):
    Path("old.srt").touch()

    assert run(f"align {arguments}") == status
    assert message in capsys.readouterr().err
    assert models == []


def test_the_wrong_transcript_writes_nothing(capsys, monkeypatch):
    monkeypatch.setattr(voice_activity, "speech_in", lambda recording: [Span(0, 1)])
    Path("talk.txt").write_text("Quite another matter.")

    assert run("align talk.wav -o talk.json") == 1
    assert "talk.wav: the transcript does not match" in capsys.readouterr().err
    assert not Path("talk.json").exists()


def test_a_folder_goes_on_past_bad_files_and_skips_what_is_done(models):
    add("deep/=é 1.2.FLAC", "deep/=é 1.2.LAB")
    add("talk.flac")
    add("=lonely.wav")
    Path("empty.mp4").touch()
    Path("empty.txt").write_text("words")

    assert run("align . -o out") == 3
    first = summary()
    assert {file: row["status"] for file, row in first.items()} == {
        "deep/=é 1.2.FLAC": "done",
        "talk.flac": "done",
        "talk.wav": "done",
        "'=lonely.wav": "failed",
        "empty.mp4": "failed",
    }
    assert "no transcript" in first["'=lonely.wav"]["reason"]
    assert first["talk.wav"]["words"] == "2"
    written = sorted(path.as_posix() for path in Path("out").rglob("*.json"))
    assert written == ["out/deep/=é 1.2.json", "out/talk.flac.json", "out/talk.wav.json"]

    assert run("align . -o out") == 3
    assert (len(models[0].heard), summary()) == (3, first)
    assert run("align . -o out --overwrite") == 3
    assert len(models[0].heard) == 6


@pytest.mark.parametrize("shards", [("1/2", "2/2"), ("0/2", "1/2")])
def test_shards_share_the_files_and_the_summary(shards, models):
    for name in "abcd":
        add(f"{name}.wav", f"{name}.txt")

    assert run(f"align . -o out --format srt --shard {shards[0]}") == 0
    assert len(summary()) in (2, 3)
    assert run(f"align . -o out --format srt --shard {shards[1]} --overwrite") == 0
    assert len(summary()) == len(models[0].heard) == len(list(Path("out").glob("*.srt"))) == 5


def test_a_folder_job_overwrites_no_transcript_and_no_foreign_summary():
    Path("talk.txt").rename("talk.srt")

    assert run("align . -o . --format srt --overwrite") == 1
    assert Path("talk.srt").read_text() == "Hello, world!"
    Path("summary.csv").write_text("my,notes\n")
    assert run("align . -o .") == 2
    assert Path("summary.csv").read_text() == "my,notes\n"


@pytest.mark.parametrize(
    "other",
    [
        "align . -o out --model other",
        "align . -o out --channel 0 --format json --format srt",
        "transcribe . -o out",
        "transcribe . -o out --corrector mine",
    ],
)
def test_outputs_of_other_options_are_listed_and_kept(other, capsys):
    assert run("align . -o out") == 0
    first = summary(), Path("out/talk.json").read_text()

    assert run(other) == 3
    assert "outdated: talk.wav: made by `align --model facebook/" in capsys.readouterr().err
    assert (summary(), Path("out/talk.json").read_text()) == first
    assert not Path("out/talk.srt").exists()
    assert run("align . -o out --model facebook/wav2vec2-base-960h --device cpu --format srt") == 0
    assert run("align . -o out") == 0


def test_a_changed_transcript_is_noticed_and_other_files_go_on(capsys):
    assert run("align . -o out") == 0
    Path("talk.txt").write_text("Hello, World.")
    add("new.wav", "new.txt")

    assert run("align . -o out") == 3
    assert "outdated: talk.wav: the transcript" in capsys.readouterr().err
    assert summary()["new.wav"]["status"] == "done"
    Path("out/talk.json").unlink()
    assert run("align . -o out") == 0
    assert "World." in Path("out/talk.json").read_text()


def test_a_model_that_was_trained_again_is_noticed(capsys):
    Path("mine").mkdir()
    Path("mine/weights.safetensors").write_text("first")
    assert run("align . -o out --model mine") == 0
    Path("mine/weights.safetensors").write_text("first")
    assert run("align . -o out --model mine") == 0

    Path("mine/weights.safetensors").write_text("later")
    assert run("align . -o out --model mine") == 3
    assert "outdated: talk.wav: a model has been trained" in capsys.readouterr().err


def test_a_failed_overwrite_does_not_pass_old_outputs_off_as_new(capsys):
    assert run("align . -o out") == 0
    Path("talk.txt").write_text("")
    assert run("align . -o out --overwrite") == 1
    assert summary()["talk.wav"]["status"] == "failed"

    for _ in range(2):
        capsys.readouterr()
        assert run("align . -o out") == 3
        assert "outdated: talk.wav: the transcript" in capsys.readouterr().err


def test_an_interrupted_overwrite_does_not_pass_old_outputs_off_as_new(monkeypatch, capsys):
    add("a.wav", "a.txt")
    assert run("align . -o out --model old") == 0
    hear = PlantedModel.emissions

    def interrupt(model, recording):
        if recording.path.stem == "talk":
            raise KeyboardInterrupt
        return hear(model, recording)

    with monkeypatch.context() as patches:
        patches.setattr(PlantedModel, "emissions", interrupt)
        assert run("align . -o out --model new --overwrite") == 130
    assert run("align . -o out --model new") == 3
    assert "outdated: talk.wav: made by `align --model old" in capsys.readouterr().err


def test_a_summary_of_the_first_release_is_carried_on(models):
    Path("out").mkdir()
    Path("out/talk.json").write_text("{}")
    Path("out/summary.csv").write_text(
        "file,status,duration_s,words,untimed,doubtful,untranscribed_s,reason\n"
        "talk.wav,done,1.0,7,0,0,0,\n"
    )

    assert run("align . -o out") == 0
    assert (summary()["talk.wav"]["words"], models) == ("7", [])


def test_transcribe_needs_no_text(monkeypatch):
    monkeypatch.setattr(transcribe, "speech_in", lambda recording: [Span(0, 1)])
    add("speech/clip.wav")

    assert run("transcribe speech -o out --format ctm --format json") == 0

    words = json.loads(Path("out/clip.json").read_text())["words"]
    assert [word["text"] for word in words] == ["hello", "world"]
    assert Path("out/clip.ctm").is_file()
