"""Starting the sandbox. This module imports little, so the sandbox warms up as the rest loads."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cached_property
from types import TracebackType
from typing import Any

from heldout.errors import UserError
from heldout.runner.libraries import PACKAGES, find_specs, locations
from heldout.supported.needs import NO_NEEDS, Needs
from heldout.supported.releases import GRADER_VERSIONS

_BOOTSTRAP = """\
import gc, sys
gc.disable()  # until all is imported
standard = [path for path in sys.path if path]
sys.path[:] = standard + sys.argv[2:]
from heldout.runner.zygote import main
main(sys.argv[1], standard)
"""

_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    "JOBLIB_MULTIPROCESSING": "0",  # so that n_jobs=-1 works, where no process can be started
    "PYTHONTZPATH": "",  # time zones come from the package tzdata, which can be read
}
# Python and numpy may need these to start at all; they are cleared before student code runs.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

_GUIDE = "see 'macOS and Windows' in docs/instructor.md"


class SandboxError(UserError):
    """The sandbox itself failed. It is for staff to look into, and never the student's fault."""


class CannotContain(UserError):
    """The error for a machine that lacks the protections, and can run only trusted code."""

    def __str__(self) -> str:
        why = self.args[0]
        return f"this machine can't contain student code: {why}. Change that or use another machine"


class Sandbox:
    """The interpreter that forks the processes for student code.

    It starts in the background, and forked workers may share it.
    """

    def __init__(self, trust: bool = False, jail: str = "", needs: Needs = NO_NEEDS) -> None:
        """Start the interpreter, without waiting for it to be ready.

        `jail` is a folder that keeps the libraries' mirror from one start to the next. With
        `trust`, code runs unconfined.
        """
        _require_system(trust)
        modules = [*needs.modules, "tzdata"] if needs.modules else []
        specs = find_specs(("heldout", "py_landlock", "pyseccomp", *PACKAGES, *modules))
        self.trust, self.jail, self._needs = trust, jail, needs
        self.environment = ", ".join(_versions(needs))
        self._socket, theirs = socket.socketpair()
        settings = {
            "descriptor": theirs.fileno(),
            "trust": trust,
            "jail": jail,
            "modules": [module for module in modules if module in specs],
            "memory": (needs.limits.memory_mb or 0) * 2**20,
            "temporary": tempfile.gettempdir(),
        }
        found = [os.path.dirname(p) for s in specs.values() for p in locations(s)]
        # In this process's order, or a folder with another numpy could come first.
        folders = dict.fromkeys([*(path for path in sys.path if path in found), *found])
        with theirs:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-S",
                    "-s",
                    "-B",
                    "-c",
                    _BOOTSTRAP,
                    json.dumps(settings),
                    *folders,
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                cwd="/",
                env={k: os.environ[k] for k in _INHERITED if k in os.environ} | _ENVIRONMENT,
                start_new_session=True,  # outlives a Ctrl-C or a kill, to clean up
            )

    @cached_property
    def _greeting(self) -> dict[str, Any]:
        """Wait for the interpreter's first message and return it. Raise if it did not start."""
        with self._socket.makefile("rb") as replies:
            line = replies.readline()
        if not line:
            lines = self._process.communicate()[1].decode(errors="replace").splitlines()
            raise UserError(f"the sandbox did not start: {lines[-1] if lines else 'it was killed'}")
        greeting: dict[str, Any] = json.loads(line)
        if "error" in greeting:
            raise CannotContain(greeting["error"])
        return greeting

    @cached_property
    def layers(self) -> list[str]:
        """Wait for the start, run the self-test, and return the protections in force.

        Raises UserError if there are too few, or if right code would fail here.
        """
        from heldout.runner.selftest import run_self_test

        # A sandbox for an assignment's own needs starts after a plain one has passed, and its
        # limit on memory may leave no room for the libraries.
        run_self_test(self, with_libraries=self._needs == NO_NEEDS)
        return list(self._greeting["layers"])

    @property
    def private(self) -> str:
        """Return a folder for the grader's use, removed with the sandbox even after a kill."""
        return str(self._greeting["private"])

    def connect(self) -> socket.socket:
        """Start a new keeper, and return a socket that is connected to it."""
        _ = self._greeting
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._socket, [b"k"], [theirs.fileno()])
        return ours

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._socket.close()
        if self._process.returncode is None:  # or `_greeting` has already waited for it
            self._process.communicate()


def _require_system(trust: bool) -> None:
    """Raise UserError if this system can't fork, or is not Linux and `trust` is not set."""
    if not hasattr(os, "fork"):
        raise UserError(f"running student code needs Linux: use WSL or the container ({_GUIDE})")
    if sys.platform != "linux" and not trust:
        raise CannotContain(f"it is not Linux, which heldout's container provides ({_GUIDE})")


def _versions(needs: Needs) -> Iterator[str]:
    """Yield the versions that student code gets, which each result records."""
    yield "Python {}.{}.{}".format(*sys.version_info)
    yield from map(" ".join, GRADER_VERSIONS.items())
    for name in needs.packages:
        from importlib import metadata  # slow, and most assignments declare nothing

        yield f"{name} {metadata.version(name)}"
