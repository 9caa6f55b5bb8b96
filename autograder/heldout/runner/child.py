"""The confined process: runs statements, makes calls, and replies with a line of plain data each.

Student code shares this process and may tamper with anything here. That gains it nothing, since
all it can do is send other replies, and it does not know the right ones.
"""

import builtins
import contextlib
import inspect
import marshal
import math
import os
import pickle
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from heldout.values.call import OUT_OF_MEMORY, Call, Outcome, describe_error, perform
from heldout.values.wire import MAX_MESSAGE_BYTES, NotPlain, dumps, loads, plain

GRADER, PEER = 3, 4  # descriptors; the peer is the reference, or the student for the reference


def reply_line(outcome: Outcome) -> bytes:
    line = dumps([outcome.kind, outcome.value, outcome.message, outcome.file, outcome.line])
    if len(line) > MAX_MESSAGE_BYTES:
        return reply_line(Outcome("not plain", message="returned a result that is far too large"))
    return line


def send(descriptor: int, line: bytes) -> None:
    data = line + b"\n"
    while data:
        data = data[os.write(descriptor, data) :]


class Child:
    """Each request of the grader names one of the public methods."""

    def __init__(self) -> None:
        module = sys.modules["__main__"] = ModuleType("__main__")
        self.namespace = vars(module)
        # What a notebook has without asking, or gets from its first cell.
        self.namespace.update(__builtins__=builtins, math=math, np=np, display=print)
        self.lab: dict[str, Any] = {"__name__": "__main__"}
        self.defined: dict[str, Callable[..., Any]] = {}  # the student's version of each task
        self.received = b""

    def serve(self) -> None:
        with open(GRADER, "rb", closefd=False) as requests:
            while requests.peek(1):
                method, *arguments = pickle.load(requests)  # from the grader, never the reverse
                getattr(self, method)(*arguments)

    def run(
        self, statements: list[bytes], tasks: list[str], borrowed: dict[str, int], report: bool
    ) -> None:
        """Run top-level statements. With `report`, reply after each with the seconds it took.

        Calls to the `borrowed` functions, each given with its arity, go to the reference.
        """
        stand_ins = {name: self._stand_in(name, arity) for name, arity in borrowed.items()}
        self.namespace.update(stand_ins)
        for statement in statements:
            outcome = self._execute(statement)
            for name in tasks:
                # `f = f(x)` in a scratch cell does not undo the definition of f.
                function = self.namespace.get(name)
                if callable(function) and function is not stand_ins.get(name):
                    self.defined[name] = function
            self.namespace.update(self.defined | stand_ins)
            if report:
                send(GRADER, reply_line(outcome))

    def _execute(self, statement: bytes) -> Outcome:
        start = time.process_time()
        try:
            exec(marshal.loads(statement), self.namespace)
        except MemoryError:
            return OUT_OF_MEMORY
        except BaseException as error:
            return replace(describe_error(error, self.namespace), value=time.process_time() - start)
        return Outcome("returned", time.process_time() - start)

    def read(self, names: list[str]) -> None:
        """Reply with the value of each variable, or True for a function."""
        for name in names:
            value = self.namespace.get(name)
            try:
                outcome = Outcome("returned", callable(value) or plain(value))
            except NotPlain:
                outcome = Outcome("not plain")
            send(GRADER, reply_line(outcome))

    def load_lab(self, code: bytes) -> None:
        exec(marshal.loads(code), self.lab)

    def call(self, calls: list[Call]) -> None:
        for call in calls:
            send(GRADER, reply_line(perform(call, self.namespace, self.lab)))

    def lend(self, names: list[str]) -> None:
        """As the reference: answer a student's calls to `names` until the student is done."""
        lent = {name: self.namespace[name] for name in names}
        while True:
            name, arguments, keywords = self._from_peer()
            try:
                answer = [True, plain(lent[name](*arguments, **keywords))]
            except Exception as error:
                answer = [False, f"the reference's {name} raised {type(error).__name__}"]
            send(PEER, dumps(answer))

    def _stand_in(self, name: str, arity: int) -> Callable[..., Any]:
        def stand_in(*arguments: Any, **keywords: Any) -> Any:
            if len(arguments) < arity:
                # The student may have renamed parameters, or given them defaults.
                with contextlib.suppress(KeyError, TypeError, ValueError):
                    bound = inspect.signature(self.defined[name]).bind(*arguments, **keywords)
                    bound.apply_defaults()
                    arguments = bound.args
            if len(arguments) >= arity:  # any more are the student's own, such as `verbose`
                arguments, keywords = arguments[:arity], {}
            send(PEER, dumps(plain([name, arguments, keywords])))
            succeeded, value = self._from_peer()
            if not succeeded:
                raise ValueError(value)
            return value

        return stand_in

    def _from_peer(self) -> Any:
        while b"\n" not in self.received:
            data = os.read(PEER, 65536)
            if not data:
                raise EOFError("the other process has ended")
            self.received += data
        line, _, self.received = self.received.partition(b"\n")
        return loads(line)
