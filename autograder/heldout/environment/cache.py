"""Caching built environments, in a way that survives interruptions and concurrent commands."""

import hashlib
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from heldout.course.folder import PACKAGE
from heldout.environment.statement import Environment
from heldout.files import write_atomically


def register_python(environment: Environment, python: Path) -> None:
    """Record that a cached Python, which was built without pins, has `environment`'s versions."""
    home = _entry_folder(cache_name(environment, (), engine_files()))
    if not _finished_python(home):
        write_atomically(home / "finished", os.fsencode(os.path.relpath(python, home)))


def cache_name(environment: Environment, extras: Sequence[str], sources: dict[str, bytes]) -> str:
    """Return an environment's name in the cache, from its versions, extras and heldout's source."""
    key = hashlib.sha256(repr((environment.pythons, environment.pins, sorted(extras))).encode())
    for name, data in sources.items():
        key.update(f"\0{name}\0".encode() + data)
    return f"environment-{key.hexdigest()[:16]}"


def _entry_folder(name: str) -> Path:
    """Return the folder of the cache entry `name`, for this machine's architecture."""
    return _cache_folder() / f"{name}-{platform.machine()}"


def engine_files() -> dict[str, bytes]:
    """Return heldout's own files by their paths, without the bundled course and its answers."""
    files = {}
    for folder, inner, names in os.walk(PACKAGE):
        inner[:] = sorted(set(inner) - {"bundled", "__pycache__"})
        for path in (Path(folder, name) for name in sorted(names) if name[0] != "."):
            files[path.relative_to(PACKAGE).as_posix()] = path.read_bytes()
    return files


def cached_python(name: str, make: Callable[[Path], Path]) -> Path:
    """Return the interpreter that `make` installs in an empty folder, calling it only once.

    Every attempt has a new folder, and a file points to the one that was finished. So what a
    killed attempt left, or what its installer is still writing, is never used.
    """
    home = _entry_folder(name)
    if python := _finished_python(home):
        return python
    from filelock import FileLock, Timeout

    home.mkdir(parents=True, exist_ok=True)
    lock = FileLock(home / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another command that is building the same environment.", file=sys.stderr)
        lock.acquire()
    try:
        if python := _finished_python(home):
            return python
        for leftover in home.glob("build-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        python = make(Path(tempfile.mkdtemp(prefix="build-", dir=home)))
        write_atomically(home / "finished", os.fsencode(python.relative_to(home)))
        return python
    finally:
        lock.release()


def inherited_variables() -> dict[str, str]:
    """Return the environment variables, less those that would bring in another Python's code."""
    return {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}


def _finished_python(home: Path) -> Path | None:
    """Return the interpreter of the cache entry in `home`, or None if it is unbuilt or broken.

    The interpreter is a link, which breaks if the Python behind it is removed.
    """
    try:
        python = Path(os.path.normpath(home / os.fsdecode((home / "finished").read_bytes())))
    except FileNotFoundError:
        return None
    return python if python.is_file() else None


def _cache_folder() -> Path:
    from platformdirs import user_cache_path  # Gradescope's image, which builds nothing, lacks it

    return Path(os.environ.get("HELDOUT_CACHE") or user_cache_path("heldout")).absolute()
