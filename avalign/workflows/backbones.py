"""Reading the pretrained models that a run can start from."""

from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from transformers import (
    AutoFeatureExtractor,
    AutoModelForCTC,
    AutoTokenizer,
    WhisperForConditionalGeneration,
)

from avalign.errors import ModelError
from avalign.inference.hub_files import model_folder, model_type, read_part
from avalign.models.backbone import FAMILIES, Backbone, sizes_in
from avalign.models.gated_wav2vec2 import GatedWav2Vec2
from avalign.models.gated_whisper import GatedWhisper
from avalign.models.network import Network, frame_samples
from avalign.models.resnet import ResNet18
from avalign.models.settings import NetworkSettings, PretrainedAudio
from avalign.text.tokenizers import Tokenizer

_IMAGE_WEIGHTS = "model.safetensors"


def pretrained_network(settings: NetworkSettings, ours: Tokenizer) -> tuple[Tokenizer, Network]:
    """A pretrained CTC head brings its own tokens. Without one, a new head writes `ours`."""
    assert isinstance(settings.audio, PretrainedAudio)
    name, family = settings.audio.pretrained, settings.audio.family
    kind = model_type(folder := model_folder(name), name)
    if kind not in FAMILIES[family]:
        raise ModelError(f"{name}: is a {kind} model; expected {' or '.join(FAMILIES[family])}")
    if family == "whisper":
        return ours, _whisper(settings, folder, len(ours))
    return _wav2vec2(settings, folder, name, ours)


def start_from_images(front_end: ResNet18, name: str) -> None:
    """`name` is a hub id or a folder, with the weights of a ResNet-18 as timm saves them."""
    try:
        path: Any = Path(name, _IMAGE_WEIGHTS).expanduser()
        if not path.parent.is_dir():
            path = try_to_load_from_cache(name, _IMAGE_WEIGHTS) or hf_hub_download(name, path.name)
        front_end.start_from_images(safetensors.torch.load_file(path))
    except Exception as error:  # The hub, the parser and the network each have errors of their own.
        raise ModelError(
            f"{name}: found no ResNet-18 in its {_IMAGE_WEIGHTS} ({type(error).__name__}); "
            "give a folder or a hub id such as timm/resnet18.a1_in1k, and connect once"
        ) from error


def _whisper(settings: NetworkSettings, folder: Path, tokens: int) -> GatedWhisper:
    source = read_part(WhisperForConditionalGeneration, folder, dtype=torch.float32)
    backbone = Backbone(
        "whisper",
        sizes_in(source.config.to_dict()),
        tokenizer=read_part(AutoTokenizer, folder).backend_tokenizer.to_str(),
        suppressed=tuple(source.generation_config.suppress_tokens or ()),
        multilingual=bool(getattr(source.generation_config, "is_multilingual", False)),
    )
    return GatedWhisper(settings, tokens, backbone, source.model)


def _wav2vec2(
    settings: NetworkSettings, folder: Path, name: str, ours: Tokenizer
) -> tuple[Tokenizer, GatedWav2Vec2]:
    source, report = read_part(
        AutoModelForCTC, folder, dtype=torch.float32, output_loading_info=True
    )
    config, features = source.config, read_part(AutoFeatureExtractor, folder)
    adapters = getattr(config, "add_adapter", False) or getattr(config, "adapter_attn_dim", None)
    step = config.inputs_to_logits_ratio * 16_000 / features.sampling_rate
    if adapters or step != frame_samples(settings):
        raise ModelError(f"{name}: has adapters or frames other than 20 ms; choose a plain model")
    backbone = Backbone(
        config.model_type, sizes_in(config.to_dict()), standardises=features.do_normalize
    )
    if "lm_head.weight" in report["missing_keys"]:
        return ours, GatedWav2Vec2(settings, len(ours), backbone, source.base_model)

    tokenizer, rows = _letters(read_part(AutoTokenizer, folder), config, name)
    network = GatedWav2Vec2(settings, len(tokenizer), backbone, source.base_model)
    head = {key: value[rows] for key, value in source.lm_head.state_dict().items()}
    network.get_submodule("ctc_head.letters").load_state_dict(head)
    return tokenizer, network


def _letters(theirs: Any, config: Any, name: str) -> tuple[Tokenizer, list[int]]:
    """Their letters as our tokenizer, and its rows in their head. Marks such as <s> are dropped."""
    numbers = {text: n for text, n in theirs.get_vocab().items() if n < config.vocab_size}
    separator = numbers.pop(getattr(theirs, "word_delimiter_token", ""), None)
    letters = {text.lower(): n for text, n in sorted(numbers.items()) if len(text) == 1}
    if separator is None or not letters:
        raise ModelError(f"{name}: writes no single letters; choose a model of characters")
    return Tokenizer.of_letters(list(letters)), [config.pad_token_id, separator, *letters.values()]
