"""A T5 with random weights, and a made-up text that it can learn from in seconds."""

from itertools import product
from string import ascii_letters

import numpy as np
import torch
from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

SENTENCES = [
    " ".join(parts)
    for parts in product(
        ["The baker", "My sister", "Their neighbour", "A sailor"],
        ["has painted", "was cleaning", "will repair", "doesn't want"],
        ["the window", "our garden", "that boat", "his ladder"],
        ["by the sea.", "for a week.", "in the morning.", "with two friends."],
    )
]


def write_text(path):
    order = np.random.default_rng(0).permutation(len(SENTENCES))
    path.write_text("\n".join(SENTENCES[n] for n in order))
    return path


def write_t5(folder):
    words = sorted({word.strip(".").lower() for line in SENTENCES for word in line.split()})
    pieces = [f"▁{word}" for word in (*words, "um", "uh")] + [*"▁'.,:", *ascii_letters]
    vocabulary = [(piece, -1.0) for piece in ("<pad>", "</s>", "<unk>", *pieces)]
    T5Tokenizer(vocab=vocabulary, extra_ids=0).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = T5Config(vocab_size=len(vocabulary), decoder_start_token_id=0, **shape)
    T5ForConditionalGeneration(config).save_pretrained(folder)
    return folder
