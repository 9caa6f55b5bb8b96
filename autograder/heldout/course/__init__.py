"""A course on disk. An author's tasks, mistakes and alternatives import these names."""

from heldout.course.spec import (
    Assignment,
    Cases,
    Question,
    Settings,
    Task,
    Written,
    alternative,
    mistake,
)
from heldout.values.compare import Tolerance

__all__ = [
    "Assignment",
    "Cases",
    "Question",
    "Settings",
    "Task",
    "Tolerance",
    "Written",
    "alternative",
    "mistake",
]
