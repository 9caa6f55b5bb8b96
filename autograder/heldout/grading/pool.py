"""Forked workers that survive the death of one of them, and do not outlive their parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Generic, TypeVar

Job = TypeVar("Job")
Done = TypeVar("Done")
# Each worker enters this context once, and gets the function that does a job.
Setup = Callable[[], AbstractContextManager[Callable[[Job], Done]]]

_WORTH_FORKING = 50  # jobs of a few milliseconds each


def cores() -> int:
    """Return the number of CPU cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Pool(Generic[Job, Done]):
    """A pool of forked workers that replaces any worker that dies.

    The standard library's pools fail every waiting job, or hang, when one worker is killed.
    """

    def __init__(self, setup: Setup[Job, Done]) -> None:
        self._setup = setup
        self._workers: dict[Connection, BaseProcess] = {}
        self._jobs: dict[Connection, int] = {}
        self._free_cores: list[int] = []
        self._core_of: dict[Connection, int] = {}

    def run(
        self, count: int, job: Callable[[int], Job]
    ) -> Generator[tuple[int, Done | None], None, None]:
        """Yield each job's number and answer as it ends. The answer is None if its worker died.

        `job` makes a job from its number when a worker is free, so that few are in memory.
        """
        waiting = list(reversed(range(count)))
        # A worker and its children take turns, which is a tenth faster if they stay on one core.
        is_pinned = count >= cores() and sys.platform == "linux"
        self._free_cores = list(os.sched_getaffinity(0)) if is_pinned else []
        try:
            for _ in range(min(cores(), count)):
                self._assign(self._start(), waiting.pop(), job)
            while self._jobs:
                ready = wait(list(self._jobs))
                for line in [line for line in self._jobs if line in ready]:
                    number, answer = self._jobs.pop(line), self._receive(line)
                    if waiting:
                        self._assign(self._start() if line.closed else line, waiting.pop(), job)
                    yield number, answer
        finally:
            for line in list(self._workers):
                self._stop(line)

    def _start(self) -> Connection:
        """Fork a worker, and return the connection to it."""
        ours, theirs = multiprocessing.Pipe()
        core = self._free_cores.pop() if self._free_cores else None
        worker = multiprocessing.get_context("fork").Process(target=self._work, args=[theirs, core])
        worker.start()
        theirs.close()
        self._workers[ours] = worker
        if core is not None:
            self._core_of[ours] = core
        return ours

    def _stop(self, line: Connection) -> None:
        """Kill the worker on this connection, and close the connection."""
        worker = self._workers.pop(line)
        worker.kill()
        worker.join()
        if line in self._core_of:
            self._free_cores.append(self._core_of.pop(line))
        line.close()

    def _assign(self, line: Connection, number: int, job: Callable[[int], Job]) -> None:
        """Make the job with this number, and send it to a worker."""
        self._jobs[line] = number
        with suppress(ConnectionError):  # it has ended, and `_receive` will say why
            line.send(job(number))

    def _receive(self, line: Connection) -> Done | None:
        """Return a worker's answer, or None if it died. Raise any exception that it sent."""
        try:
            answer: Done = line.recv()
        except (EOFError, ConnectionError):
            self._stop(line)
            return None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _work(self, line: Connection, core: int | None) -> None:
        """Do jobs in a forked worker until it is killed, and send any error to the parent."""
        if core is not None:
            os.sched_setaffinity(0, {core})
            # A batch-scheduled worker reads a child's replies together, not waking for each one.
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        try:
            with self._setup() as do:
                while True:
                    line.send(do(line.recv()))
        except Exception as error:
            line.send(error)


def on_all_cores(
    do: Callable[[Job], Done], count: int, job: Callable[[int], Job]
) -> Generator[tuple[int, Done], None, None]:
    """Yield each job's number and answer, forking workers only where that is safe and faster.

    Unlike `Pool.run`, this works on any system. It is for the engine's own short jobs.
    """
    # A fork would copy the locks that another thread holds, such as one of the marking app's.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    if count < _WORTH_FORKING or not can_fork or cores() == 1:
        yield from ((number, do(job(number))) for number in range(count))
        return
    yield 0, do(job(0))  # here, so that the workers inherit what it imports and caches
    pool: Pool[Job, Done] = Pool(lambda: nullcontext(do))
    with closing(pool.run(count - 1, lambda position: job(position + 1))) as answers:
        for position, answer in answers:
            yield position + 1, do(job(position + 1)) if answer is None else answer


def _exit_with_parent() -> None:
    """Wait until the parent process ends, and then end this one."""
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)
