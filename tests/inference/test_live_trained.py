from dataclasses import replace

import numpy as np
import pytest
import torch

from avalign.data.collation import collate
from avalign.data.example import Example, Lips
from avalign.face.mouths import extract_mouths
from avalign.face.settings import CropSettings
from avalign.inference.live_trained import TrainedEngine, can_stream
from avalign.inference.search import DecodeSettings
from avalign.inference.trained import TrainedRecogniser
from avalign.media.encode import write_video
from avalign.media.video import read_frames
from avalign.models.folder import ModelCard, save_model
from avalign.text.normaliser import NORMALISER
from avalign.text.tokenizers import Tokenizer
from tests.models.networks import STREAMING, example, network

CROP = CropSettings("fixed", 16)
TOKENIZER = Tokenizer(("<blank>", "▁", *"abcde"), (), closes_words=True)


def recogniser(folder, **changes):
    """By way of a model folder."""
    model = network(**changes)
    # An untrained network has favourite tokens, and the separator may not be among them.
    usual = model.ctc_log_probs(model(collate([example(2.0)], model.settings.video)))[0].mean(0)
    model.ctc_head.bias.data -= usual.detach()
    save_model(folder, ModelCard(model.settings, TOKENIZER, CROP, NORMALISER, True, 3.0), model)
    return TrainedRecogniser.load(folder, torch.device("cpu"))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return recogniser(tmp_path_factory.mktemp("model"), **STREAMING)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Its frames, and the example that a store would hold."""
    path, clip = tmp_path_factory.mktemp("film") / "film.mkv", example(4.5, fps=30)
    write_video(path, clip.lips.crops, fps=30)
    mouths = extract_mouths(path, CROP)
    lips = Lips(mouths.times_s, mouths.crops, mouths.found, mouths.action_units)
    return list(read_frames(path)), Example(clip.sound, lips)


def updates(engine, frames, sound, chunk):
    waiting = list(frames)
    for start in range(0, len(sound), chunk):
        while waiting and waiting[0].time_s <= (start + chunk) / 16_000:
            engine.see(waiting.pop(0))
        yield engine.hear(sound[start : start + chunk])
    yield engine.flush()


def assert_as_offline(results, model, clip):
    [(_, emissions)] = model.recognise_batch([clip], DecodeSettings("greedy"))
    settled = np.concatenate([update.settled.log_probs for update in results if update.settled])
    np.testing.assert_allclose(settled, emissions.log_probs, atol=1e-4, rtol=0)


def final_words(results):
    return [(word.text, word.start, word.end) for update in results for word in update.final]


def test_only_a_streaming_model_can_stream(model, tmp_path):
    assert can_stream(model)
    assert not can_stream(recogniser(tmp_path))


def test_any_chunks_give_the_offline_frames_and_the_same_words(model, film):
    frames, clip = film
    small, whole = (
        list(updates(TrainedEngine(model), frames, clip.sound, chunk)) for chunk in (777, 10**6)
    )
    assert_as_offline(small, model, clip)
    assert_as_offline(whole, model, clip)
    assert final_words(small) == final_words(whole) != []


def test_without_a_decoder_the_words_are_those_of_greedy_search(film, tmp_path):
    (frames, clip), model = film, recogniser(tmp_path, **STREAMING, decoder=None)
    [(text, _)] = model.recognise_batch([clip], DecodeSettings("greedy"))
    words = final_words(updates(TrainedEngine(model), frames, clip.sound, 8000))
    assert len(words) > 1
    assert [word for word, *_ in words] == text.split()


def test_a_stream_without_pictures_is_heard(model, film):
    clip = replace(film[1], lips=Lips.absent())
    assert_as_offline(list(updates(TrainedEngine(model), [], clip.sound, 8000)), model, clip)


def test_pictures_with_impossible_times_are_passed_over(model, film):
    (frames, clip), engine = film, TrainedEngine(model)
    engine.see(replace(frames[5], time_s=9000.0))
    repeated = [*frames[:30], *frames[10:]]
    assert_as_offline(list(updates(engine, repeated, clip.sound, 8000)), model, clip)


def test_frames_come_out_with_the_reported_latency(model, film):
    (frames, clip), engine = film, TrainedEngine(model)
    results = list(updates(engine, frames, clip.sound[:16_000], 160))[:-1]
    counts = [len(update.settled.log_probs) if update.settled else 0 for update in results]
    heard_s = np.repeat(np.arange(1, 101) / 100, counts)
    behind_s = heard_s - (np.arange(len(heard_s)) + 0.5) * 0.03
    assert len(behind_s) > 20
    assert behind_s.min() >= engine.look_ahead_s - 1e-6
    assert behind_s.mean() == pytest.approx(engine.latency_s, abs=0.01)


def test_an_empty_stream_has_no_words(model):
    engine = TrainedEngine(model)
    assert engine.hear(np.zeros(0, np.float32)).final == engine.flush().final == ()
