"""`avalign prepare`: from a raw corpus to a store."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import cast

from pydantic import NonNegativeInt, PositiveInt

from avalign.corpora.listing import Listing, sample_across_splits
from avalign.corpora.settings import CorpusSettings, read_corpus
from avalign.data.features import FeatureSettings, dimensions_in
from avalign.data.preparation import clip_fingerprint, missing_clips, prepare_clip
from avalign.data.store import HEADER_FILE, INDEX_FILE, Header, Store, check_alike, read_index
from avalign.data.store_writer import StoreWriter
from avalign.errors import AvalignError, CorpusError, StoreError, UsageError
from avalign.face.mouths import LANDMARK_COUNT, ensure_available
from avalign.face.settings import TOOLKITS, CropSettings, Detector
from avalign.files import write_json
from avalign.progress import console, with_progress
from avalign.records import Clip, Skipped
from avalign.reports.contact_sheet import draw_contact_sheet
from avalign.timeline import SAMPLE_RATE
from avalign.workflows.output_folder import claimed, refuse_foreign_files, remove
from avalign.workflows.processes import in_processes, usable_cores
from avalign.workflows.shards import Shard, join, remove_shards, shard_count, shards_to_join
from avalign.workflows.targets import FROM_LANDMARKS, add_targets, check_target_source

REPORT_FILE = "report.json"
CONTACT_SHEET_FILE = "contact_sheet.png"

_MOST_DROPPED = 0.1


@dataclass(frozen=True)
class PrepareSettings:
    corpus: CorpusSettings
    face: CropSettings
    store: Path
    targets: str | None
    """Where else to take Action Unit targets from: "landmarks", or a folder of OpenFace CSVs."""
    limit: PositiveInt | None
    jobs: PositiveInt | None
    overwrite: bool
    features: FeatureSettings = field(default_factory=FeatureSettings)
    shard: NonNegativeInt | None = None
    """As with the file commands' --shard, 0 stands for the last, so either way to count works."""
    shards: PositiveInt | None = None

    def __post_init__(self) -> None:
        if self.shard is not None and (self.shards is None or self.shard > self.shards):
            raise UsageError(f"shard={self.shard} needs shards=N, with N at least {self.shard}")
        if self.features.fps and not self.features.root:
            raise UsageError("features.fps= needs features.root=DIR")

    @property
    def own_shard(self) -> Shard | None:
        if self.shard is None or self.shards is None:
            return None
        return Shard(self.store, self.shard or self.shards, self.shards)


@dataclass(frozen=True)
class PrepareReport:
    clips: int
    skipped: list[Skipped]
    au_coverage: float
    face_coverage: float
    hours: float
    utterances: dict[str, int]
    faceless: list[str]
    """Utterances that were kept although no face was found in them."""
    without_targets: list[Skipped]
    """Clips for which `targets` gave nothing."""


def prepare(settings: PrepareSettings) -> PrepareReport:
    """Join the store's shards, and add whatever it then lacks. Failed clips are tried again."""
    listing = _read_listing(settings)
    clips = _sample(listing, settings.limit)
    header = header_for(settings, clips)
    with claimed(settings.store):
        shards = shards_to_join(settings.store, settings.shards, header)
        _clear_or_check(settings.store, header, settings.overwrite)
        unlisted = _unlisted(settings.store, listing)
        with StoreWriter(settings.store, header) as writer:
            if shards:
                join(shards, writer)
                remove_shards(settings.store)
                unlisted = _unlisted(settings.store, listing)
            for name in sorted(unlisted):
                console.print(f"Dropping {name}, which the corpus no longer has.")
                writer.drop(name)
            report = _fill(writer, clips, listing.skipped, settings)
    if not report.clips:
        raise CorpusError(f"no clip could be prepared; the first says: {report.skipped[0].reason}")
    return report


def prepare_shard(settings: PrepareSettings, shard: Shard) -> PrepareReport:
    """One share of the clips that the store lacks. It reads no other share's transcripts."""
    shard_count(shard.store, shard.count)
    whole = _read_listing(settings)
    chosen = (
        [clip.id for clip in _sample(whole, settings.limit)] if settings.limit else whole.splits
    )
    listing = whole.only(shard.share(list(chosen)))
    clips = listing.clips
    header = header_for(settings, clips or whole.clips)
    if (shard.store / INDEX_FILE).exists() and not settings.overwrite:
        _clear_or_check(shard.store, header, overwrite=False)
        clips = missing_clips(read_index(shard.store), clips, settings.features)
    # CSVs are quick to read, and only the join can tell which of their names are ambiguous.
    tracked = settings.targets if settings.targets == FROM_LANDMARKS else None
    with claimed(shard.folder):
        _clear_or_check(shard.folder, header, settings.overwrite)
        with StoreWriter(shard.folder, header) as writer:
            own = replace(settings, store=shard.folder, targets=tracked)
            return _fill(writer, clips, listing.skipped, own)


def _read_listing(settings: PrepareSettings) -> Listing:
    check_target_source(settings.targets, settings.corpus.name, settings.features)
    listing = read_corpus(settings.corpus)
    if not listing.splits and not listing.passed_over:
        raise CorpusError(f"{settings.corpus.root}: its split lists name no clips")
    return listing


def _sample(listing: Listing, limit: int | None) -> list[Clip]:
    return sample_across_splits(listing.clips, lambda clip: clip.utterances[0].split, limit)


def header_for(settings: PrepareSettings, clips: list[Clip]) -> Header:
    corpus, crop = settings.corpus.name, settings.face
    if settings.features.root:
        paths = filter(None, map(settings.features.file_of, clips))
        crop = CropSettings("features", dimensions_in(paths))
    else:
        if corpus in TOOLKITS:
            # Recorded by name, so that a model of these crops never takes a whole face for one.
            crop = CropSettings(cast(Detector, corpus), crop.size, crop.box)
        ensure_available(crop)
    return Header(corpus, crop, LANDMARK_COUNT, complete=False)


def _fill(
    writer: StoreWriter, clips: list[Clip], unread: list[Skipped], settings: PrepareSettings
) -> PrepareReport:
    jobs = settings.jobs or usable_cores()
    skipped = unread + _add_clips(writer, clips, settings.features, jobs)
    kept = [clip for clip in clips if writer.lines[clip.id].fingerprint]
    without_targets = add_targets(settings.store, kept, settings.targets, jobs)
    writer.finish()
    store = Store(settings.store)
    clip_count = sum(line.fingerprint is not None for line in writer.lines.values())
    report = _report(store, clip_count, skipped, without_targets)
    write_json(settings.store / REPORT_FILE, asdict(report))
    draw_contact_sheet(store, settings.store / CONTACT_SHEET_FILE)
    return report


def _clear_or_check(folder: Path, header: Header, overwrite: bool) -> None:
    arrays = [f"{name}.bin" for name in header.row_types()]
    own_files = [INDEX_FILE, *arrays, REPORT_FILE, CONTACT_SHEET_FILE, HEADER_FILE]
    if not (folder / HEADER_FILE).exists():
        refuse_foreign_files(folder, own_files)
    elif overwrite:
        remove(folder, own_files)
    else:
        check_alike(folder, header, "use another store, or overwrite=true")


def _unlisted(folder: Path, listing: Listing) -> set[str]:
    """The stored clips that the corpus no longer has. Many of them mean the wrong corpus.root."""
    lines = read_index(folder) if (folder / INDEX_FILE).exists() else {}
    stored = {name for name, line in lines.items() if line.entries}
    unlisted = stored - {clip.id for clip in listing.clips}
    if len(unlisted) > max(_MOST_DROPPED * len(stored), 1):
        raise StoreError(
            f"{folder}: holds {len(unlisted)} clips, such as {min(unlisted)}, that the corpus no "
            "longer has with a transcript; check corpus.root, or start anew with overwrite=true"
        )
    return unlisted


def _add_clips(
    writer: StoreWriter, clips: list[Clip], features: FeatureSettings, jobs: int
) -> list[Skipped]:
    missing = missing_clips(writer.lines, clips, features)
    job = partial(prepare_clip, crop=writer.header.crop, features=features)
    skipped = []
    for clip, outcome in with_progress(in_processes(job, missing, jobs), "Preparing", len(missing)):
        if isinstance(outcome, AvalignError):
            writer.add_failure(clip)
            skipped.append(Skipped(clip.id, str(outcome)))
        else:
            writer.add(clip, clip_fingerprint(clip, features), outcome)
    return skipped


def _report(
    store: Store, clips: int, skipped: list[Skipped], without_targets: list[Skipped]
) -> PrepareReport:
    entries = [entry for entry in store.entries if entry.samples]
    found = {entry.id: int(store.rows("found", entry).sum()) for entry in entries}
    return PrepareReport(
        clips=clips,
        skipped=sorted(skipped, key=lambda clip: clip.id),
        au_coverage=store.au_coverage(entries),
        face_coverage=sum(found.values()) / max(sum(entry.frames for entry in entries), 1),
        hours=sum(entry.samples for entry in entries) / SAMPLE_RATE / 3600,
        utterances=dict(Counter(entry.split for entry in entries)),
        faceless=[name for name, frames in found.items() if not frames],
        without_targets=without_targets,
    )
