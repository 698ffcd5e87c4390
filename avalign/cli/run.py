"""`avalign run`"""

from functools import partial
from typing import TYPE_CHECKING

from avalign.cli.arguments import with_quoted_paths
from avalign.cli.configs import Config
from avalign.cli.experiment_command import experiment_main
from avalign.cli.prepare import list_failures
from avalign.errors import UsageError

if TYPE_CHECKING:
    from avalign.training.settings import TrainSettings

USAGE = """
usage: avalign run recipe=NAME out=DIR [corpus.root=DIR] [noise.root=DIR] [KEY=VALUE ...]

Prepare a corpus, train each of the recipe's systems, ablate them and print the table.
Each local GPU, or each set of trainer.devices=N, trains one system at a time.
Run the same command again to resume.

  recipe=NAME        {recipe}
  corpus.root=DIR    the corpus; without it, recipe=grid downloads speaker s1
  noise.root=DIR     holds train/ and test/ (default: babble made from the training speech)
  systems=[NAME,..]  the experiments to train: {experiment}
                     NAME+no_au is NAME without the Action Unit loss
  seed=[0,1,2]       train each system with each of these seeds
  noise.types=[babble] noise.snr_db=[clean,0,-5] video=[intact,absent]
                     the test conditions; see avalign ablate --help
  trainer.max_minutes=M
                     this and any other trainer, model, fusion, tokenizer, augment, loss or
                     start_from setting of `avalign train` goes to every system
  language_model.train=true|false, language_model.texts=[FILE,..]
                     decode with a language model of the training transcripts and these texts
  dry_run=true       for lrs2 and lrs3, print the disk and time needed, and stop
  limit=N            rehearse on N clips
  overwrite=true     do every stage again
"""

_TRAINING_GROUPS = {"trainer", "model", "fusion", "tokenizer", "augment", "loss", "start_from"}


def main(argv: list[str]) -> int:
    for_training = [with_quoted_paths(each) for each in argv if _group(each) in _TRAINING_GROUPS]
    own = [each for each in argv if _group(each) not in _TRAINING_GROUPS]
    swept = [each for each in for_training if "," in each and not set(each) & set("[{'\"")]
    if swept:
        raise UsageError(f"{swept[0]}: compare training settings as variants; see docs/ablation.md")
    job = partial(run_recipe, for_training=for_training)
    return experiment_main("run", USAGE, own, job, held_back=for_training)


def run_recipe(config: Config, for_training: list[str]) -> int:
    """Call this only as a job of `run_with_overrides`, where further configs can be composed."""
    from avalign.cli.overrides import checked
    from avalign.workflows.run import TABLE_FILE, run
    from avalign.workflows.run_estimate import estimate
    from avalign.workflows.run_settings import RunSettings

    recipe = checked(config, RunSettings)
    features = ["model.video.front_end=features"] if recipe.features.root else []
    systems = {
        name: _system(name, recipe.variants, [*recipe.rehearsal_of(name), *features, *for_training])
        for name in recipe.systems
    }
    if recipe.dry_run:
        print(estimate(recipe, recipe.runs(systems)))
        return 0
    report = run(recipe, systems)
    print(f"{report.summary}\n")
    print(f"Every score is in {recipe.out / TABLE_FILE}")
    for page in report.pages:
        print(f"Report: {page}")
    return list_failures(report.preparation, recipe.store)


def _system(name: str, variants: dict[str, list[str]], for_training: list[str]) -> "TrainSettings":
    """`name` is an experiment, and after each `+` a variant, whose overrides have the last word."""
    from hydra import compose

    from avalign.cli.overrides import checked, plain
    from avalign.training.settings import TrainSettings

    experiment, *chosen = name.split("+")
    if unknown := [each for each in chosen if each not in variants]:
        raise UsageError(
            f"systems: {name} has the unknown variant '{unknown[0]}'; use {', '.join(variants)}, "
            f"or define it: +variants.{unknown[0]}=\"['KEY=VALUE']\""
        )
    base = [f"experiment={experiment}", "store=.", "out=."]
    own = [override for each in chosen for override in variants[each]]
    # A setting for a stream would break the systems that lack that stream.
    model = compose("train", [*base, *own]).model
    lacking = tuple(f"model.{stream}." for stream in ("audio", "video") if model[stream] is None)
    shared = [each for each in for_training if not each.lstrip("+").startswith(lacking)]
    return checked(plain(compose("train", [*base, *shared, *own])), TrainSettings)


def _group(override: str) -> str:
    return override.lstrip("+~").partition("=")[0].partition(".")[0]
