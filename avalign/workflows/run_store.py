"""A recipe's store: preparing it, and fitting the systems to what it holds."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from avalign.corpora.grid_download import download_grid
from avalign.corpora.listing import sample_across_splits
from avalign.corpora.settings import read_corpus
from avalign.data.preparation import missing_clips
from avalign.data.store import TRAINING_SPLITS, Store, read_header, read_index
from avalign.face.settings import TOOLKITS
from avalign.progress import console
from avalign.training.settings import TrainSettings
from avalign.workflows.prepare import (
    REPORT_FILE,
    PrepareReport,
    PrepareSettings,
    header_for,
    prepare,
)
from avalign.workflows.run_folder import CONFIG_FILE
from avalign.workflows.run_settings import RunSettings
from avalign.workflows.train import check_store_suits


def prepare_store(recipe: RunSettings) -> PrepareReport:
    settings, corpus = recipe.preparation, recipe.corpus
    if corpus.root is None and corpus.name == "grid":
        corpus = replace(corpus, root=download_grid(recipe.out / "corpus"))
        settings = replace(settings, corpus=corpus)
    console.print(f"Preparing {corpus.root}")
    training_has_begun = any(recipe.out.glob(f"*/{CONFIG_FILE}")) and not recipe.overwrite
    if training_has_begun and (report := _report_if_only_skipped_clips_lack(settings)):
        console.print("Training has begun without the skipped clips, so they are not tried again.")
        return report
    return prepare(settings)


def suited_to(store: Store, runs: Sequence[TrainSettings]) -> Sequence[TrainSettings]:
    imported = store.header.corpus in TOOLKITS or store.header.has_features
    if imported and not any(map(store.frames_with_targets, store.entries)):
        console.print("The store has no Action Unit targets, so no system trains with that loss.")
        runs = [replace(each, loss=replace(each.loss, action_units=0.0)) for each in runs]
    for each in runs:
        check_store_suits(store, each)
    return runs


def _report_if_only_skipped_clips_lack(settings: PrepareSettings) -> PrepareReport | None:
    """A training clip that got in at a second try would keep every run from resuming."""
    try:
        report = TypeAdapter(PrepareReport).validate_json(
            (settings.store / REPORT_FILE).read_bytes()
        )
    except (FileNotFoundError, ValueError):
        return None
    if not report.skipped:
        return None
    listing, lines = read_corpus(settings.corpus), read_index(settings.store)
    clips = sample_across_splits(listing.clips, lambda c: c.utterances[0].split, settings.limit)
    missing = {clip.id for clip in missing_clips(lines, clips, settings.features)}
    is_as_it_was = (
        read_header(settings.store) == replace(header_for(settings, clips), complete=True)
        and missing <= {clip.id for clip in report.skipped}
        and all(name in listing.splits for name, line in lines.items() if line.fingerprint)
    )
    would_train = any(listing.splits[name] in (*TRAINING_SPLITS, "val") for name in missing)
    return report if is_as_it_was and would_train else None
