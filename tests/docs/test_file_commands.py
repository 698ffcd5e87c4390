"""The docs' file commands and Python examples, run on generated files with stand-in models."""

import ast
import io
import shutil
import string
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import avalign
from avalign.cli.main import main
from avalign.media.container import MEDIA_SUFFIXES
from avalign.media.encode import write_sound
from avalign.records import Span
from avalign.workflows import folder, timing
from avalign.workflows.processes import in_processes
from tests.alignment.planted import plant
from tests.correction.tiny import write_t5
from tests.docs.pages import PAGES, blocks, commands
from tests.faults.offline import offline
from tests.inference.tiny_hub_models import save_ctc_model

FILE_COMMANDS = ("align", "transcribe", "stream", "correct", "export", "chunk", "lm")
SHOWN = {" ".join(c): c for page in PAGES for c in commands(page) if c[0] in FILE_COMMANDS}
WORDS = "hello world " * 7 + "again"
SOUND = np.random.default_rng(0).uniform(-0.1, 0.1, 4 * 16_000).astype(np.float32)


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    root = tmp_path_factory.mktemp("stand_ins")
    save_ctc_model(root / "ctc", tokens=["<pad>", "|", *string.ascii_lowercase, "'"])
    write_t5(root / "t5")
    write_sound(root / "talk.wav", SOUND)
    (root / "talk.txt").write_text(f"{WORDS}\n")
    return root


@pytest.fixture(autouse=True)
def workplace(stand_ins, tmp_path, monkeypatch):
    """Whatever a model is called, it is a tiny one that hears `WORDS`."""
    heard, speech = plant(WORDS)[0], [Span(0, 4)]
    monkeypatch.setattr("avalign.inference.hub_files._hub_folder", lambda _: stand_ins / "ctc")
    monkeypatch.setattr("avalign.inference.correctors.model_folder", lambda _: stand_ins / "t5")
    monkeypatch.setattr("avalign.inference.hub_ctc.HubRecogniser.emissions", lambda *_: heard)
    monkeypatch.setattr("avalign.inference.transcribe.speech_in", lambda _: speech)
    # Other processes would not have the stand-ins.
    monkeypatch.setattr(folder, "in_processes", lambda job, items, _: in_processes(job, items, 1))
    monkeypatch.chdir(tmp_path)
    with offline(), (stand_ins / "talk.wav").open() as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        yield
    timing._load.cache_clear()
    timing._load_corrector.cache_clear()


def provide(name, stand_ins):
    """Make the input that a page calls `name`, if that is a kind of file or ends as a folder."""
    # Where these commands take a store, a folder of recordings serves as well.
    path = Path(name, "talk.wav") if name.endswith(("/", "store")) else Path(name)
    if path.suffix in (*MEDIA_SUFFIXES, ".txt", ".json", ".TextGrid") and not path.is_absolute():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(stand_ins / "talk.txt", path.with_suffix(".txt"))
        if path.suffix in MEDIA_SUFFIXES:
            shutil.copy(stand_ins / "talk.wav", path)
        elif path.suffix != ".txt":
            avalign.align(stand_ins / "talk.wav", WORDS).save(path)


@pytest.mark.parametrize("line", SHOWN)
def test_a_command_runs(line, stand_ins, monkeypatch, capsys):
    arguments = SHOWN[line]
    for before, argument in pairwise(arguments):
        if before in ("--lm", "tune"):
            assert main(["lm", "train", str(stand_ins / "talk.txt"), "-o", argument]) == 0
        elif before != "-o":
            provide(argument, stand_ins)
    if arguments[0] == "correct":
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(WORDS.encode())))
    if "--format lrs2" in line:
        # The stand-ins have no pictures; tests/end_to_end goes on from here.
        assert main(arguments) == 1
        assert "has no video" in capsys.readouterr().err
        return
    assert main(arguments) == 0
    assert all(Path(output).exists() for flag, output in pairwise(arguments) if flag == "-o")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run(page, stand_ins):
    names = {"samples": SOUND, "chunks": np.split(SOUND, 4)}
    for code in map(ast.parse, blocks(page, "python")):
        nodes = list(ast.walk(code))
        # Hugging Face's `datasets` is no dependency.
        if any(getattr(node, "id", None) == "datasets" for node in nodes):
            continue
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                provide(node.value, stand_ins)
        exec(compile(code, page, "exec"), names)
