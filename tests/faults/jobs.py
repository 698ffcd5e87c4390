"""The long commands in small, each with what a user keeps of its folder."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from avalign.cli.main import main
from avalign.data.store import Store
from avalign.errors import StoreError
from avalign.media.encode import write_sound
from avalign.models.folder import load_model
from tests.alignment.planted import PlantedModel
from tests.faults.disk import contents


@dataclass
class Job:
    command: list[str]
    out: Path
    status: int = 0
    minor: tuple[str, ...] = ()
    """Folders that a rerun never reads."""
    varying: tuple[str, ...] = ()
    """Files that hold a time, or a trace of the break."""
    check_remains: Callable[[], None] = lambda: None
    """What must hold straight after a break."""

    def run(self):
        return main(self.command)

    def results(self):
        kept = contents(self.out).items()
        return {name: content for name, content in kept if not name.startswith(self.varying)}


def prepare(request, out):
    source, root = request.getfixturevalue("synthetic_corpus"), out.with_name("corpus")
    root.mkdir()
    for number, video in enumerate(sorted(source.rglob("*.mp4"))[:2]):
        for suffix in (".mp4", ".txt"):
            shutil.copy(video.with_suffix(suffix), root / f"{number}{suffix}")

    def opens_whole_or_not_at_all():
        try:
            assert len(Store(out).entries) == 2
        except StoreError as error:
            assert "avalign prepare" in str(error)

    corpus = ["corpus=folder", f"corpus.root={root}", "face=fixed", "face.size=8", "jobs=1"]
    return Job(["prepare", *corpus, f"store={out}"], out, check_remains=opens_whole_or_not_at_all)


def train(request, out):
    def the_best_model_so_far_loads():
        if (out / "avalign.json").exists():
            load_model(out)

    store = request.getfixturevalue("synthetic_store")
    command = ["train", "experiment=tiny", f"store={store}", f"out={out}", "model.video=null"]
    command += ["limit=2", "trainer.validations=2", "trainer.average=2"]
    command += ["trainer.validation_snr_db=[]"]
    return Job(command, out, 0, ("logs",), ("logs", "training.json"), the_best_model_so_far_loads)


def ablate(request, out):
    store, run = map(request.getfixturevalue, ["synthetic_store", "tiny_av_run"])
    # Drawing would be nine tenths of the time.
    patches = request.getfixturevalue("monkeypatch")
    patches.setattr("avalign.reports.ablation._write_figures", lambda *_: [])
    command = ["ablate", f"models=[{run}]", f"store={store}", f"out={out}", "limit=1", "clips=0"]
    command += ["noise.types=[white]", "noise.snr_db=[0]", "seed=[0]", "video=[intact,absent]"]
    return Job([*command, "decode=greedy", "word_times=false"], out, 0, ("tables",), ("cache",))


def align(request, out):
    root, patches = out.with_name("talks"), request.getfixturevalue("monkeypatch")
    patches.setattr("avalign.workflows.timing._load", lambda *_: PlantedModel("hello world"))
    for name in ("a.wav", "cut.flac", "deep/c.wav"):
        write_sound(root / name, np.random.default_rng(0).uniform(-0.1, 0.1, 32_000).astype("f4"))
        (root / name).with_suffix(".txt").write_text("Hello, world!")
    (root / "cut.flac").write_bytes((root / "cut.flac").read_bytes()[:40_000])

    def every_output_is_whole():
        for path in out.rglob("[!.]*.json"):
            assert len(json.loads(path.read_text())["words"]) == 2

    command = ["align", str(root), "-o", str(out), "--format", "json", "--format", "srt"]
    return Job(command, out, status=3, check_remains=every_output_is_whole)
