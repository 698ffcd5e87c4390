"""The docs' commands that would take hours or a corpus go as far as their checked settings."""

from importlib import import_module

import pytest
from hydra_plugins.hydra_submitit_launcher.config import SlurmQueueConf

from avalign.cli import run
from avalign.cli.main import main
from tests.docs.pages import PAGES, commands

JOBS = {
    "prepare": ["prepare.prepare", "prepare.prepare_shard"],
    "train": ["train.train", "train_corrector.train_corrector"],
    "evaluate": ["evaluate.evaluate"],
    "ablate": ["ablate.ablate"],
    "run": ["run.run", "run_estimate.estimate"],
    "demo": ["demo.render_once"],
}
# The page on fusions needs a package of the user's, and has a test of its own.
SHOWN = {
    " ".join(arguments): arguments
    for page in PAGES
    if page != "docs/adding-a-fusion.md"
    for arguments in commands(page)
    if arguments[0] in JOBS
}


class Reached(BaseException):
    """The job itself was about to start."""


@pytest.fixture(autouse=True)
def jobs_that_never_start(tmp_path, monkeypatch):
    def stop(*_, **__):
        raise Reached

    jobs = [name.split(".") for names in JOBS.values() for name in names]
    # All are imported first, or one module would keep another's stand-in.
    for module, name in [(import_module(f"avalign.workflows.{m}"), name) for m, name in jobs]:
        monkeypatch.setattr(module, name, stop)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("line", SHOWN)
def test_its_settings_are_accepted(line, monkeypatch):
    system, composed = run._system, []

    def first_or_named(name, *rest):
        """The recipes' other systems are slow to compose, and have tests of their own."""
        if not composed or name in line:
            composed.append(system(name, *rest))
        return composed[-1]

    monkeypatch.setattr(run, "_system", first_or_named)
    for_slurm = [each for each in SHOWN[line] if each.startswith("hydra")]
    keys = {each.partition("=")[0].removeprefix("hydra.launcher.") for each in for_slurm}
    assert keys <= {"hydra/launcher", *SlurmQueueConf.__dataclass_fields__}
    with pytest.raises(Reached):
        main([each for each in SHOWN[line] if each not in for_slurm])


def test_a_stale_setting_would_be_noticed():
    assert len(SHOWN) > 20
    assert main(["train", "experiment=tiny", "store=a", "out=b", "trainer.epoks=1"]) == 2
