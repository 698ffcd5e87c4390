"""The parts of a store that separate jobs prepare, and joining them.

A shard is a store of its own under STORE/shards, so no two jobs write to one file.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from avalign.data.store import (
    HEADER_FILE,
    INDEX_FILE,
    Header,
    Store,
    check_alike,
    read_header,
    read_index,
)
from avalign.data.store_writer import StoreWriter
from avalign.errors import StoreError
from avalign.progress import with_progress
from avalign.workflows.output_folder import claimed, remove

Item = TypeVar("Item")

SHARDS_FOLDER = "shards"

_MOST_NAMED = 30


@dataclass(frozen=True)
class Shard:
    store: Path
    number: int
    """From 1 to `count`."""
    count: int

    @property
    def folder(self) -> Path:
        return self.store / SHARDS_FOLDER / f"{self.number}-of-{self.count}"

    @property
    def is_finished(self) -> bool:
        return (self.folder / HEADER_FILE).exists() and read_header(self.folder).complete

    def share(self, items: Sequence[Item]) -> Sequence[Item]:
        """A run of neighbours, so that joining keeps the corpus's order."""
        start, end = (len(items) * n // self.count for n in (self.number - 1, self.number))
        return items[start:end]


def shard_count(store: Path, stated: int | None) -> int | None:
    """Into how many the store is being split, by the user's word or by its folders."""
    folders = store.glob(f"{SHARDS_FOLDER}/[0-9]*-of-[0-9]*/")
    counts = {folder.name.rpartition("-")[2] for folder in folders}
    counts |= {str(stated)} if stated else set()
    if len(counts) > 1 or not all(map(str.isdecimal, counts)):
        raise StoreError(
            f"{store}: cannot have shards={' and shards='.join(sorted(counts))} at once; "
            f"keep to the number that it was begun with, or delete {store / SHARDS_FOLDER}"
        )
    return int(counts.pop()) if counts else None


def shards_to_join(store: Path, stated: int | None, header: Header) -> list[Shard]:
    """Every shard, if all are finished and alike; none if the store is not in shards."""
    count = shard_count(store, stated)
    was_joined = (store / HEADER_FILE).exists() and not (store / SHARDS_FOLDER).exists()
    if count is None or was_joined:
        return []
    shards = [Shard(store, number, count) for number in range(1, count + 1)]
    if missing := [str(shard.number) for shard in shards if not shard.is_finished]:
        named = ",".join(missing[:_MOST_NAMED]) + ("..." if len(missing) > _MOST_NAMED else "")
        raise StoreError(
            f"{store}: {len(missing)} of its {count} shards are missing or unfinished; "
            f"prepare them with -m shard={named} shards={count}, then join again"
        )
    for shard in shards:
        check_alike(shard.folder, header, "join with the settings that the shards were given")
    return shards


def join(shards: Sequence[Shard], writer: StoreWriter) -> None:
    """Each shard is emptied once it is safely copied, so joining needs room for only one more."""
    for shard in with_progress(shards, "Joining shards"):
        with claimed(shard.folder):
            if (shard.folder / INDEX_FILE).exists():
                source = Store(shard.folder)
                for line in read_index(shard.folder).values():
                    writer.copy(source, line)
                writer.sync()
                arrays = [f"{name}.bin" for name in source.header.row_types()]
                # Closes its files, which NFS and Windows cannot delete while they are open.
                del source
                remove(shard.folder, [INDEX_FILE, *arrays])


def remove_shards(store: Path) -> None:
    """In one step, since a kill between two shards would leave the others looking missing."""
    leaving = f".{SHARDS_FOLDER}.joined"
    remove(store, [leaving])
    (store / SHARDS_FOLDER).rename(store / leaving)
    remove(store, [leaving])
