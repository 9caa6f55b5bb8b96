import shutil
from pathlib import Path

import pytest

from tests.support import frozen
from tests.term import NAME, edit_tasks


@pytest.fixture
def course(ran):
    """A course of our own with hw3 alone, whose first task is worth 12 and not 2."""
    root, own = frozen().folder.course.root, Path("course").resolve()
    shutil.copytree(root / "assignments" / NAME, own / "assignments" / NAME)
    shutil.copytree(root / "solutions", own / "solutions")
    edit_tasks(own, r'Task\("hoeffding_bound", (points=)?2', 'Task("hoeffding_bound", points=12')
    return own
