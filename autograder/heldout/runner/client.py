"""Starting the sandbox. Imports little, so that it can warm up while the grader loads."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from functools import cached_property
from types import TracebackType
from typing import Any

from heldout.errors import UserError
from heldout.runner.libraries import PACKAGES, find_specs, locations

_BOOTSTRAP = """\
import sys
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
}
# Python and numpy may need these to start at all; they are cleared before student code runs.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class SandboxError(UserError):
    """The sandbox itself failed. It is for staff to look into, and never the student's fault."""


class Sandbox:
    """A warm interpreter that starts in the background. Forked workers may share it."""

    def __init__(self, trust: bool = False, jail: str = "") -> None:
        """`jail` is a folder that keeps the libraries' mirror from one start to the next."""
        self.trust = trust
        self._socket, theirs = socket.socketpair()
        settings = {
            "descriptor": theirs.fileno(),
            "trust": trust,
            "jail": jail,
            "temporary": tempfile.gettempdir(),
        }
        specs = find_specs(("heldout", "py_landlock", "pyseccomp", *PACKAGES)).values()
        folders = dict.fromkeys(os.path.dirname(p) for spec in specs for p in locations(spec))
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
        with self._socket.makefile("rb") as replies:
            line = replies.readline()
        if not line:
            lines = self._process.communicate()[1].decode(errors="replace").splitlines()
            raise UserError(f"the sandbox did not start: {lines[-1] if lines else 'it was killed'}")
        greeting: dict[str, Any] = json.loads(line)
        if "error" in greeting:
            raise refusal(greeting["error"])
        return greeting

    @property
    def layers(self) -> list[str]:
        """The protections in force. Waits for the start; raises UserError if there are too few."""
        return list(self._greeting["layers"])

    @property
    def private(self) -> str:
        """A folder for the grader's own use, which goes with the sandbox even after a kill."""
        return str(self._greeting["private"])

    def connect(self) -> socket.socket:
        """A line to a new keeper."""
        _ = self.layers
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
        self._process.communicate()


def refusal(why: str) -> UserError:
    return UserError(
        f"this machine can't contain student code: {why}. Grade on Linux with libseccomp, or "
        "pass --trust for code that you would run anyway"
    )
