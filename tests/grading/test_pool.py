"""The engine's own jobs give the same answers on any number of cores."""

import multiprocessing
import os

import pytest

from heldout.grading.pool import on_all_cores
from tests.term import command, work


@pytest.fixture
def forking(monkeypatch):
    monkeypatch.setattr("heldout.grading.pool._WORTH_FORKING", 2)
    monkeypatch.setattr("heldout.grading.pool.cores", lambda: 2)
    monkeypatch.setattr("threading.active_count", lambda: 1)


def test_a_job_whose_worker_dies_is_done_here(forking):
    here = os.getpid()

    def place(job):
        if job == 30 and os.getpid() != here:
            os._exit(1)
        return job, os.getpid() == here

    answers = dict(on_all_cores(place, 6, lambda number: 10 * number))
    assert answers == {number: (10 * number, number in (0, 3)) for number in range(6)}


def test_nothing_is_forked_beside_another_thread(forking, monkeypatch):
    monkeypatch.setattr("threading.active_count", lambda: 2)
    assert {pid for _, pid in on_all_cores(lambda _: os.getpid(), 6, str)} == {os.getpid()}


def test_a_failed_job_raises_and_leaves_no_worker(forking):
    with pytest.raises(ZeroDivisionError):
        list(on_all_cores(lambda job: 1 / (job - 3), 6, int))
    assert not multiprocessing.active_children()


def test_workers_write_the_same_folder(hw3, forking, monkeypatch):
    files = {f"s0{n}.ipynb": work(f"Words of {n}.", "one_sided_bound") for n in range(1, 5)}
    hw3.hand_in("class", files | {"s05.ipynb": b""})
    command("feedback", "out")
    paths = [*hw3.out.glob("*/**/*.html"), *hw3.out.glob("results/*"), hw3.out / "grades.csv"]
    by_workers = {path: path.read_bytes() for path in paths}
    assert b"Words of 3." in by_workers[hw3.out / "feedback/s03.html"]
    for path in paths:
        path.unlink()
    monkeypatch.setattr("heldout.grading.pool.cores", lambda: 1)
    command("feedback", "out")
    assert {path: path.read_bytes() for path in paths} == by_workers
