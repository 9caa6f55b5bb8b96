"""What intake hands to the grader."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


class Unreadable(Exception):
    """A submission that can't be graded. The message says why, and what to hand in instead."""


@dataclass(frozen=True)
class Wanted:
    """How to recognise the assignment by content."""

    assignment: str
    # The graded function names of every assignment in the course, this one included.
    functions: Mapping[str, frozenset[str]]


@dataclass(frozen=True)
class Entry:
    """One student's place in a class, before anything is read."""

    student: str  # unique within the class
    paths: tuple[Path, ...]  # files, folders or zips that together make up the submission
    name: str = ""
    late: bool = False
    submitted_at: str | None = None  # ISO 8601
    status: Literal["found", "missing", "unmatched", "unreadable"] = "found"
    reason: str | None = None  # for every status but "found"
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cell:
    kind: Literal["code", "markdown"]
    source: str


@dataclass(frozen=True)
class Work:
    """The one notebook or script of a submission that is graded."""

    file: str  # as the student would know it, such as "hw3.zip/work/hw3 (1).ipynb"
    sha256: str  # of that file's bytes
    cells: tuple[Cell, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Statement:
    """A top-level statement, magics removed. `node` counts lines from the top of its cell."""

    cell: int  # position among all cells, from 1
    node: ast.stmt


@dataclass(frozen=True)
class SyntaxProblem:
    """A stretch of a cell that is not Python."""

    cell: int
    line: int
    message: str  # complete: the cause, the cell, the line and its text
    defines: frozenset[str]  # top-level names that the stretch would have bound
    source: str


@dataclass(frozen=True)
class Program:
    statements: list[Statement] = field(default_factory=list)
    problems: list[SyntaxProblem] = field(default_factory=list)
