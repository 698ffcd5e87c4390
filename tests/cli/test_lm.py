import json
from pathlib import Path

import numpy as np
import pytest

import avalign
from avalign.alignment.emissions import Emissions
from avalign.cli.main import main
from avalign.data.store import Store
from avalign.decoding.lm_folder import load_lm, save_tuned_weights, tuned_weights
from avalign.decoding.settings import DecodeSettings
from avalign.decoding.shallow_fusion import LmWeights
from avalign.errors import ModelError
from avalign.inference import correctors, loading, transcribe
from avalign.inference.hub_ctc import HubRecogniser
from avalign.media.encode import write_sound
from avalign.records import Span
from avalign.text.normaliser import normalise
from avalign.workflows import language_model, timing
from avalign.workflows.lm_tuning import Tuning
from tests.alignment.planted import PlantedModel
from tests.correction.fakes import Swapper
from tests.decoding.test_language_model import ALPHABET, STORY, said
from tests.export.samples import spoken


class Doubtful(HubRecogniser):
    """Hears "mat" a little better than "cat"."""

    def __init__(self):
        self.name, self.vocabulary = "doubtful", ALPHABET

    def emissions(self, recording):
        return Emissions(said("the cat sat", {4: "m"}), 0.04)


@pytest.fixture(autouse=True)
def workplace(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    timing._load.cache_clear()
    monkeypatch.setattr(language_model, "_english_words", set)
    monkeypatch.setattr(transcribe, "speech_in", lambda _: [Span(0, 1)])
    Path("story.txt").write_text(" ".join(STORY))
    Path("talks").mkdir()
    write_sound(Path("talks/a.wav"), 0.1 * np.random.default_rng(0).random(16_000, np.float32))
    Path("talks/a.txt").write_text("The cat sat.")
    assert run("lm train story.txt -o lm") == 0
    yield
    timing._load.cache_clear()
    timing._load_corrector.cache_clear()


@pytest.fixture
def doubtful(monkeypatch):
    for module in (loading, language_model):
        monkeypatch.setattr(module, "load", lambda *_, **__: Doubtful())


def run(command):
    return main(command.split())


def heard(flags=""):
    assert run(f"transcribe talks/a.wav -o out.json {flags}") == 0
    return " ".join(word["text"] for word in json.loads(Path("out.json").read_text())["words"])


def known(folder):
    return load_lm(Path(folder)).letters.tobytes().decode().split()


def test_transcribe_takes_a_language_model_and_a_corrector(doubtful, monkeypatch):
    monkeypatch.setattr(correctors, "load_corrector", lambda *_, **__: Swapper({"the": "The"}))
    assert heard() == heard("--lm lm --lm-weight 0") == "the mat sat"
    assert heard("--lm lm") == "the cat sat"
    assert heard("--lm lm --corrector mine") == "The cat sat"
    assert run("transcribe talks/a.wav --corrector mine --language de") == 2
    with pytest.raises(SystemExit):
        run("align talks/a.wav --corrector mine")


def test_a_folder_job_notices_new_weights_for_its_own_recogniser(doubtful):
    job = "transcribe talks -o out --model doubtful --lm lm"
    assert run(job) == 0
    save_tuned_weights(Path("lm"), "another", LmWeights(0.1, 0))
    assert run(job) == 0
    save_tuned_weights(Path("lm"), "doubtful", LmWeights(0.1, 0))
    assert run(job) == 3


def test_in_python_the_loaded_model_stays_as_it_was():
    model = Doubtful()
    assert avalign.transcribe("talks/a.wav", model=model, lm="lm").text == "the cat sat"
    assert avalign.transcribe("talks/a.wav", model=model).text == "the mat sat"
    with pytest.raises(ModelError, match="takes no language model"):
        avalign.transcribe("talks/a.wav", model=PlantedModel("hello"), lm="lm")


@pytest.mark.parametrize(("truth", "weight"), [("the cat sat", 0.55), ("the mat sat", 0)])
def test_tuning_finds_what_suits_the_transcripts_and_is_then_used(doubtful, truth, weight):
    Path("talks/a.txt").write_text(truth)
    assert run("lm tune lm talks") == 0
    assert tuned_weights(Path("lm"), "doubtful").lm_weight == weight
    assert heard("--lm lm") == truth


def test_tuning_follows_a_clear_winner_and_hedges_a_close_call():
    errors, words = np.full((40, 6, 4), 3), np.full(40, 10)
    errors[:, 4, 1] = 2
    assert Tuning(errors, words).best == LmWeights(0.7, 0)
    errors[:, 1, 1] = [1, 3] * 19 + [1, 2]
    assert 0.3 < Tuning(errors, words).best.lm_weight < 0.55


def test_text_is_read_as_it_is_spoken():
    Path("notes.txt").write_text("Mr. Smith’s 2nd\r\n[music] CAFÉ. MR SMITH", encoding="utf-16")
    assert run("lm train notes.txt -o notes") == 0
    assert known("notes") == ["cafe\u0301", "mister", "mr", "second", "smith", "smith's"]


@pytest.mark.parametrize("name", ["said.srt", "said.vtt", "said.json", "said.TextGrid"])
def test_a_transcript_teaches_only_its_words(name):
    spoken("Good morning.", "All well?", speakers=["Ann", "Bob"]).save(name)
    assert run(f"lm train {name} -o said") == 0
    assert known("said") == ["all", "good", "morning", "well"]


def test_invisible_marks_do_not_split_words():
    Path("book.txt").write_text("won\u00adder\u00ad\nful day\u200blight", encoding="utf-8")
    assert run("lm train book.txt -o book") == 0
    assert known("book") == ["daylight", "wonderful"]


def test_bad_input_gets_one_line_and_loses_nothing(capsys):
    Path("empty.txt").write_text("... [music]\n")
    for command, status, message in [
        ("lm train story.txt -o lm", 2, "--overwrite"),
        ("lm train story.txt empty.txt -o lm --overwrite", 1, "empty.txt: holds no words"),
        ("lm train lost.txt -o lm --overwrite", 1, "lost.txt: no such file"),
        ("lm train talks -o lm --overwrite", 1, "name its files"),
        ("lm train book.rtf -o lm --overwrite", 1, "save it as plain text"),
        ("lm tune talks talks", 1, "talks: has no lm.json"),
        ("transcribe talks/a.wav --lm story.txt", 1, "story.txt: has no lm.json"),
        ("transcribe talks/a.wav --lm-weight 1", 2, "no language model"),
    ]:
        assert run(command) == status and message in capsys.readouterr().err
    assert known("lm") == sorted(set(STORY))


def test_a_store_teaches_its_training_words_and_tunes_on_val(synthetic_store, tiny_av_run):
    store = Store(synthetic_store)
    assert run(f"lm train {synthetic_store} -o own") == 0
    assert known("own") == sorted(
        {w for e in store.split("train") for w in normalise(e.text).split()}
    )
    decode = DecodeSettings(beam=2)
    tuning = language_model.tune_language_model(
        Path("own"), str(tiny_av_run), synthetic_store, decode, limit=1
    )
    assert tuning.words.tolist() == [len(store.split("val")[0].text.split())]
    assert language_model.is_tuned(Path("own"), str(tiny_av_run))


def test_evaluate_notices_another_language_model_or_other_weights(synthetic_store, tiny_audio_run):
    def cached(keys):
        given = (
            f"model={tiny_audio_run} store={synthetic_store} out=scores limit=1 word_times=false"
        )
        assert run(f"evaluate {given} decode=ctc decode.beam=3 {keys}") == 0
        return len(list(Path("scores/cache").rglob("*.jsonl")))

    assert [cached(""), cached("decode.lm=lm")] == [1, 2]
    assert cached(f"decode.lm={Path('lm').rename('moved')}") == 2
    assert run("lm train talks/a.txt -o moved --overwrite") == 0
    assert cached("decode.lm=moved") == 3
    save_tuned_weights(Path("moved"), str(tiny_audio_run), LmWeights(1, 2))
    assert cached("decode.lm=moved") == 4
    assert cached("decode.lm=moved decode.lm_weight=1 decode.word_bonus=2") == 4
