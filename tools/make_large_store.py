"""Make a synthetic store as large as LRS2, in seconds and with next to no disk, and time it.

    python tools/make_large_store.py STORE [--clips 150000] [--text FILE]

The index is as real as can be: LRS2's shares of splits and mean durations, with a text and word
times for each utterance. The sound and the crops are sparse files, which read as silence and black.
Silence makes no babble, so give `avalign train` a noise.root.
"""

import argparse
import json
import resource
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np

from avalign.corpora.listing import sample_across_splits
from avalign.data.store import HEADER_FILE, INDEX_FILE, Entry, Header, IndexLine, Store, rows_in_use
from avalign.face.settings import CropSettings
from avalign.face.sighting import LANDMARK_COUNT
from avalign.timeline import SAMPLE_RATE
from avalign.versioned import write_versioned

# LRS2's clips in each split, and their mean length in seconds.
SPLITS = {
    "pretrain": (96_318, 7.3),
    "train": (45_839, 2.2),
    "val": (1_082, 2),
    "test": (1_243, 1.5),
}
FPS, WORDS_PER_S, LONGEST_S = 25, 2.9, 16


def make_large_store(folder: Path, clips: int, words: list[str]) -> None:
    folder.mkdir(parents=True)
    header = Header("synthetic", CropSettings(), LANDMARK_COUNT, complete=True)
    entries = plan_entries(clips, words)
    with (folder / INDEX_FILE).open("w") as index:
        index.writelines(json.dumps(asdict(IndexLine(e.id, "0", (e,)))) + "\n" for e in entries)
    for name, rows in rows_in_use(entries, header).items():
        with (folder / f"{name}.bin").open("wb") as array:
            array.truncate(rows * header.row_types()[name].itemsize)
    frames = np.array([entry.frames for entry in entries])
    since_start = np.arange(frames.sum()) - np.repeat(frames.cumsum() - frames, frames)
    (since_start / FPS).astype("<f4").tofile(folder / "times_s.bin")
    np.ones(frames.sum(), bool).tofile(folder / "found.bin")
    write_versioned(folder / HEADER_FILE, header, header.format)


def plan_entries(clips: int, words: list[str]) -> list[Entry]:
    rng = np.random.default_rng(0)
    sizes = np.array([size for size, _ in SPLITS.values()])
    splits = np.repeat(list(SPLITS), np.ceil(sizes / sizes.sum() * clips).astype(int)).tolist()
    entries, first_frame, samples_per_frame = [], 0, SAMPLE_RATE // FPS
    for number, split in enumerate(sample_across_splits(splits, str, clips)):
        duration_s = np.clip(rng.gamma(4, SPLITS[split][1] / 4), 0.6, LONGEST_S)
        frames, count = int(duration_s * FPS), max(int(duration_s * WORDS_PER_S), 1)
        start = int(rng.integers(len(words) - count))
        said, speaker = words[start : start + count], f"{number // 40:019}"
        timed = [(word, round(n / 3, 2), round(n / 3 + 0.3, 2)) for n, word in enumerate(said)]
        names = f"{split}/{speaker}/{number % 40:05}", split, speaker, " ".join(said)
        rows = first_frame * samples_per_frame, frames * samples_per_frame, first_frame, frames
        entries.append(Entry(*names, json.dumps(timed if split == "pretrain" else []), *rows))
        first_frame += frames
    return entries


def made_up_words() -> list[str]:
    rng = np.random.default_rng(0)
    letters = list("ETAOINSHRDLUCMFWYPVBGK")
    lexicon = ["".join(rng.choice(letters, rng.integers(2, 8))) for _ in range(40_000)]
    return [lexicon[rank % len(lexicon)] for rank in rng.zipf(1.2, 500_000)]


def measure(folder: Path, utterances: int = 3000) -> None:
    started_s = time.process_time()
    store = Store(folder)
    print(f"Opened {len(store.entries):,} utterances in {time.process_time() - started_s:.2f} s")
    for part in np.random.default_rng(0).integers(len(store.entries), size=(3, utterances // 3)):
        for number in part:
            store.example(store.entries[number])
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"Read {len(part)} more; peak memory {peak_mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", type=Path, help="made if it is not there, and timed if it is")
    parser.add_argument("--clips", type=int, default=150_000)
    parser.add_argument("--text", type=Path, help="where to take words from; default: made up")
    options = parser.parse_args()
    if options.store.exists():
        measure(options.store)
    else:
        words = options.text.read_text().upper().split() if options.text else made_up_words()
        make_large_store(options.store, options.clips, words)


if __name__ == "__main__":
    main()
