"""Measuring a child from outside, in a way that a busy machine does not change."""

import sys
import time
from functools import cached_property

import psutil

from heldout.runner import limits
from heldout.runner.client import SandboxError
from heldout.runner.protocol import OUT_OF_TIME, OVER_A_LIMIT
from heldout.runner.quotas import is_over_quota
from heldout.values.call import Outcome

TICK = 0.05
# A process that neither runs nor sleeps for this long is the machine's problem.
_STALL_SECONDS = 600


class Meter:
    """A monitor of a child's time, threads and disk use.

    It counts CPU time and time asleep, but not time spent waiting for a core.
    """

    def __init__(self, pids: list[int], scratch: set[str]) -> None:
        self._pids, self._scratch = pids, scratch
        self._cpu = self._asleep = 0.0
        self._allowed: float = limits.TASK_SECONDS
        self._start: float | None = 0.0
        self._last = self._progress = time.monotonic()

    @cached_property
    def _processes(self) -> list[psutil.Process]:
        return [psutil.Process(pid) for pid in self._pids]  # most children end before a tick

    @property
    def used(self) -> float:
        """Return the seconds used so far, running or asleep."""
        return self._cpu + self._asleep

    @property
    def left(self) -> float:
        """Return the seconds that remain of the current allowance."""
        return self._allowed - (0.0 if self._start is None else self.used - self._start)

    def allow(self, seconds: float) -> None:
        """Start a new allowance, counted from the next tick."""
        self._allowed, self._start = seconds, None

    def due_in(self) -> float:
        """Return the seconds until `tick` should next be called."""
        return self._last + TICK - time.monotonic()

    def has_ended(self) -> bool:
        """Return whether the child has exited."""
        return self._processes[0].status() == psutil.STATUS_ZOMBIE

    def tick(self, silent: bool) -> Outcome | None:
        """Measure the processes, and return the outcome for a broken limit, or None.

        `silent` says that the child has sent nothing that is waiting to be read.
        """
        now = time.monotonic()
        cpu = sum(sum(process.cpu_times()[:2]) for process in self._processes)
        threads = max(process.num_threads() for process in self._processes)
        if cpu > self._cpu:
            self._cpu, self._progress = cpu, now
        elif silent and not self._wants_a_core(threads):
            self._asleep += min(now - self._last, 2 * TICK)
            self._progress = now
        elif now - self._progress > _STALL_SECONDS:
            raise SandboxError("the machine gave the student's process no time to run")
        self._last = now
        if self._start is None:
            self._start = self.used
        if self.left < 0:
            # With every thread in use, it has been waiting to start one more.
            return OVER_A_LIMIT if threads > limits.THREADS else OUT_OF_TIME
        margin = limits.WATCHED_MARGIN
        most = margin * limits.SCRATCH_FILES, margin * limits.SCRATCH_BYTES
        full = any(is_over_quota(folder, *most) for folder in self._scratch)
        return OVER_A_LIMIT if full or threads > margin * limits.THREADS else None

    def _wants_a_core(self, threads: int) -> bool:
        """Return whether any thread is runnable or waiting for the disk, and so not asleep."""
        working = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        if any(process.status() in working for process in self._processes):
            return True
        # A process has the status of its first thread, which may be waiting for the others.
        threaded = self._processes if threads > 1 and sys.platform == "linux" else []
        try:
            others = [thread for process in threaded for thread in process.threads()]
            return any(psutil.Process(thread.id).status() in working for thread in others)
        except psutil.NoSuchProcess:
            return True
