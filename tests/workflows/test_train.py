import csv
import json
import os
import shutil
import signal

import pytest
import torch
import yaml
from safetensors.torch import load_file

from avalign.cli.main import main
from avalign.training.module import TrainingModule


def train(store, out, *overrides):
    return main(["train", "experiment=tiny", f"store={store}", f"out={out}", *overrides])


def report(run):
    return json.loads((run / "training.json").read_text())


def logged(run, name):
    rows = [
        r
        for f in sorted(run.glob("logs/*/metrics.csv"))
        for r in csv.DictReader(f.read_text().splitlines())
    ]
    return [float(row[name]) for row in rows if row.get(name)]


def edited_copy(store, folder, edit):
    """A copy of the store, with `edit` applied to each entry of its index."""
    shutil.copytree(store, folder)
    lines = [json.loads(line) for line in (folder / "index.jsonl").read_text().splitlines()]
    for line in lines:
        edit(line["entries"][0])
    (folder / "index.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


def same_weights(first, second):
    ours, theirs = (load_file(run / "weights.safetensors") for run in (first, second))
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


def test_training_learns_logs_and_keeps_its_best_model(synthetic_store, noise_root, tmp_path):
    budget = ["trainer.epochs=35", "trainer.batch_s=14", "trainer.learning_rate=0.01"]
    assert (
        train(
            synthetic_store, tmp_path, *budget, "trainer.validations=3", f"noise.root={noise_root}"
        )
        == 0
    )
    for loss in ("ctc", "attention", "lip_ctc", "action_units"):
        assert logged(tmp_path, f"train/{loss}")[-1] < 0.9 * logged(tmp_path, f"train/{loss}")[0]
    assert len(logged(tmp_path, "val/cer")) == 3
    assert report(tmp_path)["best"]["cer"] == pytest.approx(min(logged(tmp_path, "val/cer")))
    assert list(tmp_path.glob("logs/tensorboard/events.*"))


def by_signal():
    os.kill(os.getpid(), signal.SIGTERM)


def with_no_warning():
    raise KeyboardInterrupt


STAGED = [
    *("trainer.batch_s=6", "trainer.validations=3", "model.dropout=0.1", "trainer.average=2"),
    *("trainer.lips_alone=0.1", "+trainer.frozen_until.fusion=0.6", "limit=8"),
]


@pytest.mark.parametrize("die", [by_signal, with_no_warning])
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(
    synthetic_store, tmp_path, monkeypatch, die
):
    steps, step = [], TrainingModule.training_step

    def step_and_die_once(module, batch):
        steps.append(module.global_step)
        if len(steps) == 6:
            die()
        return step(module, batch)

    # Every validation then counts as the best, so the mean of two checkpoints is what is kept.
    monkeypatch.setattr("avalign.training.keeper.Keeper._is_best", lambda *_: True)
    assert train(synthetic_store, tmp_path / "unbroken", *STAGED) == 0
    monkeypatch.setattr(TrainingModule, "training_step", step_and_die_once)
    assert train(synthetic_store, tmp_path / "resumed", *STAGED) == 1
    assert train(synthetic_store, tmp_path / "resumed", *STAGED) == 0
    assert 0 < steps[6] <= 6
    assert report(tmp_path / "resumed")["best"] == report(tmp_path / "unbroken")["best"]
    assert same_weights(tmp_path / "resumed", tmp_path / "unbroken")


def test_a_run_that_dies_after_its_last_step_takes_no_other(
    synthetic_store, tiny_av_run, tmp_path, monkeypatch
):
    with monkeypatch.context() as dying:
        dying.setattr("avalign.training.keeper.Keeper.on_train_end", lambda *_: with_no_warning())
        assert train(synthetic_store, tmp_path) == 1
    assert train(synthetic_store, tmp_path) == 0
    assert report(tmp_path)["steps"] == report(tiny_av_run)["steps"]
    assert same_weights(tmp_path, tiny_av_run)


def test_a_damaged_checkpoint_is_named(synthetic_store, tiny_av_run, tmp_path, capsys):
    run = shutil.copytree(tiny_av_run, tmp_path / "run")
    (run / "training.json").rename(run / "last.ckpt")
    assert train(synthetic_store, run) == 1
    assert "last.ckpt: damaged" in capsys.readouterr().err


def test_the_average_is_the_mean_of_the_best_checkpoints(synthetic_store, tmp_path, monkeypatch):
    weights, cers = [], iter([50, 90, 60, 70, 40])

    def note_the_weights(keeper, _):
        weights.append(keeper._module.network.ctc_head.weight.detach().clone())
        return {"cer": next(cers), "wer_clean": 0}

    monkeypatch.setattr("avalign.training.keeper.Keeper._validate", note_the_weights)
    settings = ["trainer.validations=4", "trainer.average=3", "trainer.batch_s=10"]
    assert train(synthetic_store, tmp_path, *settings) == 0
    kept = load_file(tmp_path / "weights.safetensors")["ctc_head.weight"]
    torch.testing.assert_close(kept, (weights[0] + weights[2] + weights[3]) / 3)
    assert report(tmp_path)["best"]["averaged"] == 3
    assert not (tmp_path / "snapshots").exists()


def test_parts_of_another_run_are_taken_and_can_stay_frozen(synthetic_store, tiny_av_run, tmp_path):
    taken = [f"start_from.run={tiny_av_run}", "start_from.parts=[lip_front_end,video_encoder]"]
    settings = ["+trainer.frozen_until.lip_front_end=1", "+trainer.rate_factors.video_encoder=1e-3"]
    assert train(synthetic_store, tmp_path, "seed=1", *taken, *settings) == 0
    ours, theirs = (load_file(run / "weights.safetensors") for run in (tmp_path, tiny_av_run))

    def moved(part):
        return max((ours[n] - theirs[n]).abs().max() for n in ours if n.startswith(part))

    assert moved("lip_front_end") == 0 < moved("video_encoder") < 1e-4
    assert moved("audio_encoder") > 0.1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["start_from.parts=[lips]"], "has no part 'lips'"),
        (["model.width=16"], "differs in shape"),
        (["+trainer.frozen_until.ears=1"], "has no part 'ears'"),
    ],
)
def test_parts_that_do_not_fit_are_refused_before_a_folder_is_made(
    synthetic_store, tiny_av_run, tmp_path, capsys, overrides, message
):
    assert train(synthetic_store, tmp_path / "run", f"start_from.run={tiny_av_run}", *overrides)
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_a_run_from_before_a_setting_existed_is_still_its_own(
    synthetic_store, tiny_av_run, tmp_path
):
    run = shutil.copytree(tiny_av_run, tmp_path / "run")
    config = yaml.safe_load((run / "config.yaml").read_text())
    del config["start_from"], config["trainer"]["average"], config["model"]["streaming"]
    (run / "config.yaml").write_text(yaml.safe_dump(config))
    assert train(synthetic_store, run) == 0
    assert train(synthetic_store, run, "trainer.average=2") == 1


def test_reference_word_times_and_test_clips_play_no_part(synthetic_store, tiny_av_run, tmp_path):
    def blind(entry):
        entry["word_times"] = "[]"
        if entry["split"] == "test":
            entry.update(text="zzz", first_sample=0, first_frame=0)

    assert train(edited_copy(synthetic_store, tmp_path / "store", blind), tmp_path / "run") == 0
    assert same_weights(tmp_path / "run", tiny_av_run)


def test_an_utterance_too_short_for_its_text_is_reported(synthetic_store, tmp_path):
    crowded = []

    def crowd_one(entry):
        if entry["split"] == "train" and not crowded:
            entry["text"] *= 20
            crowded.append(entry["id"])

    assert train(edited_copy(synthetic_store, tmp_path / "store", crowd_one), tmp_path / "run") == 3
    [left_out] = report(tmp_path / "run")["left_out"]
    assert left_out["id"] == crowded[0]
    assert "too short for its text" in left_out["reason"]


def test_the_action_unit_loss_needs_targets(synthetic_corpus, tmp_path, capsys):
    store = tmp_path / "store"
    corpus = ["corpus=lrs2", f"corpus.root={synthetic_corpus}", "face=fixed", "limit=5", "jobs=1"]
    assert main(["prepare", *corpus, f"store={store}"]) == 0
    assert train(store, tmp_path / "run") == 1
    assert "no Action Unit targets" in capsys.readouterr().err
    assert train(store, tmp_path / "run", "loss.action_units=0") == 0


def test_a_finished_run_is_replaced_only_on_request(synthetic_store, tiny_av_run, tmp_path, capsys):
    run = shutil.copytree(tiny_av_run, tmp_path / "run")
    assert train(synthetic_store, run) == 0
    assert train(synthetic_store, run, "seed=1") == 1
    assert "seed was 0, now 1" in capsys.readouterr().err
    assert same_weights(run, tiny_av_run)
    assert train(synthetic_store, run, "seed=1", "overwrite=true") == 0
    assert not same_weights(run, tiny_av_run)


def test_a_run_does_not_pass_for_one_with_other_noise(
    synthetic_store, tiny_av_run, noise_root, capsys
):
    assert train(synthetic_store, tiny_av_run, f"noise.root={noise_root}") == 1
    assert "clips, noise or text differ" in capsys.readouterr().err


def test_the_clock_ends_a_run_with_a_usable_model(synthetic_store, tmp_path):
    assert train(synthetic_store, tmp_path, "trainer.epochs=1e6", "trainer.max_minutes=0.01") == 0
    assert report(tmp_path)["best"]["step"] == report(tmp_path)["steps"] < 1000


@pytest.mark.parametrize(
    "overrides",
    [
        ["model.audio=null", "tokenizer.kind=subwords", "tokenizer.size=40"],
        ["trainer.optimiser=adamw", "trainer.precision=bf16-mixed", "loss.attention=0"],
    ],
    ids=["lips and subwords", "adamw without a decoder"],
)
def test_variants_train_and_transcribe(synthetic_corpus, synthetic_store, tmp_path, overrides):
    short = ["trainer.epochs=1", "trainer.validations=1", "limit=4"]
    assert train(synthetic_store, tmp_path / "run", *short, *overrides) == 0
    clip, out = next(synthetic_corpus.rglob("*.mp4")), tmp_path / "out.json"
    assert main(["transcribe", str(clip), "--model", str(tmp_path / "run"), "-o", str(out)]) == 0
    assert json.loads(out.read_text())["model"] == str(tmp_path / "run")
