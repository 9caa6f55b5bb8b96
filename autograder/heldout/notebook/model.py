"""A student's work, as the grader gets it."""

import ast
from dataclasses import dataclass, field
from types import CodeType
from typing import Literal


@dataclass(frozen=True)
class Media:
    """A picture pasted into a cell, or one of its saved outputs. Nothing in it has been checked."""

    mime: str
    data: str  # base64 if it is a picture
    name: str = ""  # of a pasted picture, which the cell's text calls "attachment:name"


@dataclass(frozen=True)
class Cell:
    kind: Literal["code", "markdown", "raw"]
    source: str
    attachments: tuple[Media, ...] = ()
    outputs: tuple[Media, ...] = ()


@dataclass(frozen=True)
class Module:
    """A .py file of the student's own, which their work imports."""

    name: str  # as it is imported, such as "utils.fit"
    file: str
    source: str


@dataclass(frozen=True)
class Work:
    """The one notebook or script of a submission that is graded."""

    file: str  # as the student would know it, such as "hw3.zip/work/hw3 (1).ipynb"
    sha256: str  # of that file's bytes
    cells: tuple[Cell, ...]
    notes: tuple[str, ...] = ()
    modules: tuple[Module, ...] = ()


@dataclass(frozen=True)
class Statement:
    """A top-level statement, magics removed. `node` counts lines from the top of its cell."""

    cell: int  # position among all cells, from 1
    node: ast.stmt
    code: CodeType


@dataclass(frozen=True)
class SyntaxProblem:
    """A span of a cell that is not Python."""

    cell: int
    line: int
    message: str  # complete: the cause, the cell, the line and its text
    defines: frozenset[str]  # top-level names that the span would have bound
    source: str


@dataclass(frozen=True)
class Program:
    statements: list[Statement] = field(default_factory=list)
    problems: list[SyntaxProblem] = field(default_factory=list)
