from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest
import torch

from avalign.data.collation import collate
from avalign.data.example import Example, Lips
from avalign.errors import UsageError
from avalign.models.live_network import PATIENCE_S, LiveState, advance
from avalign.models.settings import FusionSettings, StreamingSettings
from avalign.models.streaming import Hearing
from avalign.models.streams import Stream
from tests.models.networks import SETTINGS, STREAMING, example, network

RATE = 16_000
SHAPES = {
    "plain": {},
    "deep": {
        "audio": replace(SETTINGS.audio, layers=2),
        "video": replace(SETTINGS.video, layers=2),
        "fused_layers": 2,
        "frame_ms": 40,
        "fusion": FusionSettings("av_align", {"window_s": 0.15, "prior_s": 0.1}),
    },
    "no_look_ahead": {"streaming": StreamingSettings(0.2, 0, 0), "gate": False, "frame_ms": 20},
    "audio": {"video": None},
    "lips": {"audio": None},
}


def streaming(**changes):
    return network(**STREAMING | changes)


@torch.no_grad()
def offline(model, clip):
    return model.ctc_log_probs(model(collate([clip], model.settings.video)))[0]


@torch.no_grad()
def chunks(model, clip, cuts, late_s=0.0, state=None, start_s=0.0):
    """Each chunk's rows and state. A picture comes with the sound from `late_s` after its time."""
    inputs = collate([clip], model.settings.video)
    times_s = torch.from_numpy(clip.lips.times_s)[None] + start_s
    crops = Stream(inputs.crops, times_s, inputs.seen)
    state, heard, shown = state or LiveState(), 0, 0
    for cut in [*cuts, None]:
        due = len(clip.lips) if cut is None else (clip.lips.times_s + late_s <= cut / RATE).sum()
        new = crops.take(slice(shown, due)) if model.settings.video and due > shown else None
        encoding, state = advance(model, state, inputs.sound[:, heard:cut], new, last=cut is None)
        heard, shown = cut, due
        yield model.ctc_log_probs(encoding)[0], state


def chunked(*arguments, **options):
    return torch.cat([rows for rows, _ in chunks(*arguments, **options)])


def every(samples, clip):
    return range(samples, len(clip.sound), samples)


def awkward_example(rng):
    """With an odd frame rate or uneven frames, a face that is lost, and some dead air."""
    clip = example(rng.uniform(0.5, 2.5), rng.choice([12.5, 23.976, 25, 30, 59.94]), rng)
    times_s = clip.lips.times_s + rng.choice([0, 0.01]) * rng.random(len(clip.lips))
    lost_s = np.sort(rng.uniform(-0.5, clip.duration_s, 2))
    found = ((times_s < lost_s[0]) | (times_s > lost_s[1])) & (rng.random(len(times_s)) > 0.1)
    clip.sound[slice(*np.sort(rng.integers(len(clip.sound), size=2)))] *= rng.choice([0, 0.03])
    return replace(clip, lips=replace(clip.lips, times_s=times_s, found=found))


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("shape", SHAPES)
def test_any_chunks_give_the_offline_output(shape):
    model, rng = streaming(**SHAPES[shape]), np.random.default_rng(0)
    for _ in range(8):
        clip = awkward_example(rng)
        cuts = np.sort(rng.integers(len(clip.sound) + 1, size=rng.choice([0, 1, 5, 40])))
        late_s = rng.choice([-1.0, 0.0, 0.1])
        assert_equal(chunked(model, clip, cuts, late_s), offline(model, clip))


@pytest.mark.parametrize("samples", [1, 479, 480, 481, 1500])
def test_very_short_streams_and_chunks_give_the_offline_output(samples):
    model, clip = streaming(), example(samples / RATE)
    cuts = [0, 0, 1, *every(37, clip)]
    assert_equal(chunked(model, clip, cuts), offline(model, clip))


def test_a_stream_without_sound_has_no_frames():
    encoding, _ = advance(streaming(), LiveState(), torch.zeros(1, 0), last=True)
    assert encoding.fused.length == 0


@pytest.mark.parametrize("shape", SHAPES)
def test_the_reported_look_ahead_is_the_true_one(shape):
    model, clip, other = streaming(**SHAPES[shape]), example(1.5, 200), example(1.5, 200, seed=1)
    plain, reaches_s = offline(model, clip), []
    frames_s = (np.arange(len(plain)) + 0.5) * model.settings.frame_s
    for change_s in np.arange(0.8, 0.84, 0.004):
        sound = np.where(np.arange(len(clip.sound)) < change_s * RATE, clip.sound, 9 * other.sound)
        later = (clip.lips.times_s >= change_s)[:, None, None]
        lips = replace(clip.lips, crops=np.where(later, other.lips.crops, clip.lips.crops))
        changed = (offline(model, Example(sound, lips)) != plain).any(1).numpy()
        reaches_s.append(change_s - frames_s[changed.argmax()])
    assert model.look_ahead_s() - 0.012 < max(reaches_s) <= model.look_ahead_s()


def test_the_look_ahead_of_the_crops_runs_beside_that_of_the_sound():
    model = streaming()
    # 67.5 ms in the front end and three frames in the encoder, or the window; then two frames.
    assert model.look_ahead_s() == pytest.approx(0.0675 + 0.09 + 0.06)
    assert model.look_ahead_s(0.16) == pytest.approx(0.16 + 0.1 + 0.06)


def test_the_distant_past_is_forgotten():
    model, clip, other = streaming(), example(5.0), example(5.0, seed=1)
    sound = np.concatenate([other.sound[:RATE], clip.sound[RATE:]])
    lips = replace(clip.lips, crops=np.concatenate([other.lips.crops[:25], clip.lips.crops[25:]]))
    changed = (offline(model, Example(sound, lips)) != offline(model, clip)).any(1).numpy()
    assert 1.4 < np.flatnonzero(changed)[-1] * 0.03 < 3.0


@pytest.mark.parametrize("shown_s", [0.0, 1.0])
def test_video_that_stops_holds_up_the_sound_only_for_a_moment(shown_s):
    model, clip = streaming(), example(2.5)
    clip = replace(clip, lips=clip.lips.between(0, shown_s))
    cuts = every(480, clip)
    results = [rows for rows, _ in chunks(model, clip, cuts)]
    behind_s = np.array(cuts) / RATE - np.cumsum([len(rows) for rows in results[:-1]]) * 0.03
    assert behind_s.max() <= model.look_ahead_s() + PATIENCE_S
    assert behind_s[-10:].max() <= model.look_ahead_s() + 0.03
    assert_equal(torch.cat(results), offline(model, clip))


def test_video_that_comes_too_late_is_left_out():
    model, clip = streaming(), example(2.5)
    unseen = offline(model, replace(clip, lips=Lips.absent()))
    late = chunked(model, clip, every(640, clip), late_s=1.0)
    assert_equal(late[:70], unseen[:70])
    assert (offline(model, clip) - unseen)[:70].abs().max() > 1e-2


def test_a_stream_that_is_days_old_gives_the_same_output():
    model, clip, frames = streaming(), example(1.5), 10_000_000
    start_s = frames * 0.03
    old = LiveState(frames * 480, start_s, hearing=Hearing(frames))
    late = chunked(model, clip, every(1000, clip), state=old, start_s=start_s)
    assert_equal(late, offline(model, clip))


def stored_bytes(state):
    if isinstance(state, torch.Tensor):
        return state.untyped_storage().nbytes()
    if is_dataclass(state):
        state = tuple(getattr(state, field.name) for field in fields(state))
    return sum(map(stored_bytes, state)) if isinstance(state, tuple) else 0


@pytest.mark.parametrize("late_s", [0.0, 2.0])
def test_the_state_does_not_grow(late_s):
    model, clip = streaming(), example(12.0)
    states = [state for _, state in chunks(model, clip, every(3840, clip), late_s)]
    sizes = [stored_bytes(state) for state in states[:-1]]
    assert 0 < max(sizes[25:]) <= max(sizes[:25])


def test_no_frame_goes_through_a_layer_twice():
    model, clip, rows = streaming(), example(1.5), {}

    def count(layer, inputs, _):
        rows[layer] = rows.get(layer, 0) + inputs[0][..., 0].numel()

    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.register_forward_hook(count)
    offline(model, clip)
    at_once = dict(rows)
    rows.clear()
    chunked(model, clip, every(4000, clip))
    assert rows == at_once


def test_streams_share_a_network_without_disturbing_each_other():
    model, clips = streaming(), [example(1.0), example(1.0, seed=1)]
    in_turns = zip(*(chunks(model, clip, every(2000, clip)) for clip in clips), strict=True)
    for clip, results in zip(clips, zip(*in_turns, strict=True), strict=True):
        assert_equal(torch.cat([rows for rows, _ in results]), offline(model, clip))


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"encoder": "lstm"}, "encoder=conformer"),
        ({"fusion": SETTINGS.fusion}, "fusion=windowed"),
        ({"video": replace(SETTINGS.video, front_end="resnet18")}, "front_end=motion"),
        ({"audio": replace(SETTINGS.audio, front_end="stacked")}, "front_end=convolutional"),
        ({"streaming": StreamingSettings(1.0, 5, 0)}, "audio_ahead of at most 4"),
        ({"fused_layers": 0}, "fused_ahead"),
    ],
)
def test_a_part_that_cannot_stream_is_refused(changes, remedy):
    with pytest.raises(UsageError, match=remedy):
        streaming(**changes)
