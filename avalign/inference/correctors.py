"""Finding a corrector by folder or hub id, and putting it on a device."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer, T5ForConditionalGeneration

from avalign.correction.corrector import Corrector
from avalign.correction.folder import CARD_FILE, read_corrector
from avalign.correction.rewriter import Rewriter
from avalign.errors import ModelError, UsageError
from avalign.inference.hub_files import model_folder, read_part
from avalign.inference.loading import choose_device


def load_corrector(model: str | Path, *, device: str = "auto", prefix: str = "") -> Corrector:
    """One of our runs, or a text-to-text T5 from a folder or the Hugging Face hub.

    `prefix` is what the latter expects before each sentence. Its config.json may state it too.
    """
    place, folder = choose_device(device), Path(model).expanduser()
    if (folder / CARD_FILE).is_file():
        if prefix:
            raise UsageError(f"{folder}: is one of our correctors, which take no prefix")
        corrector = read_corrector(folder)
        corrector.tagger.to(place)
        return corrector
    if folder.is_dir() and not (folder / "config.json").is_file():
        raise ModelError(
            f"{folder}: holds no {CARD_FILE} or config.json; give a finished run of "
            "`avalign train experiment=corrector`, or a T5 model"
        )
    network, tokenizer = read_t5(model, T5ForConditionalGeneration)
    prefix = prefix or getattr(network.config, "prefix", None) or ""
    return Rewriter(str(model), network.to(place).eval(), tokenizer, prefix)


def read_t5(model: str | Path, kind: Any) -> tuple[Any, Any]:
    """The network, as the transformers class `kind`, and its tokenizer."""
    folder = model_folder(model)
    if (found := read_part(AutoConfig, folder).model_type) != "t5":
        raise ModelError(f"{model}: is a {found} model; a corrector must be a T5")
    network, report = read_part(kind, folder, dtype=torch.float32, output_loading_info=True)
    if untrained := sorted(report["missing_keys"]):
        raise ModelError(f"{model}: has no weights for {untrained[0]}; choose a whole T5 model")
    return network, read_part(AutoTokenizer, folder)
