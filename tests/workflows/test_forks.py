import gc
import os
import sys

import pytest

from avalign.errors import AvalignError, ModelError
from avalign.workflows.forks import in_forks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def results_of(*tasks):
    with in_forks(tasks, 2) as results:
        return list(results)


def test_tasks_need_not_pickle_and_their_results_keep_their_order():
    results = results_of(*(lambda n=n: (n, os.getpid()) for n in range(9)))
    assert [number for number, _ in results] == list(range(9))
    assert os.getpid() not in {process for _, process in results}


def test_an_error_and_a_death_both_come_back_as_our_errors():
    def fail():
        raise ModelError("unfit")

    with pytest.raises(ModelError, match="unfit"):
        results_of(int, fail)
    with pytest.raises(AvalignError, match="jobs=1"):
        results_of(int, lambda: os._exit(1))


def test_no_child_collects_the_parents_garbage():
    freed = []

    class Garbage:
        def __del__(self):
            freed.append(True)

    def collect():
        gc.collect()
        return freed

    cycle = Garbage()
    cycle.itself = cycle
    gc.collect()  # It then counts as old, so no routine collection frees it before the fork.
    del cycle
    assert results_of(collect, collect) == [[], []]
