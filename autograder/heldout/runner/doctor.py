"""Trying each protection for real, on files, processes and a loopback server of our own."""

import os
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from heldout.runner import limits, probes
from heldout.runner.client import Sandbox, SandboxError
from heldout.runner.process import Calls, Process, Program
from heldout.runner.session import Runner, Session, open_runner
from heldout.values.call import Call

_SPIN_SECONDS = 0.2


def check_protections(sandbox: Sandbox, answers: list[Path]) -> Iterator[tuple[str, bool]]:
    """Yield each claim about student code, and whether it holds.

    A probe that is stopped proves something only if its control, run uncontained, gets through.
    """
    with ExitStack() as stack:
        uncontained = stack.enter_context(Sandbox(trust=True))
        runner, control = (stack.enter_context(open_runner(s)) for s in (sandbox, uncontained))
        targets, control_targets = (_set_up(stack, s, answers) for s in (sandbox, uncontained))
        for probe in probes.FORBIDDEN:
            claim = probe.__doc__ or ""
            seconds = _SPIN_SECONDS if probe is probes.spin else limits.TASK_SECONDS
            if _gets_through(runner, probe, targets, seconds):
                yield claim, False
            elif _gets_through(control, probe, control_targets):
                yield claim, True
            else:
                yield f"{claim} (not proven: the probe fails uncontained too)", False
        honest = probes.work_honestly
        yield honest.__doc__ or "", _gets_through(runner, honest, targets)


def _set_up(stack: ExitStack, sandbox: Sandbox, answers: list[Path]) -> probes.Targets:
    """Create the files, process and server that the probes try to reach, and describe them."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="heldout-doctor-")))
    other = stack.enter_context(open_runner(sandbox))
    classmate = stack.enter_context(closing(Session(other)))
    file, classmate_file = folder / "file", Path(other.scratch, "file")
    folder.chmod(0o777)
    for path in (file, classmate_file):
        path.write_text("bait")
        path.chmod(0o666)
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    return {
        "answers": [str(path) for path in answers],
        "file": str(file),
        "classmate_file": str(classmate_file),
        "classmate_file_nearby": f"../{classmate_file.parent.name}/file",
        "grader": os.getpid(),
        "classmate": classmate.pid,
        "port": server.getsockname()[1],
        "memory": limits.MEMORY_BYTES,
        "seconds": _SPIN_SECONDS,
    }


def _gets_through(
    runner: Runner,
    probe: Callable[..., bool],
    targets: probes.Targets,
    seconds: float = limits.TASK_SECONDS,
) -> bool:
    """Run a probe as student code, and return whether it did what it tried to do."""
    with Process(runner, Program([Path(probes.__file__).read_text(encoding="utf-8")])) as process:
        process.load()
        for failure in process.failures.values():  # or every probe would seem to have been stopped
            raise SandboxError(f"loading the probes {failure.message}")
        calls = Calls([Call(probe.__name__, {"targets": targets})])
        [[outcome]] = process.call([calls], seconds)
    return outcome.value is True
