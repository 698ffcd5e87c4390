"""Training settings as the command line composes them, and runs made from them."""

from hydra import compose, initialize_config_dir

from avalign.cli.configs import CONFIG_FOLDER
from avalign.cli.overrides import checked, plain
from avalign.training.settings import TrainSettings
from avalign.workflows.train import Course


def settings_for(*overrides, experiment="tiny"):
    with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        config = compose("train", [f"experiment={experiment}", "store=.", "out=.", *overrides])
    return checked(plain(config), TrainSettings)


def lessons_for(store, *overrides):
    return Course(settings_for(f"store={store}", "noise.types=[white]", *overrides), 0).lessons
