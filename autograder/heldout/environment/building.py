"""Finding or fetching a Python, and installing a course's packages and heldout with it."""

import os
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from functools import partial
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from rich.console import Console
from rich.text import Text
from uv import find_uv_bin

from heldout.environment.cache import cached_python, inherited_variables
from heldout.environment.statement import THIS_PYTHON, Environment
from heldout.errors import UserError

_BUILDERS = ("pip", "uv")  # heldout needs these only to build environments
_CONDAS = ("micromamba", "mamba", "conda")
_LINES_SHOWN = 12
_LAUNCHER = "from heldout.cli import main\n\nmain()\n"
_WHERE_PACKAGES_GO = "import sysconfig; print(sysconfig.get_path('purelib'))"


def build_environment(
    folder: Path, environment: Environment, extras: Sequence[str], sources: dict[str, bytes]
) -> Path:
    """Make a virtual environment in `folder` whose heldout is `sources`, and return its Python."""
    base = find_python(environment.pythons)
    wanted = ", ".join(
        f"{name} {version}".strip() for name, version in environment.packages.items()
    )
    tools = f", with heldout's extras for {' and '.join(extras)}" * bool(extras)
    _print_progress(
        f"Building the students' environment, once: {wanted}{tools}, on {base}. "
        "This takes about 500 MB and a minute or two."
    )
    _run([base, "-I", "-m", "venv", "--without-pip", folder], f"{base} made no environment")
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    _install(python, requirements(environment, extras))
    where = subprocess.check_output([python, "-I", "-X", "utf8", "-c", _WHERE_PACKAGES_GO])
    package = Path(os.fsdecode(where.strip()), "heldout")
    for name, data in sources.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_bytes(data)
    _run([python, "-I", "-m", "compileall", "-q", package], "heldout could not be compiled")
    python.with_name("heldout-launcher.py").write_text(_LAUNCHER)
    _print_progress(f"The environment is ready, in {folder}")
    return python


def requirements(environment: Environment, extras: Sequence[str] = ()) -> list[str]:
    """Return all that pip must install for heldout to run in `environment`."""
    own = []
    for requirement in map(Requirement, metadata.requires("heldout") or []):
        marker = requirement.marker
        if marker and "extra" in str(marker):
            if not any(marker.evaluate({"extra": extra}) for extra in extras):
                continue
            requirement.marker = None
        if requirement.name not in _BUILDERS:
            own.append(str(requirement))
    return [*environment.pins, *own]


def _install(python: Path, wanted: list[str]) -> None:
    """Install the requirements `wanted` into the environment of `python`.

    It uses pip, since that is where users have set their package index.
    """
    # pip reads the settings of the environment that it installs into, so lend it this one's.
    name = "pip.ini" if sys.platform == "win32" else "pip.conf"
    ours, lent = Path(sys.prefix, name), python.parent.parent / name
    if ours.exists():
        shutil.copy(ours, lent)
    pip = [sys.executable, "-I", "-m", "pip", "--python", str(python), "install", "--no-user"]
    options = ["--prefer-binary", "--only-binary=numpy,scipy", "--no-warn-script-location"]
    try:
        _run([*pip, *options, *wanted], "pip could not install the students' packages")
    finally:
        lent.unlink(missing_ok=True)


def find_python(versions: Sequence[str]) -> Path:
    """Return the newest of `versions` that is installed, or else fetch the newest."""
    for version in reversed(versions):
        if version == THIS_PYTHON:
            return Path(sys.executable).resolve()
        if python := _installed_python(version):
            return python
    return cached_python(f"python-{versions[-1]}", partial(_fetch_python, versions[-1]))


def _installed_python(version: str) -> Path | None:
    """Return the path of an installed Python of this version, or None.

    uv searches the PATH, Windows's registry and its own Pythons, so pyenv's are put on its PATH.
    """
    pyenv = Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"))
    path = [*os.get_exec_path(), *map(str, sorted(pyenv.glob(f"versions/{version}.*/bin")))]
    found = subprocess.run(
        [find_uv_bin(), "python", "find", "--system", "--no-project", f"cpython@{version}"],
        env=os.environ | {"PATH": os.pathsep.join(path)},
        cwd=os.path.abspath(os.sep),  # uv would read settings in the current folder
        capture_output=True,
    )
    return None if found.returncode else Path(os.fsdecode(found.stdout.strip())).resolve()


def _fetch_python(version: str, folder: Path) -> Path:
    """Download a Python into `folder` with conda or uv, and return its executable.

    conda is preferred where it is installed, since its mirror may be all that the machine reaches.
    """
    failure = f"install Python {version} and put it on the PATH, since it could not be fetched"
    _print_progress(f"Fetching Python {version}, once, since this machine has none.")
    if conda := next(filter(None, map(shutil.which, _CONDAS)), None):
        channel = ["--override-channels", "--channel", "conda-forge"]
        prefix = folder / "conda"
        _run([conda, "create", "--yes", "--prefix", prefix, *channel, f"python={version}"], failure)
        return prefix / ("python.exe" if sys.platform == "win32" else f"bin/python{version}")
    options = ["--no-bin", "--no-registry", "--install-dir", str(folder)]
    _run([find_uv_bin(), "python", "install", *options, version], failure)
    pattern = "*/python.exe" if sys.platform == "win32" else f"*/bin/python{version}"
    return next(folder.glob(pattern))


def _run(command: Sequence[object], failure: str) -> None:
    """Run a program, showing its latest line of output as progress.

    If it fails, print its last lines, and raise a UserError that begins with `failure`.
    """
    last: deque[str] = deque(maxlen=_LINES_SHOWN)
    with (
        Console(stderr=True).status("") as status,
        subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=inherited_variables(),
            errors="replace",
        ) as process,
    ):
        for line in filter(str.strip, process.stdout or ()):
            last.append(line.rstrip())
            status.update(Text(line.strip(), no_wrap=True, overflow="ellipsis"))
    if process.returncode:
        _print_progress("\n".join(last))
        raise UserError(f"{failure}. The cause is above")


def _print_progress(progress: str) -> None:
    """Print progress on stderr, since stdout may be read as JSON."""
    print(progress, file=sys.stderr, flush=True)
