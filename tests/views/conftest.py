import pytest

from tests.support import Written, heldout
from tests.views.samples import SUBMISSIONS


@pytest.fixture(scope="session")
def graded(tmp_path_factory):
    """A small class through the real command: its store, and what was printed."""
    root = tmp_path_factory.mktemp("report")
    (root / "class").mkdir()
    for student, make in SUBMISSIONS.items():
        (root / "class" / f"{student}.ipynb").write_bytes(make())
    process = heldout("grade", "hw3", root / "class", "--out", root / "out")
    assert process.returncode == 0, process.stderr
    return Written(root / "out"), process


@pytest.fixture
def store(graded):
    return graded[0]
