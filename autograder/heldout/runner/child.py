"""The confined process, which runs statements and calls, and replies with plain data.

Student code shares this process and may tamper with anything here. That gains it nothing, since
all it can do is send other replies, and it does not know the right ones.
"""

import importlib
import linecache
import marshal
import mmap
import os
import pickle
import sys
import time
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from heldout.runner import limits
from heldout.runner.endless import Loop, LoopWatcher
from heldout.runner.imports import MissingLibrary, StudentImporter, provide_idle_modules
from heldout.runner.inheritance import ReferenceTwins
from heldout.runner.paired.student import StudentEnd
from heldout.runner.paired.tester import Script, TesterEnd
from heldout.runner.peer import ReferenceServer
from heldout.runner.protocol import (
    GRADER,
    OUT_OF_TIME,
    OVER_A_LIMIT,
    error_name,
    reply_line,
    send_line,
)
from heldout.runner.quotas import DiskQuota
from heldout.runner.standin import StandIn
from heldout.values.call import OUT_OF_MEMORY, Call, Outcome, describe_error, perform
from heldout.values.wire import NotPlain, plain

# A statement that takes longer is reported as slow. That saves time later, and decides no grade.
_SLOW_SECONDS = 0.01


class Child:
    """The server that runs inside a confined process. It is made once, before any fork.

    Each request from the grader names one of its public methods.
    """

    def __init__(self, declared: Collection[str] = ()) -> None:
        self._imports, self._declared = StudentImporter(self._run_module, declared), declared
        self._main = ModuleType("__main__")
        self._namespace = vars(self._main)
        self._namespace.update(self._imports.prelude())
        self._quota = DiskQuota()
        self._lab: dict[str, Any] = {}
        self._lab_code = b""
        self._functions: list[str] = []
        self._defined: dict[str, Any] = {}  # the student's last version of each of them
        self._stand_ins: dict[str, StandIn] = {}

    def serve(self) -> None:
        """Carry out the grader's requests until the grader hangs up."""
        sys.modules["__main__"] = self._main
        self._quota.enforce()
        with open(GRADER, "rb", closefd=False) as requests:
            while requests.peek(1):
                method, *arguments = pickle.load(requests)
                getattr(self, method)(*arguments)

    def prepare(
        self,
        functions: list[str],
        modules: dict[str, list[bytes]],
        lab: bytes,
        sources: dict[str, str],
        loops: Sequence[Loop] = (),
    ) -> None:
        """Store a program's function names, modules, lab.py, source text and loops to watch.

        None of it runs until it is asked for.
        """
        # An endless loop runs on after the report, until the grader stops it as it would any other.
        self._watcher = LoopWatcher(loops, lambda: self._reply(OUT_OF_TIME))
        self._functions, self._lab_code = functions, lab
        self._imports.add_modules(modules, lab)
        for file, text in sources.items():
            linecache.cache[file] = len(text), None, f"{text}\n".splitlines(keepends=True), file

    def place(self, files: dict[str, bytes]) -> None:
        """Write the assignment's data files into the working folder, unless they are there.

        Each write is atomic, because the reference's process shares the folder and does the same.
        """
        for name, data in files.items():
            path, draft = Path(name), Path(f"{name}.{os.getpid()}")
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                draft.write_bytes(data)
                draft.replace(path)

    def stand_in(self, name: str, example: dict[str, Any], may_ask: bool) -> None:
        """Send calls to the function `name` to the reference."""
        self._namespace[name] = self._stand_ins[name] = StandIn(name, example, may_ask)

    def load(self, statements: list[bytes]) -> None:
        """Run top-level statements, and reply after each. The value says whether it was slow."""
        with mmap.mmap(-1, limits.RESERVED_BYTES, mmap.MAP_PRIVATE):
            for statement in statements:
                start = _clock()
                # Here a stand-in changes its answers after many calls, which might end a loop.
                with nullcontext() if self._stand_ins else self._watcher.watching():
                    outcome = self._execute(statement)
                self._keep_functions(self._namespace)
                slow = _clock() - start > _SLOW_SECONDS
                self._reply(replace(outcome, value=slow))
        for stand_in in self._stand_ins.values():
            stand_in.allow(sys.maxsize)

    def _execute(self, statement: bytes) -> Outcome:
        """Run one marshalled statement in the notebook's namespace, and return its outcome."""
        for stand_in in self._stand_ins.values():
            stand_in.allow(limits.STAND_IN_CALLS)
        try:
            exec(marshal.loads(statement), self._namespace)
        except MemoryError:
            return OUT_OF_MEMORY
        except BaseException as error:
            return describe_error(error, self._namespace)
        return Outcome("returned")

    def _run_module(self, statements: list[bytes], namespace: dict[str, Any]) -> None:
        """Run a student's own module. As in the notebook, an error costs only its statement."""
        for statement in statements:
            with suppress(Exception, SystemExit):
                exec(marshal.loads(statement), namespace)

    def _keep_functions(self, namespace: dict[str, Any]) -> None:
        """Restore any graded function or stand-in that the last statement overwrote.

        So `f = f(x)` does not undo the definition of f, and no definition undoes a stand-in.
        """
        for name in self._functions:
            function, stand_in = namespace.get(name), self._stand_ins.get(name)
            if callable(function) and not isinstance(function, (StandIn, MissingLibrary)):
                self._defined[name] = function
                if stand_in and getattr(function, "__wrapped__", None) is not stand_in:
                    stand_in.own = function
                    self._imports.replace_in_modules(function, stand_in)
        namespace.update(self._defined)
        namespace.update(self._stand_ins)

    def read(self, names: list[str]) -> None:
        """Reply with the value of each variable, or True for a function."""
        for name in names:
            value = self._namespace.get(name)
            try:
                outcome = Outcome("returned", callable(value) or plain(value))
            except NotPlain:
                outcome = Outcome("not plain")
            self._reply(outcome)

    def call(self, calls: list[Call]) -> None:
        """Make each call, and reply with its outcome.

        A call that raised a warning or a floating-point error is repeated with those ignored.
        """
        for call in calls:
            if call.experiment and not self._lab:
                # A copy of its own, which nothing that the student did to `lab` has touched.
                self._lab["__name__"] = "__main__"
                exec(marshal.loads(self._lab_code), self._lab)
            with self._watcher.watching():
                outcome = perform(call, self._namespace, self._lab)
            if error_name(outcome).endswith(("FloatingPointError", "Warning")):
                with _warnings_ignored():
                    outcome = perform(call, self._namespace, self._lab)
            self._reply(outcome)

    def answer(self, code: bytes, names: list[str]) -> None:
        """Act as the reference: run `code`, then answer the student's calls to `names`."""
        exec(marshal.loads(code), self._namespace)
        functions = {name: self._namespace[name] for name in names}
        ReferenceServer(functions | ReferenceTwins(functions).requests).serve()

    def be_notebook(self, given: list[str], sources: dict[str, str], is_jupyter: bool) -> None:
        """Get ready to run cells, with tests between them. `given` names the instructor's files."""
        self.prepare([], {}, b"", sources)
        self._imports.whole_modules = True
        provide_idle_modules(self._declared)
        self._is_jupyter = is_jupyter
        if is_jupyter:
            del self._namespace["np"], self._namespace["math"], sys.modules["kit"]
        self._student_end = StudentEnd(self._namespace, given)

    def run_cell(self, statements: list[bytes]) -> None:
        """Run a cell's statements, and reply with its first error."""
        importlib.invalidate_caches()  # an earlier cell may have written a module
        failures = []
        for outcome in map(self._execute, statements):
            failures += [outcome] * (outcome.kind != "returned")
            if failures and self._is_jupyter:
                break
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")  # as Jupyter does, once it has shown them
        self._reply(failures[0] if failures else Outcome("returned"))

    def serve_test(self) -> None:
        """Answer the tester process's requests about this notebook, until its test ends."""
        self._student_end.serve_test()

    def be_tester(self, given: list[str], sources: dict[str, str]) -> None:
        """Get ready to run tests on the notebook that the peer runs."""
        self._namespace.clear()
        self._namespace.update(__name__="__main__", display=provide_idle_modules(self._declared))
        sys.path.append(os.getcwd())
        self._tester_end = TesterEnd(self._namespace, given, sources)

    def run_test(self, script: Script) -> None:
        """Run one imported test against the student's process, and reply with its report."""
        self._reply(Outcome("returned", self._tester_end.run(script)))

    def _reply(self, outcome: Outcome) -> None:
        """Send the grader `outcome`, or "over a limit" if the disk quota was exceeded."""
        send_line(GRADER, reply_line(OVER_A_LIMIT if self._quota.is_passed() else outcome))


def _clock() -> float:
    """Return a time in seconds that is CPU time plus a fiftieth of wall-clock time.

    A busy machine hardly stretches it, but a long sleep still shows.
    """
    return time.process_time() + time.monotonic() / 50


@contextmanager
def _warnings_ignored() -> Iterator[None]:
    """Ignore Python's warnings and numpy's floating-point errors within the block.

    So a student who turns warnings into errors, to debug, loses nothing by a harmless underflow.
    """
    seterr = np.seterr
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        vars(np)["seterr"] = lambda *_, **__: np.geterr()  # the function itself may call it
        try:
            yield
        finally:
            vars(np)["seterr"] = seterr
