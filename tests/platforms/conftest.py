import pytest

from heldout.authoring.scaffold import scaffold
from heldout.course.folder import Course
from tests.platforms.nbgrader_course import SMALL, NbgraderCourse, start_gradebook


@pytest.fixture
def folder(tmp_path):
    """A small assignment in a course of the instructor's own."""
    own = Course(tmp_path / "own")
    scaffold(own, SMALL)
    return own.assignment(SMALL)


@pytest.fixture
def course(tmp_path, folder):
    course = NbgraderCourse(tmp_path, SMALL, "--course", folder.course.root)
    start_gradebook(course.root)
    return course
