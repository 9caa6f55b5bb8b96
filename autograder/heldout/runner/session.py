"""The grader's end of a conversation with one child. Nothing that the child sends is trusted."""

import math
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property

from heldout.messages import say
from heldout.runner import limits
from heldout.runner.client import CannotContain, Sandbox, SandboxError
from heldout.runner.protocol import (
    NUMBER,
    OUT_OF_MEMORY_STATUS,
    REFUSED,
    START,
    ChildEnded,
    read_outcome,
)
from heldout.supported.needs import Needs
from heldout.values.call import OUT_OF_MEMORY, Outcome
from heldout.values.wire import MAX_MESSAGE_BYTES


class DeadlinePassed(Exception):
    """The error raised when the caller's time is up. It says nothing of the student's code."""


class Runner:
    """One worker's connection to a keeper, through which it starts and stops children."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.trust, self.environment = sandbox.trust, sandbox.environment
        self._sandbox, self._jail = sandbox, sandbox.jail
        self._others: dict[object, Runner] = {}
        self._opened = ExitStack()
        self._socket = sandbox.connect()
        name = b""
        while not name.endswith(b"\0"):
            name += self._receive(4096)
        pid, self.scratch = os.fsdecode(name[:-1]).split(" ", 1)
        if pid == REFUSED:
            self.close()
            raise CannotContain(self.scratch)
        if sys.platform == "linux":  # children run where their worker does
            os.sched_setaffinity(int(pid), os.sched_getaffinity(0))

    def suited_to(self, needs: Needs) -> "Runner":
        """Return a runner whose sandbox has an assignment's packages and memory limit.

        That is this runner if the assignment needs neither. Any other is kept for reuse.
        """
        if not needs.modules and not needs.limits.memory_mb:
            return self
        key = (*needs.packages.items(), *needs.modules, needs.limits.memory_mb)
        if key not in self._others:
            jail = self._jail and f"{self._jail}-packages"
            if jail:
                os.makedirs(jail, exist_ok=True)
            sandbox = self._opened.enter_context(Sandbox(self.trust, jail, needs))
            self._others[key] = self._opened.enter_context(open_runner(sandbox))
        return self._others[key]

    @cached_property
    def neighbour(self) -> "Runner":
        """Return a second runner of the same sandbox, which has its own scratch folder."""
        return self._opened.enter_context(closing(Runner(self._sandbox)))

    def close(self) -> None:
        self._opened.close()
        self._socket.close()

    def _receive(self, size: int) -> bytes:
        """Read up to `size` bytes from the keeper. Raise SandboxError if it has stopped."""
        data = self._socket.recv(size)
        if not data:
            raise SandboxError("the sandbox stopped")
        return data

    def _ask(self, number: int, sockets: list[socket.socket]) -> int:
        """Send the keeper START or a pid to stop, and return the new pid or the exit code."""
        if sockets:
            socket.send_fds(self._socket, [NUMBER.pack(number)], [s.fileno() for s in sockets])
        else:
            self._socket.sendall(NUMBER.pack(number))
        return int(NUMBER.unpack(self._receive(NUMBER.size))[0])

    def start(self, peer: Sequence[socket.socket]) -> tuple[int, socket.socket]:
        """Start a child, and return its pid and a socket to it. `peer` links it to another."""
        ours, theirs = socket.socketpair()
        with theirs:
            return self._ask(START, [theirs, *peer]), ours

    def stop(self, pid: int) -> int:
        """Kill a child if it still runs, and return its exit code."""
        return self._ask(pid, [])


@contextmanager
def open_runner(sandbox: Sandbox) -> Iterator[Runner]:
    """Yield a runner once the sandbox has passed its self-test, and close it afterwards.

    If confinement fails here, this raises, so nothing is graded.
    """
    _ = sandbox.layers
    with closing(Runner(sandbox)) as runner:
        yield runner


class Session:
    """A connection to one fresh child, which is held to its limits.

    `deadline` is a value of `time.monotonic()`.
    """

    def __init__(
        self,
        runner: Runner,
        deadline: float = math.inf,
        peer: Sequence[socket.socket] = (),
        reference: "Session | None" = None,
    ) -> None:
        from heldout.runner.meter import Meter  # psutil is loaded only where code runs

        self._runner, self._deadline, self._reference = runner, deadline, reference
        self.pid, self._socket = runner.start(peer)
        self._running = True
        self._socket.setblocking(False)
        self._poll = select.poll()
        self._lines: list[bytes] = []
        self._partial: list[bytes] = []
        self._received = self._partial_size = 0
        # Time that the reference spends on a student's calls is the student's time.
        sessions = [self, *([reference] if reference else [])]
        self.meter = Meter([s.pid for s in sessions], {s._runner.scratch for s in sessions})
        try:
            self._await_greeting()
        except BaseException:
            self.close()
            raise

    @classmethod
    def with_reference(cls, runner: Runner, deadline: float, requests: bytes) -> "Session":
        """Start a child, and as its peer a second one that carries out `requests`."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            reference = cls(runner, peer=[theirs])
            reference.send(requests)
            return cls(runner, deadline, [ours], reference)

    def _await_greeting(self) -> None:
        """Wait for the child to say that it is confined, and raise SandboxError if it is not.

        No student code has run yet, so any failure here is the grader's.
        """
        try:
            greeting = self.receive()
        except ChildEnded as ended:
            greeting = ended.outcome
        if greeting.kind != "returned":
            raise SandboxError(f"a process could not be confined ({greeting.message})")

    def close(self) -> int:
        """Stop the child and any reference, and return the child's exit code (0 the next time)."""
        self._socket.close()
        running, self._running = self._running, False
        code = self._runner.stop(self.pid) if running else 0
        if self._reference:
            self._reference.close()
        return code

    def allow(self, seconds: float) -> None:
        """Give the child `seconds` from now, and reset the count of bytes that it has sent."""
        self._received = 0
        self.meter.allow(seconds)

    def interrupt(self) -> None:
        """Send the child SIGINT, as Jupyter's Stop button does.

        The keeper has not reaped the child, so the pid can't be another process's.
        """
        os.kill(self.pid, signal.SIGINT)

    def send(self, data: bytes) -> None:
        """Send `data` to the child. Raise ChildEnded if it breaks a limit before it has read it."""
        view = memoryview(data)
        while view:
            try:
                view = view[self._socket.send(view) :]
            except BlockingIOError:
                self._wait(select.POLLOUT)
            except ConnectionError:
                return  # `receive` will report its last replies, and how it ended

    def receive(self) -> Outcome:
        """Wait for the child's next reply, and return it decoded."""
        return read_outcome(self.receive_line())

    def receive_line(self) -> bytes:
        """Wait for the child's next line. Raise ChildEnded if it dies or breaks a limit first."""
        while not self._lines:
            self._wait(select.POLLIN)
            try:
                data = self._socket.recv(65536)
            except ConnectionError:
                data = b""
            if not data:
                raise ChildEnded(self._post_mortem())
            self._buffer(data)
        return self._lines.pop()

    def _buffer(self, data: bytes) -> None:
        """Split received bytes into lines. Raise ChildEnded if the replies are too large."""
        self._received += len(data)
        *whole, rest = data.split(b"\n")
        if whole:
            whole[0] = b"".join([*self._partial, whole[0]])
            self._lines, self._partial, self._partial_size = whole[::-1], [], 0
        self._partial.append(rest)
        self._partial_size += len(rest)
        if self._partial_size > MAX_MESSAGE_BYTES or self._received > limits.REPLY_BYTES:
            raise ChildEnded(
                Outcome("not plain", message=say("returned results that are far too large"))
            )

    def _wait(self, event: int) -> None:
        """Wait until the socket is ready for `event`, enforcing the limits and the deadline."""
        self._poll.register(self._socket, event)
        while True:
            ready = self._poll.poll(max(0.0, self.meter.due_in()) * 1000)
            # A reply that has arrived is always heard: it can't be late through our own delay.
            if self.meter.due_in() <= 0 and (not ready or self._partial_size):
                broken = self.meter.tick(silent=not ready)
                if broken:
                    raise ChildEnded(broken)
            if ready:
                return
            if time.monotonic() > self._deadline:
                raise DeadlinePassed

    def _post_mortem(self) -> Outcome:
        """Wait for a child that has hung up to end, and return an outcome that says how."""
        while True:  # it may only have closed its descriptor
            ended, broken = self.meter.has_ended(), self.meter.tick(silent=True)
            if broken:
                return broken
            if ended:
                break
            if time.monotonic() > self._deadline:
                raise DeadlinePassed
            time.sleep(0.002)
        code = self.close()
        if code == -signal.SIGKILL:  # a confined process can send no signal
            raise SandboxError("the student's process was killed, perhaps for lack of memory")
        if code == OUT_OF_MEMORY_STATUS:
            return OUT_OF_MEMORY
        if code < 0:
            how = say("crashed ({signal}) instead of returning", signal=signal.strsignal(-code))
        else:
            how = say("exited with status {code} instead of returning", code=code)
        return Outcome("crashed", message=how)
