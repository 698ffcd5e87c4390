import io
import json
import sys

import pytest

from avalign.cli.main import main
from avalign.training import corrector_loop
from tests.correction.tiny import write_t5, write_text


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corrector")
    text, base = write_text(folder / "text.txt"), write_t5(folder / "t5")
    trainer = ["trainer.precision=32-true", "trainer.head_learning_rate=0.02"]
    return ["train", "experiment=corrector", f"text={text}", f"pretrained={base}", *trainer]


def test_a_run_learns_from_made_and_real_pairs_and_corrects_line_for_line(
    command, tmp_path, capsys, monkeypatch
):
    pairs, run = tmp_path / "hypotheses.jsonl", tmp_path / "run"
    rows = [{"reference": "set red now", "hypothesis": f"set {w} now"} for w in ("rhed", "red")]
    pairs.write_text("\n".join(map(json.dumps, rows)))
    assert main([*command, f"out={run}", "trainer.steps=200", f"pairs=[{pairs}]"]) == 0
    assert not list(run.glob("*.pt"))
    capsys.readouterr()
    clean = "My sister will repair that boat for a week."
    raw = clean.replace("sister", "sister sister")
    lines = [raw, "", clean, " ".join([raw] * 12), "set rhed now"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\r\n".join(lines).encode())))
    assert main(["correct", "--model", str(run)]) == 0
    assert capsys.readouterr().out.split("\n") == [
        *(clean, "", clean, " ".join([clean] * 12), "Set red now", "")
    ]

    (run / "weights.safetensors").write_bytes(b"")
    assert main(["correct", "--model", str(run), str(pairs)]) == 1
    assert "restore it" in capsys.readouterr().err


def test_an_interrupted_run_ends_as_an_unbroken_one(command, tmp_path, monkeypatch, capsys):
    command = [*command, "trainer.steps=6", "trainer.batch_pairs=2"]
    assert main([*command, f"out={tmp_path / 'whole'}"]) == 0
    calls, losses = [], corrector_loop.losses

    def failing_once(*arguments):
        calls.append(None)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return losses(*arguments)

    monkeypatch.setattr(corrector_loop, "losses", failing_once)
    monkeypatch.setattr(corrector_loop, "_SAVE_EVERY_S", 0)
    assert [main([*command, f"out={tmp_path / 'broken'}"]) for _ in range(2)] == [130, 0]
    assert len(calls) == 7
    whole, broken = (tmp_path / name / "weights.safetensors" for name in ("whole", "broken"))
    assert whole.read_bytes() == broken.read_bytes()
    assert main([*command, f"out={tmp_path / 'broken'}", "seed=1"]) == 1
    assert "seed was 0, now 1" in capsys.readouterr().err


def test_the_clock_ends_a_run(command, tmp_path):
    assert main([*command, f"out={tmp_path}", "trainer.max_minutes=0.001"]) == 0
    assert json.loads((tmp_path / "training.json").read_bytes())["steps"] < 100


@pytest.mark.parametrize(
    ("content", "finding"),
    [(b"Too short.", "under 200 English words"), ("word ".encode("utf-16") * 300, "not UTF-8")],
    ids=["short", "utf-16"],
)
def test_unfit_text_is_refused_before_a_folder_is_made(command, tmp_path, capsys, content, finding):
    (tmp_path / "text.txt").write_bytes(content)
    assert main([*command, f"text={tmp_path / 'text.txt'}", f"out={tmp_path / 'run'}"]) == 1
    assert finding in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
