"""A trained model on disk: safetensors weights and JSON settings, with no code and no pickles."""

from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError

from avalign.errors import ModelError
from avalign.face.settings import CropSettings
from avalign.files import replacing
from avalign.models.backbone import Backbone
from avalign.models.gated_wav2vec2 import GatedWav2Vec2
from avalign.models.gated_whisper import GatedWhisper
from avalign.models.network import Network
from avalign.models.settings import NetworkSettings, PretrainedAudio
from avalign.models.streaming import StreamingNetwork
from avalign.text.normaliser import NORMALISER
from avalign.text.tokenizers import Tokenizer
from avalign.timeline import Seconds
from avalign.versioned import read_versioned, write_versioned

MODEL_FORMAT = 2
CARD_FILE = "avalign.json"
WEIGHTS_FILE = "weights.safetensors"
BACKBONE_FILE = "backbone.json"

PRETRAINED_NETWORKS = {"wav2vec2": GatedWav2Vec2, "whisper": GatedWhisper}


@dataclass(frozen=True)
class ModelCard:
    """All that it takes to rebuild a network, and to feed it as it was fed in training."""

    network: NetworkSettings
    tokenizer: Tokenizer
    crop: CropSettings
    normaliser: str
    """The one that its labels passed through."""
    ctc_trained: bool
    """False if the decoder alone shaped the encoder: CTC then times words, but has no vote."""
    longest_s: Seconds
    """The longest utterance that it trained on. Longer recordings are read in windows."""


def save_model(folder: Path, card: ModelCard, network: Network) -> None:
    if isinstance(network, GatedWav2Vec2 | GatedWhisper):
        write_versioned(folder / BACKBONE_FILE, network.backbone, MODEL_FORMAT)
    save_weights(folder / WEIGHTS_FILE, network)
    write_versioned(folder / CARD_FILE, card, MODEL_FORMAT)


def save_weights(path: Path, network: Network) -> None:
    with replacing(path) as scratch:
        weights = {name: value.contiguous() for name, value in network.state_dict().items()}
        scratch.write_bytes(safetensors.torch.save(weights))


def load_model(folder: Path) -> tuple[ModelCard, Network]:
    if not (folder / CARD_FILE).is_file():
        raise ModelError(f"{folder}: has no {CARD_FILE}; give the folder that avalign train wrote")
    card = read_versioned(folder / CARD_FILE, ModelCard, MODEL_FORMAT, ModelError)
    if card.normaliser != NORMALISER:
        raise ModelError(
            f"{folder}: learnt from text in the spelling '{card.normaliser}', and this release "
            f"writes '{NORMALISER}'; upgrade avalign"
        )
    try:
        # A tokenizer builds its tables only when it is first used.
        card.tokenizer.encode(card.tokenizer.pieces[-1])
        network = _unloaded(folder, card)
    except Exception as error:  # Each layer has its own complaint about an impossible size.
        raise ModelError(f"{folder}: its network or tokenizer cannot be built: {error}") from error
    try:
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS_FILE))
    except (SafetensorError, RuntimeError, FileNotFoundError) as error:
        raise ModelError(
            f"{folder / WEIGHTS_FILE}: missing, damaged or not the weights that {CARD_FILE} "
            "describes; restore it"
        ) from error
    return card, network.eval()


def _unloaded(folder: Path, card: ModelCard) -> Network:
    settings, tokens = card.network, len(card.tokenizer)
    if not isinstance(settings.audio, PretrainedAudio):
        return own_network(settings, tokens)
    backbone = read_versioned(folder / BACKBONE_FILE, Backbone, MODEL_FORMAT, ModelError)
    return PRETRAINED_NETWORKS[settings.audio.family](settings, tokens, backbone, backbone.build())


def own_network(settings: NetworkSettings, tokens: int) -> Network:
    """An untrained network of our own design."""
    return (StreamingNetwork if settings.streaming else Network)(settings, tokens)
