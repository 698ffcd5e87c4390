"""The two steps that `avalign demo` adds to a recipe: making its corpus, and aligning a clip."""

import shutil
from pathlib import Path

from avalign.corpora.lrs import read_lrs2
from avalign.corpora.synthetic import render_corpus
from avalign.export.transcript import Transcript
from avalign.inference.align import align
from avalign.progress import console

CLIPS = {"train": 360, "val": 20, "test": 40}
FEW_CLIPS = {"train": 12, "val": 3, "test": 3}


def render_once(root: Path, clips: dict[str, int] = CLIPS) -> Path:
    if not root.exists():
        console.print("Rendering a synthetic corpus: a text-to-speech voice, and drawn mouths")
        # Under another name until it is whole, so that a rerun never trains on half of it.
        unfinished = root.with_name(f".{root.name}.partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        render_corpus(unfinished, clips)
        unfinished.rename(root)
    return root


def align_test_clip(corpus: Path, model: Path, stem: Path) -> tuple[Transcript, list[Path]]:
    clips = read_lrs2(corpus, longest_s=float("inf")).clips
    clip = next(clip for clip in clips if clip.utterances[0].split == "test")
    transcript = align(clip.media, clip.media.with_suffix(".txt"), model=model)
    files = [stem.with_suffix(suffix) for suffix in (".json", ".srt", ".html")]
    for path in files:
        transcript.save(path)
    return transcript, files
