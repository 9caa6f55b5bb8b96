import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from builders.gradescope import build_zip
from tests.platforms.nbgrader_course import SMALL, NbgraderCourse, start_gradebook
from tests.platforms.unix_user import Machine
from tests.settings import IS_ROOT
from tests.support import ROOT, small_assignment


@pytest.fixture
def folder(tmp_path):
    """A small assignment in a course of the instructor's own."""
    return small_assignment(tmp_path / "own", SMALL)


@pytest.fixture
def course(tmp_path, folder):
    course = NbgraderCourse(tmp_path, SMALL, "--course", folder.course.root)
    start_gradebook(course.root)
    return course


@pytest.fixture
def machine():
    if not IS_ROOT or subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("needs root, and mount namespaces")
    with (
        tempfile.TemporaryDirectory(prefix="test-users-") as name,
        closing(Machine(Path(name), ROOT)) as machine,
    ):
        yield machine


@pytest.fixture(scope="session")
def autograder(tmp_path_factory):
    """The zip for hw3."""
    return build_zip("hw3", tmp_path_factory.mktemp("zip"))
