"""Files and folders that people named themselves, and telling a class of them from one student."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from heldout.importers.listing import Listing, holds_work, work_in
from heldout.importers.model import Claim, Found, Handin
from heldout.importers.names import is_personal, names_assignment
from heldout.text import shown
from heldout.uploads import limits
from heldout.uploads.wanted import Wanted

_SHEETS = (".csv", ".tsv", ".xls", ".xlsx", ".ods")


def take(listing: Listing) -> Iterator[Found]:
    """A submission for each name. Names that bear one student's id go together."""
    together: dict[object, list[tuple[Claim, str]]] = defaultdict(list)
    for owner, names in listing.by_owner().items():
        is_sheet = all(name.lower().endswith(_SHEETS) for name in names)
        if is_sheet and listing.is_whole and not listing.on_roster(owner):
            continue  # a roster or a worksheet, kept with the class
        claim = _claim(owner, listing)
        fit = listing.matcher.fit(claim)
        by_id = fit.students and not fit.by_name
        together[fit.students if by_id else claim] += [(claim, name) for name in names]
    for files in together.values():
        claim, _ = max(files, key=lambda file: holds_work(file[1], listing.tree[file[1]]))
        names = [name for _, name in files]
        yield Found(Handin((claim,), names=tuple(names)), listing.take(names))


def _claim(owner: str, listing: Listing) -> Claim:
    if listing.is_whole or is_personal(owner, listing.assignment) or listing.on_roster(owner):
        return Claim("file", shown(owner))
    around = [name for name in listing.root.parts[:0:-1] if is_personal(name, listing.assignment)]
    return Claim("unnamed", shown(owner), folders=tuple(map(shown, around[:2])))


def is_section(listing: Listing, name: str) -> bool:
    """Whether a folder is not on the roster itself, but what it holds is."""
    if not listing.tree[name] or not listing.matcher.roster or listing.on_roster(name):
        return False
    inside = listing.inside(name)
    return any(map(inside.on_roster, inside.by_owner())) or any(
        is_section(inside, child) for child in inside.tree
    )


def students_in(listing: Listing, look_inside: bool) -> tuple[int, bool]:
    """How many children may be students, and whether another is named after the assignment.

    With `look_inside`, a file that only goes with another, such as `plotting.py`, is no student.
    """
    owners = {
        owner: work
        for owner, names in listing.by_owner().items()
        if (work := [name for name in names if holds_work(name, listing.tree[name])])
    }
    personal = {owner for owner in owners if is_personal(owner, listing.assignment)}
    words = re.findall(r"[^\W_]+", " ".join(owners.keys() - personal))
    has_notebook = any(names_assignment(word, listing.assignment) for word in words)
    if look_inside and personal and len(owners) <= limits.RIVALS:
        counts = {
            owner: [n for name in names for n in _defined(listing.root / name, listing.wanted)]
            for owner, names in owners.items()
        }
        most = max((count or 0 for found in counts.values() for count in found), default=0)
        personal = {
            owner
            for owner in personal
            if any(count is None or 2 * count >= most for count in counts[owner])
            or re.search(r"\d\d", owner)  # as in an id
            or listing.on_roster(owner)
        }
    return len(personal), has_notebook


def _defined(path: Path, wanted: Wanted) -> Iterator[int | None]:
    """How many functions of one assignment each file defines. None if it is too damaged to say."""
    for name, data in work_in(path):
        if name.lower().endswith(".ipynb") and not data.rstrip().endswith(b"}"):
            yield None
        else:
            names = {found.decode() for found in re.findall(rb"def +(\w+)", data)}
            yield max(len(names & functions) for functions in wanted.functions.values())
