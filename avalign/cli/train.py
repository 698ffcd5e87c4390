"""`avalign train`"""

from avalign.cli import train_corrector
from avalign.cli.configs import Config
from avalign.cli.experiment_command import experiment_main

USAGE = """
usage: avalign train experiment=NAME store=DIR out=RUN [noise.root=DIR] [KEY=VALUE ...]

Train a model. RUN then loads as one. Run the same command again to resume.

  experiment=NAME    {experiment}
  experiment=corrector
                     train a text corrector; add --help for its settings
  noise.root=DIR     noise to mix in, under DIR/train (default: babble made from the corpus)
  trainer.max_minutes=M, trainer.epochs=N
                     the budget; whichever runs out first ends the run
  model=SIZE         {model}
  fusion=NAME        {fusion}
  tokenizer.kind=characters|subwords
  loss.action_units=0
                     train without the Action Unit loss
  start_from.run=RUN, start_from.parts=[PART,...]
                     copy weights from another run
  trainer.devices=N, trainer.nodes=N, trainer.accumulate=N
                     spread each batch over GPUs, nodes and passes
  seed=N
  limit=N            rehearse on N clips
  overwrite=true     replace the run in RUN
"""


def main(argv: list[str]) -> int:
    if train_corrector.EXPERIMENT in argv:
        return train_corrector.main(argv)
    return experiment_main("train", USAGE, argv, _train)


def _train(config: Config) -> int:
    from avalign.cli.overrides import checked
    from avalign.training.settings import TrainSettings

    settings = checked(config, TrainSettings)

    from avalign.workflows.train import REPORT_FILE, train

    report = train(settings)
    print(
        f"{settings.out}: {report.parameters:,} parameters, {report.steps} steps on "
        f"{report.utterances} utterances in {report.minutes:.1f} min; kept step "
        f"{report.best['step']:.0f}, with a greedy validation CER of {report.best['cer']:.1f}%"
    )
    if report.left_out:
        print(f"{settings.out / REPORT_FILE} lists the {len(report.left_out)} that were left out")
    return 3 if report.left_out else 0
