"""ESPnet's side of beam_search.py, which runs this with the peers' Python."""

import json
import logging
import resource
import sys
import time
from typing import Any

import torch
from espnet2.asr.ctc import CTC
from espnet2.asr.decoder.transformer_decoder import TransformerDecoder
from espnet2.legacy.nets.batch_beam_search import BatchBeamSearch
from espnet2.legacy.nets.scorers.ctc import CTCPrefixScorer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

BATCH_SIZES = (1, 4, 10, 25, 50, 100)
CLEARLY_SLOWER = 1.15


class Steered(TransformerDecoder):
    favoured: list[int]

    def forward_one_step(self, tgt: Tensor, *arguments: Any, **options: Any) -> Any:
        bias = self.output_layer.bias.zero_()
        bias[-1] = bias[self.favoured[tgt.shape[1] - 1]] = 8.0
        return super().forward_one_step(tgt, *arguments, **options)


def build(planted: dict[str, Any]) -> BatchBeamSearch:
    """As `espnet2.bin.asr_inference` sets it up."""
    (tokens, width), ctc_weight = planted["ctc_head"].shape, planted["ctc_weight"]
    decoder, ctc = Steered(tokens, width, *planted["decoder"]).eval(), CTC(tokens, width).eval()
    ctc.to(planted["ctc_head"].device)
    decoder.favoured = planted["favoured"]
    ctc.ctc_lo.weight.copy_(planted["ctc_head"])
    ctc.ctc_lo.bias.zero_()
    return BatchBeamSearch(
        scorers={"decoder": decoder, "ctc": CTCPrefixScorer(ctc, tokens - 1)},
        weights={"decoder": 1 - ctc_weight, "ctc": ctc_weight},
        beam_size=planted["beam"],
        vocab_size=tokens,
        sos=tokens - 1,
        eos=tokens - 1,
        pre_beam_score_key="full",
    ).to(planted["ctc_head"].device)


def search(searcher: BatchBeamSearch, planted: dict[str, Any], batch: slice) -> None:
    frames = planted["frames"][batch]
    found = searcher(
        pad_sequence(frames, batch_first=True),
        maxlenratio=1.001 / planted["frames_per_token"],
        x_lengths=torch.tensor([len(each) for each in frames], device=frames[0].device),
    )
    if [best[0].yseq[1:-1].tolist() for best in found] != planted["texts"][batch]:
        raise SystemExit("ESPnet did not find the planted texts")


@torch.inference_mode()
def best_time(planted: dict[str, Any]) -> dict[str, Any]:
    """Larger batches are tried until one is clearly slower. The utterances are sorted."""
    searcher, tries = build(planted), []
    search(searcher, planted, slice(2))
    for size in BATCH_SIZES:
        started_s = time.perf_counter()
        for first in range(0, len(planted["texts"]), size):
            search(searcher, planted, slice(first, first + size))
        seconds = time.perf_counter() - started_s
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        tries.append({"seconds": seconds, "peak_mb": peak_mb, "printed": f"batches of {size}"})
        print(tries[-1])
        best = min(tries, key=lambda each: each["seconds"])
        if seconds > CLEARLY_SLOWER * best["seconds"]:
            break
    return best


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # It warns of each text that reaches its length.
    print(json.dumps(best_time(torch.load(*sys.argv[1:]))))
