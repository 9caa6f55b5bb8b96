"""Calling a function on one input and capturing what happened. Holds no expected value."""

import copy
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heldout.values.forms import Form, conformed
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
    forms: dict[str, Form] = field(default_factory=dict)  # of the functions in an experiment


@dataclass(frozen=True)
class Outcome:
    """A returned value, or why there is none. A call that changed its arguments has both."""

    kind: str  # one of OUTCOME_KINDS, or the sandbox's word for why the process ended
    value: Any = None
    message: str = ""
    file: str = ""  # where the student's code raised
    line: int = 0


# Made beforehand, while there is memory to make it with.
OUT_OF_MEMORY = Outcome("out of memory", message="ran out of memory")


def perform(
    call: Call,
    namespace: Mapping[str, Any],
    lab: Mapping[str, Any],
    on_error: Callable[[BaseException], object] = lambda error: None,
) -> Outcome:
    """Make `call` with the functions in `namespace`, on a copy of its arguments."""
    arguments = plain(call.arguments)
    try:
        if call.experiment:
            return Outcome("returned", plain(tabulate(call, namespace, lab).values))
        # By position, so that a student may rename parameters.
        value = plain(namespace[call.name](*arguments.values()))
        changed = [k for k, v in call.arguments.items() if not _identical(v, arguments[k])]
        if changed:
            return Outcome("changed arguments", value, f"changed its argument {changed[0]}")
        return Outcome("returned", value)
    except NotPlain as error:
        return Outcome("not plain", message=f"returned {error}")
    except MemoryError:
        return OUT_OF_MEMORY
    except (Exception, SystemExit) as error:
        on_error(error)
        return describe_error(error, namespace)


def tabulate(call: Call, namespace: Mapping[str, Any], lab: Mapping[str, Any]) -> Table:
    """Run an experiment. Its code sees only plain results, whatever the functions return.

    A function's own cases charge for a wrong form or a changed argument, so a table does not.
    """
    experiment = lab[call.name]
    names = [name for name in experiment.functions if name in namespace]
    functions = {name: _plainly(namespace[name], call.forms.get(name, {})) for name in names}
    table: Table = experiment(functions, **call.arguments)
    return table


def _plainly(function: Function, form: Form) -> Function:
    def wrapper(*arguments: Any) -> Any:
        copies = [copy.copy(a) if isinstance(a, (np.ndarray, list)) else a for a in arguments]
        value = function(*copies)
        # Arrays inside an experiment may be larger than a result is allowed to be.
        if isinstance(value, np.ndarray) and value.dtype == float and value.ndim:
            return conformed(form, arguments, np.asarray(value))
        return conformed(form, arguments, plain(value))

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
    if isinstance(before, dict):
        return _identical(list(before.items()), list(after.items()))
    return before is after or bool(before == after)
