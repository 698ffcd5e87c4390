import subprocess
import sys

import pytest
import yaml

from avalign.cli.main import COMMANDS, main
from avalign.cli.overrides import run_with_overrides
from avalign.errors import AvalignError, Stopped


def test_help_imports_nothing_heavy():
    script = f"""
import contextlib, sys
from avalign.cli.main import main
for command in {list(COMMANDS)}:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
print("heavy:", sorted({{"torch", "hydra", "numba", "cv2"}} & set(sys.modules)))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert all(f"usage: avalign {command}" in printed for command in COMMANDS)
    assert printed.endswith("heavy: []\n")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("train store=s out=o", "grid_av"),
        ("train experiment=tiny store=s", "give out="),
        ("train experiment=tiny store=s out=o trainer.epoch=3", "trainer.epoch"),
        ("train experiment=tiny store=s out=o trainer.epochs=-1", "greater than 0"),
        ("train experiment=tiny store=s out=o model.kernel=4", "must be odd"),
        ("train experiment=tiny store=s out=o +loss.cct=1", "loss.cct"),
        ("train experiment=tiny store=s out=o augment.crop_shift=0.5", "augment.crop_shift"),
        ("prepare corpus=grid store=s", "corpus.root="),
        ("prepare corpus=grid corpus.root=. store=s limit=0", "limit"),
        ("prepare corpus=timit store=s", "lrs3"),
    ],
)
def test_wrong_usage_is_one_line_and_status_2(arguments, complaint, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert complaint in line
    assert not list(tmp_path.iterdir())


def test_a_sweep_with_a_users_config_gives_each_job_its_folder(synthetic_store, tmp_path):
    (tmp_path / "conf/experiment").mkdir(parents=True)
    mine = "# @package _global_\ndefaults: [tiny]\nmodel: {video: null, width: 32}\nlimit: 3\n"
    (tmp_path / "conf/experiment/mine.yaml").write_text(mine)
    out = tmp_path / "my runs"
    flags = ["-m", "--config-dir", str(tmp_path / "conf")]
    overrides = ["experiment=mine", f"store={synthetic_store}", f"out={out}", "seed=range(1,3)"]
    assert main(["train", *flags, *overrides, "noise.snr_db=[0,5]"]) == 0
    configs = {run.name: yaml.safe_load((run / "config.yaml").read_text()) for run in out.iterdir()}
    assert {name: (c["seed"], c["model"]["width"]) for name, c in configs.items()} == {
        "seed=1": (1, 32),
        "seed=2": (2, 32),
    }


def test_a_sweep_goes_on_after_a_failure_but_not_after_it_was_told_to_stop(capsys):
    begun = []

    def job(config):
        begun.append(config["limit"])
        raise (Stopped if config["limit"] == 2 else AvalignError)(f"job {config['limit']}")

    with pytest.raises(Stopped):
        run_with_overrides("prepare", ["-m", "corpus=grid", "store=s", "limit=1,2,3"], job)
    assert begun == [1, 2]
    assert "error: job 1" in capsys.readouterr().err
