"""Running heldout with the Python and the packages that a course's students have.

Parsing, freezing, judging and running code all depend on those versions. So where heldout's own
installation has others, the whole command moves to a cached virtual environment that has them.
Start reading at `enter`, below. `statement.py` says which versions a course needs, `cache.py` finds
that environment, and `building.py` makes it.
"""

import atexit
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from heldout.course.folder import (
    INSTALLATION,
    INSTALLATION_VARIABLE,
    PACKAGE,
    AssignmentFolder,
    Course,
    find_course,
)
from heldout.environment.cache import cache_name, cached_python, engine_files, inherited_variables
from heldout.environment.statement import Environment, environment_of
from heldout.errors import UserError

_COMMAND_VARIABLE = "HELDOUT_TYPED_COMMAND"


def enter(*parts: AssignmentFolder | Course, extras: Sequence[str] = ()) -> None:
    """Return if this interpreter fits `parts`, or else start the command again in one that does.

    In that case it raises SystemExit. Once the callers have cleaned up, the new command replaces
    this process, so it gets the same signals and gives the exit status. `extras` names the groups
    of heldout's optional dependencies that the command needs.
    """
    if parts and (python := other_python(*parts, extras=extras)):
        # With `-m heldout`, Python would import from the current folder, which may be a student's.
        command = [str(python), str(python.with_name("heldout-launcher.py")), *sys.argv[1:]]
        atexit.register(_exec_command, command, subprocess_variables())
        raise SystemExit(2)  # this status is seen only if that command can't be started


def is_likely_to_restart() -> bool:
    """Return whether `enter` would start the command again for the bundled course.

    If so, a command finds its course and calls `enter` before its slow imports.
    """
    try:
        return INSTALLATION == PACKAGE and bool(environment_of(find_course()).mismatch())
    except PermissionError:  # the bundled course belongs to another account, which has closed it
        return False


def other_python(*parts: AssignmentFolder | Course, extras: Sequence[str] = ()) -> Path | None:
    """Return a Python that fits `parts`, built if need be, or None if the running one fits."""
    environment = environment_of(*parts)
    mismatch = environment.mismatch()
    if mismatch and INSTALLATION != PACKAGE:
        raise UserError(f"the course {mismatch}; delete {sys.prefix}, and it will be built again")
    return cached_environment(environment, extras) if mismatch else None


def cached_environment(environment: Environment, extras: Sequence[str]) -> Path:
    """Return the Python of a virtual environment with these versions and the running heldout.

    The environment is built if the cache does not have it yet.
    """
    sources = engine_files()

    def build(folder: Path) -> Path:
        from heldout.environment.building import build_environment

        return build_environment(folder, environment, extras, sources)

    return cached_python(cache_name(environment, extras, sources), build)


def subprocess_variables() -> dict[str, str]:
    """Return the environment variables to start `other_python` with."""
    return inherited_variables() | {
        INSTALLATION_VARIABLE: str(INSTALLATION),
        _COMMAND_VARIABLE: shlex.join(typed_command()),
    }


def typed_command() -> list[str]:
    """Return what the user types to run heldout. After `make demo` it is not on the PATH."""
    if _COMMAND_VARIABLE in os.environ:
        return shlex.split(os.environ[_COMMAND_VARIABLE])
    if shutil.which("heldout"):
        return ["heldout"]
    is_script = Path(sys.argv[0]).stem == "heldout"
    return [sys.argv[0]] if is_script else [sys.executable, "-m", "heldout"]


def _exec_command(command: list[str], environment: dict[str, str]) -> None:
    """Replace this process with `command`. On Windows, run it and exit with its status."""
    if sys.platform == "win32":  # there, `exec` would return to the shell at once
        signal.signal(signal.SIGINT, lambda *_: None)  # the console tells the new command too
        os._exit(subprocess.call(command, env=environment))
    os.execve(command[0], command, environment)
