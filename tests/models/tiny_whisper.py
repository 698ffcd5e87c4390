"""An untrained Whisper, small enough to build in a test, saved as the hub holds it."""

import torch
import transformers
from tokenizers import pre_tokenizers

_MARKS = ["startoftranscript", "en", "de", "transcribe", "notimestamps"]
_TIMESTAMPS = 1501


def save_whisper(folder):
    pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "<|endoftext|>"]
    tokenizer = transformers.WhisperTokenizer({piece: n for n, piece in enumerate(pieces)}, [])
    tokenizer.add_tokens([f"<|{mark}|>" for mark in _MARKS], special_tokens=True)
    tokenizer.save_pretrained(folder)
    transformers.WhisperFeatureExtractor().save_pretrained(folder)
    end = len(pieces) - 1
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 24}
    config = transformers.WhisperConfig(
        vocab_size=len(tokenizer) + _TIMESTAMPS,
        d_model=16,
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()},
        **dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id"), end),
        decoder_start_token_id=end + 1,
    )
    torch.manual_seed(0)
    network = transformers.WhisperForConditionalGeneration(config)
    with torch.no_grad():
        # As initialised, biases are zero and attention is flat, which would hide mistakes.
        for parameter in network.parameters():
            parameter += 0.3 * torch.randn_like(parameter)
    network.generation_config = transformers.GenerationConfig(
        suppress_tokens=[3, 4], is_multilingual=True
    )
    network.save_pretrained(folder)
    return folder
