from itertools import product

import pytest
import torch

from avalign.inference import speller
from avalign.inference.speller import Phrase, Speller
from avalign.models.decoder import TransformerDecoder
from avalign.models.streams import Stream
from tests.models.networks import SETTINGS

BLANK, SEPARATOR, TOKENS, FRAMES = 0, 1, 4, 4


def decoder_and_frames(seed):
    """Two stretches of frames, each from a letter to a certain separator."""
    torch.manual_seed(seed)
    decoder = TransformerDecoder(SETTINGS, TOKENS).eval()
    decoder.output[1].weight.data *= 3
    logits = torch.randn(2, FRAMES, TOKENS)
    logits[:, 0, :2] = logits[:, 0, 2:].amin(1, keepdim=True) - 0.1
    logits[:, -1, SEPARATOR] = 30
    return decoder, logits.log_softmax(-1), torch.randn(2, FRAMES, SETTINGS.width)


def text_of(path):
    return [token for token in path.unique_consecutive().tolist() if token != BLANK]


@torch.no_grad()
def best_by_brute_force(decoder, log_probs, vectors, earlier):
    """Of all texts, with the decoder run afresh over the whole phrase for each."""
    times_s = (torch.arange(len(vectors))[None] + 0.5) * 0.03
    start = decoder.start(Stream(vectors[None], times_s, times_s > 0))
    chances = {}
    for path in product(range(TOKENS), repeat=FRAMES - 1):
        path = torch.tensor([*path, SEPARATOR])
        text = tuple(text_of(path))
        chances[text] = chances.get(text, 0) + log_probs[range(FRAMES), path].sum().exp()

    def score(text):
        given = torch.tensor([[BLANK, *earlier, *text]])
        following = decoder(given[:, :-1], start)[0][0].gather(1, given[:, 1:].T)
        return chances[text].log() + following[len(earlier) :].sum()

    return list(max(chances, key=score))


@pytest.mark.parametrize("seed", range(6))
def test_each_word_is_the_best_after_those_before_it(seed, monkeypatch):
    monkeypatch.setattr(speller, "_BEAM", 100)
    decoder, log_probs, vectors = decoder_and_frames(seed)
    # With one layer, what the decoder keeps of a token does not depend on the frames it had then.
    del decoder.layers[1]
    spell, phrase, earlier = Speller(decoder, SEPARATOR, 0.03, 3.0).spell, Phrase(), []
    for number in range(2):
        path, phrase = spell(log_probs[number], vectors[number], phrase)
        so_far = vectors[: number + 1].flatten(0, 1)
        assert text_of(path) == best_by_brute_force(decoder, log_probs[number], so_far, earlier)
        earlier += text_of(path)


def test_speech_without_a_pause_does_not_make_the_phrase_grow():
    decoder, log_probs, vectors = decoder_and_frames(0)
    spell, phrase, sizes = Speller(decoder, SEPARATOR, 0.03, 0.4).spell, Phrase(), []
    for _ in range(7):
        _, phrase = spell(log_probs[0], vectors[0], phrase)
        sizes.append(phrase.frames)
    assert sizes == [4, 8, 12, 4, 8, 12, 4]
