"""`avalign align` and `avalign.align`, beside float32 transformers with torchaudio's aligner."""

import json
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from tools.benchmark.costs import AVALIGN, HERE, Row, Setting, self_timed, whole_process

PEER = "transformers, torchaudio"
REPEATS, FILES = 3, 100


def compare(setting: Setting) -> Iterator[Row]:
    long, folder = _long_recording(setting), _short_recordings(setting)
    short = sorted(folder.glob("*.flac"))[0]
    peer, out = [setting.peer_python, HERE / "aligning_peer.py", setting.device], setting.scratch
    ours = [*AVALIGN, "align", "--device", setting.device]
    # Both sides read the model from the disk cache, and numba compiles only once after installing.
    whole_process(*ours, short)
    for job, media, output in (
        ("Aligning one sentence, command", short, out / "short.json"),
        ("Aligning 11 minutes, command", long, out / "long.json"),
        (f"Aligning {FILES} short files, command", folder, out / "timed"),
    ):
        cost = whole_process(*ours, media, "-o", output)
        yield Row(job, PEER, cost, whole_process(*peer, media))
        if setting.whisperx_python:
            whisperx = setting.whisperx_python, HERE / "whisperx_peer.py", setting.device
            yield Row(job, "WhisperX", cost, whole_process(*whisperx, media))
    for job, media in (("one sentence", short), ("a sonnet", _sonnet(setting))):
        call = self_timed(sys.executable, "-m", __name__, setting.device, media)
        yield Row(f"Aligning {job}, Python call", PEER, call, self_timed(*peer, media, "warm"))


def _long_recording(setting: Setting) -> Path:
    long = _joined([setting.data / "longform/printing.flac"] * REPEATS, setting.scratch / "long")
    table = (setting.data / "longform/printing.clips.tsv").read_text(encoding="utf-8")
    rows = [line.split("\t") for line in table.splitlines()[1:]]
    parts = [
        {"start": float(start) + shift_s, "end": float(end) + shift_s, "text": text}
        for shift_s in (repeat * float(rows[-1][1]) for repeat in range(REPEATS))
        for start, end, text in rows
    ]
    long.with_suffix(".parts").write_text(json.dumps(parts))
    return long


def _sonnet(setting: Setting) -> Path:
    return _joined([setting.data / "longform/sonnet1.mp3"], setting.scratch / "sonnet")


def _joined(recordings: list[Path], stem: Path) -> Path:
    """At 16 kHz, so that the peer need not resample."""
    import numpy as np

    from avalign.files import read_text
    from avalign.media.audio import read_audio
    from avalign.media.encode import write_sound

    write_sound(
        path := stem.with_suffix(".flac"), np.hstack([read_audio(r)[:] for r in recordings])
    )
    texts = [read_text(recording.with_suffix(".txt")) for recording in recordings]
    stem.with_suffix(".txt").write_text("\n\n".join(texts), encoding="utf-8")
    return path


def _short_recordings(setting: Setting) -> Path:
    (folder := setting.scratch / "short").mkdir()
    recordings = sorted(setting.data.glob("librispeech/*.flac"))
    for number in range(FILES):
        for suffix in (".flac", ".txt"):
            source = recordings[number % len(recordings)].with_suffix(suffix)
            shutil.copy(source, folder / f"{number:03}{suffix}")
    return folder


if __name__ == "__main__":
    import avalign

    model, media = avalign.load(device=sys.argv[1]), Path(sys.argv[2])
    for _ in range(2):
        started_s = time.perf_counter()
        avalign.align(media, media.with_suffix(".txt"), model=model)
    print(json.dumps({"seconds": time.perf_counter() - started_s}))
