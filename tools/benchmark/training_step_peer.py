"""ESPnet's hybrid CTC/attention Conformer, at the sizes and on the batches of a recorded run.

python training_step_peer.py RECORD DEVICE float32|bfloat16
"""

import json
import sys
import time
from pathlib import Path

import torch
from espnet2.asr.ctc import CTC
from espnet2.asr.decoder.transformer_decoder import TransformerDecoder
from espnet2.asr.encoder.conformer_encoder import ConformerEncoder
from espnet2.asr.espnet_model import ESPnetASRModel
from espnet2.asr.frontend.default import DefaultFrontend
from espnet2.asr.specaug.specaug import SpecAug
from espnet2.layers.utterance_mvn import UtteranceMVN

WARM_UP_STEPS = 2


def build(ours: dict) -> ESPnetASRModel:
    width, tokens, bands = ours["width"], ours["tokens"], ours["audio"]["mel_bands"]
    shared = {"attention_heads": ours["heads"], "linear_units": ours["feedforward"]}
    shared |= {"dropout_rate": ours["dropout"], "positional_dropout_rate": ours["dropout"]}
    encoder = ConformerEncoder(
        bands,
        width,
        num_blocks=ours["audio"]["layers"] + ours["fused_layers"],
        macaron_style=True,
        rel_pos_type="latest",
        cnn_module_kernel=ours["kernel"],
        **shared,
    )
    return ESPnetASRModel(
        tokens,
        ["<blank>", *map(str, range(tokens - 2)), "<sos/eos>"],
        DefaultFrontend(win_length=400, hop_length=160, n_mels=bands),
        SpecAug(apply_time_warp=False, time_mask_width_range=10),
        UtteranceMVN(),
        None,
        encoder,
        None,
        TransformerDecoder(tokens, width, num_blocks=ours["decoder_layers"], **shared),
        CTC(tokens, width),
        None,
        lsm_weight=0.1,
    )


def main() -> None:
    record, device, precision = json.loads(Path(sys.argv[1]).read_text()), *sys.argv[2:]
    model = build(record["model"]).to(device)
    optimiser, starts_s = torch.optim.Adam(model.parameters(), 1e-4), []
    for samples, lengths in record["batches"]:
        starts_s.append(time.perf_counter())
        samples, lengths = torch.tensor(samples), torch.tensor(lengths)
        text = torch.randint(1, model.vocab_size - 1, (len(lengths), int(lengths.max())))
        text[torch.arange(text.shape[1]) >= lengths[:, None]] = -1
        batch = 0.1 * torch.randn(len(samples), int(samples.max())), samples, text, lengths
        with torch.autocast(device, torch.bfloat16, enabled=precision == "bfloat16"):
            loss = model(*(each.to(device) for each in batch))[0]
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0).item()
        optimiser.step()
        optimiser.zero_grad()
    timed = starts_s[WARM_UP_STEPS:]
    print(json.dumps({"seconds": (time.perf_counter() - timed[0]) / len(timed)}))


if __name__ == "__main__":
    main()
