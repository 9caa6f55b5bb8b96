"""Where a results folder's gradebook is, and opening the two together.

The gradebook is in the folder itself or in its parent. The parent's holds a whole term.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from heldout.errors import UserError, unknown
from heldout.gradebook.database import FILE_NAME, Gradebook, open_gradebook
from heldout.gradebook.old_results import add_old_results, any_result, lost_gradebook
from heldout.gradebook.records import Records
from heldout.views.folder import (
    FEEDBACK,
    FolderSettings,
    Refreshed,
    read_settings,
    refresh,
    write_settings,
)
from heldout.views.writer import adopt_files, our_pages

DEFAULT_TERM = Path("heldout-results")


@dataclass(frozen=True)
class Location:
    term: Path  # the folder of the gradebook
    folder: Path  # the folder of the views
    assignment: str
    is_old: bool = False  # it holds results of format 1

    @property
    def has_gradebook(self) -> bool:
        return (self.term / FILE_NAME).exists()


def term_folder(folder: Path) -> Path:
    """Where `folder`'s gradebook is, or would be made."""
    parents = folder.resolve().parent, Path(os.path.abspath(folder)).parent  # a link has two
    holding = (place for place in (folder, *parents) if (place / FILE_NAME).exists())
    return next(holding, next((p for p in parents if p.name == DEFAULT_TERM.name), folder))


def view_folders(term: Path) -> dict[Path, str]:
    """The folders that show the gradebook in `term`, each with its assignment."""
    below = [f for f in sorted(term.iterdir()) if f.is_dir() and not _has_own_gradebook(f)]
    return {f: settings.assignment for f in (term, *below) if (settings := read_settings(f))}


def _has_own_gradebook(folder: Path) -> bool:
    try:
        return (folder / FILE_NAME).exists()
    except PermissionError:  # someone else's folder
        return True


def _existing(folder: Path) -> Location | None:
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
    """Of results that exist. A term's folder will do if it has only one assignment."""
    if location := _existing(folder):
        return location
    if (folder / FILE_NAME).exists() and (folders := view_folders(folder)):
        if len(folders) == 1:
            return Location(folder, *folders.popitem())
        raise UserError(f"{folder} is a whole term; name one of: {', '.join(map(str, folders))}")
    if not folder.exists() and (folder.parent / FILE_NAME).exists():
        raise unknown("results folder", str(folder), list(map(str, view_folders(folder.parent))))
    raise UserError(f"{folder} holds no results; to start one: heldout grade ASSIGNMENT --out DIR")


def locate_all(folder: Path) -> list[Location]:
    """Of the results in `folder`, and in the folders directly below it."""
    below = (
        [f for f in sorted(folder.iterdir()) if os.access(f, os.X_OK)] if folder.is_dir() else []
    )
    found = [location for f in (folder, *below) if f.is_dir() and (location := _existing(f))]
    if (folder / FILE_NAME).exists():  # an assignment still counts if its views were deleted
        shown = {at.assignment for at in found if at.term.resolve() == folder.resolve()}
        with open_gradebook(folder) as book:
            found += [Location(folder, folder / a, a) for a in book.assignments() if a not in shown]
    return found or [locate(folder)]


def locate_for_grading(assignment: str, out: Path | None, term: Path | None) -> Location:
    """Where to grade into. A term's folder stands for the assignment's folder in it."""
    if out and (out / FILE_NAME).exists() and not _existing(out):
        out, term = None, out
    if out is None:
        term = term or DEFAULT_TERM
        folders = view_folders(term) if (term / FILE_NAME).exists() else {}
        own = [folder for folder in folders if folders[folder] == assignment]
        out = own[0] if own and term / assignment not in own else term / assignment
    found = _existing(out)
    if found and found.assignment != assignment:
        raise UserError(f"{out} holds {found.assignment}; choose another --out")
    if found and (not found.is_old or found.term != term_folder(out)):
        return found
    return Location(term or term_folder(out), out, assignment, is_old=bool(found))


@dataclass(frozen=True)
class Results:
    """One assignment in an open gradebook."""

    book: Gradebook
    location: Location

    def records(self) -> Records:
        return Records(self.book, self.location.assignment)

    def refresh(self, whole_term: bool = False, decided_on: Records | None = None) -> Refreshed:
        """Bring the views up to date. Returns how this folder's went, with every one's notices.

        `decided_on` is the class as read for decisions just made, which saves reading it again.
        """
        here, assignment = self.location.folder, self.location.assignment
        own = refresh(here, decided_on.after_own_decisions if decided_on else self.records)
        known = self.book.assignments()
        # Slip days that one assignment takes or gives back are another's to spend.
        whole_term = whole_term or bool(own.records.slip_days and own.lateness_changed)
        for folder, other in view_folders(self.location.term).items():
            if (other == assignment or whole_term and other in known) and not folder.samefile(here):
                own.notices += refresh(folder, partial(Records, self.book, other)).notices
        return own


@contextmanager
def open_results(location: Location, writing: bool = True) -> Iterator[Results]:
    """Old results move into a gradebook: one in memory, unless the command is `writing`."""
    folder, assignment = location.folder, location.assignment
    if writing and not location.is_old and not read_settings(folder):
        write_settings(folder, FolderSettings(assignment, bool(our_pages(folder, FEEDBACK))))
    with open_gradebook(location.term, in_memory=location.is_old and not writing) as book:
        if location.is_old:
            add_old_results(book, folder, assignment)
        elif assignment not in book.assignments() and any_result(folder):
            raise lost_gradebook(folder)  # these views may be all that is left of its marks
        if location.is_old and writing:
            adopt_files(folder)
            write_settings(folder, FolderSettings(assignment, (folder / FEEDBACK).is_dir()))
        yield Results(book, location)
