from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import correlate

from avalign.data.conditions import SILENCE, Sound
from avalign.data.noise_bank import NoiseBank
from avalign.data.stimuli import Stimuli
from avalign.data.store import Store
from avalign.errors import CorpusError, StoreError, UsageError

NOISES = ["babble", "hum", "white", "corpus_babble", "talker"]


@pytest.fixture(scope="module")
def store(synthetic_store):
    return Store(synthetic_store)


@pytest.fixture(scope="module")
def stimuli(store, noise_root):
    return Stimuli(store, "test", NoiseBank(noise_root, None, store), None)


def added(stimuli, entry, sound):
    return stimuli.sound(entry, sound).astype(float) - stimuli.sound(entry, Sound())


def shown_frames(stimuli, video):
    """For the first clip under `video`, the number of the true frame that each picture is."""
    entry = stimuli.entries[0]
    true, changed = stimuli.lips(entry, "intact"), stimuli.lips(entry, video)
    numbers = {crop.tobytes(): number for number, crop in enumerate(true.crops)}
    assert len(numbers) == len(true)
    return np.array([numbers[crop.tobytes()] for crop in changed.crops]), true, changed


def test_by_default_every_noise_is_there_with_babble_first(store, noise_root):
    assert NoiseBank(noise_root, None, store).names == NOISES
    assert NoiseBank(None, None, store).names == ["babble", "white", "talker"]


def test_an_unknown_noise_is_answered_with_the_known_ones(store, noise_root):
    with pytest.raises(CorpusError, match=f"'cafe'.*{', '.join(NOISES)}"):
        NoiseBank(noise_root, ["cafe"], store)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("snr_db", [10, 0, -5, -10])
def test_the_delivered_snr_is_the_one_asked_for(stimuli, noise, snr_db):
    for entry in stimuli.entries:
        speech = stimuli.sound(entry, Sound()).astype(float)
        mixed_in = added(stimuli, entry, Sound(noise, str(snr_db), 0))
        measured = 10 * np.log10(np.sum(speech**2) / np.sum(mixed_in**2))
        assert measured == pytest.approx(snr_db, abs=0.001)


@pytest.mark.parametrize("noise", ["babble", "white", "corpus_babble", "talker"])
def test_the_mix_depends_only_on_seed_utterance_and_condition(stimuli, store, noise_root, noise):
    alone = Stimuli(store, "test", NoiseBank(noise_root, [noise], store), 2)
    entry, sound = stimuli.entries[1], Sound(noise, "0", 1)
    stimuli.sound(stimuli.entries[0], sound)
    assert np.array_equal(stimuli.sound(entry, sound), alone.sound(entry, sound))
    assert not np.array_equal(alone.sound(entry, sound), alone.sound(entry, replace(sound, seed=2)))


def test_no_audio_is_silence_of_the_same_length(stimuli):
    entry = stimuli.entries[0]
    assert np.array_equal(stimuli.sound(entry, SILENCE), np.zeros(entry.samples))


def test_the_talker_is_another_training_utterance_by_another_speaker(store):
    stimuli = Stimuli(store, "train", NoiseBank(None, ["talker"], store), None)
    target = stimuli.entries[0]

    def likeness(noise, entry):
        speech = store.example(entry).sound
        return correlate(noise, speech).max() / np.linalg.norm(speech) / np.linalg.norm(noise)

    for seed in range(4):
        noise = added(stimuli, target, Sound("talker", "0", seed))
        talker = max(store.entries, key=lambda entry: likeness(noise, entry))
        assert likeness(noise, talker) > 0.65
        assert talker.split == "train" and talker.speaker != target.speaker


def test_one_speaker_competes_with_other_sentences_of_their_own(synthetic_store):
    store = Store(synthetic_store)
    target, other = (replace(entry, speaker="one") for entry in store.split("train")[:2])
    store.entries = [target, other]
    source = NoiseBank(None, ["talker"], store).source("talker", target)
    for seed in range(10):
        segment = source.segment(other.samples, np.random.default_rng(seed))
        assert np.array_equal(segment, store.sounds([other])[0])


@pytest.mark.parametrize(
    ("video", "expected"),
    [
        ("frozen", lambda n: 0 * n),
        ("reversed", lambda n: n[::-1]),
        ("late120ms", lambda n: np.maximum(n - 3, 0)),
        ("early400ms", lambda n: np.minimum(n + 10, n[-1])),
    ],
)
def test_pictures_move_and_timestamps_stay(stimuli, video, expected):
    shown, true, changed = shown_frames(stimuli, video)
    assert np.array_equal(shown, expected(np.arange(len(true))))
    assert np.allclose(changed.times_s, true.times_s, atol=1e-5)
    assert changed.found.all()


@pytest.mark.parametrize(("video", "delay_s"), [("late50ms", 0.05), ("early100ms", -0.1)])
def test_a_shift_need_not_be_whole_frames(stimuli, video, delay_s):
    shown, true, changed = shown_frames(stimuli, video)
    assert np.allclose((changed.times_s - true.times_s[shown])[4:-4], delay_s, atol=1e-5)


@pytest.mark.parametrize("fps", [5, 12.5, 30, 50])
def test_another_frame_rate_shows_the_nearest_picture(stimuli, fps):
    shown, true, changed = shown_frames(stimuli, f"{fps}fps")
    assert np.allclose(np.diff(changed.times_s), 1 / fps, atol=1e-5)
    assert len(changed) == pytest.approx(len(true) * fps / 25, abs=1)
    assert np.abs(changed.times_s - true.times_s[shown])[:-1].max() < 0.0201


def test_about_half_the_frames_are_dropped_and_none_comes_early(stimuli):
    shown, true, _ = shown_frames(stimuli, "dropped")
    assert len(set(shown)) / len(true) == pytest.approx(0.5, abs=0.08)
    assert (shown <= np.arange(len(true))).all() and (np.diff(shown) >= 0).all()


def test_a_cover_hides_one_half_and_blur_removes_detail(stimuli):
    true, covered, blurred = (
        stimuli.lips(stimuli.entries[0], video).crops.astype(float)
        for video in ("intact", "covered", "blurred")
    )
    hidden = (covered != true).any(0)
    assert hidden.mean() == 0.5 and np.ptp(covered[:, hidden]) == 0
    assert np.diff(blurred, axis=1).var() < np.diff(true, axis=1).var() / 3
    assert np.allclose(blurred.mean((1, 2)), true.mean((1, 2)), atol=0.5)


def test_swapped_lips_say_another_sentence_for_the_whole_clip(stimuli, store):
    owners = {crop.tobytes(): e for e in store.entries for crop in store.lips(e).crops}
    for entry in stimuli.entries:
        lips = stimuli.lips(entry, "swapped")
        (stranger,) = {owners[crop.tobytes()] for crop in lips.crops}
        assert stranger.text != entry.text and stranger.split == "test"
        assert np.array_equal(lips.times_s, store.lips(entry).times_s)


@pytest.mark.parametrize("frames", [0, 1])
@pytest.mark.parametrize("video", ["reversed", "swapped", "dropped", "25fps", "late400ms"])
def test_a_clip_with_next_to_no_video_stays_so(stimuli, video, frames):
    assert len(stimuli.lips(replace(stimuli.entries[0], frames=frames), video)) == frames


def test_an_unknown_video_is_answered_with_the_known_ones(stimuli):
    with pytest.raises(UsageError, match=r"video=shifted .*frozen.*30fps.*early120ms"):
        stimuli.lips(stimuli.entries[0], "shifted")


@pytest.mark.parametrize("word_times", ["{", "7", '[["a", 1]]', '[["a", "b", null]]'])
def test_damaged_word_times_are_named_before_any_scoring(synthetic_store, word_times):
    store = Store(synthetic_store)
    store.entries = [replace(entry, word_times=word_times) for entry in store.entries]
    with pytest.raises(StoreError, match=r"index\.jsonl: missing or damaged"):
        Stimuli(store, "test", NoiseBank(None, [], store), None)
