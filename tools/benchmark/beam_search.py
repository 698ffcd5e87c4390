"""The joint beam search beside ESPnet's `BatchBeamSearch`: beam 10, 100 utterances, float32.

The decoders are untrained and of one size. Both sides get the same encoder frames and CTC head, and
a bias that makes their decoder favour a planted text. Each must write that text exactly, so the
output lengths are equal. ESPnet is told each length, which spares it the steps that its end
detection would take, and is timed at its best batch size.
"""

import json
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
import yaml
from pydantic import TypeAdapter
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from avalign.cli.configs import CONFIG_FOLDER
from avalign.data.batching import batches_by_duration
from avalign.decoding.beam_search import END
from avalign.decoding.settings import DecodeSettings
from avalign.inference.search import best_texts
from avalign.models.decoder import DecoderState, TransformerDecoder
from avalign.models.settings import NetworkSettings
from avalign.models.streams import Stream
from avalign.text.tokenizers import BLANK, Tokenizer
from tools.benchmark.costs import HERE, Row, Setting, self_timed

UTTERANCES = 100
BATCH_S = 150  # As in `avalign evaluate`.


@dataclass(frozen=True)
class Case:
    model: str
    tokens: int
    text_lengths: tuple[int, int]
    frames_per_token: int

    @property
    def network(self) -> NetworkSettings:
        given = yaml.safe_load((CONFIG_FOLDER / "model" / f"{self.model}.yaml").read_text())
        fusion = {"name": "av_align", "options": {}}
        return TypeAdapter(NetworkSettings).validate_python(given | {"fusion": fusion})


# Utterances of about 1 to 4 seconds.
CASES = {
    "characters": Case("small", 30, (12, 40), 3),
    "subwords": Case("large", 500, (4, 16), 6),
}


def compare(setting: Setting) -> Iterator[Row]:
    for name, case in CASES.items():
        torch.save(plant(case), given := setting.scratch / f"{name}.pt")
        ours = self_timed(sys.executable, "-m", __name__, name, given, setting.device)
        peer = self_timed(setting.peer_python, HERE / "beam_search_peer.py", given, setting.device)
        yield Row(f"Joint beam search, {name}", f"ESPnet, {peer.printed}", ours, peer)


def plant(case: Case) -> dict[str, Any]:
    """What both sides search. Every text is a beginning of the longest."""
    torch.manual_seed(0)
    network, (shortest, longest) = case.network, case.text_lengths
    text = torch.randint(1, case.tokens - 1, (longest + 1,))
    lengths = torch.randint(shortest, longest + 1, (UTTERANCES,)).sort().values.tolist()
    directions = normalize(torch.randn(case.tokens, network.width))
    path = torch.full((longest, case.frames_per_token), BLANK)
    path[:, 0] = text[:-1]
    clean = (directions[path[:length].flatten()] for length in lengths)
    return {
        "frames": [each + 0.05 * torch.randn_like(each) for each in clean],
        "ctc_head": 20 * directions,
        "favoured": text.tolist(),
        "texts": [text[:length].tolist() for length in lengths],
        "frames_per_token": case.frames_per_token,
        "beam": DecodeSettings.beam,
        "ctc_weight": DecodeSettings.ctc_weight,
        "decoder": (network.heads, network.feedforward, network.decoder_layers),
    }


class Steered(TransformerDecoder):
    favoured: list[int]

    def forward(self, tokens: Tensor, state: DecoderState) -> tuple[Tensor, DecoderState]:
        bias = self.output[1].bias.zero_()
        bias[END] = bias[self.favoured[state.length]] = 8.0
        return super().forward(tokens, state)


@torch.inference_mode()
def time_ours(case: Case, planted: dict[str, Any]) -> float:
    device, frame_s = planted["ctc_head"].device, case.network.frame_s
    decoder = Steered(case.network, case.tokens).to(device).eval()
    decoder.favoured = planted["favoured"]

    def search(batch: list[int]) -> None:
        frames = [planted["frames"][n] for n in batch]
        values = pad_sequence(frames, batch_first=True)
        mask, times_s = values.any(-1), torch.arange(values.shape[1], device=device) * frame_s
        fused = Stream(values, times_s.expand_as(mask), mask)
        log_probs = (values @ planted["ctc_head"].T).log_softmax(-1)
        found = best_texts(decoder, fused, log_probs, DecodeSettings(), Tokenizer.of_letters(""))
        if found != [planted["texts"][n] for n in batch]:
            raise SystemExit("avalign did not find the planted texts")

    search([0, 1])
    started_s = time.perf_counter()
    for batch in batches_by_duration([len(each) * frame_s for each in planted["frames"]], BATCH_S):
        search(batch)
    return time.perf_counter() - started_s


if __name__ == "__main__":
    name, given, device = sys.argv[1:]
    print(json.dumps({"seconds": time_ours(CASES[name], torch.load(given, device))}))
