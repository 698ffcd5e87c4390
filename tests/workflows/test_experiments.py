"""Every experiment trains a few steps at a shrunken size, saves, loads and decodes."""

import json

import pytest

from avalign.cli.configs import CONFIG_FOLDER
from avalign.cli.main import main
from avalign.data.store import Store
from avalign.models.settings import PretrainedAudio
from avalign.workflows.train import Course
from tests.inference.tiny_hub_models import save_ctc_model
from tests.models.tiny_whisper import save_whisper
from tests.training.courses import settings_for

# The corrector's own tests train it.
EXPERIMENTS = sorted(
    {path.stem for path in CONFIG_FOLDER.glob("experiment/*.yaml")} - {"corrector"}
)
SHORT = ["limit=2", "trainer.epochs=2", "trainer.validations=1", "trainer.validation_snr_db=[]"]
SMALL = ["model.width=16", "model.feedforward=16", "model.heads=2", "model.fused_layers=1"]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    root = tmp_path_factory.mktemp("sources")
    return {"wav2vec2": save_ctc_model(root / "ctc"), "whisper": save_whisper(root / "whisper")}


def shrunken(experiment, sources):
    model = settings_for(experiment=experiment).model
    overrides = [*SHORT, *SMALL, "trainer.length_curriculum=[]", "trainer.accumulate=1"]
    if isinstance(model.audio, PretrainedAudio):
        overrides.append(f"model.audio.pretrained={sources[model.audio.family]}")
    elif model.audio:
        overrides.append("model.audio.layers=1")
    if model.video:
        overrides += ["model.video.size=16", "model.video.layers=1"]
    if model.video and model.video.front_end == "resnet18":
        overrides += ["model.video.pretrained=null", "trainer.optimiser=adamw"]
    return overrides


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_it_trains_and_transcribes(
    synthetic_corpus, synthetic_store, sources, tmp_path, experiment
):
    run, out = tmp_path / "run", tmp_path / "out.json"
    arguments = [f"experiment={experiment}", f"store={synthetic_store}", f"out={run}"]
    assert main(["train", *arguments, *shrunken(experiment, sources)]) == 0
    assert json.loads((run / "training.json").read_text())["steps"] >= 2
    clip = next(synthetic_corpus.rglob("*.mp4"))
    assert main(["transcribe", str(clip), "--model", str(run), "-o", str(out)]) == 0
    assert json.loads(out.read_text())["model"] == str(run)


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_it_is_named_for_its_streams(experiment):
    model = settings_for(experiment=experiment).model
    assert (model.video is None) == ("audio" in experiment)
    assert (model.audio is None) == ("video" in experiment)


def test_the_pretrained_models_can_be_ablated(synthetic_store, sources, tmp_path):
    runs = {name: tmp_path / name for name in ("grid_wav2vec2_av", "grid_whisper_av")}
    store = f"store={synthetic_store}"
    for name, run in runs.items():
        assert (
            main(["train", f"experiment={name}", store, f"out={run}", *shrunken(name, sources)])
            == 0
        )
    study = ["noise.snr_db=[0]", "video=[intact,absent]", "seed=0", "limit=2", "decode.beam=2"]
    models = f"models=[{','.join(map(str, runs.values()))}]"
    assert main(["ablate", models, store, f"out={tmp_path / 'report'}", *study]) == 0
    assert all(name in (tmp_path / "report/report.html").read_text() for name in runs)


def test_clips_beyond_whispers_window_are_left_out_of_training_and_score_as_deletions(
    synthetic_store, sources, tmp_path, monkeypatch
):
    entries, run, store = Store(synthetic_store).entries, tmp_path / "run", synthetic_store
    middle = sorted(entry.samples for entry in entries if entry.split == "test")[1]
    too_long = {entry.id for entry in entries if entry.samples > middle}
    for module in ("training.selection", "workflows.ablation_cache"):
        monkeypatch.setattr(f"avalign.{module}.WINDOW_S", middle / 16_000)

    small = [*shrunken("grid_whisper_av", sources), "limit=null", "trainer.epochs=1"]
    assert (
        main(["train", "experiment=grid_whisper_av", f"store={store}", f"out={run}", *small]) == 3
    )
    left_out = {each["id"] for each in json.loads((run / "training.json").read_text())["left_out"]}
    assert left_out == too_long & {entry.id for entry in entries if entry.split == "train"}

    scoring = [f"model={run}", f"store={store}", f"out={tmp_path / 'scores'}", "decode=attention"]
    assert main(["evaluate", *scoring, "decode.beam=2"]) == 0
    lines = (tmp_path / "scores/hypotheses.jsonl").read_text().splitlines()
    for line in map(json.loads, lines):
        is_unheard = not line["hypothesis"] and set(line["boundary_errors_ms"]) == {200}
        assert is_unheard == (line["id"] in too_long)
    assert len(lines) == 4


def test_a_step_with_whispers_whole_window_keeps_only_a_few_clips(synthetic_store, sources):
    overrides = [f"store={synthetic_store}", "noise.types=[white]", "augment.whole_window=1"]
    overrides += [*shrunken("lrs_whisper_audio", sources), "limit=null", "trainer.batch_s=300"]
    feed = Course(settings_for(*overrides, experiment="lrs_whisper_audio"), 0).lessons.feed
    assert feed.batch(0, list(range(12))).inputs.sound.shape == (10, 30 * 16_000)
