"""A notebook whose tests are an instructor's own cells, as it is stored."""

from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from heldout.course.points import GroupPoints, TaskPoints
from heldout.kit.answers import paragraph_digest
from heldout.kit.layout import Landmark, Role, notebook_label


class CellCase(msgspec.Struct, omit_defaults=True):
    """A piece of test code that passes or fails as a whole."""

    source: str
    points: float
    hidden_lines: list[int] = []  # from 1
    hint: str = ""  # shown when it fails
    # What it needed of the solved notebook's objects, such as their `+`. None until it is frozen.
    uses: list[str] | None = None

    @property
    def public_source(self) -> str:
        """Return the source with its hidden lines blank, so the others keep their numbers."""
        lines, hidden = self.source.split("\n"), set(self.hidden_lines)
        return "\n".join("" if n in hidden else line for n, line in enumerate(lines, 1))


class CellTest(msgspec.Struct, omit_defaults=True):
    """A task: one of nbgrader's test cells, or the tests of one of Otter's questions."""

    name: str
    style: Literal["cell", "doctest", "function"]  # the last two are Otter's
    cases: list[CellCase]
    all_or_nothing: bool = False
    void: bool = False
    is_manual: bool = False  # the solved notebook fails it, so a person gives its points

    @property
    def points(self) -> float:
        return round(sum(case.points for case in self.cases), 6)

    @property
    def groups(self) -> list[list[CellCase]]:
        """Return the cases in groups that earn their points together."""
        return [self.cases] if self.all_or_nothing else [[case] for case in self.cases]


class GivenCell(msgspec.Struct, omit_defaults=True):
    """A cell of the starter. A test that has no cell there gets one whose `kind` is ""."""

    kind: Literal["code", "markdown", "raw", ""]
    source: str
    role: Role = "given"
    label: str = ""  # nbgrader's id for it
    solved: str | None = None  # the instructor's code, where that differs
    items: list[str] = []  # the written items that it is a part of
    test: CellTest | None = None

    @property
    def solved_source(self) -> str:
        """Return the cell's source as it is in the instructor's solved notebook."""
        return self.source if self.solved is None else self.solved


class TestedNotebook(msgspec.Struct, omit_defaults=True):
    """A starter notebook's cells, with the instructor's tests among them."""

    file: str
    cells: list[GivenCell]
    seed: int | None = None  # Otter sets it before every cell
    seed_variable: str = ""  # or else it seeds `random` and numpy

    @property
    def tests(self) -> list[CellTest]:
        return [cell.test for cell in self.cells if cell.test]

    @property
    def landmarks(self) -> list[Landmark]:
        """Return a Landmark for each cell, by which it is found in a student's notebook."""
        return [
            Landmark(c.kind, paragraph_digest(c.source), c.label, c.role, " ".join(c.items))
            for c in self.cells
        ]


def graded_tests(notebooks: Iterable[TestedNotebook]) -> list[CellTest]:
    """Return the tests that are tasks, in order."""
    return [test for notebook in notebooks for test in notebook.tests if not test.is_manual]


def all_landmarks(notebooks: Iterable[TestedNotebook]) -> Iterator[Landmark]:
    """Yield each notebook's landmarks, after one that marks the notebook's start."""
    for notebook in notebooks:
        yield Landmark("", "", notebook_label(notebook.file), "notebook", "")
        yield from notebook.landmarks


def points_of_test(test: CellTest) -> TaskPoints:
    """Return a test's points, with a group for each set of cases that earn theirs together."""
    groups = []
    for number, cases in enumerate(test.groups, 1):
        kind = "hidden test" if not any(c.public_source.strip() for c in cases) else "test"
        behaviour = f"Passes {kind} {number}" if len(test.groups) > 1 else f"Passes the {kind}"
        groups.append(GroupPoints(behaviour, sum(c.points for c in cases) if test.points else 1))
    return TaskPoints(test.name, test.points, test.void, groups, {})


def without_void_flags(notebooks: Iterable[TestedNotebook]) -> bytes:
    """Return the notebooks as JSON without their `void` flags, which can't change a Run."""
    return msgspec.json.encode(list(notebooks)).replace(b',"void":true', b"")


def lines_between(text: str, begin: str, end: str) -> list[int]:
    """Return the numbers of the lines from each `begin` marker to its `end`, inclusive."""
    numbers, is_inside = [], False
    for number, line in enumerate(text.split("\n"), 1):
        is_inside = is_inside or begin in line
        numbers += [number] * is_inside
        is_inside = is_inside and (begin in line or end not in line)
    return numbers
