"""A trained corrector on disk: safetensors weights and JSON settings, with no code or pickles."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Literal

import safetensors.torch
from tokenizers import Tokenizer
from transformers import T5Config, T5EncoderModel

from avalign.correction.clues import Speller
from avalign.correction.lexicon import Lexicon
from avalign.correction.tagger import Tagger
from avalign.correction.trained import TrainedCorrector
from avalign.errors import ModelError
from avalign.files import replacing, write_text
from avalign.versioned import read_versioned, write_versioned

CORRECTOR_FORMAT = 1
CARD_FILE, WEIGHTS_FILE, TOKENIZER_FILE = "corrector.json", "weights.safetensors", "tokenizer.json"


@dataclass(frozen=True)
class EncoderShape:
    """As much of a `T5Config` as the encoder needs. The rest could name code."""

    vocab_size: int
    d_model: int
    d_kv: int
    d_ff: int
    num_layers: int
    num_heads: int
    relative_attention_num_buckets: int
    relative_attention_max_distance: int
    layer_norm_epsilon: float
    feed_forward_proj: Literal["relu", "gated-gelu"]


@dataclass(frozen=True)
class CorrectorCard:
    margin: float
    encoder: EncoderShape
    lexicon: dict[str, int]
    """The words that it can write, and how often its training text had each."""


def save_corrector(folder: Path, tagger: Tagger, margin: float) -> None:
    with replacing(folder / WEIGHTS_FILE) as scratch:
        scratch.write_bytes(safetensors.torch.save(tagger.state_dict()))
    write_text(folder / TOKENIZER_FILE, tagger.speller.tokenizer.to_str())
    shape = EncoderShape(*(getattr(tagger.encoder.config, f.name) for f in fields(EncoderShape)))
    card = CorrectorCard(margin, shape, tagger.lexicon.counts)
    write_versioned(folder / CARD_FILE, card, CORRECTOR_FORMAT)


def read_corrector(folder: Path) -> TrainedCorrector:
    card = read_versioned(folder / CARD_FILE, CorrectorCard, CORRECTOR_FORMAT, ModelError)
    try:
        weights = safetensors.torch.load_file(folder / WEIGHTS_FILE)
        speller = Speller(Tokenizer.from_file(str(folder / TOKENIZER_FILE)))
        encoder = T5EncoderModel(T5Config(**asdict(card.encoder)))
        # The tagger works out its words' vectors from the embeddings as it is built.
        encoder.load_state_dict(weights, strict=False)
        tagger = Tagger(encoder, speller, Lexicon(card.lexicon))
        tagger.load_state_dict(weights)
    except Exception as error:  # The tokenizer's parser raises nothing narrower.
        raise ModelError(
            f"{folder}: its {WEIGHTS_FILE} or {TOKENIZER_FILE} is missing, damaged or not what "
            f"{CARD_FILE} describes; restore it"
        ) from error
    return TrainedCorrector(str(folder), tagger.eval(), card.margin)
