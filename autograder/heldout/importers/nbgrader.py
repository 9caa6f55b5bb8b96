"""Importing nbgrader's `submitted/STUDENT/ASSIGNMENT/` folders, each with its `timestamp.txt`."""

from collections.abc import Iterator
from pathlib import Path

from heldout.errors import UserError
from heldout.importers.listing import Listing, Tree, holds_work, text_of, timestamp
from heldout.importers.model import AttemptInfo, Claim, FoundSubmission
from heldout.students.names import short_name
from heldout.text import join_first_few, printable_line

SUBMITTED = "submitted"
_STAMP = "timestamp.txt"
_COURSE = (
    *("source", "release", SUBMITTED, "autograded", "feedback", "solution", "exchange"),
    *("replaced", "nbgrader_config.py"),
)


def recognise(listing: Listing) -> bool:
    """Return whether the listing is nbgrader's `submitted/`, or has folders that lie in it.

    A folder named after the assignment is not enough, since any student may keep the starter's.
    """
    if not listing.is_whole:
        return any(is_students_folder(listing.root / n, listing.assignment) for n in listing.tree)
    if listing.root.name == SUBMITTED:
        return True
    # Gradescope's export is one folder of submissions, which may hold nbgrader's timestamps.
    students = (s for s in listing.tree.values() if s and "submission_metadata.yml" not in s)
    stamped = (_STAMP in (a or ()) for s in students for a in s.values())
    return SUBMITTED not in listing.tree and any(stamped)


def is_students_folder(folder: Path, assignment: str) -> bool:
    """Return whether `folder` is one student's folder in `submitted/`."""
    return folder.parent.name == SUBMITTED and (
        any(folder.glob(f"*/{_STAMP}"))
        or any((folder / name).is_dir() for name in (assignment, short_name(assignment)))
    )


def is_course(listing: Listing) -> bool:
    """Return whether the listing is an nbgrader course, with students' folders in `submitted/`.

    Raises UserError if other work lies beside that, so that none is passed over.
    """
    if not any((listing.tree.get(SUBMITTED) or {}).values()):
        return False
    beside = [n for n, below in listing.tree.items() if n not in _COURSE and holds_work(n, below)]
    if beside:
        raise UserError(
            f"{printable_line(listing.root.name)} holds {SUBMITTED}/ and also "
            f"{join_first_few(map(printable_line, beside))}; name each path to grade"
        )
    return True


def submitted_at(folder: Path) -> str | None:
    """Return the time in a folder's `timestamp.txt`, if it has one."""
    return timestamp(text_of(folder / _STAMP))


def take(listing: Listing) -> Iterator[FoundSubmission]:
    """Yield an attempt for each student's folder, and take the folder out of the listing."""
    for student, names in listing.by_owner().items():
        folders = listing.tree[names[0]]
        if len(names) > 1 or folders is None:
            continue
        (path,) = listing.take(names)
        claims = (Claim("nbgrader", printable_line(student)),)
        ours = _assignment_folders(folders, listing)
        # With files beside the folder, or a course's own names for assignments, content decides.
        if ours is None:
            yield FoundSubmission(AttemptInfo(claims, names=(student,)), (path,))
        else:
            time = submitted_at(path / ours[0]) if ours else None
            yield FoundSubmission(
                AttemptInfo(claims, time, names=(student,)), tuple(path / name for name in ours)
            )


def _assignment_folders(folders: Tree, listing: Listing) -> list[str] | None:
    """Return the student's one folder for this assignment, [] for none, or None if unclear."""
    if None in folders.values():
        return None
    ours = (listing.assignment.lower(), short_name(listing.assignment))
    known = {n for name in listing.wanted.functions for n in (name.lower(), short_name(name))}
    names = [name for name in folders if name.lower() in ours]
    if not names and all(name.lower() in known for name in folders):
        return []
    names = names or list(folders)
    return names if len(names) == 1 else None
