"""From one of our networks' encodings to its best texts."""

from torch import Tensor

from avalign.decoding.beam_search import Scorer, beam_search
from avalign.decoding.ctc_prefix import CtcPrefixScorer
from avalign.decoding.greedy import greedy_search
from avalign.decoding.lm_scorer import LmScorer
from avalign.decoding.settings import DecodeSettings
from avalign.errors import ModelError
from avalign.models.attention_scorer import AttentionScorer
from avalign.models.network import Decoder
from avalign.models.streams import Stream
from avalign.text.vocabulary import Vocabulary


def best_texts(
    decoder: Decoder | None,
    fused: Stream,
    log_probs: Tensor,
    settings: DecodeSettings,
    vocabulary: Vocabulary,
) -> list[list[int]]:
    """Each utterance's tokens. For a model without a decoder, `joint` is CTC beam search."""
    lengths = fused.mask.sum(1)
    if settings.method == "greedy":
        return greedy_search(log_probs, lengths)
    if settings.method == "attention" and decoder is None:
        raise ModelError("this model has no attention decoder; use decode=greedy or decode=joint")
    if settings.method == "ctc" or decoder is None:
        utterances = zip(log_probs.float().cpu().numpy(), lengths.tolist(), strict=True)
        return [settings.ctc_text(rows[:length], vocabulary) for rows, length in utterances]
    ctc_weight = 0.0 if settings.method == "attention" else settings.ctc_weight
    scorers: list[tuple[float, Scorer]] = []
    if ctc_weight > 0:
        scorers.append((ctc_weight, CtcPrefixScorer(log_probs, lengths)))
    if ctc_weight < 1:
        scorers.append((1 - ctc_weight, AttentionScorer(decoder, fused)))
    fusion = settings.fusion(vocabulary, log_probs.shape[-1])
    rescorer = LmScorer(fusion, len(lengths)) if fusion else None
    return beam_search(scorers, lengths, settings.beam, rescorer=rescorer)
