"""`avalign ablate`: what the lips contribute to each model, and whether bad video hurts it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import NonNegativeInt

from avalign.data.conditions import Condition
from avalign.data.store import Store
from avalign.errors import UsageError
from avalign.inference.trained import TrainedRecogniser
from avalign.reports.ablation import REPORT_FILES, write_report
from avalign.reports.exhibits import Exhibits, Inspection
from avalign.scoring.study import Scores, Study, focus_of
from avalign.workflows.ablation_exchange import EXPORT_FOLDER, OutsideHypotheses, export_test_sets
from avalign.workflows.ablation_exhibits import inspect, worst_clips
from avalign.workflows.ablation_plan import ANY_NUMBER
from avalign.workflows.evaluate import Bench, BenchSettings

_NOT_OF_THE_SYSTEM = {"seed", "out", "store", "overwrite"}


@dataclass(frozen=True, kw_only=True)
class AblateSettings(BenchSettings):
    models: Annotated[list[str], ANY_NUMBER]
    hypotheses: Annotated[list[str], ANY_NUMBER] | None = None
    export: bool = False
    clips: NonNegativeInt = 6


def ablate(settings: AblateSettings) -> Study:
    if not (settings.models or settings.hypotheses or settings.export):
        raise UsageError("give models=[RUN,RUN], hypotheses=[DIR] or export=true")
    bench = Bench(settings)
    # Better to learn of a wrong path now than after the models before it.
    for source in settings.models:
        bench.load(source)
    outside = {
        source: OutsideHypotheses.read(Path(source), bench.stimuli, bench.conditions, settings.seed)
        for source in settings.hypotheses or []
    }
    with bench.claiming([*REPORT_FILES, EXPORT_FOLDER]):
        if settings.export:
            export_test_sets(bench.stimuli, bench.draws, settings.out / EXPORT_FOLDER)
        if settings.models or outside:
            _score_and_report(bench, settings, outside)
    return bench.study


def _score_and_report(
    bench: Bench, settings: AblateSettings, outside: dict[str, OutsideHypotheses]
) -> None:
    stimuli, names = bench.stimuli, short_names([*settings.models, *outside])
    configs = {source: _training_config(source) for source in settings.models}
    focus = Condition(focus_of(bench.conditions)).draws(settings.seed)[0]
    inspections: dict[str, Inspection] = {}
    with bench.recording():
        for source in settings.models:
            model, system = bench.load(source), _system(source, names, configs)
            cache = bench.score_model(model, source, names[source], system).folder
            if not (isinstance(model, TrainedRecogniser) and model.reads_lips):
                continue
            if inspection := inspect(model, stimuli, focus.sound, cache):
                inspections[names[source]] = inspection
        for source, hypotheses in outside.items():
            scores = Scores(source, names[source], names[source], "another toolkit", None, {})
            bench.score(scores, hypotheses.conditions, hypotheses.outcomes)

    study = bench.study
    losses = {names[source]: config.get("loss", {}) for source, config in configs.items()}
    exhibits = Exhibits(
        facts=_facts(settings, study, stimuli.store),
        inspections=inspections,
        without_au_loss={name for name in losses if losses[name].get("action_units") == 0},
        clips=worst_clips(study, stimuli, focus, settings.clips),
    )
    write_report(settings.out, study, exhibits)


def short_names(sources: Sequence[str]) -> dict[str, str]:
    """The ends of the paths, as short as they can be and still differ."""
    parts = [Path(source).absolute().parts for source in sources]
    for length in range(1, max(map(len, parts), default=0)):
        names = ["/".join(each[1:][-length:]) for each in parts]
        if len(set(names)) == len(names):
            return dict(zip(sources, names, strict=True))
    return {source: source for source in sources}


def _training_config(source: str) -> dict[str, Any]:
    path = Path(source, "config.yaml")
    try:
        config = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError):
        return {}  # A model loads without it; it is then a system of its own.
    return config if isinstance(config, dict) else {}


def _system(source: str, names: dict[str, str], configs: dict[str, dict[str, Any]]) -> str:
    """Runs whose training differed in the seed, and in nothing else, are one system."""
    recipes = {
        other: {key: value for key, value in config.items() if key not in _NOT_OF_THE_SYSTEM}
        for other, config in configs.items()
    }
    runs = [other for other in configs if recipes[other] == recipes[source]]
    if len(runs) == 1 or len({configs[run].get("seed") for run in runs}) < len(runs):
        return names[source]
    stem = re.sub(r"[-_/,]?seed[-_=]?\d+", "", names[runs[0]]) or names[runs[0]]
    return f"{stem} ({len(runs)} seeds)"


def _facts(settings: AblateSettings, study: Study, store: Store) -> list[str]:
    return [
        f"{store.header.corpus}, split {study.split}",
        f"{len(study.references):,} utterances, {study.words:,} words",
        f"{len(study.conditions)} conditions",
        f"noise seeds {', '.join(map(str, settings.seed))}",
        settings.decode.summary,
        "rates averaged over utterances" if settings.per_utterance else "errors pooled",
    ]
