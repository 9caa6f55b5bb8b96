"""What an author declares: tasks and their cases, questions, mistakes and alternatives."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from heldout.values.compare import Tolerance
from heldout.values.table import Function

if TYPE_CHECKING:
    from numpy.random import RandomState

Cases = Iterator[tuple[Any, ...]]  # the arguments of each call
Settings = dict[str, Any]  # the keywords of an experiment
Draw = Callable[["RandomState"], Any]


@dataclass(frozen=True)
class GroupSpec:
    draw: Draw
    weight: float
    tolerance: Tolerance
    experiment: str | None = None
    corner: str = ""

    @property
    def behaviour(self) -> str:
        return " ".join((inspect.getdoc(self.draw) or "").split())


@dataclass
class Task:
    """A graded function. It may call any task that comes before it in the assignment."""

    name: str
    points: float
    tolerance: Tolerance = field(default_factory=Tolerance)
    void: bool = False  # everyone gets the points
    examples: list[tuple[Any, ...]] = field(default_factory=list, init=False)
    groups: list[GroupSpec] = field(default_factory=list, init=False)
    example_corners: list[str] = field(default_factory=list, init=False)

    def example(self, *arguments: Any, corner: str = "") -> None:
        """Add a public case. Students see it, so it earns nothing. It may show a `corner`."""
        self.examples.append(arguments)
        self.example_corners.append(corner)

    def cases(
        self, weight: float = 1, tolerance: Tolerance | None = None, corner: str = ""
    ) -> Callable[[Draw], Draw]:
        """Decorator for a group of hidden cases, which earns its share if all of them pass.

        The function yields argument tuples. Its docstring names the behaviour to students.
        A group that tests programming and not the subject names its `corner`, such as "ties".
        """
        return self._group(weight, tolerance, None, corner)

    def table(
        self, experiment: str, weight: float = 1, tolerance: Tolerance | None = None
    ) -> Callable[[Draw], Draw]:
        """Like `cases`, for a function that returns hidden settings for an experiment."""
        return self._group(weight, tolerance, experiment, "")

    def _group(
        self, weight: float, tolerance: Tolerance | None, experiment: str | None, corner: str
    ) -> Callable[[Draw], Draw]:
        def add(draw: Draw) -> Draw:
            group = GroupSpec(draw, weight, tolerance or self.tolerance, experiment, corner)
            self.groups.append(group)
            return draw

        return add


@dataclass(frozen=True)
class Question:
    """A multiple-choice question, answered by setting the variable `name` to a letter."""

    name: str
    points: float = 1
    choices: str = "abcd"
    void: bool = False
    prediction: bool = False  # asked before an experiment, so any choice earns the points


@dataclass(frozen=True)
class Written:
    """An answer that a person marks. `title` is the heading of its prompt in the notebook."""

    name: str
    title: str
    points: float


@dataclass(frozen=True)
class Assignment:
    tasks: Sequence[Task] = ()  # in the notebook's order
    questions: Sequence[Question] = ()
    written: Sequence[Written] = ()


@dataclass(frozen=True)
class Variant:
    """Another version of a task's function: a mistake if it has a hint, else a right one."""

    task: str
    function: Function
    name: str
    hint: str = ""


def mistake(task: str, hint: str, name: str | None = None) -> Callable[[Function], Variant]:
    """Decorator for a wrong solution. Versions of one that fail differently share `name`."""
    return lambda function: Variant(task, function, name or function.__name__, hint)


def alternative(task: str) -> Callable[[Function], Variant]:
    """Decorator for a right solution that differs from the reference in method or style."""
    return lambda function: Variant(task, function, function.__name__)
