import numpy as np
import pytest

from avalign.data import noise_folder
from avalign.data.batching import batches_by_duration
from avalign.data.noise import Babble, RecordedNoise, mix
from avalign.data.noise_types import load_noises
from avalign.data.speech_activity import speech_activity
from avalign.data.store import Store
from avalign.errors import CorpusError


def tone(hz, samples=16_000):
    return np.sin(2 * np.pi * hz * np.arange(samples) / 16_000).astype(np.float32)


@pytest.mark.parametrize("snr_db", [-10, -5, 0, 0.5, 20])
def test_the_requested_snr_is_delivered(snr_db):
    speech = 0.9 * tone(440) * (np.arange(16_000) > 9_000)
    added = mix(speech, 1e-3 * tone(77), snr_db) - speech
    assert 10 * np.log10((speech**2).sum() / (added**2).sum()) == pytest.approx(snr_db, abs=1e-3)


def test_a_short_recording_is_looped_and_silent_stretches_are_passed_over():
    rng = np.random.default_rng(0)
    looped = RecordedNoise("ramp", [np.arange(1, 6)]).segment(12, rng)
    assert len(looped) == 12
    assert set(np.diff(looped)) == {1, -4}
    mostly_silent = RecordedNoise("gaps", [np.r_[np.zeros(800), np.ones(200)]])
    assert all(mostly_silent.segment(20, rng).any() for _ in range(50))
    with pytest.raises(CorpusError, match="digital silence"):
        RecordedNoise("nothing", [np.zeros(100)]).segment(20, rng)


def test_the_voices_of_babble_are_equally_loud():
    speech = RecordedNoise("two", [100 * tone(300), 0.01 * tone(2000)])
    spectrum = abs(np.fft.rfft(Babble(speech, 200).segment(16_000, np.random.default_rng(0))))
    assert 0.1 < spectrum[300] / spectrum[2000] < 10


def test_speech_is_found_under_louder_rumble():
    sound = 0.5 * tone(30, 48_000)
    sound[16_000:32_000] += 0.3 * tone(500)
    sound[:800] *= np.linspace(0, 1, 800)
    found = np.flatnonzero(speech_activity(sound))
    assert (found[0], found[-1]) == pytest.approx((100, 199), abs=2)


@pytest.mark.parametrize("seed", range(5))
def test_batches_hold_everything_once_within_their_budget(seed):
    rng = np.random.default_rng(seed)
    durations_s = np.r_[rng.uniform(0.5, 12, 400), 70]
    batches = batches_by_duration(durations_s, 60, rng)
    padded_s = [durations_s[batch].max() * len(batch) for batch in batches]
    assert sorted(n for batch in batches for n in batch) == list(range(401))
    assert all(s <= 60 or len(batch) == 1 for s, batch in zip(padded_s, batches, strict=True))
    assert sum(padded_s) < 1.1 * durations_s.sum()


def test_a_weight_needs_a_noise_of_its_name(synthetic_store, noise_root):
    store = Store(synthetic_store)
    assert list(load_noises(noise_root, "train", ["hum"], store, ["babble", "white"])) == ["hum"]
    with pytest.raises(CorpusError, match=r"no noise 'humm'.* are babble, hum, white"):
        load_noises(noise_root, "train", None, store, ["humm"])


def test_musans_speech_is_read_once_and_its_test_files_stay_apart(tmp_path, monkeypatch):
    (tmp_path / "speech").mkdir()
    for number in range(12):
        (tmp_path / f"speech/{number:02}.wav").touch()
    read = []
    monkeypatch.setattr(noise_folder, "read_audio", lambda p: read.append(int(p.stem)) or tone(99))
    assert list(load_noises(tmp_path, "train", None, None)) == ["speech", "babble"]
    assert read == [0, *range(2, 11)]
    load_noises(tmp_path, "test", ["babble"], None)
    assert read[10:] == [1, 11]
