"""A course on disk: the author's files, and the cases that are frozen from them.

Start reading at `spec.py`, which defines what an author's tasks, mistakes and alternatives import
from here. `modules.py` runs the author's code, and `freeze.py` makes the tables from it.
"""

from heldout.course.spec import (
    Assignment,
    Cases,
    Hidden,
    Question,
    Settings,
    Task,
    Written,
    alternative,
    mistake,
)
from heldout.supported.needs import Limits
from heldout.values.compare import Tolerance

__all__ = [
    "Assignment",
    "Cases",
    "Hidden",
    "Limits",
    "Question",
    "Settings",
    "Task",
    "Tolerance",
    "Written",
    "alternative",
    "mistake",
]
