"""However a long command is broken off, running it again gives what an unbroken run gives."""

import csv
import re

import pytest

from avalign import files
from avalign.data.store import Store
from avalign.errors import AvalignError
from avalign.workflows.output_folder import claimed
from tests.faults import jobs
from tests.faults.crashes import die_on_the_first_clip
from tests.faults.disk import contents, filling_up, restore, states_of, watching

CLAIMING = [jobs.prepare, jobs.train, jobs.ablate]


@pytest.fixture(params=[*CLAIMING, jobs.align], ids=lambda make: make.__name__)
def job(request, tmp_path):
    return request.param(request, tmp_path / "out")


def test_a_rerun_completes_after_a_kill_at_any_point(job):
    states = states_of(job.out, job.run, job.minor)
    unbroken = job.results()
    assert len(states) >= 8
    assert any(".partial" in name for state in states for name in state)
    for state in states:
        restore(job.out, state)
        job.check_remains()
        assert job.run() == job.status, list(state)
        assert job.results() == unbroken, list(state)


def test_a_full_disk_is_named_wherever_it_fills_and_a_rerun_completes(job, capsys):
    job.run()
    unbroken, tried = job.results(), set()
    restore(job.out, {})

    def kind(path):
        top = path.relative_to(job.out).parts[0]
        return (top, path.suffix == ".csv") if top in job.minor else re.sub("[0-9a-f]{8}", "", top)

    for _ in range(20):
        capsys.readouterr()
        with filling_up(job.out, lambda path: kind(path) not in tried) as refused:
            status = job.run()
        if not refused:
            break
        tried.add(kind(refused[0]))
        last_line = capsys.readouterr().err.splitlines()[-1]
        assert status == 1, refused[0]
        assert "No space left on device; make room" in last_line
        assert not list(job.out.rglob("*.partial*"))
        job.check_remains()
    assert len(tried) >= 5
    assert (status, job.results()) == (job.status, unbroken)


@pytest.mark.parametrize("job", CLAIMING, indirect=True, ids=lambda make: make.__name__)
def test_a_second_run_is_kept_out_for_as_long_as_the_first_writes(job, capsys):
    with claimed(job.out):
        assert job.run() == 1
    assert "another avalign command is writing here" in capsys.readouterr().err
    assert not contents(job.out)
    written = []

    def try_to_claim(path):
        with pytest.raises(AvalignError), claimed(job.out):
            pass
        written.append(path)

    with watching(job.out, try_to_claim):
        assert job.run() == 0
    assert written


def test_two_folder_jobs_may_write_the_same_files_at_once(request, tmp_path):
    job, statuses = jobs.align(request, tmp_path / "out"), []
    job.run()
    unbroken = job.results()
    restore(job.out, {})

    def overtake_once(path):
        if path.suffix == ".json" and not statuses:
            statuses.append(None)
            files._scratch_files.cache_clear()
            statuses[0] = job.run()

    with watching(job.out, overtake_once):
        statuses.append(job.run())
    assert (statuses, job.results()) == ([job.status] * 2, unbroken)


def test_an_interrupted_summary_shows_what_is_still_to_do(request, tmp_path):
    job = jobs.align(request, tmp_path / "out")

    def interrupt(path):
        if path.parent.name == "deep":
            raise KeyboardInterrupt

    with watching(job.out, interrupt):
        assert job.run() == 130
    rows = csv.DictReader((job.out / "summary.csv").read_text().splitlines())
    assert [row["status"] for row in rows] == ["done", "partial", "waiting"]


def test_a_clip_that_kills_its_worker_is_listed_and_tried_again(request, tmp_path, monkeypatch):
    job = jobs.prepare(request, tmp_path / "out")
    with monkeypatch.context() as dying:
        dying.setattr("avalign.workflows.prepare.prepare_clip", die_on_the_first_clip)
        job.command.append("jobs=2")
        assert job.run() == 3
    assert "worker process died" in (job.out / "report.json").read_text()
    assert [entry.samples > 0 for entry in Store(job.out).entries] == [False, True]
    job.command.pop()
    assert job.run() == 0
    assert all(entry.samples for entry in Store(job.out).entries)
