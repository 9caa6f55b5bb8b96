"""Describing how to recognise an assignment's work among a student's files."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class WantedWork:
    """The assignment whose work is being looked for, with the functions that identify it."""

    assignment: str
    # The graded function names of every assignment in the course, this one included.
    functions: Mapping[str, frozenset[str]]
