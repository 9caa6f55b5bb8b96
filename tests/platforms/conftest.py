import pytest

from tests.platforms.gradescope_image import build_zip
from tests.platforms.nbgrader_course import SMALL, NbgraderCourse, start_gradebook
from tests.support import small_assignment


@pytest.fixture
def folder(tmp_path):
    """A small assignment in a course of the instructor's own."""
    return small_assignment(tmp_path / "own", SMALL)


@pytest.fixture
def course(tmp_path, folder):
    course = NbgraderCourse(tmp_path, SMALL, "--course", folder.course.root)
    start_gradebook(course.root)
    return course


@pytest.fixture(scope="session")
def autograder(tmp_path_factory):
    """The zip for hw3."""
    return build_zip("hw3", tmp_path_factory.mktemp("zip"))
