"""The engine that `evaluate` and `ablate` share: its numbers, its plan and its cache."""

import csv
import json
import shutil
from collections import Counter
from dataclasses import replace

import jiwer
import numpy as np
import pytest

from avalign.cli.main import main
from avalign.data.conditions import Condition, Sound
from avalign.data.noise_bank import NoiseBank
from avalign.data.stimuli import Stimuli
from avalign.data.store import Store
from avalign.inference.loading import load
from avalign.inference.search import DecodeSettings
from avalign.inference.trained import TrainedRecogniser
from avalign.media.encode import write_sound
from avalign.models.network import Network
from avalign.text.normaliser import normalise
from avalign.workflows import ablation_cache
from avalign.workflows.ablation_plan import NoiseConditions, cross, plan_study
from avalign.workflows.evaluate import EvaluateSettings, evaluate

VIDEOS = ["intact", "frozen", "absent"]


@pytest.fixture
def settings(tiny_av_run, synthetic_store, noise_root, tmp_path):
    """Three sounds, counting seeds, by three videos."""
    return EvaluateSettings(
        model=str(tiny_av_run),
        store=synthetic_store,
        split="test",
        out=tmp_path / "out",
        noise=NoiseConditions(noise_root, ["babble"], ["clean", "0"]),
        video=VIDEOS,
        decode=DecodeSettings("greedy"),
        seed=[0, 1],
        word_times=False,
        jobs=1,
    )


@pytest.fixture
def passes(monkeypatch):
    """Counts the batches that go through each part of a network."""
    counts = Counter()
    for name in ("hear", "see", "fuse"):

        def counted(*arguments, name=name, method=getattr(Network, name)):  # noqa: B008
            counts[name] += 1
            return method(*arguments)

        monkeypatch.setattr(Network, name, counted)
    return counts


def lines_of(out):
    return [json.loads(line) for line in (out / "hypotheses.jsonl").read_text().splitlines()]


def rows_of(out):
    return list(csv.DictReader((out / "results.csv").read_text().splitlines()))


def test_reused_encodings_give_what_each_utterance_gives_alone(settings, passes):
    evaluate(settings)
    assert passes == {"hear": 3, "see": 3, "fuse": 9}

    store, model = Store(settings.store), load(settings.model)
    stimuli = Stimuli(store, "test", NoiseBank(settings.noise.root, None, store), None)
    entries, lines = {entry.id: entry for entry in stimuli.entries}, lines_of(settings.out)
    assert len({line["hypothesis"] for line in lines}) > 4
    for line in lines:
        draw = Condition(Sound(line["noise"], line["snr_db"], line["seed"]), line["video"])
        example = stimuli.example(entries[line["id"]], draw)
        ((text, _),) = model.recognise_batch([example], settings.decode)
        assert normalise(text) == line["hypothesis"]


def test_results_pool_the_saved_hypotheses_over_seeds(settings):
    evaluate(settings)
    rows, lines = rows_of(settings.out), lines_of(settings.out)
    assert (
        " ".join(rows[0]) == "model split noise snr_db video utterances words wer cer boundary_ms"
    )
    assert len(rows) == 6 and len(lines) == 9 * 4
    for row in rows:
        own = [x for x in lines if (x["snr_db"], x["video"]) == (row["snr_db"], row["video"])]
        texts = [x["reference"] for x in own], [x["hypothesis"] for x in own]
        assert float(row["wer"]) == pytest.approx(100 * jiwer.wer(*texts), abs=0.006)
        assert float(row["cer"]) == pytest.approx(100 * jiwer.cer(*texts), abs=0.006)
        assert row["utterances"] == "4"


def test_an_audio_only_model_hears_each_sound_once(settings, tiny_audio_run, passes):
    evaluate(replace(settings, model=str(tiny_audio_run)))
    assert passes["fuse"] == 3 and len(rows_of(settings.out)) == 6


def test_only_what_changed_is_computed_again(settings, tiny_audio_run, passes, tmp_path):
    def work(**changes):
        passes.clear()
        evaluate(replace(settings, **changes))
        return passes["fuse"]

    assert work() == 9
    first = lines_of(settings.out)
    assert work() == 0 and lines_of(settings.out) == first
    assert work(limit=2) == 0
    assert work(video=["reversed", "intact"]) == 3
    assert work(seed=[1, 2]) == 3
    assert work(video=["intact"], decode=DecodeSettings("joint", beam=1), limit=1) == 3

    moved = shutil.copytree(settings.model, tmp_path / "moved")
    assert work(model=str(moved)) == 0
    shutil.copytree(tiny_audio_run, moved, dirs_exist_ok=True)
    assert work(model=str(moved)) == 3

    noise = shutil.copytree(settings.noise.root, tmp_path / "noise")
    assert work(noise=replace(settings.noise, root=noise)) == 0
    write_sound(noise / "test/babble.wav", np.linspace(-0.5, 0.5, 80_000, dtype=np.float32))
    assert work(noise=replace(settings.noise, root=noise)) == 6

    store = shutil.copytree(settings.store, tmp_path / "store")
    assert work(store=store) == 0
    (store / "crops.bin").write_bytes((store / "crops.bin").read_bytes()[::-1])
    assert work(store=store) == 9
    assert work(overwrite=True) == 9


def test_forked_processes_give_the_results_of_one(settings, tmp_path):
    settings = replace(settings, word_times=True, decode=DecodeSettings(beam=2))
    evaluate(settings)
    evaluate(replace(settings, jobs=3, out=tmp_path / "forked"))
    assert lines_of(tmp_path / "forked") == lines_of(settings.out)


def test_a_killed_sweep_resumes(settings, passes, monkeypatch, tmp_path):
    monkeypatch.setattr(ablation_cache, "_BATCH_S", 0.1)
    settings = replace(settings, limit=2)
    evaluate(replace(settings, out=tmp_path / "whole"))
    passes.clear()

    def read(*arguments, method=TrainedRecogniser.read):
        if passes["fuse"] == 12:
            raise KeyboardInterrupt
        return method(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TrainedRecogniser, "read", read)
        evaluate(settings)
    assert not (settings.out / "results.csv").exists()
    torn = max(settings.out.glob("cache/*/*.jsonl"), key=lambda path: path.read_text().count("\n"))
    torn.write_bytes(torn.read_bytes()[:-9])

    passes.clear()
    evaluate(settings)
    assert passes["fuse"] == 18 - 9 + 1
    assert lines_of(settings.out) == lines_of(tmp_path / "whole")


def test_a_clip_that_failed_counts_as_deletions_and_untimed_words(settings, tmp_path):
    store = shutil.copytree(settings.store, tmp_path / "store")
    clips = [json.loads(line) for line in (store / "index.jsonl").read_text().splitlines()]
    failed = next(c["entries"][0] for c in clips if c["entries"][0]["split"] == "test")
    failed |= {"samples": 0, "frames": 0, "word_times": '[["red", 0.1, 0.4]]'}
    (store / "index.jsonl").write_text("".join(json.dumps(clip) + "\n" for clip in clips))
    clean = NoiseConditions(None, None, ["clean"])
    evaluate(replace(settings, store=store, noise=clean, video=["intact"], word_times=True))

    lines, (row,) = {line["id"]: line for line in lines_of(settings.out)}, rows_of(settings.out)
    assert lines[failed["id"]]["hypothesis"] == "" and row["utterances"] == "4"
    assert lines[failed["id"]]["boundary_errors_ms"] == [200, 200]
    errors_ms = [error for line in lines.values() for error in line["boundary_errors_ms"]]
    assert len(errors_ms) > 20
    assert float(row["boundary_ms"]) == pytest.approx(np.mean(errors_ms), abs=0.06)


def test_someone_elses_results_are_not_replaced(tiny_av_run, synthetic_store, tmp_path, capsys):
    (tmp_path / "results.csv").write_text("mine")
    given = [f"model={tiny_av_run}", f"store={synthetic_store}", f"out={tmp_path}"]
    assert main(["evaluate", *given]) == 1
    assert "would be replaced" in capsys.readouterr().err
    assert (tmp_path / "results.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("override", "advice"), [("video=[frzen]", "frozen"), ("noise.snr_db=[loud]", "no_audio")]
)
def test_a_wrong_condition_is_wrong_usage(override, advice, tmp_path, capsys):
    assert main(["evaluate", "model=m", "store=s", f"out={tmp_path}/out", override]) == 2
    assert advice in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_given_lists_are_crossed_in_full():
    noises, levels = ["babble", "hum"], ["clean", "7", "no_audio"]
    planned = plan_study(NoiseConditions(None, noises, levels), VIDEOS, noises)
    sounds = ["clean", "babble 7 dB", "hum 7 dB", "no audio"]
    assert [(str(c.sound), c.video) for c in planned] == [(s, v) for s in sounds for v in VIDEOS]


def test_the_default_study_tries_bad_video_in_one_noise():
    noises = ["babble", "hum"]
    planned = plan_study(NoiseConditions(None, None, None), None, noises)
    assert len(set(planned)) == len(planned)
    assert set(cross(noises, ["clean", "10", "0", "-10"], ["intact", "absent"])) < set(planned)
    swapped = [str(c.sound) for c in planned if c.video == "swapped"]
    assert swapped == ["clean", "babble 0 dB", "babble -5 dB"]
    assert [c.video for c in planned if str(c.sound) == "no audio"] == ["intact"]
