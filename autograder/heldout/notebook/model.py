"""The types that hold a student's work: its files, cells, statements and syntax errors."""

import ast
from dataclasses import dataclass, field
from types import CodeType
from typing import Literal

from heldout.messages import say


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
    label: str = ""  # nbgrader's id for it, if its metadata still has one


@dataclass(frozen=True)
class Module:
    """A .py file of the student's own, which their work imports."""

    name: str  # as it is imported, such as "utils.fit"
    file: str
    source: str


@dataclass(frozen=True)
class OtherFile:
    """A file that was handed in beside the graded one."""

    name: str
    data: bytes | None  # None if it could not be read, as when it is over the limit on size
    cells: tuple[Cell, ...] = ()  # at least one if it is a notebook or a Python script


@dataclass(frozen=True)
class Work:
    """The one notebook or script of a submission that is graded."""

    file: str  # as the student would know it, such as "hw3.zip/work/hw3 (1).ipynb"
    sha256: str  # of that file's bytes
    cells: tuple[Cell, ...]
    notes: tuple[str, ...] = ()
    modules: tuple[Module, ...] = ()
    other_files: tuple[OtherFile, ...] = ()  # the starter's support files among them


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
    cause: str
    text: str  # of that line
    defines: frozenset[str]  # top-level names that the span would have bound
    source: str
    file: str = ""  # of the student's own module, if it is in one

    @property
    def message(self) -> str:
        """The sentence that tells the student where the error is, and why."""
        place = place_of(self.file, self.cell, self.line)
        return say(
            "Syntax error in {place}: {cause}: {text}",
            place=place,
            cause=self.cause,
            text=self.text,
        )


def place_of(file: str, cell: int, line: int) -> str:
    """Return a place in words: a line of the student's module `file`, or else of a cell."""
    if file:
        return say("{file}, line {line}", file=file, line=line)
    return say("cell {cell}, line {line}", cell=cell, line=line)


@dataclass(frozen=True)
class ParsedCode:
    """The statements that could be compiled, and the syntax errors in the rest."""

    statements: list[Statement] = field(default_factory=list)
    problems: list[SyntaxProblem] = field(default_factory=list)
