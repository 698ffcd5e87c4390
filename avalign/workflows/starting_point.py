"""The network that a run starts with: new, pretrained, or with parts of another run."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from avalign.errors import ModelError, UsageError
from avalign.models.folder import load_model, own_network
from avalign.models.network import Network
from avalign.models.resnet import ResNet18
from avalign.models.settings import NetworkSettings, PretrainedAudio
from avalign.text.normaliser import normalise
from avalign.text.tokenizers import Tokenizer, TokenizerSettings
from avalign.training.parts import parts_of, refuse_unknown_parts
from avalign.training.settings import TrainSettings

_TOKEN_PARTS = {"ctc_head", "audio_ctc_head", "lip_ctc_head", "decoder"}
# More texts than these change few subwords, and hold up the start.
_MOST_TEXTS = 10_000


def starting_point(
    settings: TrainSettings, architecture: NetworkSettings, texts: Sequence[str]
) -> tuple[Tokenizer, Network]:
    run, wanted = settings.start_from.run, settings.start_from.parts
    card, donor = load_model(run) if run else (None, None)
    if wanted and not run:
        raise UsageError("start_from.parts needs start_from.run=RUN to take them from")
    inherits_tokens = card and (wanted is None or _TOKEN_PARTS.intersection(wanted))
    tokenizer = card.tokenizer if card and inherits_tokens else _learn(texts, settings.tokenizer)
    torch.manual_seed(settings.seed)
    if isinstance(architecture.audio, PretrainedAudio):
        from avalign.workflows.backbones import pretrained_network

        tokenizer, network = pretrained_network(architecture, tokenizer)
    else:
        network = own_network(architecture, len(tokenizer))
    if architecture.video and architecture.video.pretrained:
        from avalign.workflows.backbones import start_from_images

        assert isinstance(network.lip_front_end, ResNet18)
        start_from_images(network.lip_front_end, architecture.video.pretrained)
    if run and card and donor:
        _take_parts(network, donor, wanted, run, same_tokens=tokenizer == card.tokenizer)
    return tokenizer, network


def architecture_for(settings: TrainSettings, crop_size: int) -> NetworkSettings:
    # A decoder that never learnt must have no vote in the search.
    model = settings.model if settings.loss.attention else replace(settings.model, decoder=None)
    if model.video and model.video.front_end == "features":
        return replace(model, video=replace(model.video, size=crop_size))
    return model


def _learn(texts: Sequence[str], settings: TokenizerSettings) -> Tokenizer:
    if len(texts) > _MOST_TEXTS:
        letters = " ".join(sorted(set(unicodedata.normalize("NFKC", "".join(texts)))))
        texts = [*texts[:: -(-len(texts) // _MOST_TEXTS)], letters]
    return Tokenizer.learn([normalise(text) for text in texts], settings)


def _take_parts(
    network: Network, donor: Network, wanted: list[str] | None, run: Path, *, same_tokens: bool
) -> None:
    ours, theirs = parts_of(network), parts_of(donor)
    refuse_unknown_parts(wanted or [], network, "the model")
    refuse_unknown_parts(wanted or [], donor, str(run))
    shared = [name for name in ours if name in theirs]
    for name in wanted or shared:
        remedy = f"name the parts to take, of {', '.join(shared)}, with start_from.parts=[...]"
        if name in _TOKEN_PARTS and not same_tokens:
            raise ModelError(f"{run}: its {name} writes other tokens than this model's; {remedy}")
        try:
            ours[name].load_state_dict(theirs[name].state_dict())
        except RuntimeError as error:
            raise ModelError(
                f"{run}: its {name} differs in shape; match its sizes, or {remedy}"
            ) from error
