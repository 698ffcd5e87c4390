"""`avalign run`: every stage of a recipe, each passed over if it is already done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from avalign.data.noise_bank import NoiseBank
from avalign.data.noise_types import choose_noises
from avalign.data.store import Store
from avalign.errors import TextError, UsageError
from avalign.files import write_text
from avalign.models.settings import PretrainedAudio
from avalign.progress import console
from avalign.reports.ablation import PAGE_FILE, headline
from avalign.reports.results import RESULTS_FILE, every_score, overview, results_csv
from avalign.reports.verdicts import verdicts_as_markdown
from avalign.scoring.study import Study
from avalign.training.ranks import uses_gpu
from avalign.training.settings import TrainSettings
from avalign.workflows.ablate import AblateSettings, ablate
from avalign.workflows.output_folder import claimed, refuse_foreign_files
from avalign.workflows.prepare import PrepareReport
from avalign.workflows.run_estimate import estimate
from avalign.workflows.run_folder import REPORT_FILE
from avalign.workflows.run_jobs import train_all
from avalign.workflows.run_language_model import tuned_decoding
from avalign.workflows.run_settings import RunSettings
from avalign.workflows.run_store import prepare_store, suited_to

TABLE_FILE = "results.md"


@dataclass(frozen=True)
class RunReport:
    preparation: PrepareReport
    summary: str
    """The main table, the verdicts on the first split, and the caveat."""
    pages: list[Path]


def run(recipe: RunSettings, systems: Mapping[str, TrainSettings]) -> RunReport:
    """`systems` holds the training settings of each name in `recipe.systems`."""
    if not recipe.store.exists():
        refuse_foreign_files(recipe.out, [RESULTS_FILE, TABLE_FILE])
    runs = recipe.runs(systems)
    if recipe.costs:
        console.print(estimate(recipe, runs))
    _check_early(recipe, runs)
    with claimed(recipe.out):
        preparation = prepare_store(recipe)
        store = Store(recipe.store)
        # Better to learn of a missing test split or a damaged noise now than after the training.
        present = {entry.split for entry in store.split(*recipe.splits)}
        NoiseBank(recipe.noise.root, recipe.test_noises, store)
        train_all(suited := suited_to(store, runs))
        splits = [split for split in recipe.splits if split in present]
        return RunReport(preparation, *_score(recipe, suited, splits))


def _score(
    recipe: RunSettings, runs: Sequence[TrainSettings], splits: Sequence[str]
) -> tuple[str, list[Path]]:
    """Ablate each family on each split. Returns the summary, and the reports' pages."""
    families: dict[str | None, list[TrainSettings]] = {}
    for each in runs:
        families.setdefault(recipe.family_of(each.out.name), []).append(each)
    ablations = [
        _ablation(recipe, members, split, family)
        for split in splits
        for family, members in families.items()
    ]
    studies = [ablate(settings) for settings in ablations]
    summary = _summary(studies, len(families))
    if recipe.language_model.train:
        searches = zip(families, (each.decode.summary for each in ablations), strict=False)
        summary += "\n\n" + " ".join(f"{name or 'Decoding'}: {how}." for name, how in searches)
    write_text(recipe.out / RESULTS_FILE, results_csv(studies, short_names=True))
    write_text(recipe.out / TABLE_FILE, f"{summary}\n\n{every_score(studies).as_markdown()}\n")
    return summary, [each.out / PAGE_FILE for each in ablations]


def _check_early(recipe: RunSettings, runs: Sequence[TrainSettings]) -> None:
    """What would otherwise fail only after hours of preparing, or days of training."""
    choose_noises(recipe.noise.root, "test", recipe.test_noises)
    for path in (path for path in recipe.language_model.texts if not path.is_file()):
        raise TextError(f"{path}: no such file")
    for each in (each for each in runs if not (each.out / REPORT_FILE).exists()):
        choose_noises(each.noise.root, "train", each.noise.types, each.noise.weights)
        if each.trainer.nodes > 1:
            raise UsageError(
                f"avalign run uses one node; train with trainer.nodes={each.trainer.nodes} through "
                f"avalign train out={each.out}, and this command then scores it (docs/clusters.md)"
            )
        uses_gpu(each.trainer)
        if isinstance(each.model.audio, PretrainedAudio):
            from avalign.inference.hub_files import model_folder

            model_folder(each.model.audio.pretrained)


def _summary(studies: Sequence[Study], families: int) -> str:
    if families == 1:
        return headline(studies)
    # The first split's studies come first.
    verdicts = map(verdicts_as_markdown, studies[:families])
    return "\n\n".join(
        filter(None, [overview(studies).as_markdown(), *verdicts, studies[0].caveat])
    )


def _ablation(
    recipe: RunSettings, runs: list[TrainSettings], split: str, family: str | None
) -> AblateSettings:
    return AblateSettings(
        models=[str(run.out) for run in runs],
        store=recipe.store,
        split=split,
        clips=recipe.clips,
        out=recipe.out / "-".join(filter(None, ["ablation", split, family])),
        noise=recipe.noise,
        video=recipe.video,
        decode=tuned_decoding(recipe.language_model, recipe.decode, runs, recipe.out / "lm"),
        seed=recipe.noise_seeds,
        word_times=recipe.word_times,
        limit=recipe.limit,
        jobs=recipe.jobs,
        device=runs[0].trainer.device,
        overwrite=recipe.overwrite,
        caveat=recipe.caveat,
    )
