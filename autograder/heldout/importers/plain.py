"""Importing files and folders that people named, and telling a class of them from one student."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from heldout.importers.listing import Listing, holds_work, work_files_at
from heldout.importers.model import AttemptInfo, Claim, FoundSubmission
from heldout.students.names import is_personal, names_assignment
from heldout.text import printable_line
from heldout.uploads import limits
from heldout.uploads.wanted import WantedWork

_SHEETS = (".csv", ".tsv", ".xls", ".xlsx", ".ods")


def take(listing: Listing) -> Iterator[FoundSubmission]:
    """Take the listing's remaining names as attempts, one for each name without its extension.

    Names that carry one student's id make one attempt together.
    """
    together: dict[object, list[tuple[Claim, str]]] = defaultdict(list)
    for owner, names in listing.by_owner().items():
        is_sheet = all(name.lower().endswith(_SHEETS) for name in names)
        if is_sheet and listing.is_whole and not listing.on_roster(owner):
            continue  # a roster or a worksheet, kept with the class
        claim = _claim(owner, listing)
        match = listing.match(claim)
        together[match.students if match.by == "identifier" else claim] += [
            (claim, name) for name in names
        ]
    for files in together.values():
        claim, _ = max(files, key=lambda file: holds_work(file[1], listing.tree[file[1]]))
        names = [name for _, name in files]
        yield FoundSubmission(AttemptInfo((claim,), names=tuple(names)), listing.take(names))


def _claim(owner: str, listing: Listing) -> Claim:
    """Return the claim that a typed name makes about a file's owner.

    A lone name that could be nobody's, such as `hw3`, also gets the names of the folders above.
    """
    owner = unicodedata.normalize("NFC", owner)  # macOS writes an accent as a second character
    if listing.is_whole or is_personal(owner, listing.assignment) or listing.on_roster(owner):
        return Claim("file", printable_line(owner))
    around = [name for name in listing.root.parts[:0:-1] if is_personal(name, listing.assignment)]
    return Claim("unnamed", printable_line(owner), folders=tuple(map(printable_line, around[:2])))


def is_section(listing: Listing, name: str) -> bool:
    """Return whether a folder's name is not on the roster, but a name inside it is."""
    if not listing.tree[name] or not listing.roster.people or listing.on_roster(name):
        return False
    inside = listing.inside(name)
    return any(map(inside.on_roster, inside.by_owner())) or any(
        is_section(inside, child) for child in inside.tree
    )


def has_assignments_name(listing: Listing) -> bool:
    """Return whether some work in the listing is named after the assignment, and no person."""
    names = [
        owner for owner in _work_by_owner(listing) if not is_personal(owner, listing.assignment)
    ]
    words = re.findall(r"[^\W_]+", " ".join(names))
    return any(names_assignment(word, listing.assignment) for word in words)


def count_students(listing: Listing, look_inside: bool) -> int:
    """Count the children that hold work and have a name that may be a person's.

    With `look_inside`, a helper file such as `plotting.py` does not count. A helper defines under
    half as many of an assignment's functions as the file that defines the most.
    """
    work = _work_by_owner(listing)
    personal = [owner for owner in work if is_personal(owner, listing.assignment)]
    unsure = [owner for owner in personal if not listing.on_roster(owner)]
    if not has_assignments_name(listing):  # then a number in a name is more likely an id
        unsure = [owner for owner in unsure if not re.search(r"\d\d", owner)]
    if not look_inside or not unsure or len(work) > limits.RIVALS:
        return len(personal)
    counts = {
        owner: [
            count
            for name in names
            for count in _count_functions(listing.root / name, listing.wanted)
        ]
        for owner, names in work.items()
    }
    most = max((count or 0 for found in counts.values() for count in found), default=0)
    helpers = [o for o in unsure if all(n is not None and 2 * n < most for n in counts[o])]
    return len(personal) - len(helpers)


def _work_by_owner(listing: Listing) -> dict[str, list[str]]:
    """Return the children that hold work, grouped as in `Listing.by_owner`."""
    return {
        owner: work
        for owner, names in listing.by_owner().items()
        if (work := [name for name in names if holds_work(name, listing.tree[name])])
    }


def _count_functions(path: Path, wanted: WantedWork) -> Iterator[int | None]:
    """Yield how many functions of one assignment each file defines, or None if it is damaged."""
    for name, data in work_files_at(path):
        if name.lower().endswith(".ipynb") and not data.rstrip().endswith(b"}"):
            yield None
        else:
            names = {found.decode() for found in re.findall(rb"def +(\w+)", data)}
            yield max(len(names & functions) for functions in wanted.functions.values())
