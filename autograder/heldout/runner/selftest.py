"""Running right code in a new sandbox, so that a fault of the machine is never a student's zero."""

import os
import shutil
import tempfile
from contextlib import closing

from heldout.runner import limits
from heldout.runner.client import Sandbox, SandboxError
from heldout.runner.process import Calls, Process, Program
from heldout.runner.session import Runner
from heldout.values.call import Call

# numpy.fft is compiled code that is not loaded yet. An `import` statement would hide its error.
_RIGHT_CODE = """
def work(names):
    import pkgutil, tempfile, threading

    for name in ("numpy.fft:fft", *names):
        pkgutil.resolve_name(name)
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(b"scratch")
    threading.Thread().start()
"""
_LIBRARIES = ["scipy.linalg:solve", "scipy.special:expit", "matplotlib.ft2font:FT2Font"]
_SECONDS = 60
# In a jail that is kept between runs, this file records that the libraries can be imported.
_PASSED = "self-test-passed"


def run_self_test(sandbox: Sandbox, with_libraries: bool) -> None:
    """Raise SandboxError, or CannotContain, if right code could lose points in this sandbox.

    Importing the libraries is nine tenths of the cost, so a kept jail does it only once.
    """
    record = os.path.join(sandbox.jail, _PASSED) if os.access(sandbox.jail, os.W_OK) else ""
    names = _LIBRARIES if with_libraries and not os.path.exists(record) else []
    with closing(Runner(sandbox)) as runner:
        fault = _disk_fault(runner) or _code_fault(runner, names)
    if fault:
        raise SandboxError(f"this machine failed its self-test, so no code was graded: {fault}")
    if record and names:
        open(record, "w").close()


def _disk_fault(runner: Runner) -> str:
    """Return a message if there is too little disk for a scratch folder, or ""."""
    if shutil.disk_usage(runner.scratch).free >= limits.SCRATCH_BYTES:
        return ""
    return (
        f"the temporary folder {tempfile.gettempdir()} has less than "
        f"{limits.SCRATCH_BYTES >> 20} MB free. Make room, or set TMPDIR to another folder"
    )


def _code_fault(runner: Runner, names: list[str]) -> str:
    """Run right code that imports `names`, and return why it failed, or ""."""
    try:
        with Process(runner, Program([_RIGHT_CODE])) as process:
            [[outcome]] = process.call([Calls([Call("work", {"names": names})])], _SECONDS)
    except SandboxError as error:
        return str(error)
    if outcome.kind == "returned":
        return ""
    # Root runs the libraries from their mirror in the temporary folder.
    if os.geteuid() == 0 and os.statvfs(runner.scratch).f_flag & getattr(os, "ST_NOEXEC", 0):
        return (
            f"the temporary folder {tempfile.gettempdir()} is mounted noexec, so compiled "
            "libraries can't be loaded from it. Set TMPDIR to another folder"
        )
    return f"right code {outcome.message}"
