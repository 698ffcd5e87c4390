import os
import signal
from dataclasses import replace

import pytest

from avalign.cli.main import main
from avalign.data.store import Store
from avalign.errors import StoreError
from avalign.training.validation import ValidationSet
from tests.training.courses import settings_for


def test_whisper_validates_on_a_few_clips_at_once_and_on_none_that_it_cannot_hear(synthetic_store):
    store, settings = Store(synthetic_store), settings_for(experiment="lrs_whisper_audio")
    short, long = (replace(store.entries[0], samples=s) for s in (8000, 31 * 16_000))
    validation = ValidationSet(store, [long, *[short] * 100], {}, None, settings)
    assert [len(validation[n].texts) for n in range(len(validation))] == [40, 40, 20]
    with pytest.raises(StoreError, match="over the 30 s"):
        ValidationSet(store, [long], {}, None, settings)


def test_its_workers_go_on_when_the_scheduler_signals_them(synthetic_store, tmp_path, monkeypatch):
    batch, parent = ValidationSet.__getitem__, os.getpid()

    def signalled(validation, number):
        assert os.getpid() != parent
        os.kill(os.getpid(), signal.SIGTERM)
        return batch(validation, number)

    monkeypatch.setattr(ValidationSet, "__getitem__", signalled)
    short = ["limit=2", "trainer.epochs=1", "trainer.workers=1", "model.video=null"]
    command = ["train", "experiment=tiny", f"store={synthetic_store}", f"out={tmp_path}"]
    assert main([*command, *short]) == 0
