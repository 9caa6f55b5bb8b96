"""What a search is given, and what it finds. Any text here may come from a student: escape it."""

from typing import Literal

import msgspec

from heldout.grading.assignment import digest

# Whose code a repair has borrowed. A student must never be shown a repair from a classmate.
Origin = Literal["none", "reference", "alternative", "classmate"]


class Problem(msgspec.Struct, frozen=True):
    """One student's version of one task, with all the code that it needs and nothing else."""

    task: str
    source: str  # what may be changed: the function, its helpers, their constants and imports
    setup: str = ""  # what it also needs, such as the student's other tasks that passed

    @property
    def key(self) -> str:
        """Return a digest that is equal for students with the same code, who share a search."""
        return digest(self.task, self.source, self.setup, length=32)


class Change(msgspec.Struct, frozen=True):
    """One edit of a repair. In `old` and `new`, letters replace the student's own parts."""

    kind: Literal["replace", "add", "remove", "move", "indent", "dedent", "syntax"]
    line: int  # its line number in `Repair.before`, counted from 1
    old: str = ""
    new: str = ""


class Repair(msgspec.Struct, frozen=True):
    """The result of one search: the repaired code, or else perhaps the line that is at fault."""

    before: str  # the problem's source
    after: str | None = None  # None if no repair was found
    changes: list[Change] = []
    key: str = ""  # equal for equal changes, whatever the students' names and layout
    label: str = ""  # the changes in a few characters, such as "a < b → a <= b". It has no English
    origin: Origin = "none"
    astray: int | None = None  # with no repair: the first line of `before` that goes wrong
