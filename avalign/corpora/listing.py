"""What every corpus reader returns, and the splitting that they share."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from avalign.errors import AvalignError, CorpusError, UsageError
from avalign.files import read_text
from avalign.media.container import MEDIA_SUFFIXES
from avalign.progress import with_progress
from avalign.records import Clip, Skipped
from avalign.seeds import generator_for

Item = TypeVar("Item")

SPLITS = ("pretrain", "train", "val", "test", "unseen")
VALIDATION_SHARE = 0.05
TEST_SHARE = 0.10


@dataclass(frozen=True)
class Listing:
    """A corpus's clips. Their transcripts are read only when `clips` or `skipped` is asked for."""

    splits: Mapping[str, str]
    """By the clip's id."""
    read_clip: Callable[[str, str], Clip]
    """From a clip's id and split."""
    passed_over: Sequence[Skipped] = ()

    @property
    def clips(self) -> list[Clip]:
        return [each for each in self._outcomes if isinstance(each, Clip)]

    @property
    def skipped(self) -> list[Skipped]:
        return [*(each for each in self._outcomes if isinstance(each, Skipped)), *self.passed_over]

    def only(self, clip_ids: Iterable[str]) -> "Listing":
        return Listing({name: self.splits[name] for name in clip_ids}, self.read_clip)

    @cached_property
    def _outcomes(self) -> list[Clip | Skipped]:
        return [self._read(name) for name in with_progress(self.splits, "Reading transcripts")]

    def _read(self, clip_id: str) -> Clip | Skipped:
        try:
            return self.read_clip(clip_id, self.splits[clip_id])
        except (AvalignError, OSError) as error:
            return Skipped(clip_id, str(error))


def read_split_lists(
    lists: Mapping[str, Path], clip_id: Callable[[str, str], str] = lambda split, line: line
) -> dict[str, str]:
    """Each listed clip's split. `clip_id` finds the id in one line of a split's list."""
    splits: dict[str, str] = {}
    for split, path in lists.items():
        for line in filter(None, map(str.strip, read_text(path).splitlines())):
            name = clip_id(split, line.replace("\\", "/"))
            name = name.rpartition(".")[0] if name.lower().endswith(MEDIA_SUFFIXES) else name
            if splits.setdefault(name, split) != split:
                raise CorpusError(f"{path}: {name} is in {splits[name]} too; keep it in one split")
    return splits


def split_lists_in(*folders: Path) -> dict[str, Path]:
    paths = (folder / f"{split}.txt" for folder in reversed(folders) for split in SPLITS)
    return {path.stem: path for path in paths if path.is_file()}


def complete_splits(given: Mapping[str, str], found: Iterable[str], seed: int) -> dict[str, str]:
    """Fill in by seeded draw what the corpus leaves open.

    With no training list, the unlisted clips train. Validation is drawn from those, never from
    test clips; a test split is drawn only for a corpus that has no splits at all.
    """
    splits = dict(given)
    if "train" not in given.values():
        splits = dict.fromkeys(found, "train") | splits
    shares = {"val": VALIDATION_SHARE} if given else {"test": TEST_SHARE, "val": VALIDATION_SHARE}
    for split, share in shares.items():
        if split not in given.values():
            training = [name for name in splits if splits[name] == "train"]
            splits |= dict.fromkeys(hold_out(training, share, f"{split} {seed}"), split)
    return splits


def hold_out(names: Sequence[str], share: float, seed: object) -> set[str]:
    """About `share` of the names: at least one, never all. Adding names moves no others."""
    draws = {name: generator_for(seed, name).random() for name in names}
    count = max(1, sum(draw < share for draw in draws.values()))
    return set(sorted(draws, key=draws.__getitem__)[: min(count, max(len(draws) - 1, 0))])


def sample_across_splits(
    items: Sequence[Item], split_of: Callable[[Item], str], limit: int | None
) -> list[Item]:
    """The first `limit` items, taken from all splits in proportion, and one from each at least."""
    sizes, seen = Counter(map(split_of, items)), Counter[str]()
    if limit is not None and limit < len(sizes):
        raise UsageError(f"limit={limit} is too few for a clip from each of {len(sizes)} splits")
    places = []
    for item in items:
        places.append(seen[split_of(item)] / sizes[split_of(item)])
        seen[split_of(item)] += 1
    chosen = sorted(range(len(items)), key=places.__getitem__)[:limit]
    return [items[number] for number in sorted(chosen)]
