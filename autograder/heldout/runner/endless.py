"""Proving that a `while` loop can never end, so that the grader need not wait for the time limit.

A loop is endless if it comes back to its condition with every value as it was on an earlier pass.
That holds only if nothing else can influence it, so there is no proof for a loop that reaches a
clock, random numbers, an iterator, or any other object that `_State` does not know. Such a loop
gets all of its time, as does one whose values keep changing. A proof therefore changes no score.
"""

import ast
import builtins
import dis
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from heldout.runner.standin import StandIn

# The watcher waits, and then traces the running loops for a short "look". Both are CPU seconds.
# The wait doubles after each look, so slow code is looked at fewer than ten times.
_FIRST_WAIT, _LOOK = 0.03, 0.02

_PURE_LIBRARIES = ("math", "numpy", "numpy.linalg")
_PURE_BUILTINS = (
    "abs all any bool dict divmod enumerate filter float int isinstance len list map max min pow "
    "print range reversed round set sorted str sum tuple zip ValueError"
)
# The last two are how numpy reaches random numbers and the clock.
_IMPURE_NAMES = vars(builtins).keys() - {*_PURE_BUILTINS.split()} | {"random", "datetime64"}
_SCALARS = (type(None), bool, int, float, complex, str, bytes, range, slice)
_MOST_VALUES = 20_000  # in one state, where an array counts as one for each 1,000 bytes


class Loop(NamedTuple):
    """Where a `while` loop is, and the names that it uses."""

    file: str
    first_line: int
    last_line: int
    names: set[str]  # of variables and of attributes
    tallies: set[str]  # variables that it only adds to, and so that can't influence it
    is_empty: bool  # `while True: pass`, whose passes Python 3.11 does not trace


def while_loops(statement: ast.stmt, file: str) -> Iterator[Loop]:
    """Yield the `while` loops in a statement that could be proved endless."""
    for loop in ast.walk(statement):
        if not isinstance(loop, ast.While) or loop.test.end_lineno != loop.lineno:
            continue
        nodes = list(ast.walk(loop))
        # Each visit to the loop's first line must be a new pass, and no import may add a name.
        repeats_first_line = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)
        if any(
            isinstance(node, (ast.Import, ast.ImportFrom))
            or (isinstance(node, repeats_first_line) and node.lineno == loop.lineno)
            for node in nodes
        ):
            continue
        added_to = {name for node in nodes for name in _added_to(node)}
        used = {node.id for node in nodes if isinstance(node, ast.Name) and node not in added_to}
        used |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        tallies = {name.id for name in added_to} - used
        is_empty = ast.unparse(loop).split() == ["while", "True:", "pass"]
        yield Loop(file, loop.lineno, loop.end_lineno or loop.lineno, used, tallies, is_empty)


def _added_to(node: ast.AST) -> list[ast.Name]:
    """Return the nodes for `n` in a statement such as `n += 1` or `n = n - x`."""
    match node:
        case ast.AugAssign(ast.Name() as target, ast.Add() | ast.Sub()):
            return [target]
        case ast.Assign(
            [ast.Name() as target], ast.BinOp(ast.Name() as left, ast.Add() | ast.Sub())
        ) if left.id == target.id:
            return [target, left]
    return []


class LoopWatcher:
    """A timer that briefly traces slow code, and calls `report` if a loop is endless."""

    def __init__(self, loops: Sequence[Loop], report: Callable[[], None]) -> None:
        self._loops, self._report = loops, report
        self._wait = _FIRST_WAIT
        self._states: dict[tuple[FrameType, int], set[object]] = {}  # by frame and loop's number
        self._is_tracing = False
        if loops:
            signal.signal(signal.SIGVTALRM, self._on_timer)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Watch for endless loops in the code that runs in the `with` block."""
        if not self._loops or signal.getsignal(signal.SIGVTALRM) != self._on_timer:
            yield
            return
        signal.setitimer(signal.ITIMER_VIRTUAL, self._wait)
        try:
            yield
        finally:
            self._stop()

    def _stop(self) -> None:
        """Cancel the timer, and stop any tracing."""
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if self._is_tracing:
            sys.settrace(None)
        self._is_tracing, self._states = False, {}

    def _on_timer(self, _signal: int, frame: FrameType | None) -> None:
        """Pause the tracing if it is on, or else start tracing every loop that is running."""
        if self._is_tracing:
            self._stop()
            self._wait *= 2
            signal.setitimer(signal.ITIMER_VIRTUAL, self._wait)
            return
        # An alarm or another thread could end any loop.
        has_alarm = signal.getsignal(signal.SIGALRM) is not signal.SIG_DFL
        if has_alarm or threading.active_count() > 1 or sys.gettrace():
            return
        while frame:
            for number, loop in enumerate(self._loops):
                if _is_in(frame, loop):
                    if loop.is_empty:
                        self._report()
                        return
                    self._states[frame, number] = set()
                    frame.f_trace = self._on_event
            frame = frame.f_back
        self._is_tracing = True
        sys.settrace(lambda *_: None)  # so the frames above are traced, and no new one is
        signal.setitimer(signal.ITIMER_VIRTUAL, _LOOK)

    def _on_event(self, frame: FrameType, event: str, _argument: object) -> Any:
        """Record the state at each pass of a watched loop, and report one that repeats."""
        for key, states in list(self._states.items()):
            loop = self._loops[key[1]]
            if key[0] is not frame:
                continue
            if event != "line" or not _is_in(frame, loop):  # it has ended, raised or yielded
                self._states.pop(key, None)
            elif frame.f_lineno == loop.first_line:
                try:
                    state = _State().of_loop(loop, frame)
                except Exception:
                    # This is _NoProof, or a state too deep or large to copy: not a student's error.
                    self._states.pop(key, None)
                    continue
                if state in states:
                    self._stop()
                    self._report()
                    break
                states.add(state)
        return self._on_event


def _is_in(frame: FrameType, loop: Loop) -> bool:
    """Return whether a frame is at one of a loop's lines."""
    line = frame.f_lineno or 0
    return frame.f_code.co_filename == loop.file and loop.first_line <= line <= loop.last_line


class _NoProof(Exception):
    """A loop reaches something whose state can't be recorded."""


class _State:
    """A maker of hashable copies of values, which are equal only if the values behave alike."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}  # by id, so that two names for one object are noticed
        self._room = _MOST_VALUES

    def of_loop(self, loop: Loop, frame: FrameType) -> object:
        """Return a copy of everything that can influence a loop in this frame."""
        scope = {**frame.f_globals, **frame.f_locals}
        numeric = (int, float, np.number, np.ndarray)
        # A list or a string that grows without end runs out of memory, which is another verdict.
        growing = {name for name in loop.tallies if not isinstance(scope.get(name), numeric)}
        return self._of_names(loop.names | growing, scope)

    def _of_names(self, names: set[str], scope: Mapping[str, Any]) -> object:
        """Return a copy of the values that `names` have in `scope`."""
        if not _IMPURE_NAMES.isdisjoint(names):
            raise _NoProof
        return tuple((name, self._of(scope[name])) for name in sorted(names) if name in scope)

    def _of(self, value: Any) -> object:
        """Return a hashable copy of `value`. Raise _NoProof if it is too large or unknown."""
        kind = type(value)
        self._room -= 1 + (value.nbytes // 1000 if kind is np.ndarray else 0)
        if self._room < 0:
            raise _NoProof
        if kind in _SCALARS:
            return kind, repr(value) if kind in (float, complex, slice) else value  # for NaN
        if isinstance(value, (np.number, np.bool_)):
            return kind, value.tobytes()
        if kind in (tuple, frozenset):
            return kind, *map(self._of, value)
        if id(value) in self._numbers:
            return self._numbers[id(value)]
        self._numbers[id(value)] = len(self._numbers)
        if kind in (list, set, dict):
            return kind, *map(self._of, value.items() if kind is dict else value)
        if kind is np.ndarray and not value.dtype.hasobject:
            return value.dtype.str, value.shape, value.tobytes()
        if kind is np.ufunc or (kind is ModuleType and value.__name__ in _PURE_LIBRARIES):
            return value
        if kind is BuiltinFunctionType and value.__module__ == "math":
            return value
        if kind is StandIn:  # the reference keeps no state, but it may pass a call on
            return self._of(value.own)
        if kind is FunctionType:
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            own = value.__defaults__, value.__kwdefaults__, value.__dict__, *cells
            names = _names_in(value.__code__)
            return value.__code__, self._of(own), self._of_names(names, value.__globals__)
        raise _NoProof


def _names_in(code: CodeType) -> set[str]:
    """Return the global names and attributes that a function and those inside it use."""
    if dis.opmap["IMPORT_NAME"] in code.co_code[::2]:
        raise _NoProof
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*map(_names_in, inner))
