"""The building blocks of `lab.py`: experiments, the tables that they return, and diagrams."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np

from heldout.messages import say

# One of the student's functions, as an experiment receives it.
Function = Callable[..., Any]

FIGURE_SIZE = (8.0, 3.6)  # inches

# The messages that lab.py has made, by their English text, since numpy and matplotlib keep only
# that text.
_SAID: dict[str, str] = {}


def say_in_lab(template: str, /, **values: object) -> str:
    """Mark a title or label for translation, as in `say("degree {d}", d=3)`.

    The result is plain English, so a table is the same in every language. Wherever that text is
    shown whole, in a table or a plot, the notebook shows its translation.
    """
    message = say(template, **{name: lab_message(value) for name, value in values.items()})
    _SAID[str(message)] = message
    return str(message)


def lab_message(text: Any) -> Any:
    """Return the translatable message that `lab.py` made this text from, or else `text` itself."""
    return _SAID.get(text, text) if isinstance(text, str) else text


@dataclass
class Table:
    """An experiment table: numbers with row and column labels. Only `values` is ever graded."""

    title: str
    index: str  # what the rows are, such as "degree"
    rows: Sequence[object]
    columns: Sequence[str]
    values: np.ndarray
    extra: Mapping[str, Any] = field(default_factory=dict)  # more data for the plot

    def __post_init__(self) -> None:
        self.values = np.asarray(self.values, dtype=float)
        shape = (len(self.rows), len(self.columns))
        if self.values.shape != shape:
            raise ValueError(f"the table came out with shape {self.values.shape}, not {shape}")

    def __getitem__(self, column: str) -> np.ndarray:
        return self.values[:, list(self.columns).index(column)]

    def draw(self, axes: Any, columns: Sequence[str], ylabel: str, **style: Any) -> None:
        """Plot columns against the rows, told apart by marker and dash as well as by colour."""
        for column, line in zip(columns, itertools.cycle(["o-", "s--", "^:", "v-.", "D-", "x--"])):
            axes.plot(self.rows, self[column], line, label=column)
        axes.set(xlabel=self.index, ylabel=ylabel, **style)
        axes.legend()


@dataclass(frozen=True)
class Experiment:
    """A table made from the student's functions, and how to draw it.

    `run` takes the functions that it needs as positional parameters, by their names, and its
    settings as keyword-only ones.
    """

    run: Callable[..., Table]
    plot: Callable[[Table, Any], None]  # draws on an empty matplotlib Figure

    @property
    def functions(self) -> list[str]:
        """The names of the student's functions that the experiment needs."""
        return list(self.run.__code__.co_varnames[: self.run.__code__.co_argcount])

    @property
    def settings(self) -> dict[str, Any]:
        """The default value of each setting."""
        return dict(self.run.__kwdefaults__ or {})

    def __call__(self, namespace: Mapping[str, Any], /, **settings: Any) -> Table:
        """Run the experiment with the functions in `namespace`."""
        missing = [name for name in self.functions if name not in namespace]
        if missing:
            raise NameError(f"name {missing[0]!r} is not defined")
        return self.run(*(namespace[name] for name in self.functions), **settings)


def plotted(plot: Callable[[Table, Any], None]) -> Callable[[Callable[..., Table]], Experiment]:
    """Return a decorator that makes a function of `lab.py` an experiment that `plot` draws."""
    return lambda run: Experiment(run, plot)


@dataclass(frozen=True)
class Diagram:
    """A picture that needs none of the student's functions.

    `draw` takes an empty matplotlib Figure, and its settings as keyword-only parameters.
    """

    draw: Callable[..., None]
    size: tuple[float, float]

    @property
    def settings(self) -> dict[str, Any]:
        """The default value of each setting."""
        return dict(self.draw.__kwdefaults__ or {})


@overload
def as_diagram(draw: Callable[..., None], /) -> Diagram: ...
@overload
def as_diagram(*, size: tuple[float, float]) -> Callable[[Callable[..., None]], Diagram]: ...
def as_diagram(draw: Any = None, /, *, size: tuple[float, float] = FIGURE_SIZE) -> Any:
    """Decorate a function of `lab.py` as a diagram. Its docstring describes the picture."""
    return Diagram(draw, size) if draw else lambda draw: Diagram(draw, size)
