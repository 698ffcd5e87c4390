"""`avalign ablate`"""

from avalign.cli.configs import Config
from avalign.cli.evaluate import SHARED_KEYS
from avalign.cli.experiment_command import experiment_main
from avalign.errors import UsageError

USAGE = f"""
usage: avalign ablate models=[RUN,RUN] store=DIR out=DIR [split=test] [KEY=VALUE ...]

Find out what the lips contribute to each model, and whether bad video hurts it.
Writes report.html, results.csv, hypotheses.jsonl, tables/ and figures/. Run it again
to resume, or with more models or conditions: only what is new is computed.

By default every noise is tried from clean to -10 dB with the video intact and absent, and
every video condition at clean, 0 and -5 dB in one noise. Lists you give are crossed in full.
{SHARED_KEYS.rstrip()}
  export=true        write the corrupted test sets to DIR/test_sets
  hypotheses=[DIR]   score another toolkit's hypotheses for those sets beside the models
  clips=6            how many of the worst utterances the report plays
"""


def main(argv: list[str]) -> int:
    if any(argument.startswith("model=") for argument in argv):
        raise UsageError("give models=[RUN,RUN], in the plural")
    return experiment_main("ablate", USAGE, argv, _ablate)


def _ablate(config: Config) -> int:
    from avalign.cli.overrides import checked
    from avalign.reports.ablation import PAGE_FILE, headline
    from avalign.workflows.ablate import AblateSettings, ablate
    from avalign.workflows.ablation_exchange import EXPORT_FOLDER

    settings = checked(config, AblateSettings)
    study = ablate(settings)
    if study.models:
        print(f"{headline([study])}\n\nReport: {settings.out / PAGE_FILE}")
    if settings.export:
        print(f"Test sets: {settings.out / EXPORT_FOLDER}")
    return 0
