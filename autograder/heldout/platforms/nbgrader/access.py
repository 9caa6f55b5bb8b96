"""Who may read what, on a machine that staff share with students."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from nbgrader.coursedir import CourseDirectory

from heldout.course.folder import Course

REPLACED = "replaced"  # where an instructor's edits to source/ are kept


def close_course(course: CourseDirectory) -> None:
    """Leave students the exchange, and nothing else.

    Every staff command does this, since nbgrader makes a missing folder anew for all to read.
    """
    root = Path(course.root)
    steps = ("source", "release", "submitted", "autograded", "feedback")
    for name in (*(getattr(course, f"{step}_directory") for step in steps), REPLACED):
        folder = root / name
        if not folder.exists() and name != REPLACED:
            folder.mkdir(parents=True)
            folder.chmod(0o2770)
        close(folder, course)
    if course.db_url.startswith("sqlite:///"):
        database = Path(course.db_url.removeprefix("sqlite:///"))
        if not database.exists() and database.parent.is_dir():
            database.touch()
            database.chmod(0o660)
        close(database, course)


def close(path: Path, course: CourseDirectory) -> None:
    """Take away others' rights to `path`, and its group's unless staff share the course."""
    others = stat.S_IRWXO | (0 if course.groupshared else stat.S_IRWXG | stat.S_ISGID)
    if path.exists() and (status := path.stat()).st_mode & others and _may_change(status):
        path.chmod(stat.S_IMODE(status.st_mode) & ~others)


def _may_change(status: os.stat_result) -> bool:
    return not hasattr(os, "getuid") or os.getuid() in (0, status.st_uid)


def close_answers(answers: Course, own: bool, course: CourseDirectory) -> Iterator[str]:
    """Close an instructor's own solutions and hidden cases. Yields what they should be told."""
    # Its history would give them away too.
    folders = [answers.root / name for name in ("solutions", "assignments", ".git")]
    if not own:
        if _is_open(folders[0]):
            yield (
                f"Students on this machine can read heldout's own solutions in {answers.root}. "
                "To keep yours private: heldout init, and then --course"
            )
        return
    for folder in folders:
        was_open = _is_open(folder)
        close(folder, course)
        if _is_open(folder):
            yield f"Students on this machine can read {folder}; its owner must run: chmod o= on it"
        elif was_open:
            yield f"{folder} is now closed to other users"


def _is_open(folder: Path) -> bool:
    return folder.is_dir() and all(
        path.stat().st_mode & stat.S_IXOTH for path in (folder, *folder.parents)
    )
