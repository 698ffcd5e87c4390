import errno
import multiprocessing
import os
import signal
import time
from functools import partial
from itertools import islice
from unittest.mock import patch

import psutil
import pytest
import torch

from avalign.errors import AvalignError, Stopped, UsageError
from avalign.training import keeper
from avalign.training.module import TrainingModule
from avalign.training.ranks import node_rank, on_each_device
from avalign.workflows.train import Course
from tests.training.courses import settings_for

# With a rate this low, every step of every run starts from the same weights.
ALIKE = ["model.dropout=0", "trainer.precision=32-true", "trainer.learning_rate=1e-12"]
ONE_EPOCH = ["trainer.epochs=1", "trainer.batch_s=6.5", "trainer.device=cpu", "limit=7"]
VARIED = ["augment.trim_to_s=0.2", "augment.video_absent=0.3", "augment.audio_absent=0.2"]


def watch_training(settings):
    """Each step's gradients, and the utterances that validation scored."""
    gradients = []

    def record(module, _):
        parameters = module.network.named_parameters()
        gradients.append({name: p.grad.clone() for name, p in parameters if p.grad is not None})

    with (
        patch.object(
            torch.nn.BatchNorm2d, "train", lambda norm, _: torch.nn.Module.train(norm, False)
        ),
        patch.object(TrainingModule, "on_before_optimizer_step", record),
        patch.object(keeper, "scores_of", wraps=keeper.scores_of) as scoring,
    ):
        course = Course(settings, 0)
        course.lessons.module.network.train()
        course.fit()
    return gradients, sorted((row.reference, row.noisy) for row in scoring.call_args.args[0])


def watched(store, out, *overrides):
    settings = settings_for(f"store={store}", f"out={out}", *ALIKE, *ONE_EPOCH, *VARIED, *overrides)
    return on_each_device(partial(watch_training, settings), settings.trainer)


@pytest.fixture(scope="module")
def in_one_piece(synthetic_store, tmp_path_factory):
    return watched(synthetic_store, tmp_path_factory.mktemp("whole"))


def test_the_epoch_does_not_divide_evenly(synthetic_store):
    plan = Course(settings_for(f"store={synthetic_store}", *ONE_EPOCH), 0).lessons.plan
    sizes = [len(numbers) for _, numbers in islice(plan.from_step(0), plan.steps)]
    assert sorted(sizes) == [1, 3, 3]


@pytest.mark.parametrize(
    "spread",
    [
        ["trainer.accumulate=3"],
        ["trainer.recompute=true"],
        ["trainer.devices=2", "trainer.accumulate=2"],
    ],
    ids=["accumulated", "recomputed", "two processes"],
)
def test_a_batch_gives_the_same_gradients_however_it_is_spread(
    synthetic_store, tmp_path, in_one_piece, spread
):
    gradients, validated = watched(synthetic_store, tmp_path, *spread)
    torch.testing.assert_close(gradients, in_one_piece[0], atol=1e-4, rtol=0)
    assert max(gradient.abs().max() for gradient in gradients[0].values()) > 0.1
    assert validated == in_one_piece[1]


def test_a_node_learns_its_place_from_slurm(monkeypatch):
    trainer = settings_for("trainer.nodes=2").trainer
    monkeypatch.delenv("NODE_RANK", raising=False)
    with pytest.raises(UsageError, match="once on each node"):
        node_rank(trainer)
    for name, value in {"NTASKS": 2, "NNODES": 2, "NODEID": 1}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    with patch.dict("os.environ"):
        assert node_rank(trainer) == 1


def fail_together():
    torch.distributed.barrier()
    if torch.distributed.get_rank() == 0:
        raise OSError(errno.ENOSPC, multiprocessing.get_start_method())
    raise RuntimeError("connection closed by peer")


def test_a_ranks_own_error_comes_back_and_its_loaders_start_as_ours_do():
    trainer = settings_for("trainer.devices=2", "trainer.device=cpu").trainer
    with pytest.raises(OSError) as caught:
        on_each_device(fail_together, trainer)
    assert caught.value.args == (errno.ENOSPC, multiprocessing.get_start_method())


def train_until_one_rank_is_signalled(settings):
    def signal_twice(module, _):
        for _ in range(2 * module.global_rank):
            os.kill(os.getpid(), signal.SIGTERM)

    with patch.object(TrainingModule, "on_before_optimizer_step", signal_twice):
        Course(settings, 0).fit()


def test_all_ranks_save_and_stop_when_any_is_told_to(synthetic_store, tmp_path):
    folders = f"store={synthetic_store}", f"out={tmp_path}"
    settings = settings_for(*folders, *ONE_EPOCH, "trainer.devices=2")
    with pytest.raises(Stopped):
        on_each_device(partial(train_until_one_rank_is_signalled, settings), settings.trainer)
    assert torch.load(tmp_path / "last.ckpt")["global_step"] == 1


def test_a_full_gpu_is_answered_with_the_remedy():
    def fill():
        raise torch.OutOfMemoryError

    with pytest.raises(AvalignError, match=r"trainer\.accumulate"):
        on_each_device(fill, settings_for().trainer)


def work_for_ever(folder):
    (folder / str(os.getpid())).touch()
    time.sleep(600)


def test_no_rank_outlives_a_killed_command(tmp_path):
    trainer = settings_for("trainer.devices=2", "trainer.device=cpu").trainer
    job = partial(work_for_ever, tmp_path)
    command = multiprocessing.get_context("fork").Process(
        target=ignoring_ctrl_c, args=(job, trainer)
    )
    command.start()
    while len(list(tmp_path.iterdir())) < 2 and command.is_alive():
        time.sleep(0.1)
    ranks = [psutil.Process(int(path.name)) for path in tmp_path.iterdir()]
    command.kill()
    command.join()
    psutil.wait_procs(ranks, timeout=5)
    assert len(ranks) == 2
    assert not [rank for rank in ranks if rank.is_running() and rank.status() != "zombie"]


def ignoring_ctrl_c(job, trainer):
    """As a shell's background job does. PyTorch relies on that signal to end orphans."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    on_each_device(job, trainer)
