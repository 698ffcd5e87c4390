import json
import os

import pytest

from avalign.cli.main import main
from avalign.data.store import Store
from tests.workflows.test_prepare import write_clip

pytest.importorskip("hydra_plugins.hydra_submitit_launcher")

# After its first clip, a job gets Slurm's signals: SIGTERM to all, and later SIGUSR2 to submitit.
PRE_EMPTION = """
import os, signal, subprocess, sys
if sys.orig_argv[2:4] == ["-m", "avalign"]:
    from avalign.data.store_writer import StoreWriter
    add = StoreWriter.add
    def add_and_be_pre_empted(writer, clip, *rest):
        add(writer, clip, *rest)
        with open("added", "a") as added:
            print(clip.id, file=added)
        if clip.id == "train/a":
            later = f"sleep 0.5; kill -USR2 {os.getppid()}"
            subprocess.Popen(later, shell=True, stdout=subprocess.DEVNULL)
            os.kill(os.getppid(), signal.SIGTERM)
            os.kill(os.getpid(), signal.SIGTERM)
    StoreWriter.add = add_and_be_pre_empted
"""
SUBMIT = ["-m", "hydra/launcher=submitit_local"]


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abcd":
        write_clip(tmp_path / f"my corpus/train/{name}.mp4", f"say {name}")
    (tmp_path / "conf/face").mkdir(parents=True)
    (tmp_path / "conf/face/mine.yaml").write_text("detector: fixed\nsize: 16\n")
    own = ["corpus=folder", "corpus.root=my corpus", "store=my store", "face=mine", "jobs=1"]
    return ["prepare", "--config-dir", "conf", *own]


def test_a_pre_empted_shard_is_queued_again_and_resumes(command, tmp_path, monkeypatch, capsys):
    (tmp_path / "sitecustomize.py").write_text(PRE_EMPTION)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert main([*command, "shard=range(2)", "shards=2", *SUBMIT]) == 0
    assert capsys.readouterr().out.count("-of-2: 2 clips") == 2
    assert sorted((tmp_path / "added").read_text().split()) == [f"train/{n}" for n in "abcd"]
    assert any("Requeued" in log.read_text() for log in tmp_path.glob("sweeps/*/.submitit/*/*.out"))
    assert main(command) == 0
    assert len(Store(tmp_path / "my store").entries) == 4


def test_each_job_gets_its_folder_and_a_failure_is_not_lost(command, tmp_path, capsys):
    (tmp_path / "my corpus/train/a.txt").unlink()
    assert main([*command, "face.size=24,1", *SUBMIT]) == 2
    header = json.loads((tmp_path / "my store/face.size=24/store.json").read_text())
    errors = capsys.readouterr().err
    assert header["crop"]["size"] == 24
    assert "job 0 ended with status 3" in errors and "the crop size is 1" in errors


@pytest.mark.parametrize(
    ("more", "complaint"), [(SUBMIT[1:], "add -m"), ([*SUBMIT, "overwrite=true"], "lose its work")]
)
def test_what_would_go_wrong_later_is_refused_at_once(more, complaint, command, capsys):
    assert main([*command, *more]) == 2
    assert complaint in capsys.readouterr().err
