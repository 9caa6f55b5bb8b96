"""Finding copies of the solutions on a shared machine, and making them unreadable to students."""

import json
import os
import shlex
import stat
import sys
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import unquote, urlsplit

from jupyter_client.kernelspec import KernelSpecManager
from nbgrader.coursedir import CourseDirectory

from heldout.course.folder import Course, find_course
from heldout.errors import UserError
from heldout.gradebook.database import this_user
from heldout.platforms.nbgrader.access import may_change, restrict_to_staff

# The folders of a course, or of a clone of heldout, that hold answers or their history.
_ANSWER_FOLDERS = ("solutions", "assignments", ".git", "tests", "benchmarks", "dist")


def refuse_readable_answers(answers: Course) -> None:
    """Raise UserError, with advice, if students can read answers that this user can't protect."""
    exposed = [path for path in (*_own_copies(answers), *installed_copies()) if _is_exposed(path)]
    if in_image := [path for path in exposed if _is_in_hub_image(path)]:
        raise UserError(
            f"the answers are part of the hub's image, so each student who starts from it has a "
            f"copy: {_shell_words(in_image)}. Remove heldout from the image and install it in your "
            "home. If only staff get this image, close those folders when it is built. "
            "See docs/hub.md"
        )
    if others := [path for path in exposed if not may_change(path.stat())]:
        raise UserError(
            "students on this machine can read the answers, and only their owner can close them. "
            "Have heldout uninstalled there and install it in a folder of your own, or have an "
            f"administrator run: chown {shlex.quote(this_user())} {_shell_words(others)}. "
            "Then run this again. See docs/hub.md"
        )


def make_answers_private(answers: Course, course: CourseDirectory) -> Iterator[str]:
    """Make each copy of the answers private where possible, and yield a line for each one fixed."""
    # An installed copy that only a group can read was set up so, for several courses' graders.
    installed = [path for path in installed_copies() if path.stat().st_mode & stat.S_IRWXO]
    for path in (*_own_copies(answers), *installed):
        was_exposed = _is_exposed(path)
        # In a hub's image each student has a copy, so closing this one would only hide the leak.
        if not (was_exposed and _is_in_hub_image(path)):
            restrict_to_staff(path, course)
        if was_exposed and not _is_exposed(path):
            yield f"{path} is now closed to other users"


def installed_copies() -> list[Path]:
    """Return the paths that hold answers in each installed heldout, and in its clone or wheel.

    The installations are this one, those on the PATH, and those that Jupyter's kernels use.
    """
    kernels = (found["spec"]["argv"] for found in KernelSpecManager().get_all_specs().values())
    scripts = [*os.get_exec_path(), *(os.path.dirname(argv[0]) for argv in kernels if argv)]
    prefixes = {sys.base_prefix, *(os.path.dirname(s) for s in scripts if os.path.isabs(s))}
    libraries = [*sys.path]
    for prefix in sorted(filter(os.path.isdir, prefixes)):
        libraries += map(str, Path(prefix).glob("lib/python3*/*-packages"))
    roots = [find_course().root, *(Path(each, "heldout", "bundled") for each in libraries)]
    for installation in distributions(name="heldout", path=libraries):
        origin = urlsplit(
            json.loads(installation.read_text("direct_url.json") or "{}").get("url", "")
        )
        if origin.scheme == "file":
            roots.append(Path(unquote(origin.path)))
    # The folder that it came from may have been put to another use since.
    courses = [root for root in roots if os.path.isdir(root / "student_starter")]
    archives = [root for root in roots if os.path.isfile(root)]
    return _existing_paths(
        [*archives, *(root / name for root in courses for name in _ANSWER_FOLDERS)]
    )


def _own_copies(answers: Course) -> list[Path]:
    """Return the answer folders of an instructor's own course, and its repository's .git.

    There are none for the bundled course.
    """
    if answers == find_course():
        return []
    histories = _existing_paths(
        [folder / ".git" for folder in (answers.root, *answers.root.parents)]
    )
    return _existing_paths(
        [answers.root / "solutions", answers.root / "assignments", *histories[:1]]
    )


def _existing_paths(paths: list[Path]) -> list[Path]:
    """Return the paths that exist, resolved and without repeats."""
    return list(dict.fromkeys(path.resolve() for path in paths if os.path.exists(path)))


def _is_exposed(path: Path) -> bool:
    """Return whether any user of the machine can read the file, or enter the folder."""
    needed = stat.S_IXOTH if path.is_dir() else stat.S_IROTH
    is_reachable = all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    return is_reachable and bool(path.stat().st_mode & needed)


def _is_in_hub_image(path: Path) -> bool:
    """Return whether a path is part of the container image that a JupyterHub starts users from.

    KubeSpawner and DockerSpawner set this variable. A user's home is another file system.
    """
    return "JUPYTER_IMAGE_SPEC" in os.environ and path.stat().st_dev == os.stat("/").st_dev


def _shell_words(paths: list[Path]) -> str:
    """Return the distinct paths, quoted and joined for a shell command."""
    return shlex.join(map(str, dict.fromkeys(paths)))
