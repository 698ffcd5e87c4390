"""`avalign evaluate`"""

from avalign.cli.configs import Config
from avalign.cli.experiment_command import experiment_main
from avalign.errors import UsageError

SHARED_KEYS = """
  noise.root=DIR     noise under DIR/test (default: babble made from the training speech)
  noise.types=[..]   the folder's types, and white, corpus_babble and talker
  noise.snr_db=[..]  decibels, clean, and no_audio for the lips alone
  video=[..]         intact, absent, frozen, reversed, swapped, covered, blurred, dropped,
                     a rate such as 30fps, a shift such as early120ms or late400ms
  seed=[0,1,2]       the draws of the noise that a noisy score pools
  decode=METHOD      {decode} (default joint), with decode.beam=10
  decode.lm=DIR      a language model, with the weights that `avalign lm tune` found for each
                     model, or with decode.lm_weight=0.5 and decode.word_bonus=1
  word_times=false   do not score word times, which is quicker
  per_utterance=true average each utterance's rate instead of pooling the errors
  jobs=N             processes (default: up to 8 for a small model on a CPU)
  limit=N            rehearse on N clips
  device=auto|cpu|cuda
  overwrite=true     compute again what is cached in DIR/cache
"""

USAGE = f"""
usage: avalign evaluate model=RUN store=DIR out=DIR [split=test] [KEY=VALUE ...]

Score a model's words, and its word times where the corpus has reference ones.
Writes results.csv and hypotheses.jsonl. The model may also be one from the hub.
The lists are crossed in full; they default to [babble], [clean] and [intact].
{SHARED_KEYS}"""


def main(argv: list[str]) -> int:
    # Hydra would take `model=` for a choice from the config group of that name.
    renamed = [f"scored_{each}" if each.startswith("model=") else each for each in argv]
    return experiment_main("evaluate", USAGE, renamed, _evaluate)


def _evaluate(config: Config) -> int:
    from avalign.cli.overrides import checked
    from avalign.reports.results import every_score
    from avalign.workflows.evaluate import EvaluateSettings, evaluate

    if (model := config.pop("scored_model")) is None:
        raise UsageError("give model=...")
    study = evaluate(checked(config | {"model": model}, EvaluateSettings))
    print(*filter(None, [every_score([study]).as_markdown(), study.caveat]), sep="\n\n")
    return 0
