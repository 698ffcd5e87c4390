from itertools import islice

import numpy as np
import pytest
import torch

from avalign.errors import UsageError
from avalign.training.augment import at_speed
from tests.models.networks import example
from tests.training.courses import lessons_for

UNSPOILT = [f"augment.{name}=0" for name in ("speed", "audio_absent")]


def feed_for(store, *overrides):
    return lessons_for(store, *overrides).feed


def delivered_snr_db(feed, step):
    clean = feed.store.example(feed.utterances[0]).sound
    noise = feed.batch(step, [0]).inputs.sound[0].numpy() - clean
    return 10 * np.log10(np.mean(clean**2) / np.mean(noise**2)) if noise.any() else None


def test_an_snr_of_zero_is_delivered_not_taken_for_unset(synthetic_store):
    feed = feed_for(synthetic_store, *UNSPOILT, "noise.snr_db=[0,0]", "noise.clean_share=0")
    assert delivered_snr_db(feed, 0) == pytest.approx(0, abs=0.01)


def test_a_curriculum_passes_through_its_stages(synthetic_store):
    stages = ["noise.curriculum=[clean,10,-5]", "trainer.epochs=6", "trainer.batch_s=1000"]
    feed = feed_for(synthetic_store, *UNSPOILT, *stages)
    delivered = [delivered_snr_db(feed, step) for step in range(6)]
    assert delivered == pytest.approx([None, None, 10, 10, -5, -5], abs=0.01)


def test_an_epoch_holds_each_utterance_once_and_a_later_start_sees_the_same(synthetic_store):
    plan = lessons_for(synthetic_store, "trainer.batch_s=5").plan
    steps = list(islice(plan.from_step(0), 20))
    assert sorted([n for _, numbers in steps for n in numbers][:12]) == list(range(12))
    assert list(islice(plan.from_step(7), 13)) == steps[7:]


def test_trimming_cuts_silence_and_never_speech(synthetic_store):
    whole = feed_for(synthetic_store, *UNSPOILT)
    trimmed = feed_for(synthetic_store, *UNSPOILT, "augment.trim_to_s=0")
    pairs = [(whole.batch(0, [n]), trimmed.batch(0, [n])) for n in range(12)]
    assert all(before.speech.sum() == after.speech.sum() for before, after in pairs)
    assert sum(before.inputs.samples - after.inputs.samples for before, after in pairs) > 0


def test_spoilt_video_is_not_said_to_speak_the_text(synthetic_store):
    others = [f"augment.video_{name}=0" for name in ("absent", "frozen", "swapped")]
    assert feed_for(synthetic_store, *others).batch(0, [0, 1, 2]).lips_speak.all()
    swapping = feed_for(synthetic_store, *others, "augment.video_swapped=1")
    assert not swapping.batch(0, [0, 1]).lips_speak.any()


def test_a_change_of_speed_keeps_sound_and_lips_together():
    original = example(2.0)
    original.sound[16_000:16_050] = 5
    faster = at_speed(original, 1.1)
    assert faster.sound.argmax() / 16_000 == pytest.approx(faster.lips.times_s[25], abs=0.004)


def test_spec_augment_masks_within_each_utterance(synthetic_store):
    feed = feed_for(synthetic_store, "augment.band_masks=0", "augment.time_masks_per_s=9")
    batch = feed.batch(0, list(range(12)))
    masked = (batch.masked(torch.ones(12, 500, 8)) == 0).all(2)
    assert masked.any(1).all()
    assert not (masked & (torch.arange(500) * 160 > batch.inputs.samples[:, None])).any()


def test_a_length_curriculum_holds_the_long_utterances_back(synthetic_store):
    durations_s = np.array([e.samples / 16_000 for e in feed_for(synthetic_store).utterances])
    limit_s = np.median(durations_s)
    short = np.flatnonzero(durations_s <= limit_s).tolist()
    settings = [f"trainer.length_curriculum=[{limit_s}]", "trainer.epochs=2", "trainer.batch_s=1"]
    plan = lessons_for(synthetic_store, *settings).plan
    order = [number for _, [number] in islice(plan.from_step(0), plan.steps)]
    assert sorted(order[: len(short)]) == short
    assert sorted(order[len(short) :]) == list(range(12))
    with pytest.raises(UsageError, match="the shortest utterance lasts"):
        lessons_for(synthetic_store, "trainer.length_curriculum=[0.1]")


def test_changes_of_speed_add_no_padding(synthetic_store):
    feed = feed_for(synthetic_store)
    stored = np.array([entry.samples for entry in feed.utterances])
    factors = [
        stored / feed.batch(step, list(range(12))).inputs.samples.numpy() for step in range(5)
    ]
    assert np.ptp(factors, axis=1).max() < 0.001
    assert np.ptp(factors) > 0.05
