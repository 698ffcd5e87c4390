import numpy as np
import pytest

import avalign
from avalign.errors import MediaError, ModelError, UsageError
from avalign.inference.live import Update
from avalign.inference.live_windows import WindowedEngine
from avalign.media.audio import read_audio
from avalign.scoring.error_rates import error_rates
from tests.inference.planted_speech import detect_by_level, final_words, run
from tests.inference.test_live_trained import recogniser
from tests.inference.tiny_hub_models import save_ctc_model, save_parakeet
from tests.media.planted import CHIRP_TIMES_S, chirps, heard_chirps
from tests.models.networks import STREAMING

NOISE = np.random.default_rng(0).uniform(-0.6, 0.6, 4 * 16_000).astype(np.float32)


@pytest.fixture
def model(tmp_path, monkeypatch):
    detect_by_level(monkeypatch)
    return recogniser(tmp_path)


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: save_ctc_model(folder, "wavlm"),
        lambda folder: save_ctc_model(folder, sample_rate=8000),
        lambda folder: save_ctc_model(folder, add_adapter=True),
        save_parakeet,
        recogniser,
        lambda folder: recogniser(folder, **STREAMING),
    ],
)
def test_every_kind_of_model_streams_and_saves(tmp_path, monkeypatch, make):
    detect_by_level(monkeypatch)
    live = avalign.LiveTranscriber(make(tmp_path), device="cpu")
    words = final_words(run(live, NOISE, 5000))
    edges_s = [edge for word in words for edge in (word.start, word.end)]
    assert words and edges_s == sorted(edges_s) and edges_s[-1] <= 4.04
    live.transcript(words).save(tmp_path / "out.json")
    saved = avalign.Transcript.load(tmp_path / "out.json")
    assert (saved.words, saved.duration) == (words, pytest.approx(4.0, abs=0.04))


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_chunks_of_any_rate_size_and_type_join_up(model, monkeypatch, rate):
    heard = []
    monkeypatch.setattr(WindowedEngine, "hear", lambda _, s: heard.append(s) or Update())
    stereo = np.repeat((chirps(rate) * 32767).astype(np.int16)[:, None], 2, axis=1)
    live = avalign.LiveTranscriber(model, sample_rate=rate)
    live.hear([])
    list(run(live, stereo, 777))
    assert (live.heard_s, sum(map(len, heard))) == (2.0, 32_000)
    assert heard_chirps(np.concatenate(heard)) == pytest.approx(CHIRP_TIMES_S, abs=0.001)


def test_an_offline_run_is_shown_the_mouths_of_each_window(model, monkeypatch):
    shown, read = [], model.recognise_batch
    monkeypatch.setattr(model, "recognise_batch", lambda e, d: shown.append(e[0]) or read(e, d))
    live = avalign.LiveTranscriber(model)
    for number in range(100):
        live.see(np.full((32, 32, 3), 2 * number, np.uint8), number / 25)
        live.hear(NOISE[640 * number : 640 * (number + 1)])
    live.flush()
    last = shown[-1]
    start_s = 4.0 - last.duration_s
    assert start_s > 0.5
    assert last.lips.crops[:, 0, 0] / 50 == pytest.approx(start_s + last.lips.times_s, abs=0.021)
    assert len(last.lips) == pytest.approx(25 * last.duration_s, abs=1)


def test_bad_input_is_refused_and_the_stream_goes_on(model):
    live = avalign.LiveTranscriber(model)
    with pytest.raises(MediaError, match="NaN"):
        live.hear([np.nan])
    with pytest.raises(MediaError, match="expected uint8 RGB"):
        live.see(np.zeros((8, 8)), 0.0)
    assert final_words(run(live, NOISE, 16_000))
    with pytest.raises(UsageError, match="has been flushed"):
        live.hear(NOISE)


def test_a_model_that_cannot_hear_is_refused(tmp_path):
    with pytest.raises(ModelError, match="only reads lips"):
        avalign.LiveTranscriber(recogniser(tmp_path, audio=None))


def test_the_default_model_follows_real_speech_and_ignores_music(real_data):
    clip = real_data / "librispeech/1998-15444-0001"
    speech = read_audio(clip.with_suffix(".flac"))[:]
    music = read_audio(real_data / "noise/train/music.ogg")[: 4 * 16_000]
    words = final_words(run(avalign.LiveTranscriber(), np.concatenate([music, speech]), 16_000))
    text = " ".join(word.text for word in words)
    assert words[0].start > 4
    assert error_rates([clip.with_suffix(".txt").read_text()], [text]).wer < 25
