import numpy as np
import pytest

import avalign
from avalign.inference import live_wav2vec2
from avalign.inference.hub_speedups import FeatureEncoder
from avalign.inference.live_wav2vec2 import ReusingListener, can_reuse_frames
from tests.inference.tiny_hub_models import save_ctc_model

SOUND = np.random.default_rng(0).normal(0, 0.1, 8 * 16_000).astype(np.float32)
LAYOUTS = [
    {},
    {"feat_extract_norm": "layer", "do_stable_layer_norm": True},
    {"kind": "hubert"},
]


@pytest.mark.parametrize("precision", ["float32", "auto"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_kept_frames_stand_in_exactly_for_the_whole_network(tmp_path, layout, precision):
    model = avalign.load(save_ctc_model(tmp_path, **layout), device="cpu", precision=precision)
    assert can_reuse_frames(model)
    listener, whole = ReusingListener(model), model.log_probs(SOUND[None])[0]
    tolerance = 1e-4 if precision == "float32" else 0.05
    for _ in range(2):  # The second time, all but the last frame comes from what was kept.
        np.testing.assert_allclose(listener.listen(SOUND, 0), whole, atol=tolerance, rtol=0)


def test_a_moving_window_keeps_its_frames_in_place_and_convolves_them_once(tmp_path, monkeypatch):
    """With no attention layers and no scaling, a frame depends on its neighbours alone."""
    folder = save_ctc_model(tmp_path, feat_extract_norm="layer")
    model = avalign.load(folder, device="cpu", precision="float32")
    model.features.do_normalize = False
    del model.network.base_model.encoder.layers[:]
    whole, listener, convolved = model.log_probs(SOUND[None])[0], ReusingListener(model), []

    def encode(*arguments, encode=FeatureEncoder.encode):
        convolved.append(encode(*arguments))
        return convolved[-1]

    monkeypatch.setattr(live_wav2vec2.FeatureEncoder, "encode", encode)
    for first in range(0, 175, 25):
        rows = listener.listen(SOUND[320 * first : 320 * (first + 250)], first)
        np.testing.assert_allclose(rows[5:-5], whole[first + 5 : first + 244], atol=1e-4, rtol=0)
    assert list(map(len, convolved)) == [249] + [25] * 6
