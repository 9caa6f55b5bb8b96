"""Measuring a child from outside, in a way that a busy machine does not change."""

import os
import time
from functools import cached_property

import psutil

from heldout.runner import limits
from heldout.runner.client import SandboxError

TICK = 0.02
# A process that neither runs nor sleeps for this long is the machine's problem.
_STALL_SECONDS = 600


class Meter:
    """Counts CPU time and time asleep, but not time spent waiting for a core."""

    def __init__(self, pids: list[int], scratch: str, seconds: float) -> None:
        self._pids, self._scratch = pids, scratch
        self._cpu = self._asleep = 0.0
        self._allowed: float = seconds
        self._start: float | None = 0.0
        self._last = self._progress = time.monotonic()

    @cached_property
    def _processes(self) -> list[psutil.Process]:
        return [psutil.Process(pid) for pid in self._pids]  # most children end before a tick

    @property
    def used(self) -> float:
        return self._cpu + self._asleep

    def allow(self, seconds: float) -> None:
        """Start a new allowance, counted from the next tick."""
        self._allowed, self._start = seconds, None

    def due_in(self) -> float:
        return self._last + TICK - time.monotonic()

    def has_ended(self) -> bool:
        return self._processes[0].status() == psutil.STATUS_ZOMBIE

    def tick(self, silent: bool) -> str | None:
        """The limit that is broken, if any. `silent` says that the child has nothing for us."""
        now = time.monotonic()
        cpu = sum(sum(process.cpu_times()[:2]) for process in self._processes)
        working = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        if cpu > self._cpu:
            self._cpu, self._progress = cpu, now
        elif silent and not any(process.status() in working for process in self._processes):
            self._asleep += min(now - self._last, 2 * TICK)
            self._progress = now
        elif now - self._progress > _STALL_SECONDS:
            raise SandboxError("the machine gave the student's process no time to run")
        self._last = now
        if self._start is None:
            self._start = self.used
        if self.used - self._start > self._allowed:
            return "out of time"
        if self._processes[0].num_threads() > limits.THREADS or self._scratch_is_full():
            return "over a limit"
        return None

    def _scratch_is_full(self) -> bool:
        files = size = 0
        folders = [self._scratch]
        try:
            while folders and files <= limits.SCRATCH_FILES:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        files += 1
                        size += entry.stat(follow_symlinks=False).st_size
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            pass  # removed while we looked; the next tick sees the rest
        except OSError:
            return True  # too deep, or closed, to be measured
        return files > limits.SCRATCH_FILES or size > limits.SCRATCH_BYTES
