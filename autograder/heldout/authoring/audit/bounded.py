"""Running trusted code that may never end. This bounds accidents; it is not a sandbox."""

import contextlib
import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import TypeVar

import psutil

from heldout.runner.limits import MEMORY_BYTES

Item = TypeVar("Item")
Result = TypeVar("Result")

CAN_BOUND = hasattr(os, "fork")  # Windows can't


def bounded_map(
    work: Callable[[Item], Result], items: Sequence[Item], seconds: float
) -> list[Result | None]:
    """Return `work(item)` for each item, computed in a forked process where the system can fork.

    The result is None where the work crashed or took over `seconds` of CPU.
    """
    if not CAN_BOUND:
        return [work(item) for item in items]
    context = multiprocessing.get_context("fork")
    results: list[Result | None] = []
    while len(results) < len(items):
        reader, writer = context.Pipe(duplex=False)
        worker = context.Process(
            target=_run_worker, args=(work, items[len(results) :], seconds, writer)
        )
        worker.start()
        writer.close()
        try:
            while len(results) < len(items):
                result = reader.recv()
                if isinstance(result, Exception):
                    raise result
                results.append(result)
        except EOFError:
            results.append(None)
        finally:
            worker.kill()
            worker.join()
            reader.close()
    return results


def _run_worker(
    work: Callable[[Item], Result], items: Sequence[Item], seconds: float, writer: Connection
) -> None:
    """Run `work` on each item under time and memory limits, and send back each result or error.

    This is the body of the forked process.
    """
    import resource  # only where there are forks

    # LAPACK complains about NaN straight to the file descriptors.
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    memory = psutil.Process().memory_info().vms + MEMORY_BYTES
    with contextlib.suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    # The timers' default action ends the process even inside a C loop.
    for number in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    for item in items:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, 60 + 30 * seconds)
        try:
            writer.send(work(item))
        except Exception as error:
            writer.send(error)
