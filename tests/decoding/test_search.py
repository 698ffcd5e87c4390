"""The searches against brute force over every text, with PyTorch's CTC loss as the judge."""

from itertools import product

import pytest
import torch

from avalign.data.collation import collate
from avalign.decoding.beam_search import beam_search
from avalign.decoding.ctc_prefix import CtcPrefixScorer
from avalign.decoding.greedy import greedy_search
from avalign.inference.search import DecodeSettings, best_texts
from avalign.models.attention_scorer import AttentionScorer
from avalign.text.tokenizers import Tokenizer
from tests.models.networks import TOKENS, VARIANTS, example, network

LETTERS = Tokenizer.of_letters("abcdefgh"[: TOKENS - 2])


def all_texts(tokens, longest):
    return [list(t) for n in range(longest + 1) for t in product(range(1, tokens), repeat=n)]


def ctc_score(log_probs, text):
    target = torch.tensor(text, dtype=torch.long)
    lengths = torch.tensor(len(log_probs)), torch.tensor(len(text))
    return -torch.nn.functional.ctc_loss(log_probs, target, *lengths, reduction="sum")


def test_greedy_merges_repeats_drops_blanks_and_stops_at_the_length():
    log_probs = torch.eye(4)[torch.tensor([[1, 1, 0, 1, 2, 2, 0, 3], [0, 0, 2, 3, 3, 3, 3, 3]])]
    assert greedy_search(log_probs, torch.tensor([8, 3])) == [[1, 1, 2, 3], [2]]


@pytest.mark.parametrize("seed", range(5))
def test_prefix_scores_are_the_summed_probabilities_of_all_continuations(seed):
    torch.manual_seed(seed)
    log_probs, prefix = (2 * torch.randn(7, 3)).log_softmax(-1), torch.randint(1, 3, (3,)).tolist()
    scores = {tuple(text): ctc_score(log_probs[:5], text) for text in all_texts(3, 5)}
    scorer, total = CtcPrefixScorer(log_probs[None], torch.tensor([5])), 0
    for length, token in enumerate(prefix):
        gains, so_far = scorer.next_scores()[0, 0], tuple(prefix[:length])
        assert torch.isclose(total + gains[0], scores[so_far], atol=1e-4)
        longer = [s for text, s in scores.items() if text[: length + 1] == (*so_far, token)]
        total += gains[token]
        assert torch.isclose(total, torch.stack(longer).logsumexp(0), atol=1e-4)
        scorer.advance(torch.tensor([0]), torch.tensor([[0]]), torch.tensor([[token]]))


@pytest.mark.parametrize("variant", ["time_biased", "lstm"])
@pytest.mark.parametrize("ctc_weight", [0.3, 0.7, 1.0])
@torch.no_grad()
def test_a_wide_beam_finds_the_best_joint_text(variant, ctc_weight):
    model = network(**VARIANTS[variant])
    examples = [example(seconds, seed=n) for n, seconds in enumerate([0.09, 0.03, 0.06, 0.09])]
    fused = model(collate(examples, model.settings.video)).fused
    log_probs, lengths = (4 * torch.randn(4, 3, TOKENS)).log_softmax(-1), fused.mask.sum(1)
    scorers = [
        (ctc_weight, CtcPrefixScorer(log_probs, lengths)),
        (1 - ctc_weight, AttentionScorer(model.decoder, fused)),
    ]
    found = beam_search(scorers, lengths, beam=250, end_margin=torch.inf)

    for row, one in enumerate(examples):
        start = model.decoder.start(model(collate([one], model.settings.video)).fused)

        def joint(text, row=row, start=start):
            spelled, _ = model.decoder(torch.tensor([[0, *text]]), start)
            attention = spelled[0, range(len(text) + 1), [*text, 0]].sum()
            ctc = ctc_score(log_probs[row, : lengths[row]], text)
            return ctc_weight * ctc + (1 - ctc_weight) * attention

        assert found[row] == max(all_texts(TOKENS, int(lengths[row])), key=joint)


@pytest.mark.parametrize("method", ["greedy", "ctc", "attention", "joint"])
@torch.no_grad()
def test_batch_mates_change_no_text(method):
    model = network()

    def search(examples):
        encoding = model(collate(examples, model.settings.video))
        settings = DecodeSettings(method, beam=4)
        return best_texts(
            model.decoder, encoding.fused, model.ctc_log_probs(encoding), settings, LETTERS
        )

    examples = [example(seconds, seed=n) for n, seconds in enumerate([0.9, 0.2, 0.55])]
    assert search(examples) == [search([one])[0] for one in examples]


def test_a_long_planted_text_comes_back_whole():
    torch.manual_seed(0)
    text = torch.randint(1, 30, (300,))
    path = torch.stack([text, text, torch.zeros_like(text)], dim=1).flatten()
    log_probs = (12 * torch.eye(30)[path] + torch.randn(900, 30)).log_softmax(-1)[None]
    lengths = torch.tensor([900])
    assert beam_search([(1.0, CtcPrefixScorer(log_probs, lengths))], lengths, 5) == [text.tolist()]


def test_a_decoder_that_pays_for_every_token_does_not_stop_early():
    class Smoothed:
        """Wants 100 ones and then the end, and gives each other token 5%."""

        length, beam = 0, 1

        def next_scores(self):
            wanted = 1 if self.length < 100 else 0
            return (0.05 + 0.85 * torch.eye(3)[wanted]).log().expand(1, self.beam, 3)

        def advance(self, utterances, parents, tokens):
            self.length, self.beam = self.length + 1, tokens.shape[1]

    assert beam_search([(1.0, Smoothed())], torch.tensor([500]), beam=4) == [[1] * 100]
