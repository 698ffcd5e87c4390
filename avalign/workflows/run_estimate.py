"""What a recipe will cost in disk and time, judged from a sample of its clips."""

import heapq
import math
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from avalign.corpora.listing import Listing
from avalign.corpora.settings import read_corpus
from avalign.data.store import TRAINING_SPLITS, Header
from avalign.errors import AvalignError
from avalign.media.container import probe
from avalign.seeds import generator_for
from avalign.timeline import SAMPLE_RATE, Seconds
from avalign.training.settings import TrainSettings
from avalign.workflows.prepare import header_for
from avalign.workflows.processes import usable_cores
from avalign.workflows.run_jobs import gpus_for
from avalign.workflows.run_settings import Costs, RunSettings, SystemCost

_SAMPLED_CLIPS = 200
_USUAL_FPS = 25
# Seconds of speech that one core prepares in a second, in round figures.
_TRACKING_SPEED, _COPYING_SPEED = 10.0, 150.0
# A checkpoint has the weights and two moments of them, and is written beside the one before.
_WORKING_COPIES = 2 * 3


@dataclass(frozen=True)
class Speech:
    """Stands for a corpus: each duration counts as many times as its weight says."""

    split: str
    duration_s: Seconds
    weight: float


def estimate(recipe: RunSettings, runs: Sequence[TrainSettings]) -> str:
    if recipe.costs is None:
        return "No estimate: this recipe has no measured costs."
    listing = read_corpus(recipe.corpus)
    if not (speech := sample_speech(listing, recipe.limit)):
        return "No estimate: none of the sampled clips can be read."
    header = header_for(
        recipe.preparation, listing.only(list(listing.splits)[:_SAMPLED_CLIPS]).clips
    )
    lines = [
        disk_estimate(speech, header, runs, recipe.costs, recipe.out),
        preparing_estimate(speech, header, recipe.jobs or usable_cores()),
        training_estimate(speech, runs, recipe.costs, len(gpus_for(runs))),
    ]
    return "\n".join(lines)


def sample_speech(listing: Listing, limit: int | None) -> list[Speech]:
    """A few utterances of each split. Only their headers are read."""
    by_split = defaultdict(list)
    for name, split in listing.splits.items():
        by_split[split].append(name)
    share = min(1, limit / len(listing.splits)) if limit and listing.splits else 1
    sample = []
    for split, names in by_split.items():
        chosen = generator_for("estimate").permutation(len(names))[:_SAMPLED_CLIPS]
        weight = share * len(names) / len(chosen)
        for clip in listing.only(names[number] for number in chosen).clips:
            with suppress(AvalignError):
                whole_s = probe(clip.media).duration_s or 0.0
                spans = (utterance.span for utterance in clip.utterances)
                sample += [Speech(split, s.end - s.start if s else whole_s, weight) for s in spans]
    return sample


def disk_estimate(
    speech: Sequence[Speech], header: Header, runs: Sequence[TrainSettings], costs: Costs, out: Path
) -> str:
    sizes = {name: row_type.itemsize for name, row_type in header.row_types().items()}
    bytes_per_s = sizes.pop("sound") * SAMPLE_RATE + sum(sizes.values()) * _USUAL_FPS
    store_gb = _seconds(speech) * bytes_per_s / 1e9
    models_gb = _models_gb(runs, costs)
    free_gb = (
        shutil.disk_usage(next(filter(Path.exists, (out, *out.absolute().parents)))).free / 1e9
    )
    written_gb = sum(path.stat().st_size for path in out.glob("store/**/*.bin")) / 1e9
    lacking_gb = store_gb - written_gb + models_gb - free_gb
    return (
        f"Disk: about {store_gb:.1f} GB for the store ({_seconds(speech) / 3600:.1f} h of speech), "
        f"and up to {models_gb:.1f} GB for the models; {free_gb:.0f} GB are free."
        + (f" That is {lacking_gb:.0f} GB too little." if lacking_gb > 0 else "")
    )


def preparing_estimate(speech: Sequence[Speech], header: Header, jobs: int) -> str:
    speed = _TRACKING_SPEED if header.crop.is_tracked else _COPYING_SPEED
    took = _about(_seconds(speech) / speed / jobs)
    return f"Time to prepare, from nothing, with jobs={jobs}: {took}"


def training_estimate(
    speech: Sequence[Speech], runs: Sequence[TrainSettings], costs: Costs, gpus: int
) -> str:
    """Each run takes the first set of GPUs that is free, and they are taken to scale in full."""
    devices = max(run.trainer.devices for run in runs)
    ends_s, lines = [0.0] * max(gpus // devices, 1), []
    for run in runs:
        cost, heard_s = _cost_of(run, costs), _seconds_heard(speech, run)
        measured = cost.speed if cost else None
        speed = measured or costs.assumed_speed
        took_s = heard_s / speed / run.trainer.devices
        took_s = min(took_s, 60 * (run.trainer.max_minutes or math.inf))
        heapq.heapreplace(ends_s, ends_s[0] + took_s)
        lines.append(
            f"  {run.out.name}: {_about(took_s)}, for {heard_s / 3600:,.1f} h of speech at "
            f"{'a measured' if measured else 'an assumed'} {speed:g} times real time on each GPU"
        )
    used = min(len(ends_s), len(runs)) * devices
    heading = f"Time to train on {used} x GPU: {_about(max(ends_s))}, plus validation and scoring"
    lines.append("A long training prints what remains, at its true pace, after its first steps.")
    slower = [] if gpus else ["No GPU is used here, so training will take very much longer."]
    return "\n".join([heading, *lines, *slower])


def _models_gb(runs: Sequence[TrainSettings], costs: Costs) -> float:
    """Every model, and the working files of as many as can be in training at once."""
    sized = [
        (4e-3 * cost.million_parameters, run) for run in runs if (cost := _cost_of(run, costs))
    ]
    working_gb = (gb * (_WORKING_COPIES + run.trainer.average) for gb, run in sized)
    return sum(gb for gb, _ in sized) + sum(heapq.nlargest(len(gpus_for(runs)) or 1, working_gb))


def _cost_of(run: TrainSettings, costs: Costs) -> SystemCost | None:
    return costs.systems.get(run.out.name.partition("+")[0].partition("-seed")[0])


def _seconds(speech: Sequence[Speech]) -> Seconds:
    return sum(each.duration_s * each.weight for each in speech)


def _seconds_heard(speech: Sequence[Speech], run: TrainSettings) -> Seconds:
    """Over all epochs, of which the first may leave out the longer utterances."""
    trainer, heard_s = run.trainer, 0.0
    for epoch in range(math.ceil(trainer.epochs)):
        longest_s = min([trainer.longest_s, *trainer.length_curriculum[epoch : epoch + 1]])
        heard = [s for s in speech if s.split in TRAINING_SPLITS and s.duration_s <= longest_s]
        heard_s += _seconds(heard) * min(trainer.epochs - epoch, 1)
    return heard_s


def _about(seconds: Seconds) -> str:
    if seconds < 60:
        return "under a minute"
    return f"about {seconds / 60:.0f} min" if seconds < 3600 else f"about {seconds / 3600:.1f} h"
