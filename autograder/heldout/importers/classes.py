"""From the paths on the command line to the attempts that they hold.

A path is a class, or else one submission. Either way each platform's module takes the names
that follow its pattern, and `plain` takes the rest.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from heldout.errors import Unreadable, UserError, unknown
from heldout.importers import blackboard, brightspace, canvas, gradescope, moodle, nbgrader, plain
from heldout.importers.listing import Listing, Tree, holds_work, tree_of_folder, tree_of_names
from heldout.importers.matching import Matcher
from heldout.importers.model import Claim, Found, Handin, Student
from heldout.importers.names import is_personal, stem
from heldout.importers.unpacking import noted, too_large, unpack, with_losses
from heldout.text import listed, shown
from heldout.uploads import archives, limits
from heldout.uploads.submission import STARTER_FILES
from heldout.uploads.wanted import Wanted

# The most distinctive names come first: a Moodle file's name can also fit Canvas's pattern.
_MODULES = {
    "gradescope": gradescope,
    "moodle": moodle,
    "blackboard": blackboard,
    "brightspace": brightspace,
    "canvas": canvas,
    "nbgrader": nbgrader,
}
_WITH_STUDENTS_FOLDERS = ("gradescope", "moodle", "brightspace", "nbgrader")
PLATFORMS = (*sorted(_MODULES), "folder")


def find_handins(
    paths: Sequence[Path],
    wanted: Wanted,
    unpack_to: Path,
    *,
    platform: str | None = None,
    one_student: bool = False,
    roster: Sequence[Student] = (),
    ignore: Sequence[Path] = (),
) -> list[Found]:
    """Every attempt in `paths`, in their order. Raises UserError rather than guess.

    `platform` says what the paths are, and `one_student` that they are one submission.
    Class archives are unpacked under `unpack_to`, and the paths in `ignore` are skipped.
    """
    if platform is not None and platform not in PLATFORMS:
        raise unknown("platform", platform, PLATFORMS)
    for path in paths:
        must_exist("file or folder", path)
    skip = {os.path.realpath(path) for path in (*ignore, unpack_to)}
    blank = Listing(Path(), {}, wanted, Matcher(roster, wanted.assignment), platform)
    finder = _Finder(blank, skip, unpack_to)
    distinct = list(dict.fromkeys(map(_resolved, paths)))
    if one_student and distinct:
        return [finder.as_one(distinct)]
    found = finder.find([path for path in distinct if not (path.is_file() and str(path) in skip)])
    if platform in _MODULES and found and not any(_is_from(platform, one) for one in found):
        raise UserError(
            f"nothing in {listed(shown(str(path)) for path in paths)} is named as in a download "
            f"from {platform}; leave out --from, or add --student ID"
        )
    return found


def must_exist(what: str, path: Path) -> None:
    """Raises UserError, with the names beside it, if nothing is at `path`."""
    if os.path.exists(path):
        return
    folder = next((parent for parent in path.parents if os.path.isdir(parent)), Path())
    names = os.listdir(folder) if os.access(folder, os.R_OK) else []
    choices = [shown(str(folder / name)) for name in sorted(names) if not archives.is_clutter(name)]
    raise unknown(what, str(path), choices)


def _resolved(path: Path) -> Path:
    """A file keeps the name that it was given by, even if that is a link's."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _is_from(platform: str, found: Found) -> bool:
    return found.handin.claims[0].scheme.startswith(platform)


@dataclass(frozen=True)
class _Finder:
    blank: Listing  # what all listings share
    skip: set[str]
    unpack_to: Path

    def find(self, paths: list[Path]) -> list[Found]:
        # Submissions from one folder are read together, as when a shell has expanded `*`.
        lone: dict[Path, dict[Path, list[Path]]] = defaultdict(lambda: defaultdict(list))
        places: dict[Path, list[Found]] = {}
        for path in paths:
            owner = self._students_folder(path)
            found = None if owner else self._as_class(path)
            if found is None:
                owner = owner or path
                lone[owner.parent][owner].append(path)
            places.setdefault(owner or path, found or [])
        for folder, owners in lone.items():
            for one in self._submissions(folder, owners):
                places[folder / one.handin.names[0]].append(one)
        return [one for found in places.values() for one in found]

    def as_one(self, paths: list[Path]) -> Found:
        """All the paths as one attempt, with what a platform says about it."""
        try:
            found = self.find(paths)
        except UserError:  # it was in doubt whose they are, and the user has said
            found = []
        known = [one.handin for one in found if one.handin.claims[0].scheme not in _TYPED]
        if len({frozenset(claim.id for claim in one.claims) for one in known}) > 1:
            raise UserError("--student takes one student's files, and these are several students'")
        stamps = [nbgrader.submitted_at(path if path.is_dir() else path.parent) for path in paths]
        handin = Handin(
            known[0].claims if known else (Claim("file", shown(stem(paths[0].name))),),
            max(filter(None, [*stamps, *(one.submitted_at for one in known)]), default=None),
            any(one.late for one in known),
            max((one.order for one in known), default=0),
            names=tuple(name for one in known for name in one.names)
            or tuple(path.name for path in paths),
        )
        # Read as without --student where that gives one attempt, so that the bytes are the same.
        if len(found) == 1 and found[0].paths:
            return replace(found[0], handin=structs.replace(handin, notes=found[0].handin.notes))
        return Found(handin, tuple(part for path in paths for part in self._without_skipped(path)))

    def _tree(self, folder: Path) -> Tree:
        try:
            return tree_of_folder(folder, self.skip)
        except OSError as error:
            raise UserError(f"can't open {folder}: {error.strerror}") from None

    def _students_folder(self, path: Path) -> Path | None:
        """The folder that a platform made for one student, if `path` is one or lies in one."""
        for folder in (path, *path.parents[:2]):
            for name in _WITH_STUDENTS_FOLDERS:
                if self.blank.platform in (None, name) and _MODULES[name].is_students_folder(
                    folder, self.blank.assignment
                ):
                    return folder
        return None

    def _submissions(self, folder: Path, owners: dict[Path, list[Path]]) -> Iterator[Found]:
        """`owners` are children of `folder`, each with the paths in it that the user named."""
        tree = {path.name: self._tree(path) if path.is_dir() else None for path in owners}
        for found in _take_all(replace(self.blank, root=folder, tree=tree, is_whole=False)):
            owner = folder / found.handin.names[0]
            paths = found.paths if owner in owners[owner] else owners[owner]
            yield replace(found, paths=tuple(p for x in paths for p in self._without_skipped(x)))

    def _without_skipped(self, path: Path) -> list[Path]:
        if not any(
            Path(skipped).parent == path and os.path.exists(skipped) for skipped in self.skip
        ):
            return [path]
        return [path / name for name in self._tree(path) if not os.path.islink(path / name)]

    def _as_class(self, path: Path) -> list[Found] | None:
        """The attempts in a folder or an archive, or None if it is one submission."""
        if path.is_dir():
            listing = _class_in(replace(self.blank, root=path, tree=self._tree(path)), False)
            return None if listing is None else list(_take_all(listing))
        if not path.is_file():
            return None
        try:
            with path.open("rb") as file:
                if not archives.is_archive(file, path.name):
                    return None
                return self._in_archive(path, archives.members(file, "", limits.CLASS_BYTES))
        except archives.Oversized:
            raise too_large(path) from None
        except (Unreadable, PermissionError):  # reading it as a submission will say why
            return None

    def _in_archive(self, path: Path, members: list[archives.Member]) -> list[Found] | None:
        safe = [member for member in members if not member.escapes]
        self.unpack_to.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=self.unpack_to), "class")
        tree = tree_of_names((member.parts, member.is_folder) for member in safe)
        whole = replace(self.blank, root=folder, tree=tree)
        # Most archives of one student are told by their names, and need not be unpacked.
        if _class_in(whole, True, look_inside=False) is None:
            return None
        losses = unpack(path, safe, folder)
        listing = _class_in(whole, True, look_inside=not losses)
        if listing is None:
            return None
        found = [with_losses(one, losses) for one in _take_all(listing)]
        for member in members:
            if member.escapes:
                handin = Handin((Claim("file", shown(stem(member.parts[-1]))),))
                found.append(
                    Found(handin, (), str(archives.leaves_archive("the download", member)))
                )
        return found


_TYPED = ("file", "unnamed")


def _platforms(listing: Listing) -> Iterator[str]:
    """The platforms that named something in the listing, each asked only when its turn comes."""
    for name, module in _MODULES.items():
        if listing.platform in (None, name) and module.recognise(listing):
            yield name


def _class_in(top: Listing, is_archive: bool, look_inside: bool = True) -> Listing | None:
    """The folder with a child for each student, at the top or inside lone folders, if any."""
    if top.platform == "folder" and not is_archive:
        return top
    listing, way = top, []
    while not any(_platforms(listing)):
        folders = [name for name, below in listing.tree.items() if below]
        if top.platform in (None, "nbgrader") and nbgrader.is_course(listing):
            folders = [nbgrader.SUBMITTED]
        elif len(folders) != 1 or any(holds_work(n, None) for n in listing.tree if n != folders[0]):
            break
        listing = listing.inside(folders[0])
        way.append(folders[0])
    else:
        return listing
    if top.platform == "nbgrader":
        return listing if len(listing.tree) > 1 and all(listing.tree.values()) else top
    students, has_notebook = plain.students_in(listing, look_inside=False)
    if top.platform == "folder":
        return listing if students > 1 or not way else top
    if any(_is_section(listing, name) for name in listing.tree):
        return listing
    if look_inside and (is_archive or has_notebook or way or "kit.py" in listing.tree):
        students, _ = plain.students_in(listing, look_inside=True)
    is_starter = "kit.py" in listing.tree and students <= 1 + has_notebook
    # Below a lone subfolder, two notebooks are more likely one student's drafts than a class.
    if not is_starter and students >= (3 if way and not is_archive else 2):
        return listing
    if is_archive:
        return None
    if way:
        return top if is_personal(way[0], top.assignment) or plain.is_section(top, way[0]) else None
    return None if is_starter or (has_notebook and not students) else top


def _is_section(listing: Listing, name: str) -> bool:
    """Whether a folder in a class holds students, and is not one."""
    if len(listing.tree[name] or ()) > 1 and not listing.on_roster(name):
        inside = listing.inside(name)
        inside = replace(inside, tree=dict(inside.tree))
        try:
            taken = [one for p in _platforms(inside) for one in _MODULES[p].take(inside)]
        except UserError:  # a student's own odd names must not stop the class
            taken = []
        if len({one.handin.claims for one in taken}) > 1:
            return True
    return plain.is_section(listing, name)


def _take_all(listing: Listing) -> Iterator[Found]:
    """Every child ends up in some attempt, but for the course's own files."""
    listing = replace(listing, tree=dict(listing.tree))
    if listing.is_whole:
        listing.take([n for n in listing.tree if n in STARTER_FILES or n.lower()[:7] == "readme."])
    found: list[Found] = []
    for name in _platforms(listing):
        found += _MODULES[name].take(listing)
    if listing.is_whole:
        if listing.platform == "nbgrader":
            found += nbgrader.take(listing)
        for name in [name for name in listing.tree if _is_section(listing, name)]:
            found += (_in_section(one, name, listing) for one in _take_all(listing.inside(name)))
            listing.take([name])
    found += plain.take(listing)
    return map(_without_links, found) if listing.is_whole else iter(found)


def _in_section(found: Found, section: str, listing: Listing) -> Found:
    """Files of two sections that are named only after the assignment are not one student's."""
    claim = found.handin.claims[0]
    if claim.scheme != "file" or is_personal(claim.id, listing.assignment):
        return found
    claims = (Claim("file", shown(f"{section} {claim.id}")),)
    return replace(found, handin=structs.replace(found.handin, claims=claims))


def _without_links(found: Found) -> Found:
    """A link in a class could lead to a classmate's work or to the solutions."""
    links = [path for path in found.paths if os.path.islink(path)]
    if not links:
        return found
    reason = str(archives.is_a_link(shown(links[0].name)))
    if paths := tuple(path for path in found.paths if path not in links):
        return noted(replace(found, paths=paths), reason)
    return replace(found, paths=(), problem=reason)
