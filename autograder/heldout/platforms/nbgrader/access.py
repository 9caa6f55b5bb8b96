"""Setting the permissions of a course's files, on a machine that staff share with students."""

import os
import stat
from pathlib import Path

from nbgrader.coursedir import CourseDirectory

REPLACED = "replaced"  # where an instructor's edits to source/ are kept


def make_course_private(course: CourseDirectory) -> None:
    """Make the course's folders and database private, creating any that are missing.

    Students need only the exchange. Every staff command does this, since nbgrader would create a
    missing folder that anyone can read.
    """
    root = Path(course.root)
    steps = ("source", "release", "submitted", "autograded", "feedback")
    for name in (*(getattr(course, f"{step}_directory") for step in steps), REPLACED):
        folder = root / name
        if not folder.exists() and name != REPLACED:
            folder.mkdir(parents=True)
            folder.chmod(0o2770)
        restrict_to_staff(folder, course)
    if course.db_url.startswith("sqlite:///"):
        database = Path(course.db_url.removeprefix("sqlite:///"))
        if not database.exists() and database.parent.is_dir():
            database.touch()
            database.chmod(0o660)
        restrict_to_staff(database, course)


def restrict_to_staff(path: Path, course: CourseDirectory) -> None:
    """Remove other users' access to `path`, and its group's too unless staff share the course.

    Nothing is done if the path is missing, or if this user may not change its permissions.
    """
    others = stat.S_IRWXO | (0 if course.groupshared else stat.S_IRWXG | stat.S_ISGID)
    if path.exists() and (status := path.stat()).st_mode & others and may_change(status):
        path.chmod(stat.S_IMODE(status.st_mode) & ~others)


def may_change(status: os.stat_result) -> bool:
    """Return whether this user may change the permissions of the file with this status."""
    return not hasattr(os, "getuid") or os.getuid() in (0, status.st_uid)
