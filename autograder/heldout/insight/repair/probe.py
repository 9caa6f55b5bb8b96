"""The code that runs in the confined process, where it tries candidates by the thousand.

It is given inputs and never a right answer, and it reports what each candidate did. A candidate is
stopped after a number of steps, not of seconds, so that a busy machine gives the same result.
`bench.py` sends this file to the process, and calls `run`, `watch` and `values` by name.
"""

import ast
import builtins
import contextlib
import functools
import itertools
import mmap
import pickle
import signal
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

import numpy as np

from heldout.values.call import Call, Outcome, outcome_of, perform
from heldout.values.forbidden import forbidden_use
from heldout.values.wire import NotPlain, live_arguments

_OUT_OF_MEMORY = b"out of memory"
_FILE = "<candidate>"
_ANNOTATIONS = 0x1000000  # the flag of `from __future__ import annotations`
_MAX_RESULT_BYTES = 200_000
_MAX_REPLY_BYTES = 100_000  # past this the reply ends, and the bench asks for the rest
_MAX_REPLY_STEPS = 150_000
_MAX_LENGTH = 50_000  # of a variable, in a candidate that is taking long
_MAX_WATCHED, _MAX_NOTED = 400, 3000
_NOTED = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.Name)
_FREE_BYTES = 48 * 2**20
_STEPS_TO_FILL_MEMORY = 100_000  # a MemoryError is counted as this many steps
# Steps can't count what goes on inside one, as in `9 ** 9 ** 9`. This much CPU time ends that.
_STUCK_SECONDS, _STUCK_SECONDS_PER_STEP = 0.3, 2e-5


class _Stopped(BaseException):
    """The signal that stops a candidate. It is not an Exception, which a candidate might catch."""


class _Noting(ast.NodeTransformer):
    """A transformer that passes the value of each expression through `_heldout_note`."""

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node, _NOTED) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            is_variable = ast.Constant(isinstance(node, ast.Name))
            return ast.Call(ast.Name("_heldout_note"), [node, is_variable], [])
        return node


class Probe:
    """A runner of candidates for `task`, in the student's namespace, on the pickled `calls`."""

    def __init__(self, namespace: dict[str, Any], task: str, calls: bytes) -> None:
        self._namespace, self._task = namespace, task
        self._initial_namespace: dict[str, Any] = {}
        self._calls: list[Call] = pickle.loads(calls)
        self._arguments: dict[int, bytes | None] = {}
        self._compiled: dict[str, CodeType | None] = {}
        self._forbidden: dict[tuple[str, ...], bool] = {}
        self._numbers: dict[tuple[int, bytes], int] = {}  # of the outcomes that have been sent
        self._steps = self._limit = 0
        self._stuck = False
        self._frame: FrameType | None = None  # the outermost frame of the latest call
        self._on_line: Callable[[FrameType, str, Any], None] | None = None
        self._lab: dict[str, Any] = {}
        self._reserved = _reserve_memory()
        np.seterr(all="ignore")
        warnings.simplefilter("ignore")
        signal.signal(signal.SIGPROF, self._give_up)

    def __call__(self, method: str, arguments: list[Any]) -> Any:
        """Call a method by name. The first call saves the namespace that candidates start from."""
        self._initial_namespace = self._initial_namespace or dict(self._namespace)
        return getattr(self, method)(*arguments)

    def run(
        self, sources: list[str], cases: list[int], limits: list[int], with_fingerprints: bool
    ) -> list[Any]:
        """Run each source on each case, and return `[rows, new outcomes, whether one got stuck]`.

        A source's row has two integers for each case: the number of its outcome, and the steps that
        it took. Each distinct outcome is sent only once. There are fewer rows than sources if the
        reply grows too large or a candidate gets stuck. `with_fingerprints` adds to each outcome
        the fingerprints of the function's variables as it ended.
        """
        rows: list[list[int]] = []
        new: list[Any] = []
        sent = steps = 0
        for source in sources:
            refusal = self._define(source)
            rows.append([])
            for case, limit in zip(cases, limits):
                self._steps, self._frame = 0, None
                key, build_outcome = (
                    (refusal.encode(), None) if refusal else self._run_case(case, limit)
                )
                fingerprints = list(
                    _fingerprints_in(self._frame if with_fingerprints else None).values()
                )
                key += repr(fingerprints).encode() if fingerprints else b""
                if (case, key) not in self._numbers:
                    self._numbers[case, key] = len(self._numbers)
                    outcome = build_outcome() if build_outcome else Outcome(refusal)
                    new.append([case, outcome.kind, outcome.value, outcome.line, fingerprints])
                    sent += len(key) + 20
                rows[-1] += self._numbers[case, key], self._steps
                steps += self._steps
                # A candidate that got stuck or filled memory is not run on the other cases.
                refusal = (
                    "out of time" if self._stuck or key.startswith(_OUT_OF_MEMORY) else refusal
                )
            sent += 4 * len(cases)
            if sent > _MAX_REPLY_BYTES or steps > _MAX_REPLY_STEPS or self._stuck:
                break
        return [rows, new, self._stuck]

    def watch(self, source: str, case: int, limit: int) -> list[list[Any]]:
        """Trace `source` on one case, and return `[line, variable, fingerprint]` for each change.

        After those comes an entry with no variable for each line that ran.
        """
        events: list[list[Any]] = []
        seen: dict[FrameType, tuple[int, dict[str, int]]] = {}

        def note(frame: FrameType, event: str, value: Any) -> None:
            line, before = seen.get(frame, (frame.f_code.co_firstlineno, {}))
            if len(events) > _MAX_WATCHED:
                lines.add(frame.f_lineno)
                return
            now = _fingerprints_in(frame)
            events.extend([line, name, now[name]] for name in now if before.get(name) != now[name])
            if event == "return" and frame.f_code.co_name[0] != "<":
                events.append([line, "return", _fingerprint(value)])
            seen[frame] = frame.f_lineno, now
            lines.add(frame.f_lineno)

        lines: set[int] = set()
        if not self._define(source):
            self._steps, self._on_line = 0, note
            self._run_case(case, limit)
            self._on_line = None
        return events + [[line, "", 0] for line in sorted(lines)]

    def values(self, source: str, case: int, limit: int) -> list[list[int]]:
        """Return the fingerprints of all that `source` computes, and of what its variables hold.

        An array's rows and items count as computed, since a solution with loops has only those.
        """
        computed: set[int] = set()
        held: set[int] = set()
        count = itertools.count()

        def note(value: Any, is_variable: bool) -> Any:
            if next(count) < _MAX_NOTED:
                is_new = (fingerprint := _fingerprint(value)) not in computed
                computed.add(fingerprint)
                held.update([fingerprint] * is_variable)
                is_array = isinstance(value, np.ndarray) and value.ndim
                if is_new and is_array and len(computed) < _MAX_NOTED:
                    rows = (*value[:20], *value.T[:20]) if value.ndim > 1 else ()
                    shapes = value.T, value.ravel(), list(value[:20])
                    computed.update(map(_fingerprint, (*shapes, *rows, *value.flat[:20])))
            return value

        if not self._define(ast.unparse(_Noting().visit(ast.parse(source)))):
            self._steps, self._namespace["_heldout_note"] = 0, note
            self._run_case(case, limit)
        return [sorted(computed), sorted(held)]

    def _define(self, source: str) -> str:
        """Load a candidate afresh. Return "" on success, or else "garbled" or "forbidden"."""
        try:
            if source not in self._compiled:
                if len(self._compiled) > 2000:
                    self._compiled.clear()
                self._compiled[source] = None
                self._compiled[source] = compile(source, _FILE, "exec", _ANNOTATIONS, True)
            if (code := self._compiled[source]) is None:
                return "garbled"
            self._namespace.clear()  # to forget what the last candidate imported or defined
            self._namespace.update(self._initial_namespace)
            exec(code, self._namespace)
        except Exception:
            return "garbled"
        return "forbidden" if self._uses_forbidden(code) else ""

    def _uses_forbidden(self, code: CodeType) -> bool:
        """Return whether the loaded candidate uses something that the task forbids."""
        forbidden = self._calls[0].forbid.get(self._task)
        if not forbidden:
            return False
        names = tuple(sorted(set(_names_in(code))))
        if names not in self._forbidden:  # the real test is slow
            self._forbidden[names] = bool(forbidden_use(self._task, self._namespace, forbidden))
        return self._forbidden[names]

    def _run_case(self, case: int, limit: int) -> tuple[bytes, Callable[[], Outcome]]:
        """Call the loaded candidate on one case, and stop it after `limit` steps.

        Return a key that is equal for equal outcomes, and a function that builds the Outcome.
        Building is slow, so the caller does it only for a new key.
        """
        call, self._limit = self._calls[case], limit
        arguments = self._copy_arguments(case)
        signal.setitimer(signal.ITIMER_PROF, _STUCK_SECONDS + limit * _STUCK_SECONDS_PER_STEP)
        try:
            sys.settrace(self._trace_call)
            try:
                if arguments is None:
                    outcome = perform(call, self._namespace, self._lab)
                    return pickle.dumps(outcome), lambda: outcome
                result = self._namespace[self._task](*arguments)
            finally:
                sys.settrace(None)
                signal.setitimer(signal.ITIMER_PROF, 0)
        except _Stopped:
            return b"stopped", lambda: Outcome("out of time")
        except MemoryError:
            self._frame, arguments = None, None
            self._steps += _STEPS_TO_FILL_MEMORY
            return _OUT_OF_MEMORY, lambda: Outcome("out of time")
        except BaseException as error:
            raised = Outcome(
                "raised", [c.__name__ for c in type(error).__mro__], line=_error_line(error)
            )
            return f"{raised.value[0]} {raised.line}".encode(), lambda: raised
        try:
            key = pickle.dumps(result if call.in_place == "allowed" else (result, arguments))
        except Exception:
            key = b""
        if not key or len(key) > _MAX_RESULT_BYTES + len(self._arguments[case] or b""):
            return b"not plain", lambda: Outcome("not plain")
        return key, lambda: _outcome(call, arguments, result)

    def _copy_arguments(self, case: int) -> list[Any] | None:
        """Return a fresh copy of a case's arguments, or None if it needs the grader's `perform`."""
        if case not in self._arguments:
            call = self._calls[case]
            arguments = list(live_arguments(call.arguments).values())
            is_simple = not (call.using or call.experiment or any(map(callable, arguments)))
            self._arguments[case] = pickle.dumps(arguments) if is_simple else None
            if call.experiment:
                self._lab = vars(builtins.__import__("lab"))
        packed = self._arguments[case]
        return None if packed is None else list(pickle.loads(packed))

    def _trace_call(self, frame: FrameType, event: str, value: Any) -> Any:
        """Count a function call as one step, and trace its lines unless it is a library's."""
        self._steps += 1
        if frame.f_globals is not self._namespace:
            return None
        if self._frame is None:
            self._frame = frame
        return self._trace_line

    def _trace_line(self, frame: FrameType, event: str, value: Any) -> Any:
        """Count one traced step, and stop a candidate that is over its limit or too large."""
        self._steps = steps = self._steps + 1
        if steps > self._limit or (steps > 24 and not steps % 8 and _has_huge_variable(frame)):
            raise _Stopped
        if self._on_line and frame.f_code.co_filename == _FILE and event != "exception":
            self._on_line(frame, event, value)
        return self._trace_line

    def _give_up(self, number: int, frame: FrameType | None) -> None:
        """Stop a stuck candidate when the CPU timer's signal arrives."""
        self._stuck = True
        raise _Stopped


def _reserve_memory() -> list[mmap.mmap]:
    """Map most of the process's memory allowance, so that a candidate that fills it ends sooner."""
    blocks: list[mmap.mmap] = []
    with contextlib.suppress(OSError, MemoryError):
        while len(blocks) < 200:
            blocks.append(mmap.mmap(-1, _FREE_BYTES // 4, mmap.MAP_PRIVATE, mmap.PROT_READ))
    return blocks[4:]


def _outcome(call: Call, arguments: list[Any], result: Any) -> Outcome:
    """Return the Outcome of a call that returned, or "not plain" if its result can't be sent."""
    try:
        return outcome_of(call, arguments, result)
    except (NotPlain, ValueError, OverflowError):
        return Outcome("not plain")


def _has_huge_variable(frame: FrameType) -> bool:
    """Return whether a local integer, list, tuple or string has grown past the length limit.

    A list that doubles at each turn of a loop would fill memory before it ran out of steps.
    """
    for value in frame.f_locals.values():
        kind = type(value)
        if kind is int:
            if value.bit_length() > _MAX_LENGTH:
                return True
        elif (kind is list or kind is tuple or kind is str) and len(value) > _MAX_LENGTH:
            return True
    return False


def _error_line(error: BaseException) -> int:
    """Return the innermost line of the candidate in an error's traceback, or 0 if there is none."""
    line, trace = 0, error.__traceback__
    while trace:
        line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == _FILE else line
        trace = trace.tb_next
    return line or 0


def _names_in(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names that compiled code uses, in nested functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _fingerprints_in(frame: FrameType | None) -> dict[str, int]:
    """Return the fingerprint of each variable, and of the last item of a list that may yet grow."""
    values = dict(frame.f_locals if frame else {})
    values |= {f"{name}[-1]": v[-1] for name, v in values.items() if type(v) is list and v}
    return {name: _fingerprint(value) for name, value in values.items()}


def _fingerprint(value: Any) -> int:
    """Return a number that is equal for values that agree to six digits.

    Its last bit marks an array or a list. The bit before marks a value that is unlikely to come up
    by chance, unlike a whole number or an array of zeros.
    """
    is_collection = isinstance(value, (list, tuple, set, dict)) or bool(getattr(value, "ndim", 0))
    is_rare = False
    try:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            flat = value.ravel()
            text = f"{value.shape or ''}{flat @ _weights(flat.size):.6g}"
            is_rare = len(set(flat[:12].tolist())) > 1 if flat.size > 1 else "." in text
        elif isinstance(value, (int, float, np.number)):
            text = f"{value:.6g}"
            is_rare = "." in text
        elif isinstance(value, (list, tuple)):
            items = [_fingerprint(item) for item in value[:20] if item is not value]
            text, is_rare = repr(items), any(item & 2 for item in items)
        else:
            text = value[:200] if isinstance(value, str) else type(value).__name__
    except (OverflowError, RecursionError):
        text = "huge"
    return zlib.crc32(text.encode(errors="replace")) * 4 + 2 * is_rare + is_collection


@functools.lru_cache(64)
def _weights(size: int) -> np.ndarray:
    """Return a different weight for each item, so that an array's fingerprint depends on order."""
    return np.sqrt(np.arange(1, size + 1))
