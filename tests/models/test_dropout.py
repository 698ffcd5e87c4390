import pytest
import torch

from avalign.models.dropout import Dropout


@pytest.mark.parametrize("share", [0.05, 0.1, 0.5, 0.9])
def test_it_drops_its_share_of_each_of_four_neighbours_apart_and_keeps_the_mean(share):
    torch.manual_seed(0)
    values = torch.ones(200_003, requires_grad=True)
    result = Dropout(share)(values)
    result.sum().backward()
    dropped = (result[:200_000] == 0).float().view(-1, 4)

    assert dropped.mean(0).tolist() == pytest.approx([share] * 4, abs=0.01)
    assert torch.allclose(torch.corrcoef(dropped.T), torch.eye(4), atol=0.02)
    assert result.unique().tolist() == pytest.approx([0, 1 / (1 - share)])
    assert torch.equal(values.grad, result)


def test_it_changes_nothing_outside_training():
    values = torch.randn(5, 7)
    assert torch.equal(Dropout(0.5).eval()(values), values)
