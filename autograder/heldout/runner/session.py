"""The grader's end of a conversation with one child. Nothing that the child sends is trusted."""

import os
import pickle
import select
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from heldout.runner import limits
from heldout.runner.client import Sandbox, SandboxError, refusal
from heldout.runner.keeper import NUMBER, START
from heldout.runner.meter import Meter
from heldout.values.call import MAX_ERROR_LENGTH, OUT_OF_MEMORY, OUTCOME_KINDS, Outcome
from heldout.values.wire import MAX_MESSAGE_BYTES, NotPlain, loads

_BROKEN_LIMITS = {
    "out of time": Outcome("out of time", message="did not finish in time"),
    "over a limit": Outcome(
        "over a limit", message="used too many threads, files or bytes of disk"
    ),
}
_GARBLED = Outcome("garbled", message="sent the grader something that is not a result")


class Ended(Exception):
    """The child can't go on, through its own doing."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def request(method: str, *arguments: object) -> bytes:
    """Ask for one of the methods of `Child`."""
    return pickle.dumps((method, *arguments), pickle.HIGHEST_PROTOCOL)


def read_outcome(line: bytes) -> Outcome:
    """Check a reply. Raises Ended if it is not one, or if it says that memory is gone."""
    try:
        reply = loads(line)
    except NotPlain:
        raise Ended(_GARBLED) from None
    match reply:
        case ["out of memory", *_] if isinstance(reply, list):
            raise Ended(OUT_OF_MEMORY)
        case [str(kind), value, str(message), str(file), int(number)] if kind in OUTCOME_KINDS:
            return Outcome(kind, value, message[:MAX_ERROR_LENGTH], file[:100], number)
    raise Ended(_GARBLED)


class Runner:
    """One worker's way to get fresh children."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.trust = sandbox.trust
        self._socket = sandbox.connect()
        name = b""
        while not name.endswith(b"\0"):
            name += self._receive(4096)
        pid, self.scratch = os.fsdecode(name[:-1]).split(" ", 1)
        if sys.platform == "linux":  # children run where their worker does
            os.sched_setaffinity(int(pid), os.sched_getaffinity(0))

    def close(self) -> None:
        self._socket.close()

    def _receive(self, size: int) -> bytes:
        data = self._socket.recv(size)
        if not data:
            raise SandboxError("the sandbox stopped")
        return data

    def _ask(self, number: int, sockets: list[socket.socket]) -> int:
        if sockets:
            socket.send_fds(self._socket, [NUMBER.pack(number)], [s.fileno() for s in sockets])
        else:
            self._socket.sendall(NUMBER.pack(number))
        return int(NUMBER.unpack(self._receive(NUMBER.size))[0])

    def start(self, peer: list[socket.socket]) -> tuple[int, socket.socket]:
        ours, theirs = socket.socketpair()
        with theirs:
            return self._ask(START, [theirs, *peer]), ours

    def stop(self, pid: int) -> int:
        """Kill a child if it still runs, and return its exit code."""
        return self._ask(pid, [])

    @contextmanager
    def session(self, seconds: float, reference: bytes = b"") -> Iterator["Session"]:
        """A fresh child. With `reference`, a second one obeys those requests and is its peer."""
        with ExitStack() as stack:
            lender = None
            with ExitStack() as link:
                ends = [link.enter_context(s) for s in socket.socketpair()] if reference else []
                if reference:
                    lender = stack.enter_context(closing(Session(self, ends[1:], seconds)))
                    lender.send(reference)
                session = stack.enter_context(closing(Session(self, ends[:1], seconds, lender)))
            yield session


@contextmanager
def open_runner(sandbox: Sandbox) -> Iterator[Runner]:
    """A runner that is known to work: if confinement fails here, nothing is graded."""
    with closing(Runner(sandbox)) as runner:
        try:
            with runner.session(limits.TASK_SECONDS):
                pass
        except SandboxError as error:
            raise refusal(str(error)) from error
        yield runner


class Session:
    def __init__(
        self,
        runner: Runner,
        peer: list[socket.socket],
        seconds: float,
        lender: "Session | None" = None,
    ) -> None:
        self._runner = runner
        self.pid, self._socket = runner.start(peer)
        self._running = True
        self._socket.setblocking(False)
        self._poll = select.poll()
        self._lines: list[bytes] = []
        self._partial: list[bytes] = []
        self._received = self._partial_size = 0
        # Time that the reference spends on a student's calls is the student's time.
        self.meter = Meter([self.pid, *([lender.pid] if lender else [])], runner.scratch, seconds)
        self._greet()

    def _greet(self) -> None:
        """No student code has run yet, so any failure here is ours."""
        try:
            greeting = self.receive()
        except Ended as ended:
            greeting = ended.outcome
        if greeting.kind != "returned":
            self.close()
            raise SandboxError(f"a process could not be confined ({greeting.message})")

    def close(self) -> int:
        self._socket.close()
        running, self._running = self._running, False
        return self._runner.stop(self.pid) if running else 0

    def send(self, data: bytes) -> None:
        view = memoryview(data)
        while view:
            try:
                view = view[self._socket.send(view) :]
            except BlockingIOError:
                self._wait(select.POLLOUT)
            except ConnectionError:
                return  # what it said before it ended, and how it ended, are for `receive`

    def receive(self) -> Outcome:
        return read_outcome(self.receive_line())

    def receive_line(self) -> bytes:
        while not self._lines:
            self._wait(select.POLLIN)
            try:
                data = self._socket.recv(65536)
            except ConnectionError:
                data = b""
            if not data:
                raise Ended(self._post_mortem())
            self._take(data)
        return self._lines.pop()

    def _take(self, data: bytes) -> None:
        self._received += len(data)
        *whole, rest = data.split(b"\n")
        if whole:
            whole[0] = b"".join([*self._partial, whole[0]])
            self._lines, self._partial, self._partial_size = whole[::-1], [], 0
        self._partial.append(rest)
        self._partial_size += len(rest)
        if self._partial_size > MAX_MESSAGE_BYTES or self._received > limits.REPLY_BYTES:
            raise Ended(Outcome("not plain", message="returned results that are far too large"))

    def _wait(self, event: int) -> None:
        self._poll.register(self._socket, event)
        while True:
            ready = self._poll.poll(max(0.0, self.meter.due_in()) * 1000)
            # A reply that has arrived is always heard: it can't be late through our own delay.
            if self.meter.due_in() <= 0 and (not ready or self._partial_size):
                broken = self.meter.tick(silent=not ready)
                if broken:
                    raise Ended(_BROKEN_LIMITS[broken])
            if ready:
                return

    def _post_mortem(self) -> Outcome:
        while True:  # it may only have closed its descriptor
            ended, broken = self.meter.has_ended(), self.meter.tick(silent=True)
            if broken:
                return _BROKEN_LIMITS[broken]
            if ended:
                break
            time.sleep(0.002)
        code = self.close()
        if code == -signal.SIGKILL:  # a confined process can send no signal
            raise SandboxError("the student's process was killed, perhaps for lack of memory")
        if code == limits.OUT_OF_MEMORY_STATUS:
            return OUT_OF_MEMORY
        how = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
        return Outcome("crashed", message=f"{how} instead of returning")
