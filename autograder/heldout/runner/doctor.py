"""Trying each protection for real, on files, processes and a loopback server of our own."""

import marshal
import os
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from heldout.runner import limits, probes
from heldout.runner.client import Sandbox, SandboxError
from heldout.runner.session import Ended, Runner, open_runner, request
from heldout.values.call import Call


def examine(sandbox: Sandbox, answers: list[Path]) -> Iterator[tuple[str, bool]]:
    """What should be true of student code, and whether it is."""
    with ExitStack() as stack:
        runner = stack.enter_context(open_runner(sandbox))
        targets = _set_up(stack, sandbox) | {"answers": [str(path) for path in answers]}
        for probe in probes.FORBIDDEN:
            yield probe.__doc__ or "", not _gets_through(runner, probe, targets)
        honest = probes.work_honestly
        yield honest.__doc__ or "", _gets_through(runner, honest, targets)


def _set_up(stack: ExitStack, sandbox: Sandbox) -> probes.Targets:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="heldout-doctor-")))
    other = stack.enter_context(open_runner(sandbox))
    classmate = stack.enter_context(other.session(limits.TASK_SECONDS))
    file, classmate_file = folder / "file", Path(other.scratch, "file")
    folder.chmod(0o777)
    for path in (file, classmate_file):
        path.write_text("bait")
        path.chmod(0o666)
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    return {
        "file": str(file),
        "classmate_file": str(classmate_file),
        "classmate_file_nearby": f"../{classmate_file.parent.name}/file",
        "grader": os.getpid(),
        "classmate": classmate.pid,
        "port": server.getsockname()[1],
        "memory": limits.MEMORY_BYTES,
    }


def _gets_through(runner: Runner, probe: Callable[..., bool], targets: probes.Targets) -> bool:
    code = marshal.dumps(compile(Path(probes.__file__).read_bytes(), "probes", "exec"))
    with runner.session(0.3 if probe is probes.spin else limits.TASK_SECONDS) as session:
        session.send(request("run", [code], [], {}, True))
        loaded = session.receive()
        if loaded.kind != "returned":  # or every probe would seem to have been stopped
            raise SandboxError(f"loading the probes {loaded.message}")
        session.send(request("call", [Call(probe.__name__, {"targets": targets})]))
        try:
            return session.receive().value is True
        except Ended:
            return False
