"""Measure `avalign stream`: its errors, its delay, its speed and its memory.

python tools/measure_live.py DATA/longform/printing.flac --text DATA/longform/printing.txt
python tools/measure_live.py DATA/longform/printing.flac --paced
python tools/measure_live.py DATA/longform/printing.flac --hours 1

The sound is piped into the command as WAV of unknown length. --text scores the words beside those
of `avalign transcribe`. --paced writes in real time, as a microphone does, and gives the delay by
the clock too. --hours loops the sound. Other flags, such as --model, go to both commands.
With ONEDNN_MAX_CPU_ISA=AVX2 set, a CPU works as one without bfloat16.
"""

import argparse
import json
import resource
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np

from avalign.files import read_text
from avalign.media.audio import read_audio
from avalign.scoring.error_rates import error_rates
from avalign.text.normaliser import normalise
from avalign.timeline import SAMPLE_RATE, Seconds, to_samples

_AVALIGN = [sys.executable, "-m", "avalign"]
_UNKNOWN = 0xFFFFFFFF
_WAV_HEADER = struct.pack(
    "<4sI8sIHHIIHH4sI",
    *(b"RIFF", _UNKNOWN, b"WAVEfmt ", 16, 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16),
    *(b"data", _UNKNOWN),
)
_WRITE_SAMPLES = 320
_MEMORY_READINGS = 12
# By then a paced run has caught up with what was written while its model loaded.
_WARM_S = 30.0


@dataclass
class Run:
    lines: list[dict[str, Any]] = field(default_factory=list)
    """As printed, with the seconds since the first sample was written as `clock`."""
    memory_mb: dict[Seconds, float] = field(default_factory=dict)

    @property
    def words(self) -> list[dict[str, Any]]:
        return [line for line in self.lines if "word" in line]


def run_stream(sound: np.ndarray, duration_s: Seconds, flags: list[str], paced: bool) -> Run:
    run, command = Run(), [*_AVALIGN, "stream", "-", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        began_s, due_s = time.monotonic(), duration_s / _MEMORY_READINGS / 2
        threading.Thread(target=_write, args=(process.stdin, sound, duration_s, paced)).start()
        for text in process.stdout:
            run.lines.append(line := json.loads(text) | {"clock": time.monotonic() - began_s})
            if line["emitted"] >= due_s:
                run.memory_mb[line["emitted"]] = _resident_mb(process.pid)
                due_s += duration_s / _MEMORY_READINGS
    if process.returncode or not run.words:
        sys.exit(f"avalign stream ended with status {process.returncode}, {len(run.words)} words")
    return run


def _write(pipe: IO[bytes], sound: np.ndarray, duration_s: Seconds, paced: bool) -> None:
    samples = (np.clip(sound, -1, 1) * 32767).round().astype("<i2")
    began_s, total = time.monotonic(), to_samples(duration_s)
    with suppress(BrokenPipeError), pipe:
        pipe.write(_WAV_HEADER)
        for first in range(0, total, _WRITE_SAMPLES):
            stop = min(first + _WRITE_SAMPLES, total)
            if paced:
                time.sleep(max(began_s + stop / SAMPLE_RATE - time.monotonic(), 0))
            pipe.write(samples[np.arange(first, stop) % len(samples)].tobytes())
            pipe.flush()


def _resident_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) * 1024 / 1e6


def report_timing(run: Run, duration_s: Seconds, paced: bool) -> None:
    _print_delays("in input", [word["emitted"] - word["end"] for word in run.words])
    if paced:
        warm = [word for word in run.words if word["end"] > min(_WARM_S, duration_s / 2)]
        _print_delays("by the clock", [word["clock"] - word["end"] for word in warm])
    else:
        first, last = run.lines[0], run.lines[-1]
        speed = (last["emitted"] - first["emitted"]) / (last["clock"] - first["clock"])
        print(f"speed: {speed:.1f} times real time, once loaded")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"CPU: {usage.ru_utime + usage.ru_stime:.0f} s for {duration_s:.0f} s, loading included")
    readings = (f"{mb:.0f} at {time_s / 60:.1f}" for time_s, mb in run.memory_mb.items())
    print(f"resident MB at minute: {', '.join(readings)}")


def _print_delays(kind: str, delays_s: list[Seconds]) -> None:
    median_s, high_s, worst_s = np.percentile(delays_s, [50, 95, 100])
    print(f"delay {kind}: median {median_s:.2f} s, 95% {high_s:.2f} s, worst {worst_s:.2f} s")


def report_errors(run: Run, media: Path, reference: str, flags: list[str]) -> None:
    offline = json.loads(subprocess.check_output([*_AVALIGN, "transcribe", media, *flags]))
    texts = {
        "stream": " ".join(word["word"] for word in run.words),
        "transcribe": " ".join(word["text"] for word in offline["words"]),
        "reference": reference,
    }
    for name, text in texts.items():
        words = normalise(text).split()
        doubled = [first for first, second in pairwise(words) if first == second]
        wer = error_rates([reference], [text]).wer
        print(f"{name}: WER {wer:.2f}%, {len(words)} words, twice in a row: {doubled}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("media", type=Path)
    parser.add_argument("--paced", action="store_true")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--text", type=Path)
    either.add_argument("--hours", type=float)
    options, flags = parser.parse_known_args()

    sound = read_audio(options.media)[:]
    duration_s = options.hours * 3600 if options.hours else len(sound) / SAMPLE_RATE
    run = run_stream(sound, duration_s, flags, options.paced)
    report_timing(run, duration_s, options.paced)
    if options.text:
        report_errors(run, options.media, read_text(options.text), flags)


if __name__ == "__main__":
    main()
