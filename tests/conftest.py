import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from heldout.grading.submission import grade_entry
from heldout.intake.model import Entry
from heldout.sandbox.client import Sandbox
from heldout.sandbox.session import open_keeper
from tests.support import exam

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def keeper():
    with Sandbox() as sandbox, open_keeper(sandbox) as keeper:
        yield keeper


@pytest.fixture
def grade(keeper, tmp_path):
    """Grade a path, or the bytes of a file, with the real engine."""

    def run(submission, assignment="hw3"):
        if isinstance(submission, bytes):
            (tmp_path / "work.ipynb").write_bytes(submission)
            submission = tmp_path / "work.ipynb"
        return grade_entry(exam(assignment), keeper, Entry("s01", (submission,)))

    return run


@pytest.fixture
def open_folder():
    """A folder that any user may write to, so that only the sandbox protects it."""
    with tempfile.TemporaryDirectory(prefix="test-open-") as name:
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.fixture
def short_limit(monkeypatch):
    """Half a second a task, for tests that would otherwise wait out the real limit."""
    monkeypatch.setattr("heldout.grading.attempt.TASK_SECONDS", 0.5)
    monkeypatch.setattr("heldout.grading.loading.NEEDED_SECONDS", 0.5)
