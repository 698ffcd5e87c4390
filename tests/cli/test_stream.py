import json
import os
import signal
import sys
import threading

import numpy as np
import pytest

import avalign
from avalign.cli.main import main
from avalign.workflows.stream_views import JsonLines
from tests.correction.fakes import Swapper
from tests.inference.planted_speech import detect_by_level
from tests.inference.tiny_hub_models import save_ctc_model
from tests.media.pipes import open_ended_wav, piped

WAV = open_ended_wav(np.random.default_rng(0).uniform(-0.6, 0.6, 4 * 16_000))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    tokens = ["<pad>", "<unk>", "|", "A", "B"]
    return str(save_ctc_model(tmp_path_factory.mktemp("model"), tokens=tokens))


@pytest.fixture
def clip(tmp_path, monkeypatch):
    detect_by_level(monkeypatch)
    (tmp_path / "clip.wav").write_bytes(WAV)
    return str(tmp_path / "clip.wav")


def printed_words(capsys):
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert all(("word" in line) != ("partial" in line) for line in lines)
    return [line for line in lines if "word" in line]


def from_pipe(monkeypatch, arguments, stays_open=False):
    with piped(WAV, stays_open=stays_open) as descriptor:
        monkeypatch.setattr(sys, "stdin", os.fdopen(descriptor, closefd=False))
        return main(["stream", "-", *map(str, arguments)])


def test_a_file_and_a_pipe_print_and_save_the_same_words(
    model, clip, tmp_path, monkeypatch, capsys
):
    outputs = [f"-o{tmp_path}/out.{kind}" for kind in ("json", "srt", "html")]
    assert main(["stream", clip, "--model", model, *outputs]) == 0
    words = printed_words(capsys)
    assert list(words[0]) == ["word", "start", "end", "emitted"]
    assert words[0]["emitted"] < words[-1]["emitted"] == 4.0
    assert all(word["start"] < word["end"] <= word["emitted"] for word in words)
    saved = avalign.Transcript.load(tmp_path / "out.json")
    assert [(w.text, w.start) for w in saved.words] == [(w["word"], w["start"]) for w in words]
    assert saved.media == clip
    assert from_pipe(monkeypatch, ["--model", model, *outputs]) == 0
    assert printed_words(capsys) == words


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_on_a_silent_pipe_flushes_and_saves(
    model, clip, tmp_path, monkeypatch, capsys, number
):
    show, usual = JsonLines.show, signal.getsignal(number)
    if number == signal.SIGHUP and usual == signal.SIG_IGN:
        pytest.skip("the tests run under nohup")
    timer = threading.Timer(0.2, os.kill, [os.getpid(), number])

    def show_then_signal(view, update, heard_s):
        show(view, update, heard_s)
        if heard_s > 3.95 and not timer.ident:
            timer.start()

    monkeypatch.setattr(JsonLines, "show", show_then_signal)
    assert from_pipe(monkeypatch, ["--model", model, "-o", tmp_path / "out.json"], True) == 0
    assert printed_words(capsys)[-1]["end"] > 3.7
    assert avalign.Transcript.load(tmp_path / "out.json").words[-1].end > 3.7
    assert signal.getsignal(number) is usual


def test_a_closed_output_ends_the_stream_quietly(model, clip, tmp_path, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as closed:
        monkeypatch.setattr(sys, "stdout", closed)
        assert main(["stream", clip, "--model", model, f"-o{tmp_path}/out.json"]) == 0
    saved = avalign.Transcript.load(tmp_path / "out.json")
    assert saved.duration < 1
    assert saved.notes[0].startswith("Partial result: stopped at 0.")


def test_a_corrector_keeps_the_raw_words(model, clip, tmp_path, monkeypatch, capsys):
    main(["stream", clip, "--model", model])
    raw = [line["word"] for line in printed_words(capsys)]
    capitals = Swapper({text: text.title() for text in raw})
    monkeypatch.setattr("avalign.inference.correctors.load_corrector", lambda *_, **__: capitals)
    main(["stream", clip, "--model", model, "--corrector", "run", f"-o{tmp_path}/out.json"])
    words = printed_words(capsys)
    assert [word["raw"] for word in words] == raw
    assert words[0]["word"] == raw[0].title()
    assert avalign.Transcript.load(tmp_path / "out.json").raw_text == " ".join(raw)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["missing.wav"], 1, "no such file"),
        (["."], 2, "is a folder"),
        (["clip.wav", "-o", "clip.wav"], 2, "unknown output format"),
        (["clip.wav", "--audio-track", "1"], 1, "has audio tracks 0 to 0"),
        (["clip.wav", "--model", "a", "--model", "b"], 2, "once"),
    ],
)
def test_mistakes_are_found_before_a_model_is_loaded(
    clip, tmp_path, monkeypatch, capsys, arguments, status, message
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("avalign.inference.loading.load")
    assert main(["stream", *arguments]) == status
    assert message in capsys.readouterr().err
