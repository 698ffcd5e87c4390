"""Untrained models with open gates, as format 2 wrote them. Never write these files again."""

import json
from pathlib import Path

import pytest
import torch

from avalign.data.collation import collate
from avalign.data.store import Store
from avalign.models.folder import load_model
from tests.models.test_pretrained import scores

HERE = Path(__file__).parent


@torch.no_grad()
def last_scores(family):
    store, (card, network) = Store(HERE / "store_1"), load_model(HERE / f"{family}_model_2")
    inputs = collate([store.example(store.entries[0])], card.network.video)
    return scores(network, inputs)[0, -1, :12].tolist()


@pytest.mark.parametrize("family", ["wav2vec2", "whisper"])
def test_a_format_2_model_gives_what_it_gave_when_it_was_saved(family):
    saved = json.loads((HERE / "pretrained_model_2_output.json").read_text())
    assert last_scores(family) == pytest.approx(saved[family], abs=1e-3)
