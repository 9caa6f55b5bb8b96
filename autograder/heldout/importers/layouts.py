"""Telling a class from one submission, and handing each name in it to the right importer."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from msgspec import structs

from heldout.errors import UserError
from heldout.importers import gradescope, nbgrader, plain
from heldout.importers.listing import Listing, holds_work
from heldout.importers.model import Claim, FoundSubmission
from heldout.importers.unpacking import with_note
from heldout.lms import PLATFORMS
from heldout.students.names import is_course_file, is_personal, stem
from heldout.text import printable_line
from heldout.uploads import archives


class _Importer(Protocol):
    """A reader of one kind of download. `lms.base.Platform` describes these methods."""

    def recognise(self, listing: Listing) -> bool: ...
    def take(self, listing: Listing) -> Iterator[FoundSubmission]: ...
    def is_students_folder(self, folder: Path, assignment: str) -> bool: ...


# The importers whose file names are the most distinctive come first.
IMPORTERS: dict[str, _Importer] = {"gradescope": gradescope, **PLATFORMS, "nbgrader": nbgrader}


def students_folder(path: Path, platform: str | None, assignment: str) -> Path | None:
    """Return the folder that a platform made for one student, if `path` is one or lies in one."""
    for folder in (path, *path.parents[:2]):
        for name, module in IMPORTERS.items():
            if platform in (None, name) and module.is_students_folder(folder, assignment):
                return folder
    return None


def _recognising_platforms(listing: Listing) -> Iterator[str]:
    """Yield the name of each platform that recognises files in the listing.

    Each is asked only in its turn, so it does not see the names that an earlier one took.
    """
    for name, module in IMPORTERS.items():
        if listing.platform in (None, name) and module.recognise(listing):
            yield name


def class_in(top: Listing, archive: str = "", look_inside: bool = True) -> Listing | None:
    """Return the listing that has a child for each student, or None if `top` is one submission.

    `archive` is the name of the archive that `top` lists, if it is one. Without `look_inside`
    only names are used, which may take one submission for a class but never the reverse.
    """
    if top.platform == "folder" and not archive:
        return top
    listing, wrappers = _below_lone_folders(top)
    if any(_recognising_platforms(listing)):
        return listing
    # A platform names a student's archive as it does their other files.
    named = replace(top, tree={archive: None}, is_whole=False, may_ask=False)
    if archive and any(_recognising_platforms(named)) and plain.count_students(listing, False) < 3:
        return None
    if top.platform is not None:
        is_wrapped = len(listing.tree) > 1 and (
            top.platform == "folder" or all(listing.tree.values())
        )
        return listing if is_wrapped else top
    # Where the roster knows a name, that name is the student's.
    work = [name for name, below in listing.tree.items() if holds_work(name, below)]
    is_known_inside = any(top.on_roster(stem(name)) or _is_section(listing, name) for name in work)
    if any(map(top.on_roster, wrappers)):
        return top
    if top.on_roster(stem(archive) or top.root.name):
        if not is_known_inside:
            return None
    elif is_known_inside and "kit.py" not in listing.tree:
        return listing
    return _plain_class(top, listing, wrappers, bool(archive), look_inside)


def _below_lone_folders(listing: Listing) -> tuple[Listing, list[str]]:
    """Descend through folders that only wrap the rest. Return the listing, and their names."""
    wrappers: list[str] = []
    while not any(_recognising_platforms(listing)):
        folders = [name for name, below in listing.tree.items() if below]
        if listing.platform in (None, "nbgrader") and nbgrader.is_course(listing):
            folders = [nbgrader.SUBMITTED]
        elif len(folders) != 1 or any(holds_work(n, None) for n in listing.tree if n != folders[0]):
            break
        listing = listing.inside(folders[0])
        wrappers.append(folders[0])
    return listing, wrappers


def _plain_class(
    top: Listing, listing: Listing, wrappers: list[str], is_archive: bool, look_inside: bool
) -> Listing | None:
    """Return the listing with a child for each student, or None if `top` is one submission.

    This is `class_in` for names that people chose, and no platform. `wrappers` has the names of the
    folders from `top` down to `listing`.
    """
    has_kit = "kit.py" in listing.tree
    has_notebook = plain.has_assignments_name(listing)
    may_be_one = is_archive or has_kit or has_notebook or bool(wrappers)
    students = plain.count_students(listing, look_inside and may_be_one)
    is_starter = has_kit and students <= 1 + has_notebook
    # Below a lone subfolder, two notebooks are more likely one student's drafts than a class.
    if not is_starter and students >= (3 if wrappers and not is_archive else 2):
        return listing
    if is_archive:
        return None
    if wrappers:
        return top if is_personal(wrappers[0], top.assignment) else None
    is_lone = sum(holds_work(*child) for child in listing.tree.items()) == 1
    return None if is_starter or (not students and (has_notebook or is_lone)) else top


def _is_section(listing: Listing, name: str) -> bool:
    """Return whether a folder in a class holds several students' work, and not one student's."""
    if len(listing.tree[name] or ()) > 1 and not listing.on_roster(name):
        inside = listing.inside(name)
        inside = replace(inside, tree=dict(inside.tree))
        try:
            taken = [
                one for p in _recognising_platforms(inside) for one in IMPORTERS[p].take(inside)
            ]
        except UserError:  # a student's own odd names must not stop the class
            taken = []
        if len({one.handin.claims for one in taken}) > 1:
            return True
    return plain.is_section(listing, name)


def take_all(listing: Listing) -> Iterator[FoundSubmission]:
    """Return the attempts in a listing, by having each importer take the names that it knows.

    Every child is covered, except the course's own files.
    """
    listing = replace(listing, tree=dict(listing.tree))
    if listing.is_whole:
        listing.take(list(filter(is_course_file, listing.tree)))
    found: list[FoundSubmission] = []
    for name in _recognising_platforms(listing):
        found += IMPORTERS[name].take(listing)
    if listing.is_whole:
        if listing.platform == "nbgrader":
            found += nbgrader.take(listing)
        for name in [name for name in listing.tree if _is_section(listing, name)]:
            found += (_in_section(one, name, listing) for one in take_all(listing.inside(name)))
            listing.take([name])
    found += plain.take(listing)
    return map(_without_links, found) if listing.is_whole else iter(found)


def _in_section(found: FoundSubmission, section: str, listing: Listing) -> FoundSubmission:
    """Put the section's name in a claim that names nobody, to keep two sections' files apart."""
    claim = found.handin.claims[0]
    if claim.scheme != "file" or is_personal(claim.id, listing.assignment):
        return found
    claims = (Claim("file", printable_line(f"{section} {claim.id}")),)
    return replace(found, handin=structs.replace(found.handin, claims=claims))


def _without_links(found: FoundSubmission) -> FoundSubmission:
    """Remove an attempt's symbolic links, which could lead to a classmate's work or solutions."""
    links = [path for path in found.paths if os.path.islink(path)]
    if not links:
        return found
    reason = archives.link_error(printable_line(links[0].name)).reason
    if paths := tuple(path for path in found.paths if path not in links):
        return with_note(replace(found, paths=paths), reason)
    return replace(found, paths=(), problem=reason)
