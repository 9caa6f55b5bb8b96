import os
import sys

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, os.path.join(os.path.dirname(__file__), "unimportable"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.getenv("PYTHONPATH")]))

import gc
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from heldout.gradebook.one_submission import grade_paths
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner
from tests.chromium import chromium
from tests.support import frozen
from tests.term import Class, share_runner

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The libraries that are loaded by now stay, so no search for cycles need visit them again."""
    gc.freeze()


@pytest.fixture(scope="session")
def runner():
    with Sandbox() as sandbox, open_runner(sandbox) as runner:
        yield runner


@pytest.fixture
def grade(runner, tmp_path):
    """Grade a path, or the bytes of a file, with the real engine."""

    def run(submission, assignment="hw3"):
        if isinstance(submission, bytes):
            (tmp_path / "work.ipynb").write_bytes(submission)
            submission = tmp_path / "work.ipynb"
        result = grade_paths(frozen(assignment), runner, [submission])
        result.student = "s01"
        return result

    return run


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def open_folder():
    """A folder that any user may write to, so that only the sandbox protects it."""
    with tempfile.TemporaryDirectory(prefix="test-open-") as name:
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.fixture
def shared_cache(tmp_path_factory, monkeypatch):
    """One cache of environments for the whole run, and not the user's own."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    monkeypatch.setenv("HELDOUT_CACHE", str(base / "cache"))


@pytest.fixture
def short_limit(monkeypatch):
    """Half a second a task, for tests that would otherwise wait out the real limit."""
    monkeypatch.setattr("heldout.runner.limits.TASK_SECONDS", 0.5)
    monkeypatch.setattr("heldout.runner.limits.STATEMENT_SECONDS", 0.5)


@pytest.fixture
def ran(runner, monkeypatch, tmp_path):
    """For commands given through `tests.term`: the work whose code they have asked to run."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HELDOUT_COURSE", raising=False)
    return share_runner(monkeypatch, runner)


@pytest.fixture
def hw3(ran):
    return Class()
