"""`avalign train experiment=corrector`"""

from avalign.cli.configs import Config
from avalign.cli.experiment_command import experiment_main

EXPERIMENT = "experiment=corrector"

USAGE = """
usage: avalign train experiment=corrector text=FILE out=RUN [KEY=VALUE ...]

Train a text corrector from T5, for `avalign correct` and `--corrector`. Run the same
command again to resume.

  text=FILE          clean English in UTF-8, with its case and punctuation: a few books or more
  pairs=[FILE,...]   also learn from these hypotheses.jsonl files of `avalign evaluate`
  pretrained=HUB_ID  google-t5/t5-small (the default), google-t5/t5-base, or a folder
  trainer.max_minutes=M, trainer.steps=N
                     the budget; whichever runs out first ends the run (default: under an hour)
  harm_share=S       the share of rightly heard words that it may edit (default: 0.003)
  seed=N
  overwrite=true     replace the run in RUN
"""


def main(argv: list[str]) -> int:
    overrides = [argument for argument in argv if argument != EXPERIMENT]
    return experiment_main("train", USAGE, overrides, _train, config_name="corrector")


def _train(config: Config) -> int:
    from avalign.cli.overrides import checked
    from avalign.training.corrector_settings import CorrectorSettings

    settings = checked(config, CorrectorSettings)

    from avalign.workflows.train_corrector import train_corrector

    report = train_corrector(settings)
    print(
        f"{settings.out}: {report.steps} steps on {report.pairs:,} pairs in {report.minutes:.1f} "
        f"min; an edit needs a lead of {report.margin:.2f} nats"
    )
    return 0
