"""The hybrid CTC/attention loss, with each stream's own.

Each loss is a sum, with a count of what it sums over. A step's batch may be spread over processes
and passes, and the counts let every token and frame of it weigh the same.
"""

import torch
from torch import Tensor
from torch.nn import functional

from avalign.models.gated_wav2vec2 import GatedWav2Vec2
from avalign.models.gated_whisper import GatedWhisper
from avalign.models.network import Encoding, Network, frame_count, frame_grid
from avalign.models.settings import NetworkSettings
from avalign.models.streams import Stream, nearest, pick
from avalign.text.tokenizers import BLANK
from avalign.training.batch import IGNORED, Batch
from avalign.training.settings import LossSettings

# Weak sounds at the edges of speech escape the energy test.
_EDGE_HOPS = 5
_LONGEST_FRAME_HOPS = 16

LOSSES = ("ctc", "attention", "audio_ctc", "lip_ctc", "action_units", "gate")


def loss_counts(batch: Batch, settings: NetworkSettings) -> Tensor:
    """For each of `LOSSES`, the tokens or frames that this batch adds to it."""
    inputs, tokens = batch.inputs, (batch.tokens != BLANK).sum(1)
    counts = [
        tokens,
        batch.wanted != IGNORED,
        tokens * inputs.sound.any(1),
        tokens * batch.lips_speak,
        batch.action_units.isfinite() & inputs.seen[..., None],
        frame_count(inputs.samples, settings) * inputs.seen.any(1),
    ]
    return torch.stack([count.sum() for count in counts])


def loss_weight(name: str, settings: LossSettings) -> float:
    return getattr(settings, name) or 1.0


def loss_sums(network: Network, batch: Batch, settings: LossSettings) -> dict[str, Tensor]:
    """Each loss that applies to this batch, under the name of its weight."""
    encoding = network(batch.inputs, batch.masked)
    fused, trust = encoding.fused, encoding.trust
    # With a weight of zero the head still learns, to time words, but leaves the encoder alone.
    frames = fused.values if settings.ctc else fused.values.detach()
    sums = {"ctc": _ctc(network, network.ctc_head(frames), batch, slice(None), settings)}
    if settings.attention and (logits := _decoded(network, encoding, batch.given)) is not None:
        sums["attention"] = functional.cross_entropy(
            logits.flatten(0, 1),
            batch.wanted.flatten(),
            ignore_index=IGNORED,
            reduction="sum",
            label_smoothing=settings.label_smoothing,
        )
    heard = batch.inputs.sound.any(1)
    if settings.audio_ctc and heard.any() and (logits := _by_ear(network, encoding)) is not None:
        sums["audio_ctc"] = _ctc(network, logits, batch, heard, settings)
    if trust and settings.gate:
        truth = batch.lips_speak[:, None].expand_as(trust.values).float()
        errors = functional.binary_cross_entropy_with_logits(trust.values, truth, reduction="none")
        sums["gate"] = (errors * trust.mask).sum()
    return sums | lip_loss_sums(network, encoding.video, batch, settings)


def lip_loss_sums(
    network: Network, video: Stream | None, batch: Batch, settings: LossSettings
) -> dict[str, Tensor]:
    """The losses that the video encoder has to itself."""
    sums = {}
    if video and settings.lip_ctc and batch.lips_speak.any():
        # On the encoder's grid, where the text is known to fit whatever the video's rate.
        times_s, _ = frame_grid(batch.inputs.samples, network.settings)
        shown, _ = nearest(video.times_s, video.mask, times_s + batch.video_late_s[:, None])
        logits = pick(network.lip_ctc_head(video.values), shown)
        sums["lip_ctc"] = _ctc(network, logits, batch, batch.lips_speak, settings)
    if video and settings.action_units:
        predicted = network.action_unit_head(video.values).float()
        sums["action_units"] = action_unit_errors(predicted, batch.action_units, video.mask)
    return sums


def anchoring_penalties(
    speech: Tensor, times_s: Tensor, tokens: int, settings: LossSettings
) -> Tensor:
    """(batch, frames, tokens): a cost for letters in silence, and for blanks in speech.

    Free CTC may settle on writing a word far from where it is spoken, which ruins word times.
    """
    # A clip's last frame may lie beyond its sound, whether or not a batch-mate is longer.
    speech = functional.pad(speech, (0, _LONGEST_FRAME_HOPS))
    hops = (times_s * 100).long().clamp(max=speech.shape[1] - 1)
    near_speech = functional.max_pool1d(speech.float(), 2 * _EDGE_HOPS + 1, 1, _EDGE_HOPS)
    for_letters = settings.silence_penalty * (1 - near_speech.gather(1, hops))
    for_blank = settings.blank_penalty * speech.gather(1, hops)
    is_blank = torch.arange(tokens, device=speech.device) == BLANK
    return torch.where(is_blank, for_blank[..., None], for_letters[..., None])


def penalised_ctc(log_probs: Tensor, penalties: Tensor, mask: Tensor, tokens: Tensor) -> Tensor:
    """CTC in which each path also pays the penalties of the tokens that it passes through."""
    scores = log_probs - penalties
    # PyTorch's CTC gradient holds only for normalised input, so the normalisers are kept apart.
    normalisers = scores.logsumexp(-1, keepdim=True)
    lengths = (tokens != BLANK).sum(1)
    paths = functional.ctc_loss(
        (scores - normalisers).transpose(0, 1), tokens, mask.sum(1), lengths, BLANK, "sum"
    )
    return paths - (normalisers[..., 0] * mask).sum()


def action_unit_errors(predicted: Tensor, targets: Tensor, seen: Tensor) -> Tensor:
    known = targets.isfinite() & seen[..., None]
    return ((predicted - targets.nan_to_num()).square() * known).sum()


def _ctc(
    network: Network, logits: Tensor, batch: Batch, rows: Tensor | slice, settings: LossSettings
) -> Tensor:
    times_s, mask = frame_grid(batch.inputs.samples, network.settings)
    penalties = anchoring_penalties(batch.speech[rows], times_s[rows], logits.shape[2], settings)
    log_probs = logits[rows].float().log_softmax(-1)
    return penalised_ctc(log_probs, penalties, mask[rows], batch.tokens[rows])


def _by_ear(network: Network, encoding: Encoding) -> Tensor | None:
    if isinstance(network, GatedWav2Vec2):
        # With no lips there is no vote, and this would count CTC twice.
        return network.without_vote(encoding) if network.settings.video else None
    head = getattr(network, "audio_ctc_head", None)
    return head(encoding.audio.values) if head else None


def _decoded(network: Network, encoding: Encoding, given: Tensor) -> Tensor | None:
    if isinstance(network, GatedWhisper):
        return network.write(given, network.remember(encoding))[0]
    decoder = network.decoder
    return decoder(given, decoder.start(encoding.fused))[0] if decoder else None
