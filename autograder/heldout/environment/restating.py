"""Changing the versions in a course's `environment.json`, by hand or to match students' Python."""

import json
import subprocess

from packaging.utils import canonicalize_name

from heldout.course.folder import Course
from heldout.environment.statement import StatedVersions, environment_of, read_statement
from heldout.errors import UserError

_LIST_VERSIONS = """
import json, sys
from importlib.metadata import distributions
found = {name: next((d.version for d in distributions(name=name)), "") for name in sys.argv[1:]}
print(json.dumps(["%d.%d" % sys.version_info[:2], found]))
"""


def restate(course: Course, pins: list[str], python: str) -> StatedVersions:
    """Return the course's statement with the versions that `python` has, and then with `pins`.

    `python` is asked about every package that the course uses. One that it lacks stays as it was.
    """
    statement = read_statement(course)
    if python:
        used = [environment_of(folder).packages for folder in course.assignments()]
        version, found = _versions_in(
            python, sorted({"matplotlib"}.union(statement.packages, *used))
        )
        statement.pythons = [version]
        statement.packages |= found
    for pin in pins:
        name, _, version = pin.partition("==")
        if not version:
            raise UserError(f"give {pin} as PACKAGE==VERSION, such as pandas==2.2.3")
        statement.packages[canonicalize_name(name)] = version
    return statement


def _versions_in(python: str, names: list[str]) -> tuple[str, dict[str, str]]:
    """Return the version of the interpreter `python`, and of those of `names` that it has."""
    try:
        answer = subprocess.run(
            [python, "-I", "-c", _LIST_VERSIONS, *names],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        )
        version, found = json.loads(answer.stdout)
    except (OSError, ValueError, subprocess.CalledProcessError):
        raise UserError(
            f"{python} is not a Python that runs; in a student's notebook, sys.executable names one"
        ) from None
    if not found["numpy"]:
        raise UserError(f"{python} has no numpy, so students' notebooks can't be running on it")
    return version, {name: found[name] for name in names if found[name]}
