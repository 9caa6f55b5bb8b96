"""Runs in the confined process, where it tries candidates by the thousand.

It is given inputs and never a right answer, and it reports what each candidate did. A candidate is
stopped after so many steps, not seconds, so that a busy machine gives the same result.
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

_FULL = b"out of memory"
_FILE = "<candidate>"
_ANNOTATIONS = 0x1000000  # the flag of `from __future__ import annotations`
_MAX_RESULT_BYTES = 200_000
_MAX_REPLY_BYTES = 100_000  # the rest is asked for again
_MAX_REPLY_STEPS = 150_000
_MAX_LENGTH = 50_000  # of a variable, in a candidate that is taking long
_MAX_WATCHED, _MAX_NOTED = 400, 3000
_NOTED = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.Name)
_FREE_BYTES = 48 * 2**20
_STEPS_TO_FILL_MEMORY = 100_000  # about what that is worth
# Steps can't count what goes on inside one, as in `9 ** 9 ** 9`. This much CPU time ends that.
_STUCK_SECONDS, _STUCK_SECONDS_A_STEP = 0.3, 2e-5


class _Stopped(BaseException):
    """Not an Exception, which a candidate might catch."""


class _Noting(ast.NodeTransformer):
    """Passes the value of each expression through `_heldout_note`."""

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node, _NOTED) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            is_variable = ast.Constant(isinstance(node, ast.Name))
            return ast.Call(ast.Name("_heldout_note"), [node, is_variable], [])
        return node


class Probe:
    def __init__(self, namespace: dict[str, Any], task: str, calls: bytes) -> None:
        self._namespace, self._task = namespace, task
        self._given: dict[str, Any] = {}
        self._calls: list[Call] = pickle.loads(calls)
        self._arguments: dict[int, bytes | None] = {}
        self._compiled: dict[str, CodeType | None] = {}
        self._forbidden: dict[tuple[str, ...], bool] = {}
        self._numbers: dict[tuple[int, bytes], int] = {}  # of the outcomes that have been sent
        self._steps = self._limit = 0
        self._stuck = False
        self._last: FrameType | None = None
        self._on_line: Callable[[FrameType, str, Any], None] | None = None
        self._lab: dict[str, Any] = {}
        self._reserved = _reserve_memory()
        np.seterr(all="ignore")
        warnings.simplefilter("ignore")
        signal.signal(signal.SIGPROF, self._give_up)

    def __call__(self, method: str, arguments: list[Any]) -> Any:
        self._given = self._given or dict(self._namespace)
        return getattr(self, method)(*arguments)

    def run(self, sources: list[str], cases: list[int], limits: list[int], look: bool) -> list[Any]:
        """For each source in turn, the number of each case's outcome and the steps that it took.

        Then come the outcomes that are new, and whether a candidate got stuck. With `look`, an
        outcome includes fingerprints of the function's variables as it ended.
        """
        rows: list[list[int]] = []
        new: list[Any] = []
        sent = steps = 0
        for source in sources:
            refusal = self._define(source)
            rows.append([])
            for case, limit in zip(cases, limits):
                self._steps, self._last = 0, None
                key, finish = (refusal.encode(), None) if refusal else self._try(case, limit)
                fingerprints = list(_fingerprints_in(self._last if look else None).values())
                key += repr(fingerprints).encode() if fingerprints else b""
                if (case, key) not in self._numbers:
                    self._numbers[case, key] = len(self._numbers)
                    outcome = finish() if finish else Outcome(refusal)
                    new.append([case, outcome.kind, outcome.value, outcome.line, fingerprints])
                    sent += len(key) + 20
                rows[-1] += self._numbers[case, key], self._steps
                steps += self._steps
                # Neither is worth waiting for again with the other cases.
                refusal = "out of time" if self._stuck or key.startswith(_FULL) else refusal
            sent += 4 * len(cases)
            if sent > _MAX_REPLY_BYTES or steps > _MAX_REPLY_STEPS or self._stuck:
                break
        return [rows, new, self._stuck]

    def watch(self, source: str, case: int, limit: int) -> list[list[Any]]:
        """The lines that ran, in order, each with a variable that it set, and its fingerprint."""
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
            self._try(case, limit)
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
            self._try(case, limit)
        return [sorted(computed), sorted(held)]

    def _define(self, source: str) -> str:
        """Why the candidate can't be called, or ""."""
        try:
            if source not in self._compiled:
                if len(self._compiled) > 2000:
                    self._compiled.clear()
                self._compiled[source] = None
                self._compiled[source] = compile(source, _FILE, "exec", _ANNOTATIONS, True)
            if (code := self._compiled[source]) is None:
                return "garbled"
            self._namespace.clear()  # of what the last candidate imported or defined
            self._namespace.update(self._given)
            exec(code, self._namespace)
        except Exception:
            return "garbled"
        return "forbidden" if self._uses_forbidden(code) else ""

    def _uses_forbidden(self, code: CodeType) -> bool:
        forbidden = self._calls[0].forbid.get(self._task)
        if not forbidden:
            return False
        names = tuple(sorted(set(_names_in(code))))
        if names not in self._forbidden:  # the real test is slow
            self._forbidden[names] = bool(forbidden_use(self._task, self._namespace, forbidden))
        return self._forbidden[names]

    def _try(self, case: int, limit: int) -> tuple[bytes, Callable[[], Outcome]]:
        """Bytes that are equal for equal outcomes, and how to make the outcome, which is slow."""
        call, self._limit = self._calls[case], limit
        arguments = self._copy_arguments(case)
        signal.setitimer(signal.ITIMER_PROF, _STUCK_SECONDS + limit * _STUCK_SECONDS_A_STEP)
        try:
            sys.settrace(self._enter)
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
            self._last, arguments = None, None
            self._steps += _STEPS_TO_FILL_MEMORY
            return _FULL, lambda: Outcome("out of time")
        except BaseException as error:
            raised = Outcome("raised", [c.__name__ for c in type(error).__mro__], line=_line(error))
            return f"{raised.value[0]} {raised.line}".encode(), lambda: raised
        try:
            key = pickle.dumps(result if call.in_place == "allowed" else (result, arguments))
        except Exception:
            key = b""
        if not key or len(key) > _MAX_RESULT_BYTES + len(self._arguments[case] or b""):
            return b"not plain", lambda: Outcome("not plain")
        return key, lambda: _outcome(call, arguments, result)

    def _copy_arguments(self, case: int) -> list[Any] | None:
        """None where the call is not a simple one, and must be made as the grader makes it."""
        if case not in self._arguments:
            call = self._calls[case]
            arguments = list(live_arguments(call.arguments).values())
            is_simple = not (call.using or call.experiment or any(map(callable, arguments)))
            self._arguments[case] = pickle.dumps(arguments) if is_simple else None
            if call.experiment:
                self._lab = vars(builtins.__import__("lab"))
        packed = self._arguments[case]
        return None if packed is None else list(pickle.loads(packed))

    def _enter(self, frame: FrameType, event: str, value: Any) -> Any:
        """A call to a library's Python code counts as one step."""
        self._steps += 1
        if frame.f_globals is not self._namespace:
            return None
        if self._last is None:
            self._last = frame
        return self._step

    def _step(self, frame: FrameType, event: str, value: Any) -> Any:
        self._steps = steps = self._steps + 1
        if steps > self._limit or (steps > 24 and not steps % 8 and _has_swollen(frame)):
            raise _Stopped
        if self._on_line and frame.f_code.co_filename == _FILE and event != "exception":
            self._on_line(frame, event, value)
        return self._step

    def _give_up(self, number: int, frame: FrameType | None) -> None:
        self._stuck = True
        raise _Stopped


def _reserve_memory() -> list[mmap.mmap]:
    """Takes most of the process's allowance, so that a candidate that fills memory ends sooner."""
    blocks: list[mmap.mmap] = []
    with contextlib.suppress(OSError, MemoryError):
        while len(blocks) < 200:
            blocks.append(mmap.mmap(-1, _FREE_BYTES // 4, mmap.MAP_PRIVATE, mmap.PROT_READ))
    return blocks[4:]


def _outcome(call: Call, arguments: list[Any], result: Any) -> Outcome:
    try:
        return outcome_of(call, arguments, result)
    except (NotPlain, ValueError, OverflowError):
        return Outcome("not plain")


def _has_swollen(frame: FrameType) -> bool:
    """A list that doubles at each turn of a loop would fill memory within its steps."""
    for value in frame.f_locals.values():
        kind = type(value)
        if kind is int:
            if value.bit_length() > _MAX_LENGTH:
                return True
        elif (kind is list or kind is tuple or kind is str) and len(value) > _MAX_LENGTH:
            return True
    return False


def _line(error: BaseException) -> int:
    line, trace = 0, error.__traceback__
    while trace:
        line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == _FILE else line
        trace = trace.tb_next
    return line or 0


def _names_in(code: CodeType) -> Iterator[str]:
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
    is_many = isinstance(value, (list, tuple, set, dict)) or bool(getattr(value, "ndim", 0))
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
    return zlib.crc32(text.encode(errors="replace")) * 4 + 2 * is_rare + is_many


@functools.lru_cache(64)
def _weights(size: int) -> np.ndarray:
    return np.sqrt(np.arange(1, size + 1))
