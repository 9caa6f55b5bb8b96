"""Calling a function on one input and capturing what happened. Holds no expected value."""

import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout.values.table import Function, Table
from heldout.values.wire import NotPlain, plain

MAX_ERROR_LENGTH = 500
OUTCOME_KINDS = ("returned", "raised", "not plain", "changed arguments", "out of memory")


@dataclass(frozen=True)
class Call:
    """A function and its arguments, or an experiment and its settings."""

    name: str
    arguments: dict[str, Any]
    experiment: bool = False


@dataclass(frozen=True)
class Outcome:
    """A returned value, or why there is none."""

    kind: str  # one of OUTCOME_KINDS, or the sandbox's word for why the process ended
    value: Any = None
    message: str = ""
    file: str = ""  # where the student's code raised
    line: int = 0


# Made beforehand, while there is memory to make it with.
OUT_OF_MEMORY = Outcome("out of memory", message="ran out of memory")


def perform(call: Call, namespace: Mapping[str, Any], lab: Mapping[str, Any]) -> Outcome:
    """Make `call` with the functions in `namespace`, on a copy of its arguments."""
    arguments = plain(call.arguments)
    try:
        if call.experiment:
            return Outcome("returned", plain(tabulate(call, namespace, lab).values))
        # By position, so that a student may rename parameters.
        value = namespace[call.name](*arguments.values())
        changed = [k for k, v in call.arguments.items() if not _identical(v, arguments[k])]
        if changed:
            return Outcome("changed arguments", message=f"changed its argument {changed[0]}")
        return Outcome("returned", plain(value))
    except NotPlain as error:
        return Outcome("not plain", message=f"returned {error}")
    except MemoryError:
        return OUT_OF_MEMORY
    except (Exception, SystemExit) as error:
        return describe_error(error, namespace)


def tabulate(call: Call, namespace: Mapping[str, Any], lab: Mapping[str, Any]) -> Table:
    """Run an experiment. Its code sees only plain results, whatever the functions return."""
    experiment = lab[call.name]
    functions = {n: _plainly(namespace[n]) for n in experiment.functions if n in namespace}
    table: Table = experiment(functions, **call.arguments)
    return table


def _plainly(function: Function) -> Function:
    def wrapper(*arguments: Any) -> Any:
        value = function(*arguments)
        # Arrays inside an experiment may be larger than a result is allowed to be.
        return value if type(value) is np.ndarray and value.dtype == float else plain(value)

    return wrapper


def describe_error(error: BaseException, namespace: Mapping[str, Any]) -> Outcome:
    """The error's text, and the innermost line of the student's own code that led to it."""
    file, line = "", 0
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is namespace:
            file, line = frame.f_code.co_filename, number
    text = str(error)
    message = f"raised {type(error).__name__}" + (f": {text}" if text else "")
    return Outcome("raised", None, plain(message[:MAX_ERROR_LENGTH]), file, line)


def _identical(before: Any, after: Any) -> bool:
    if type(before) is not type(after):
        return False
    if isinstance(before, np.ndarray):
        return bool(before.shape == after.shape and before.tobytes() == after.tobytes())
    if isinstance(before, (list, tuple)):
        return len(before) == len(after) and all(map(_identical, before, after))
    return before is after or bool(before == after)
