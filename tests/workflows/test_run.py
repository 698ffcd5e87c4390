import csv
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import yaml

from avalign.cli.main import main
from avalign.corpora.lrs import read_lrs2
from avalign.data.store import Store
from avalign.decoding.settings import DecodeSettings
from avalign.errors import AvalignError
from avalign.models.network import Network
from avalign.reports import ablation
from avalign.workflows import run, run_jobs
from avalign.workflows import run_language_model as recipe_lm
from avalign.workflows.output_folder import claimed
from avalign.workflows.run_estimate import (
    Speech,
    disk_estimate,
    sample_speech,
    training_estimate,
)
from avalign.workflows.run_settings import Costs, SystemCost


@pytest.fixture
def systems_of(monkeypatch, tmp_path):
    """The training settings that a command line leads to."""

    def compose(*overrides):
        found = {}

        def stop(recipe, systems):
            found.update(systems)
            raise AvalignError("far enough")

        monkeypatch.setattr(run, "run", stop)
        assert main(["run", f"out={tmp_path}", *overrides]) == 1
        return found

    return compose


def test_a_study_trains_systems_by_seeds_and_resumes(
    synthetic_corpus, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(ablation, "_write_figures", lambda *_: [])
    command = [
        *("run", "recipe=lrs2", f"corpus.root={synthetic_corpus}", f"out={tmp_path}"),
        *("face=fixed", "face.size=48", "jobs=1", "limit=6", "trainer.epochs=1"),
        *("systems=[tiny+blind,tiny+no_au]", "+variants.blind=['model.video=null']"),
        *("noise.snr_db=[clean,0]", "video=[intact,absent]", "decode=greedy", "seed=[0,1]"),
    ]
    assert main(command) == 0
    printed, results = capsys.readouterr().out, (tmp_path / "results.csv").read_text()
    assert "Audio WER %" in printed and str(tmp_path / "ablation-test/report.html") in printed
    names = [f"tiny+{variant}{seed}" for variant in ("blind", "no_au") for seed in ("", "-seed1")]
    assert [row["model"] for row in csv.DictReader(results.splitlines())][::4] == names
    configs = [yaml.safe_load((tmp_path / name / "config.yaml").read_text()) for name in names]
    assert [config["seed"] for config in configs] == [0, 1, 0, 1]
    assert "tiny+no_au (2 seeds)" in (tmp_path / "ablation-test/tables/seeds.csv").read_text()

    monkeypatch.delattr(Network, "fuse")
    assert main(command) == 0
    assert capsys.readouterr().out == printed
    assert (tmp_path / "results.csv").read_text() == results


def test_the_grid_study_has_each_seeing_system_with_and_without_the_au_loss(systems_of):
    systems = systems_of("recipe=grid_study", "trainer.max_minutes=8", "model.video.size=24")
    assert {system.trainer.max_minutes for system in systems.values()} == {8}
    seeing = [name for name in systems if systems[name].model.video and "+" not in name]
    assert len(seeing) >= 6
    for name in seeing:
        assert systems[name].loss.action_units > 0 == systems[f"{name}+no_au"].loss.action_units
        assert systems[name].model == systems[f"{name}+no_au"].model


def test_each_lrs_system_has_a_twin_that_lacks_only_the_video(systems_of):
    systems = systems_of("recipe=lrs3")
    for family in ("paper", "conformer", "wav2vec2", "whisper"):
        seeing = systems.pop(f"lrs_{family}_av")
        blind = replace(seeing, model=replace(seeing.model, video=None))
        assert systems.pop(f"lrs_{family}_audio") == blind != seeing
        assert seeing.tokenizer.kind == "subwords" and seeing.trainer.average > 1
        assert 0 < len(seeing.trainer.length_curriculum) < seeing.trainer.epochs
    assert not systems


def test_a_rehearsal_is_short_unless_told_otherwise(systems_of):
    for more, epochs in (([], 2), (["trainer.epochs=5"], 5)):
        (system,) = systems_of("recipe=lrs2", "systems=lrs_paper_av", "limit=9", *more).values()
        assert system.trainer.epochs == epochs


def test_the_estimate_comes_before_any_work(synthetic_corpus, tmp_path, capsys):
    command = ["run", "recipe=lrs2", f"corpus.root={synthetic_corpus}", f"out={tmp_path}"]
    command += ["face=fixed", "systems=lrs_conformer_av"]
    assert main([*command, "dry_run=true"]) == 0
    estimate = capsys.readouterr().out
    assert "Disk: about" in estimate and "lrs_conformer_av: " in estimate
    assert main([*command, "trainer.nodes=2"]) == 2
    assert capsys.readouterr().err.startswith(estimate)
    assert not list(tmp_path.iterdir())


def test_the_estimate_follows_the_corpus_the_curriculum_and_the_gpus(
    systems_of, synthetic_corpus, synthetic_store
):
    store, sample = Store(synthetic_store), sample_speech(read_lrs2(synthetic_corpus, 12), None)
    larger = [replace(each, weight=each.weight * 1e5) for each in sample]
    true_gb = 1e5 * sum(path.stat().st_size for path in synthetic_store.glob("*.bin")) / 1e9
    disk = disk_estimate(larger, store.header, [], Costs(4.25, {}), synthetic_store)
    assert float(disk.split()[2]) == pytest.approx(true_gb, rel=0.03)

    hours = [Speech("train", 2, 1800), Speech("pretrain", 10, 720), Speech("test", 2, 1e6)]
    overrides = "trainer.epochs=3.5", "trainer.length_curriculum=[4]", "trainer.devices=2"
    (system,) = systems_of("recipe=grid", "systems=tiny", *overrides).values()
    runs = [replace(system, out=Path(name)) for name in ("a", "a+no_au", "a-seed1", "b")]
    # One short hour, then 2.5 epochs of all three, on two GPUs. The third run waits for a pair.
    times = training_estimate(hours, runs, Costs(4.25, {"a": SystemCost(1, 0.5)}), gpus=5)
    assert "4 x GPU: about 17.0 h" in times
    assert times.count("about 8.5 h") == times.count("a measured 0.5") == 3
    assert "b: about 1.0 h, for 8.5 h of speech at an assumed 4.25" in times


def test_the_language_model_is_learnt_and_tuned_again_only_after_a_change_and_not_for_whisper(
    systems_of, synthetic_store, tmp_path, monkeypatch
):
    calls, text = [], tmp_path / "more.txt"
    monkeypatch.setattr(recipe_lm, "train_language_model", lambda s, *_, **__: calls.append(s))
    monkeypatch.setattr(recipe_lm, "tune_language_model", lambda _, run, *__: calls.append(run))
    monkeypatch.setattr(recipe_lm, "is_tuned", lambda _, run: run in calls)
    systems = systems_of("recipe=lrs2", "systems=[lrs_paper_av,lrs_whisper_av]")
    ours, whisper = (replace(s, store=synthetic_store, out=tmp_path) for s in systems.values())
    plan, decode, folder = (
        recipe_lm.LanguageModelPlan(True, [text]),
        DecodeSettings(),
        tmp_path / "lm",
    )
    assert recipe_lm.tuned_decoding(plan, decode, [ours, whisper], folder) == decode
    for words, weights in (("first", "a"), ("first", "a"), ("second", "a"), ("second", "b")):
        text.write_text(words)
        (tmp_path / "weights.safetensors").write_text(weights)
        assert recipe_lm.tuned_decoding(plan, decode, [ours], folder).lm == folder
    assert calls == 2 * [[synthetic_store, text], str(tmp_path)]


def test_an_unknown_variant_is_wrong_usage(tmp_path, capsys):
    assert main(["run", "recipe=grid", f"out={tmp_path}", "systems=[grid_av+noau]"]) == 2
    assert "use no_au" in capsys.readouterr().err


@pytest.mark.parametrize("sets", [["2", "5", "7"], ["0,1", "2,3", "4,5"]])
def test_each_set_of_gpus_trains_one_run_at_a_time(sets, systems_of, tmp_path, monkeypatch):
    devices = len(sets[0].split(","))
    (system,) = systems_of("recipe=grid", "systems=tiny", f"trainer.devices={devices}").values()
    runs = [replace(system, out=tmp_path / str(n)) for n in range(6)]
    all_busy, busy, trained = threading.Barrier(3, timeout=60), set(), []

    def job(settings, gpu, cores):
        assert gpu not in busy
        busy.add(gpu)
        all_busy.wait()
        trained.append((settings, gpu))
        busy.remove(gpu)
        return "out of memory" if settings == runs[1] else None

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", ",".join(sets))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3 * devices)
    monkeypatch.setattr(run_jobs, "train_apart", job)
    with pytest.raises(AvalignError, match="1 of 6 runs failed; out of memory"):
        run_jobs.train_all(runs)
    assert sorted((settings for settings, _ in trained), key=lambda each: each.out) == runs
    assert sorted(gpu for _, gpu in trained) == sorted(2 * sets)


def test_a_job_trains_in_a_process_of_its_own(systems_of, synthetic_store, tmp_path):
    (system,) = systems_of("recipe=grid", "systems=tiny", "trainer.epochs=1").values()
    job = replace(system, store=synthetic_store, out=tmp_path / "run", limit=4)
    assert run_jobs.train_apart(job, gpu="", cores=1) is None
    assert (job.out / "weights.safetensors").is_file()
    assert "validation CER" in (job.out / "train.log").read_text()
    failure = run_jobs.train_apart(replace(job, seed=1), gpu="", cores=1)
    assert "train.log ends with status 1: " in failure and "seed was 0, now 1" in failure


def test_a_job_stops_when_the_command_that_started_it_has_gone(
    systems_of, synthetic_store, tmp_path
):
    (system,) = systems_of("recipe=grid", "systems=tiny", "trainer.epochs=1e6").values()
    job = run_jobs._SETTINGS.dump_json(replace(system, store=synthetic_store, out=tmp_path / "run"))
    ended = subprocess.run([sys.executable, "-m", run_jobs.__name__], input=job, timeout=120)
    assert ended.returncode == -signal.SIGTERM


def test_training_settings_may_be_any_path_or_a_mapping(systems_of):
    overrides = ["start_from.run=~/é/seed=0,model=tiny", "+trainer.rate_factors={gate:2,fusion:3}"]
    overrides += ["+model.video.pretrained=null", "language_model.texts=[my bücher.txt]"]
    blind, _ = systems_of("recipe=grid", *overrides).values()
    assert blind.start_from.run == Path.home() / "é/seed=0,model=tiny"
    assert (blind.trainer.rate_factors, blind.model.video) == ({"gate": 2, "fusion": 3}, None)


@pytest.fixture
def up_to_training(synthetic_corpus, tmp_path, monkeypatch):
    """Runs a recipe on a copy of the corpus, and returns the ids that it would train on."""
    corpus, out = shutil.copytree(synthetic_corpus, tmp_path / "corpus"), tmp_path / "out"
    command = ["run", "recipe=demo", f"corpus.root={corpus}", f"out={out}", "systems=demo_audio"]

    def go(*overrides):
        ids = set()

        def begin(runs):
            runs[0].out.mkdir(exist_ok=True)
            (runs[0].out / "config.yaml").touch()
            ids.update(entry.id for entry in Store(runs[0].store).split("train") if entry.samples)
            raise AvalignError("far enough")

        monkeypatch.setattr(run, "train_all", begin)
        assert main([*command, *overrides]) == 1
        return ids

    return go


def test_a_clip_that_failed_once_does_not_join_a_run_that_has_begun(up_to_training, tmp_path):
    first, second, *_ = sorted(tmp_path.glob("corpus/mvlrs_v1/main/train*/*.mp4"))
    first.rename(away := tmp_path / "away")
    begun_with = up_to_training()
    away.rename(first)
    assert len(begun_with) == 11 and up_to_training() == begun_with
    # Any other change is still taken in, for training to notice.
    second.with_suffix(".txt").write_text("Text: SOMETHING ELSE")
    assert len(up_to_training()) == 12


def test_an_unknown_noise_is_found_before_preparing(up_to_training, noise_root, tmp_path, capsys):
    assert not up_to_training(f"noise.root={noise_root}", "noise.types=[cafe]")
    assert "no noise 'cafe'" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_second_run_is_kept_out_of_the_whole_folder(up_to_training, tmp_path, capsys):
    with claimed(tmp_path / "out"):
        assert not up_to_training()
    assert "another avalign command" in capsys.readouterr().err
