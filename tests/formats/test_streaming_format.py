"""An untrained streaming model, as format 2 wrote it. Never write these files again.

Which frames each layer sees is in the code and not in the weights, so a change shows only here.
"""

import json
from pathlib import Path

import torch

from avalign.data.collation import collate
from avalign.models.folder import load_model
from tests.models.networks import example

HERE = Path(__file__).parent


@torch.no_grad()
def test_a_streaming_model_gives_what_it_gave_when_it_was_saved():
    card, network = load_model(HERE / "streaming_model_2")
    log_probs = network.ctc_log_probs(network(collate([example(1.0)], card.network.video)))
    saved = json.loads((HERE / "streaming_model_2_output.json").read_text())
    torch.testing.assert_close(log_probs[0, ::11], torch.tensor(saved), atol=1e-3, rtol=0)
    assert card.tokenizer.encode("ab") == [2, 3, 1]
