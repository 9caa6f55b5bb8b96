"""The runner's interface: a program and calls go in, and outcomes come out.

A program is loaded by one rule. Its statements run once, in order. One that raises an error stops
there, and one that crashes or goes past a limit is left out.
"""

import dis
import marshal
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType
from typing import Any

from heldout.errors import Unreadable
from heldout.messages import say
from heldout.runner import limits
from heldout.runner.endless import Loop
from heldout.runner.protocol import OUT_OF_TIME, ChildEnded, read_outcome, reply_line, request
from heldout.runner.session import Runner, Session
from heldout.values.call import Call, Outcome

# Python source text, or what `compile` made of it.
Source = str | CodeType

NOT_RUN = Outcome("not run", message=say("was not run, because an earlier case ended the attempt"))

_QUICK, _SLOW = Outcome("returned", False), Outcome("returned", True)
_COMMON_REPLIES = {reply_line(outcome): outcome for outcome in (_QUICK, _SLOW)}
_SECONDS_TO_STOP = 0.2  # after an interrupt
_KEPT_BYTES = 100_000  # of the replies to one set of calls


def _compiled(source: Source) -> CodeType:
    if isinstance(source, CodeType):
        return source
    return compile(source, "<program>", "exec", dont_inherit=True)


def _packed(source: Source) -> bytes:
    """Return `source` compiled and marshalled, ready to send to a child."""
    return marshal.dumps(_compiled(source))


@dataclass(frozen=True)
class Program:
    """Untrusted code, with the modules and files that it needs. `math` and `np` come imported."""

    statements: Sequence[Source]
    functions: Sequence[str] = ()  # names whose definition a later non-function does not replace
    modules: Mapping[str, Sequence[Source]] = field(default_factory=dict)  # that it may import
    lab: Source = ""  # defines the experiments that calls may name
    files: Mapping[str, bytes] = field(default_factory=dict)  # put in its working folder
    statement_seconds: float | None = None  # instead of the usual limit
    sources: Mapping[str, str] = field(default_factory=dict)  # for `inspect`, by file name
    loops: Sequence[Loop] = ()  # those to stop early if they prove to be endless

    @cached_property
    def placing(self) -> bytes:
        """Return the request that puts the program's files in its working folder."""
        return request("place", dict(self.files)) if self.files else b""

    @cached_property
    def packed(self) -> list[bytes]:
        """Return each statement, compiled and marshalled."""
        return [_packed(statement) for statement in self.statements]

    @cached_property
    def preparation(self) -> bytes:
        """Return the requests that set a child up before any statement runs."""
        modules = {name: list(map(_packed, code)) for name, code in self.modules.items()}
        parts = list(self.functions), modules, _packed(self.lab), dict(self.sources)
        return self.placing + request("prepare", *parts, list(self.loops))


@dataclass(frozen=True)
class StandIns:
    """Functions whose calls `reference` answers, in a confined process of its own."""

    reference: Source
    examples: Mapping[str, dict[str, Any]]  # for each function, the arguments of a public case
    hanging: Collection[str] = ()  # those whose own version may never return


class Calls:
    """A batch of calls that are sent together. One batch serves any number of programs.

    Classmates' results are often equal to the last bit. A reply that has been heard before, or that
    is the call's `likely` outcome, gives the very same object again. That saves decoding it, and
    lets the caller skip comparing it. The likely outcomes never leave this process.
    """

    def __init__(self, calls: Sequence[Call], likely: Sequence[Outcome | None] = ()) -> None:
        self.request = request("call", list(calls))
        self._known = [{reply_line(o): o} if o else {} for o in likely or [None] * len(calls)]
        self._kept = {id(outcome) for outcome in (*likely, NOT_RUN)}
        self._room = _KEPT_BYTES

    def __len__(self) -> int:
        return len(self._known)

    def outcome(self, position: int, reply: bytes) -> Outcome:
        """Decode the reply to the call at `position`, reusing the outcome of an equal reply."""
        known = self._known[position]
        if reply in known:
            return known[reply]
        outcome = read_outcome(reply)
        if len(reply) <= self._room:
            self._room -= len(reply)
            known[reply] = outcome
            self._kept.add(id(outcome))
        return outcome

    def keeps(self, outcome: Outcome) -> bool:
        """Return whether this very object is cached, and so may be returned again."""
        return id(outcome) in self._kept


class Process:
    """A program in a confined process. If the process dies, a fresh one takes the next calls.

    Close one before using another of the same runner: they would share a scratch folder.
    Statements are named by their index. Past `deadline`, methods raise DeadlinePassed.
    """

    def __init__(
        self,
        runner: Runner,
        program: Program,
        without: Collection[int] = (),
        stand_ins: StandIns | None = None,
        deadline: float = math.inf,
    ) -> None:
        self.failures: dict[int, Outcome] = {}  # of the statements that raised or were left out
        self.left_out = set(without)
        self.slow: set[int] = set()  # worth leaving out, where the program may not need them
        self._runner, self._program = runner, program
        self._stand_ins, self._deadline = stand_ins, deadline
        self._session: Session | None = None
        self._finished: set[int] = set()
        self._loading_seconds = 0.0

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()

    def load(self, names: Sequence[str] = ()) -> dict[str, Any]:
        """Run the statements, and return the plain value of each name, or True for a function.

        `call` does this when it has to. Raises Unreadable past the limits on loading.
        """
        session = self._loaded_session()
        session.allow(limits.STATEMENT_SECONDS)
        try:
            session.send(request("read", list(names)))
            return {name: _receive(session).value for name in names}
        except ChildEnded:
            raise Unreadable(say("the code breaks the process that it runs in")) from None

    def call(self, batches: Sequence[Calls], seconds: float) -> list[list[Outcome]]:
        """Make the calls within `seconds`, and return each batch's outcomes.

        A batch is sent only when the one before it has been answered. A crash costs the rest of
        its batch, and the later batches go on with the time that is left.
        """
        heard: list[list[Outcome]] = []
        while len(heard) < len(batches) and seconds > 0:
            before = self._loading_seconds
            try:
                session = self._loaded_session()
            except Unreadable:
                break
            session.allow(seconds - (self._loading_seconds - before if heard else 0))
            try:
                for batch in batches[len(heard) :]:
                    heard.append([])
                    session.send(batch.request)
                    for position in range(len(batch)):
                        heard[-1].append(batch.outcome(position, session.receive_line()))
            except ChildEnded as ended:
                heard[-1].append(ended.outcome)
                seconds = 0 if ended.outcome is OUT_OF_TIME else session.meter.left
                self.close()
        heard += [[] for _ in batches[len(heard) :]]
        return [got + [NOT_RUN] * (len(b) - len(got)) for got, b in zip(heard, batches)]

    def _loaded_session(self) -> Session:
        """Return a session with the program loaded, restarting until no statement is half done."""
        restarts = 0
        while self._session is None:
            if restarts > limits.RESTARTS:
                raise _loading_limit_error(
                    say(
                        "more than {limit} top-level statements hang or crash",
                        limit=limits.RESTARTS,
                    )
                )
            restarts += 1
            session, whole = self._start(), False
            try:
                whole = self._run_statements(session)
            finally:
                self._loading_seconds += session.meter.used
                if not whole:
                    session.close()
            self._session = session if whole else None
        return self._session

    def _start(self) -> Session:
        """Start a fresh child, with a second one for the reference if there are stand-ins."""
        if self._stand_ins is None:
            return Session(self._runner, self._deadline)
        answer = request("answer", _packed(self._stand_ins.reference), [*self._stand_ins.examples])
        return Session.with_reference(self._runner, self._deadline, self._program.placing + answer)

    def _load_request(self, numbers: list[int]) -> bytes:
        """Return the requests that set a child up and run the statements with these indexes."""
        parts = [self._program.preparation]
        if self._stand_ins:
            for name, example in self._stand_ins.examples.items():
                parts.append(
                    request("stand_in", name, example, name not in self._stand_ins.hanging)
                )
        return b"".join([*parts, request("load", [self._program.packed[n] for n in numbers])])

    def _run_statements(self, session: Session) -> bool:
        """Run the statements, and return whether none had to be left out.

        Loading goes on past a statement that runs out of time, to find any others that do.
        """
        numbers = [n for n in range(len(self._program.statements)) if n not in self.left_out]
        whole = True
        try:
            session.send(self._load_request(numbers))
        except ChildEnded as ended:
            raise Unreadable(
                say("the code {what} before it began", what=ended.outcome.message)
            ) from None
        for number in numbers:
            session.allow(self._allowance(number, session))
            try:
                self._record_finished(number, _receive(session))
            except ChildEnded as ended:
                too_slow = ended.outcome is OUT_OF_TIME
                if whole or too_slow:  # or else our own interrupt may be to blame
                    self.left_out.add(number)
                    self.failures[number] = ended.outcome
                if not (too_slow and _try_to_interrupt(session)):
                    return False
                whole = False
        return whole

    def _allowance(self, number: int, session: Session) -> float:
        """Return the seconds that a statement may take. Raise Unreadable if loading is too slow."""
        used = self._loading_seconds + session.meter.used
        seconds = self._program.statement_seconds or limits.STATEMENT_SECONDS
        if number in self._finished:  # nearly all of its limit may have been enough once
            return 2 * seconds
        if used > limits.LOADING_SECONDS:
            raise _loading_limit_error(
                say("the top-level statements take over {limit:g} s", limit=limits.LOADING_SECONDS)
            )
        patience = max(limits.PATIENT_SECONDS, 2 * (self._program.statement_seconds or 0))
        if used < patience or _has_import(self._program.statements[number]):
            return seconds
        return limits.HURRIED_STATEMENT_SECONDS

    def _record_finished(self, number: int, outcome: Outcome) -> None:
        """Record that a statement finished, and whether it raised or was slow."""
        self._finished.add(number)
        self.failures.pop(number, None)
        if outcome.kind != "returned":
            self.failures[number] = outcome
        if outcome.value is True:
            self.slow.add(number)


def _receive(session: Session) -> Outcome:
    """Return the child's next outcome, without decoding the two most common replies."""
    line = session.receive_line()
    return _COMMON_REPLIES.get(line) or read_outcome(line)


def _try_to_interrupt(session: Session) -> bool:
    """Interrupt a statement, and return whether it stopped.

    Code inside a library, or with a bare `except`, may not stop.
    """
    session.interrupt()
    session.allow(_SECONDS_TO_STOP)
    try:
        session.receive()
    except ChildEnded:
        return False
    return True


def _has_import(statement: Source) -> bool:
    """Return whether a top-level statement imports anything when it runs."""
    return any(step.opname == "IMPORT_NAME" for step in dis.get_instructions(_compiled(statement)))


def _loading_limit_error(what: str) -> Unreadable:
    """Return the error for code that is over a limit on loading, with advice added to `what`."""
    return Unreadable(say("{what}; remove the scratch work and resubmit", what=what))
