"""What an author declares: tasks and their cases, questions, mistakes and alternatives."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from heldout.supported.needs import Limits
from heldout.values.compare import Tolerance
from heldout.values.table import Function

if TYPE_CHECKING:
    from numpy.random import RandomState

Cases = Iterator[tuple[Any, ...]]  # the arguments of each call
Settings = dict[str, Any]  # the keywords of an experiment
Draw = Callable[["RandomState"], Any]


class Hidden(dict[str, Any]):
    """The last member of a case: keywords for its judge, which the student's code never gets."""


@dataclass(frozen=True)
class Method:
    """How a case is run and judged, when calling the function and comparing is not enough."""

    # Runs beside the student's code. Gets the student's function or class and then the case's
    # arguments, and returns plain data.
    using: Function | None = None
    # Runs in the grader. Gets the result, the arguments and what is `Hidden`, and returns True,
    # or else False or a sentence that says what is wrong.
    judge: Function | None = None


@dataclass(frozen=True)
class GroupSpec:
    """One behaviour as its author declares it. `draw` makes its hidden cases."""

    draw: Draw
    weight: float
    tolerance: Tolerance
    experiment: str | None = None
    corner: str = ""
    method: Method = Method()

    @property
    def behaviour(self) -> str:
        """Return the docstring of `draw`, which names the behaviour to students."""
        return " ".join((inspect.getdoc(self.draw) or "").split())


@dataclass
class Task:
    """A graded function or class. It may call any task that comes before it in the assignment."""

    name: str
    points: float
    tolerance: Tolerance = field(default_factory=Tolerance)
    void: bool = False  # everyone gets the points
    in_place: bool = False  # it may change its arguments
    forbid: Sequence[str] = ()  # names that it and its helpers may not use, such as "sorted"
    raises: Sequence[type[Exception]] = ()  # to be raised wherever the reference raises them
    using: Function | None = None  # for cases that don't name their own; see Method
    judge: Function | None = None  # likewise
    examples: list[tuple[Any, ...]] = field(default_factory=list, init=False)
    groups: list[GroupSpec] = field(default_factory=list, init=False)
    example_corners: list[str] = field(default_factory=list, init=False)
    example_methods: list[Method] = field(default_factory=list, init=False)

    def example(
        self,
        *arguments: Any,
        corner: str = "",
        using: Function | None = None,
        judge: Function | None = None,
    ) -> None:
        """Add a public case. Students see it, so it earns nothing. It may show a `corner`."""
        self.examples.append(arguments)
        self.example_corners.append(corner)
        self.example_methods.append(Method(using or self.using, judge or self.judge))

    def cases(
        self,
        weight: float = 1,
        tolerance: Tolerance | None = None,
        corner: str = "",
        using: Function | None = None,
        judge: Function | None = None,
    ) -> Callable[[Draw], Draw]:
        """Return a decorator for a group of hidden cases, which earns its share if all pass.

        The function yields argument tuples. Its docstring names the behaviour to students.
        A group that tests programming and not the subject names its `corner`, such as "ties".
        """
        method = Method(using or self.using, judge or self.judge)
        return self._group(weight, tolerance, None, corner, method)

    def table(
        self, experiment: str, weight: float = 1, tolerance: Tolerance | None = None
    ) -> Callable[[Draw], Draw]:
        """Return a decorator like `cases`, for a function that gives an experiment's settings."""
        return self._group(weight, tolerance, experiment, "", Method())

    def _group(
        self,
        weight: float,
        tolerance: Tolerance | None,
        experiment: str | None,
        corner: str,
        method: Method,
    ) -> Callable[[Draw], Draw]:
        """Return a decorator that adds its function to this task as a group of hidden cases."""

        def add(draw: Draw) -> Draw:
            group = GroupSpec(draw, weight, tolerance or self.tolerance, experiment, corner, method)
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
    """All that an assignment declares. An author's tasks.py sets `ASSIGNMENT` to one."""

    tasks: Sequence[Task] = ()  # in the notebook's order
    questions: Sequence[Question] = ()
    written: Sequence[Written] = ()
    packages: Sequence[str] = ()  # as pip names them; beyond numpy and matplotlib
    data: Sequence[str] = ()  # files in the assignment's folder, put beside the student's code
    limits: Limits = Limits()


@dataclass(frozen=True)
class Variant:
    """Another version of a task's function: a mistake if it has a hint, else a right one."""

    task: str
    function: Function
    name: str
    hint: str = ""


def mistake(task: str, hint: str, name: str | None = None) -> Callable[[Function], Variant]:
    """Return a decorator that declares a wrong solution of `task`.

    Versions of one mistake that fail differently share a `name`.
    """
    return lambda function: Variant(task, function, name or function.__name__, hint)


def alternative(task: str) -> Callable[[Function], Variant]:
    """Return a decorator that declares a right solution in another method or style."""
    return lambda function: Variant(task, function, function.__name__)
