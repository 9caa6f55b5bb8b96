"""The keeper: a process that starts and stops the child processes of one worker.

It passes descriptors on and never sees their data.
"""

import contextlib
import ctypes
import fcntl
import os
import signal
import socket
import subprocess
from typing import NoReturn, Protocol

from heldout.runner.child import Child
from heldout.runner.protocol import (
    GRADER,
    NUMBER,
    OUT_OF_MEMORY_STATUS,
    PEER,
    START,
    reply_line,
    send_line,
)
from heldout.values.call import Outcome

# os.fork() would have every child reseed `random` and rebuild `threading`, copying some 200 pages
# to do so. A keeper has one thread, so neither is needed, and a fixed seed is what we want.
_fork = ctypes.PyDLL(None).fork


class Enclosure(Protocol):
    """The surroundings that a child enters before it runs code, including its scratch folder."""

    scratch: str

    def enter(self) -> None: ...


def serve_worker(
    worker: socket.socket, enclosure: Enclosure, inner_scratch: str, child: Child
) -> None:
    """Start and stop children as the worker asks. When the worker hangs up, stop them all."""
    os.environ.update(HOME=inner_scratch, TMPDIR=inner_scratch, MPLCONFIGDIR=inner_scratch)
    children: set[int] = set()
    try:
        worker.sendall(os.fsencode(f"{os.getpid()} {enclosure.scratch}\0"))
        while True:
            request, descriptors, _, _ = socket.recv_fds(worker, NUMBER.size, 2)
            if not request:
                return
            (pid,) = NUMBER.unpack(request)
            if pid == START:
                children.add(answer := _start(descriptors, enclosure, child))
            else:
                children.remove(pid)
                answer = _stop(pid)
                if not children:
                    empty_folder(enclosure.scratch)
            worker.sendall(NUMBER.pack(answer))
    finally:
        for pid in children:
            _stop(pid)


def _start(descriptors: list[int], enclosure: Enclosure, child: Child) -> int:
    """Fork a confined child that talks on `descriptors`, and return its pid."""
    pid: int = _fork()
    if pid < 0:
        raise OSError("could not fork")
    if pid == 0:
        _be_child(descriptors, enclosure, child)
    for descriptor in descriptors:
        os.close(descriptor)
    return pid


def _be_child(descriptors: list[int], enclosure: Enclosure, child: Child) -> NoReturn:
    """Confine this newly forked process, serve the grader's requests, and exit."""
    status = 1
    try:
        # Copied out of the way first, in case one of them has the number that the other needs.
        spares = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, PEER + 1) for descriptor in descriptors]
        try:
            enclosure.enter()
        except Exception as error:
            send_line(spares[0], reply_line(Outcome("raised", message=str(error))))
            raise
        for target, spare in zip((GRADER, PEER), spares):
            os.dup2(spare, target)
        os.closerange(GRADER + len(spares), max(spares) + 8)
        send_line(GRADER, reply_line(Outcome("returned")))
        child.serve()
    except MemoryError:
        status = OUT_OF_MEMORY_STATUS
    finally:
        os._exit(status)


def _stop(pid: int) -> int:
    """Kill a child, and return its exit status."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def empty_folder(folder: str) -> None:
    """Empty `folder` and reset its times, so that no trace of a child's work is left."""
    if os.listdir(folder):
        # These tools cope with any depth and with folders made unreadable; shutil does not.
        for command in (
            ["chmod", "-R", "u+rwx", folder],
            ["find", folder, "-mindepth", "1", "-delete"],
        ):
            subprocess.run(command, check=True, env={"PATH": os.defpath})
    os.utime(folder, (0, 0))
