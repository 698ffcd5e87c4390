"""A training step of an audio-only Conformer, beside ESPnet's hybrid CTC/attention model.

Both have the same layers, widths and tokens, and get batches of the same sizes. A step is features,
SpecAugment, both losses, the backward pass, clipping and the optimiser. Ours is timed inside
`avalign train`, with its loader, its extra CTC loss on the lower layers, and Muon.
"""

import json
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import numpy as np

from tools.benchmark.costs import HERE, Row, Setting, self_timed

WARM_UP_STEPS = 2
SIZES = {
    "small": ["experiment=grid_audio", "trainer.batch_s=50", "steps=20"],
    "large": ["experiment=lrs_conformer_audio", "trainer.batch_s=60", "steps=4"],
}
ALIKE = ["trainer.length_curriculum=[]", "trainer.accumulate=1", "augment.trim_to_s=null"]


def compare(setting: Setting) -> Iterator[Row]:
    store, steps = _store(setting), setting.scratch / "steps.json"
    for size, overrides in SIZES.items():
        common = [sys.executable, "-m", __name__, steps, f"store={store}", *ALIKE, *overrides]
        common += [f"out={setting.scratch / 'run'}", f"trainer.device={setting.device}"]
        peer = [setting.peer_python, HERE / "training_step_peer.py", steps, setting.device]
        default = self_timed(*common)
        in_float32 = self_timed(*peer, "float32")
        job = f"A training step, {size}"
        yield Row(f"{job}, each at its defaults", "ESPnet", default, in_float32)
        exact = self_timed(*common, "trainer.precision=32-true")
        yield Row(f"{job}, both in float32", "ESPnet", exact, in_float32)
        yield Row(f"{job}, both in bfloat16", "ESPnet", default, self_timed(*peer, "bfloat16"))


def _store(setting: Setting) -> Path:
    from tools.make_large_store import made_up_words, make_large_store

    make_large_store(store := setting.scratch / "training_store", 600, made_up_words())
    sound = store / "sound.bin"
    np.random.default_rng(0).integers(-3000, 3000, sound.stat().st_size // 2, "<i2").tofile(sound)
    return store


class _Enough(BaseException):
    pass


def _time_our_steps(record: Path, overrides: list[str], steps: int) -> float:
    """Also writes the model's sizes and each batch's lengths to `record`, for the peer."""
    from avalign.cli.main import main
    from avalign.training.module import TrainingModule

    take_step, starts_s, batches = TrainingModule.training_step, [], []

    def timed_step(module: TrainingModule, shares: list) -> None:
        starts_s.append(time.perf_counter())
        if len(batches) == WARM_UP_STEPS + steps:
            model = asdict(module.network.settings)
            model["tokens"] = module.network.ctc_head.out_features
            record.write_text(json.dumps({"model": model, "batches": batches}))
            raise _Enough
        batches.append([shares[0].inputs.samples.tolist(), (shares[0].tokens > 0).sum(1).tolist()])
        take_step(module, shares)

    with patch.object(TrainingModule, "training_step", timed_step):
        try:
            sys.exit(main(["train", *overrides, "noise.types=[white]", "overwrite=true"]))
        except _Enough:
            return (starts_s[-1] - starts_s[WARM_UP_STEPS]) / steps


if __name__ == "__main__":
    [count] = [int(each.removeprefix("steps=")) for each in sys.argv if each.startswith("steps=")]
    given = [each for each in sys.argv[2:] if not each.startswith("steps=")]
    print(json.dumps({"seconds": _time_our_steps(Path(sys.argv[1]), given, count)}))
