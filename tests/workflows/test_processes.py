import errno
import os

import pytest

from avalign.errors import AvalignError, MediaError
from avalign.workflows.processes import in_processes


def test_a_worker_that_dies_costs_only_its_own_item():
    # Evaluating strings is a job that needs no import of this test module in the workers.
    items = [f"{n} * 2" for n in range(8)]
    items.insert(3, "__import__('os')._exit(1)")
    outcomes = dict(in_processes(eval, items, processes=2))
    assert "died" in str(outcomes.pop(items[3]))
    assert outcomes == {f"{n} * 2": n * 2 for n in range(8)}


def test_our_errors_come_back_as_results():
    def job(item):
        if item == 1:
            raise MediaError("bad")
        return os.getpid()

    outcomes = dict(in_processes(job, [0, 1], processes=1))
    assert outcomes[0] == os.getpid()
    assert isinstance(outcomes[1], MediaError)


def test_any_other_error_costs_one_item_but_a_full_disk_ends_all():
    def fill_the_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    outcomes = dict(in_processes(int, ["x", "1"], processes=1))
    assert isinstance(outcomes["x"], AvalignError) and "ValueError" in str(outcomes["x"])
    assert outcomes["1"] == 1
    with pytest.raises(OSError, match="No space"):
        list(in_processes(fill_the_disk, [0], processes=1))
