"""With its models cached, no command so much as tries the network."""

import shutil
import socket
from contextlib import suppress
from pathlib import Path

import pytest

from avalign.cli.main import COMMANDS, main
from avalign.text.languages import language
from avalign.workflows import timing
from tests.correction.tiny import write_t5, write_text
from tests.faults.offline import offline
from tests.inference.tiny_hub_models import save_ctc_model

CTC, T5 = language("en").model, "google-t5/t5-small"
STUDY = "limit=3 noise.snr_db=[clean] video=[intact] decode=greedy"
SESSION = [
    "align talk.mp4 --no-video -o talk.json",
    "export talk.json -o talk.html",
    "chunk talk.mp4 talk.txt -o pieces --min-s 0.1 --min-score 0",
    "lm train book.txt -o lm",
    f"transcribe talk.mp4 --no-video --lm lm --corrector {T5}",
    "stream talk.mp4",
    f"correct --model {T5} talk.txt",
    "prepare corpus=lrs2 corpus.root=corpus face=fixed jobs=1 limit=3 store=store",
    "train experiment=grid_wav2vec2_audio store=store out=tuned trainer.epochs=1 "
    "model.fused_layers=1",
    f"evaluate model={CTC} store=store out=scores {STUDY}",
    f"ablate models=[tuned] store=store out=report {STUDY}",
    f"run recipe=demo systems=[demo_audio] trainer.epochs=1 corpus.root=corpus out=all {STUDY}",
]


@pytest.fixture
def workplace(synthetic_corpus, tmp_path, monkeypatch):
    """Untrained models lie in the hub's cache, under the default ones' names."""
    for name, save in {CTC: save_ctc_model, T5: write_t5}.items():
        repository = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        save(repository / "snapshots" / ("c" * 40))
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text("c" * 40)
    # The real T5 has one, though its tokenizer is read from the JSON.
    (repository / "snapshots" / ("c" * 40) / "spiece.model").touch()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("avalign.inference.align.check_agreement", lambda _: [])
    monkeypatch.setattr("avalign.reports.ablation._write_figures", lambda *_: [])
    monkeypatch.chdir(tmp_path)
    Path("corpus").symlink_to(synthetic_corpus)
    clip = min(synthetic_corpus.rglob("*.mp4"))
    shutil.copy(clip, "talk.mp4")
    shutil.copy(clip.with_suffix(".txt"), "talk.txt")
    write_text(Path("book.txt"))
    yield
    timing._load.cache_clear()
    timing._load_corrector.cache_clear()


def test_an_attempt_is_noticed():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        with pytest.raises(AssertionError), offline(), suppress(OSError):
            socket.create_connection(address)


def test_every_command(workplace):
    # The demo is `run` and `align` on a corpus that it draws.
    assert {line.split()[0] for line in SESSION} == COMMANDS.keys() - {"demo"}
    for line in SESSION:
        with offline():
            assert main(line.split()) == 0, line


def test_tracking_faces(face_model, workplace, tmp_path, monkeypatch):
    shutil.copy(face_model, tmp_path / "face_landmarker.task")
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path)
    monkeypatch.delenv("AVALIGN_FACE_MODEL")
    with offline():
        assert main(["align", "talk.mp4", "-o", "talk.json"]) == 0
    assert '"video"' in Path("talk.json").read_text()
