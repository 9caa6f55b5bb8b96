"""A course on disk. An author's tasks, mistakes and alternatives import these names."""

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
