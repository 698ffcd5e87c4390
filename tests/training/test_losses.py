from itertools import groupby, product

import pytest
import torch

from avalign.training.losses import action_unit_errors, anchoring_penalties, penalised_ctc
from avalign.training.settings import LossSettings


@pytest.mark.parametrize("seed", range(4))
def test_penalised_ctc_and_its_gradient_match_a_sum_over_every_path(seed):
    torch.manual_seed(seed)
    logits, penalties = torch.randn(1, 6, 3, requires_grad=True), 3 * torch.rand(1, 6, 3)
    text, frames = torch.randint(1, 3, (2,)).tolist(), 5
    mask = (torch.arange(6) < frames)[None]
    loss = penalised_ctc(logits.log_softmax(-1), penalties, mask, torch.tensor([[*text, 0]]))

    scores = logits.log_softmax(-1)[0] - penalties[0]
    paths = [
        scores[range(frames), path].sum()
        for path in product(range(3), repeat=frames)
        if [token for token, _ in groupby(path) if token] == text
    ]
    expected = -torch.stack(paths).logsumexp(0)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each, logits) for each in (loss, expected)))


def test_letters_pay_in_silence_and_blanks_pay_in_speech():
    settings = LossSettings(1, 0, 0, 0, 0, 0, 0, silence_penalty=4, blank_penalty=0.5)
    speech = ((torch.arange(100) >= 40) & (torch.arange(100) < 60))[None]
    penalties = anchoring_penalties(speech, torch.tensor([[0.1, 0.38, 0.5, 0.9]]), 2, settings)
    assert penalties[0].tolist() == [[0, 4], [0, 0], [0.5, 0], [0, 4]]


def test_the_action_unit_loss_counts_only_known_targets_of_seen_frames():
    predicted = torch.full((1, 3, 2), 0.5, requires_grad=True)
    targets = torch.tensor([[[0.0, 1.0], [torch.nan, torch.nan], [9.0, 9.0]]])
    loss = action_unit_errors(predicted, targets, torch.tensor([[True, True, False]]))
    loss.backward()
    assert loss.item() == 0.5
    assert not predicted.grad[0, 1:].any()
