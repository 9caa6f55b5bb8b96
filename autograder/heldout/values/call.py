"""Calling a function on one input and capturing what happened. No expected value comes here."""

import copy
import traceback
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heldout.messages import say
from heldout.values.forbidden import forbidden_use
from heldout.values.forms import Form, drop_extra_axes
from heldout.values.objects import Code, Frame, is_pandas
from heldout.values.table import Function, Table
from heldout.values.wire import (
    NotPlain,
    dumps,
    live_arguments,
    not_plain_text,
    plain,
    plain_arguments,
    plain_with_pandas,
)

MAX_ERROR_LENGTH = 500
NO_INPUT = "EOF when reading a line"  # Python's words when `input` has nothing to read
_MUTABLE = (np.ndarray, list, dict, set)
OUTCOME_KINDS = (
    *("returned", "raised", "not plain", "changed arguments", "out of memory", "forbidden"),
)


@dataclass(frozen=True)
class Call:
    """A function and its arguments, or an experiment and its settings."""

    name: str
    arguments: dict[str, Any]
    experiment: bool = False
    forms: dict[str, Form] = field(default_factory=dict)  # of the functions in an experiment
    using: Code | None = None  # is called instead, with the function and then the arguments
    # "allowed" lets the function change its arguments. With "judged", they are then its result.
    in_place: str = ""
    forbid: dict[str, list[str]] = field(default_factory=dict)  # banned names, by function


@dataclass(frozen=True)
class Outcome:
    """A returned value, or why there is none. A call that changed its arguments has both."""

    kind: str  # one of OUTCOME_KINDS, or the sandbox's word for why the process ended
    value: Any = None  # for a call that raised, the names of the error's classes
    message: str = ""
    file: str = ""  # where the student's code raised
    line: int = 0
    # What `failed_call` made the message from. Only these come back from a student's process.
    cause: str = ""  # the error's class, or NotPlain's code
    detail: str = ""  # the error's text, or a name


def failed_call(kind: str, cause: str = "", detail: str = "") -> Outcome:
    """Return a failed call's outcome, with a message from the engine's own templates.

    `cause` and `detail` are cut short, since a student's code can make them anything.
    """
    cause = cause[:100]
    detail = detail[: MAX_ERROR_LENGTH - len(f"raised {cause}: ")]
    if kind == "forbidden":
        message = say("uses {name}, which this task does not allow", name=detail)
    elif kind == "changed arguments":
        message = say("changed its argument {name}", name=detail)
    elif kind == "not plain":
        message = say("returned {what}", what=not_plain_text(cause, detail))
    elif (cause, detail) == ("EOFError", NO_INPUT):
        message = say("called input(), which nobody answers when it is checked or graded")
    else:
        message = say("raised {error}", error=f"{cause}: {detail}" if detail else cause)
    return Outcome(kind, message=message, cause=cause, detail=detail)


def message_without_stop(outcome: Outcome) -> str:
    """Return an outcome's message with no final full stop, for use inside a sentence."""
    if outcome.kind != "raised":
        return outcome.message
    return failed_call("raised", outcome.cause, outcome.detail.rstrip(".")).message


# This is made in advance, since there may be no memory left when it is needed.
OUT_OF_MEMORY = Outcome("out of memory", message=say("ran out of memory"))


def perform(
    call: Call,
    namespace: Mapping[str, Any],
    lab: Mapping[str, Any],
    on_error: Callable[[BaseException], object] = lambda error: None,
) -> Outcome:
    """Make `call` with the functions in `namespace`, on a copy of its arguments.

    `lab` has the experiments. An error that the code raises is passed to `on_error`, and is
    returned as the outcome.
    """
    try:
        for name, forbidden in call.forbid.items():
            if used := forbidden_use(name, namespace, forbidden):
                return failed_call("forbidden", detail=used)
        if call.experiment:
            return Outcome("returned", plain(run_experiment(call, namespace, lab).values))
        return _call_function(call, namespace[call.name])
    except NotPlain as error:
        return failed_call("not plain", error.cause, error.detail)
    except MemoryError:
        return OUT_OF_MEMORY
    except (Exception, SystemExit) as error:
        on_error(error)
        return replace(describe_error(error, namespace), value=_error_class_names(error))


def _call_function(call: Call, function: Function) -> Outcome:
    """Call `function`, directly or through `call.using`, on a fresh copy of the arguments."""
    # The arguments are passed by position, so that a student may rename parameters.
    arguments = list(live_arguments(call.arguments).values())
    result = call.using.load()(function, *arguments) if call.using else function(*arguments)
    return outcome_of(call, arguments, result)


def outcome_of(call: Call, arguments: list[Any], result: Any) -> Outcome:
    """Return the outcome of a call that gave `result` and left `arguments` as they are now."""
    if call.in_place == "judged":
        kept = [argument for argument in arguments if not callable(argument)]
        return Outcome("returned", plain(kept[0] if len(kept) == 1 else tuple(kept)))
    value = plain(result)
    for (name, before), after in zip(call.arguments.items(), arguments):
        if not call.in_place and not _identical(before, after):
            return replace(failed_call("changed arguments", detail=name), value=value)
    return Outcome("returned", value)


def _error_class_names(error: BaseException) -> list[str]:
    """Return the names of an error's class and its base classes.

    A stub's NotImplementedError gets no bases, or it would pass a case that asks for RuntimeError.
    """
    classes = type(error).__mro__[: 1 if isinstance(error, NotImplementedError) else 20]
    return [kind.__name__[:100] for kind in classes]


def run_experiment(call: Call, namespace: Mapping[str, Any], lab: Mapping[str, Any]) -> Table:
    """Run an experiment and return its table. Its code gets the functions' results as plain data.

    A function's own cases charge for a wrong form or a changed argument, so the table does not.
    """
    experiment = lab[call.name]
    names = [name for name in experiment.functions if name in namespace]
    functions = {
        name: _with_plain_results(namespace[name], call.forms.get(name, {})) for name in names
    }
    table: Table = experiment(functions, **live_arguments(call.arguments))
    return table


def _with_plain_results(function: Function, form: Form) -> Function:
    """Wrap a function so that it gets copies of its arguments and returns plain data in `form`."""
    if isinstance(function, type):
        return function  # its instances are not plain

    def wrapper(*arguments: Any) -> Any:
        copies = [copy.copy(a) if isinstance(a, _MUTABLE) or is_pandas(a) else a for a in arguments]
        value = function(*copies)
        # Arrays inside an experiment may be larger than a result is allowed to be.
        if isinstance(value, np.ndarray) and value.dtype == float and value.ndim:
            return drop_extra_axes(form, arguments, np.asarray(value))
        return drop_extra_axes(form, arguments, plain_with_pandas(value))

    return wrapper


def describe_error(error: BaseException, namespace: Mapping[str, Any]) -> Outcome:
    """Return the outcome for an error, with the innermost line of the student's code in it."""
    file, line = "", 0
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is namespace:
            file, line = frame.f_code.co_filename, number
    text = plain(str(error)[:MAX_ERROR_LENGTH])
    return replace(failed_call("raised", type(error).__name__, text), file=file, line=line)


def _identical(before: Any, after: Any) -> bool:
    """Return whether an argument is still exactly what it was before the call."""
    if callable(after) and (callable(before) or isinstance(before, Code)):
        return True
    if type(before) is not type(after):
        if isinstance(before, Code):
            return _identical(before.load(), after)
        return isinstance(before, Frame) and _frame_unchanged(before, after)
    if isinstance(before, np.ndarray):
        if before.dtype == object:
            return before.shape == after.shape and _identical([*before.flat], [*after.flat])
        return bool(before.shape == after.shape and before.tobytes() == after.tobytes())
    if isinstance(before, set):
        return before == after or bool(live_arguments(before) == after)
    if isinstance(before, (list, tuple, deque)):
        return len(before) == len(after) and all(map(_identical, before, after))
    if isinstance(before, dict):
        return _identical(list(before.items()), list(after.items()))
    return before is after or bool(before == after) or repr(before) == repr(after)  # as for NaN


def _frame_unchanged(before: Frame, after: Any) -> bool:
    """Return whether the pandas object `after` is exactly what the Frame `before` describes."""
    try:
        return dumps(plain_arguments(before.to_pandas())) == dumps(plain_arguments(after))
    except NotPlain:
        return False
