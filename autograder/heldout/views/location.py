"""Finding a results folder's gradebook, and opening the two together.

The gradebook is in the folder itself or in its parent. One in the parent holds a whole term.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from heldout.errors import UserError, unknown_name_error
from heldout.files import make_private
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.database import FILE_NAME
from heldout.gradebook.migrations.results_1 import add_old_results, any_result, lost_gradebook
from heldout.gradebook.opening import open_gradebook
from heldout.gradebook.term import Term
from heldout.students.names import short_name
from heldout.views.nbgrader_link import is_in_course, keep_in_step
from heldout.views.settings import FEEDBACK, GRADES, FolderSettings, read_settings, write_settings
from heldout.views.writer import adopt_files, heldout_pages

DEFAULT_TERM = Path("heldout-results")


@dataclass(frozen=True)
class Location:
    """The folders that hold one assignment's gradebook and its views."""

    term: Path  # the folder of the gradebook
    folder: Path  # the folder of the views
    assignment: str
    is_old: bool = False  # it holds results of format 1

    @property
    def has_gradebook(self) -> bool:
        return (self.term / FILE_NAME).exists()


def term_folder(folder: Path) -> Path:
    """Return the folder in which `folder`'s gradebook is, or would be made."""
    # A symbolic link has two parents: its target's and its own.
    parents = folder.resolve().parent, Path(os.path.abspath(folder)).parent
    holding = (place for place in (folder, *parents) if (place / FILE_NAME).exists())
    return next(holding, next((p for p in parents if p.name == DEFAULT_TERM.name), folder))


def view_folders(term: Path) -> dict[Path, str]:
    """Return the folders that show the gradebook in `term`, each with its assignment."""
    below = [f for f in sorted(term.iterdir()) if f.is_dir() and not _has_own_gradebook(f)]
    return {f: settings.assignment for f in (term, *below) if (settings := read_settings(f))}


def _has_own_gradebook(folder: Path) -> bool:
    """Return whether a folder holds a gradebook. One that can't be entered is taken to hold one."""
    try:
        return (folder / FILE_NAME).exists()
    except PermissionError:  # someone else's folder
        return True


def _existing_location(folder: Path) -> Location | None:
    """Return the location of the results in `folder`, or None if it holds none."""
    term = term_folder(folder)
    settings = read_settings(folder)
    if settings and (term / FILE_NAME).exists():
        return Location(term, folder, settings.assignment)
    result = any_result(folder)
    if result is None:
        return None
    if result.format > 1:  # its settings are a hidden file, which `cp *` leaves behind
        if not (term / FILE_NAME).exists():
            raise lost_gradebook(folder)
        return Location(term, folder, result.assignment)
    # A second old folder of an assignment is a backup or another class, and is kept apart.
    if (term / FILE_NAME).exists() and result.assignment in view_folders(term).values():
        term = folder
    return Location(term, folder, result.assignment, is_old=True)


def locate(folder: Path) -> Location:
    """Find existing results, or raise UserError.

    A term's folder will do if it has only one assignment.
    """
    if location := _existing_location(folder):
        return location
    if (folder / FILE_NAME).exists() and (folders := view_folders(folder)):
        folders = {
            place: name for place, name in folders.items() if (place / GRADES).exists()
        } or folders
        if len(folders) == 1:
            return Location(folder, *folders.popitem())
        raise UserError(f"{folder} is a whole term; name one of: {', '.join(map(str, folders))}")
    if not folder.exists() and (folder.parent / FILE_NAME).exists():
        raise unknown_name_error(
            "results folder", str(folder), list(map(str, view_folders(folder.parent)))
        )
    raise UserError(f"{folder} holds no results; to start one: heldout grade ASSIGNMENT --out DIR")


def is_whole_term(folder: Path) -> bool:
    """Return whether `folder` holds a gradebook, and is not one assignment's folder too."""
    return (folder / FILE_NAME).exists() and not _existing_location(folder)


def locate_all(folder: Path) -> list[Location]:
    """Find the results in `folder`, and in the folders directly below it."""
    below = (
        [f for f in sorted(folder.iterdir()) if os.access(f, os.X_OK)] if folder.is_dir() else []
    )
    found = [
        location for f in (folder, *below) if f.is_dir() and (location := _existing_location(f))
    ]
    if (folder / FILE_NAME).exists():  # an assignment still counts if its views were deleted
        shown = {at.assignment for at in found if at.term.resolve() == folder.resolve()}
        with open_term(folder) as term:
            started = term.assignments()
        found = [
            at
            for at in found
            if at.is_old or at.assignment in started or at.assignment not in shown
        ]
        found += [Location(folder, folder / name, name) for name in started if name not in shown]
    return found or [locate(folder)]


def locate_for_grading(assignment: str, out: Path | None, term: Path | None) -> Location:
    """Return the location to grade an assignment into, given the options --out and --term.

    If `out` is a whole term's folder, the assignment's folder within it is used.
    """
    if out and is_whole_term(out):
        out, term = None, out
    if out is None:
        term = term or DEFAULT_TERM
        folders = view_folders(term) if (term / FILE_NAME).exists() else {}
        own = [folder for folder in folders if folders[folder] == assignment]
        out = own[0] if own and term / assignment not in own else term / assignment
    found = _existing_location(out)
    if found and found.assignment != assignment:
        raise UserError(f"{out} holds {found.assignment}; choose another --out")
    if not (found and found.is_old):
        _refuse_second_folder(assignment, out, found.term if found else term or term_folder(out))
    if found and (not found.is_old or found.term != term_folder(out)):
        return found
    return Location(term or term_folder(out), out, assignment, is_old=bool(found))


def _refuse_second_folder(assignment: str, out: Path, term: Path) -> None:
    """Raise UserError if the term already shows the assignment in a folder other than `out`.

    Grading into such a trial or backup would change the term's real class.
    """
    folders = view_folders(term) if (term / FILE_NAME).exists() else {}
    own = [f for f, name in folders.items() if name == assignment and (f / GRADES).exists()]
    own = [f for f in own if f.name in (assignment, short_name(assignment))] or own
    if own and out.resolve() not in (folder.resolve() for folder in own):
        raise UserError(
            f"{out} would share its gradebook and its class with {own[0]}; grade into that, or "
            f"give a trial or another class a folder outside {term}"
        )


def _refresh(folder: Path, term: Term, assignment: str) -> list[str]:
    """Bring one results folder up to date, and return any notices for staff."""
    from heldout.views.folder import refresh  # slow to import, and opening a term draws nothing

    return refresh(folder, term, assignment)


def refresh_views(
    term: Term, assignments: Collection[str], skipping: Path | None = None
) -> list[str]:
    """Bring those assignments' folders up to date, and return any notices for staff."""
    folders = view_folders(term.book.folder) if term.book.is_kept else {}
    notices = []
    for folder, name in folders.items():
        if name in assignments and not (skipping and folder.samefile(skipping)):
            notices += _refresh(folder, term, name)
            if len(assignments) > 1:
                term.release(name)
    return notices


@contextmanager
def open_term(folder: Path, as_copy: bool = False) -> Iterator[Term]:
    """Open the gradebook in `folder`. If that upgrades it, its views are made again.

    In an nbgrader course, it is brought into step with nbgrader's before and afterwards.
    """
    if as_copy and is_in_course(folder) and (folder / FILE_NAME).exists():
        with open_term(folder):  # so that a dry run starts from what nbgrader has now
            pass
    with open_gradebook(folder, as_copy) as book:
        term = Term(book)
        if book.was_upgraded:
            refresh_views(term, term.assignments())
        keep_in_step(term)
        yield term
        keep_in_step(term)


@dataclass(frozen=True)
class Results:
    """One assignment in an open gradebook."""

    term: Term
    location: Location

    def records(self) -> ClassRecords:
        return self.term.records(self.location.assignment)

    def refresh(self, others: Collection[str] = ()) -> list[str]:
        """Bring this folder and those of the `others` up to date, and return notices for staff."""
        term, at = self.term, self.location
        notices = _refresh(at.folder, term, at.assignment) if term.book.is_kept else []
        return notices + refresh_views(term, {at.assignment, *others}, skipping=at.folder)


@contextmanager
def open_results(
    location: Location, writing: bool = True, dry_run: bool = False
) -> Iterator[Results]:
    """Open a folder's results.

    Results in the old format are imported into the gradebook. That is kept only if `writing`, and
    never in a `dry_run`.
    """
    folder, assignment = location.folder, location.assignment
    writing = writing and not dry_run
    if writing:
        make_private(location.term)
        make_private(folder)
    if writing and not location.is_old and not read_settings(folder):
        write_settings(folder, FolderSettings(assignment, bool(heldout_pages(folder, FEEDBACK))))
    with open_term(location.term, as_copy=dry_run or (location.is_old and not writing)) as term:
        if location.is_old:
            add_old_results(term, folder, assignment)
        elif not term.book.value(
            "SELECT 1 FROM editions WHERE assignment = ?", assignment
        ) and any_result(folder):
            raise lost_gradebook(folder)  # these views may be all that is left of its marks
        if location.is_old and writing:
            adopt_files(folder)
            write_settings(folder, FolderSettings(assignment, (folder / FEEDBACK).is_dir()))
        yield Results(term, location)
