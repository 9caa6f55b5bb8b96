"""Finding the attempts in the paths that were given on the command line.

Each path is a class or one submission, and `layouts` tells which. Either way, each platform's
module takes the names that follow its pattern, and `plain` takes the rest.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from msgspec import structs

from heldout.errors import Unreadable, UserError, unknown_name_error
from heldout.importers import nbgrader
from heldout.importers.layouts import IMPORTERS, class_in, students_folder, take_all
from heldout.importers.listing import Listing, Tree, tree_of_folder, tree_of_names
from heldout.importers.model import TYPED_SCHEMES, AttemptInfo, Claim, FoundSubmission
from heldout.importers.unpacking import too_large, unpack, with_losses
from heldout.students.matching import StudentIndex
from heldout.students.names import is_course_file, stem
from heldout.text import join_first_few, printable_line
from heldout.uploads import archives, limits
from heldout.uploads.submission import is_output, is_written_by_us, must_exist
from heldout.uploads.wanted import WantedWork

SOURCE_NAMES = (*sorted(IMPORTERS), "folder")


def find_submissions(
    paths: Sequence[Path],
    wanted: WantedWork,
    unpack_to: Path,
    *,
    platform: str | None = None,
    one_student: bool = False,
    roster: StudentIndex | None = None,
    ignore: Sequence[Path] = (),
) -> list[FoundSubmission]:
    """Return every attempt in `paths`, in their order. Raises UserError rather than guess.

    `platform` says where the paths came from, and `one_student` that they are one submission. Class
    archives are unpacked under `unpack_to`, and the paths in `ignore` are skipped.
    """
    if platform is not None and platform not in SOURCE_NAMES:
        raise unknown_name_error("platform", platform, SOURCE_NAMES)
    for path in paths:
        must_exist("file or folder", path)
    skip = {os.path.realpath(path) for path in (*ignore, unpack_to)}
    roster = roster or StudentIndex({}, wanted.assignment)
    template = Listing(Path(), {}, wanted, roster, platform, may_ask=not one_student)
    finder = _Finder(template, skip, unpack_to)
    distinct = list(dict.fromkeys(map(_resolved, paths)))
    if one_student and distinct:
        return [finder.as_one(distinct)]
    if len(distinct) > 1:  # a shell's `*` also lists the roster and the starter's files
        distinct = [p for p in distinct if str(p) not in skip and not is_course_file(p.name)]
        distinct = [p for p in distinct if not is_output(p) and not is_written_by_us(p)]
    elif distinct and is_output(distinct[0]) and not finder.tree(distinct[0]):
        return []
    found = finder.find(distinct)
    if platform in IMPORTERS and found and not any(_is_from(platform, one) for one in found):
        raise UserError(
            f"nothing in {join_first_few(printable_line(str(path)) for path in paths)} "
            f"is named as in a download "
            f"from {platform}; leave out --from, or add --student ID"
        )
    return found


def _resolved(path: Path) -> Path:
    """Return the absolute path. A file keeps its given name, even if it is a link."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _is_from(platform: str, found: FoundSubmission) -> bool:
    """Return whether `platform`'s importer found this attempt."""
    return found.handin.claims[0].scheme.startswith(platform)


@dataclass(frozen=True)
class _Finder:
    """The search for attempts in one command's paths."""

    template: Listing  # an empty listing, with the settings that all listings share
    skip: set[str]
    unpack_to: Path

    def find(self, paths: list[Path]) -> list[FoundSubmission]:
        """Return the attempts in `paths`, each of which is a class or part of a submission."""
        # Submissions from one folder are read together, as when a shell has expanded `*`.
        lone: dict[Path, dict[Path, list[Path]]] = defaultdict(lambda: defaultdict(list))
        places: dict[Path, list[FoundSubmission]] = {}
        for path in paths:
            owner = students_folder(path, self.template.platform, self.template.assignment)
            found = None if owner else self._as_class(path)
            if found is None:
                owner = owner or path
                lone[owner.parent][owner].append(path)
            places.setdefault(owner or path, found or [])
        for folder, owners in lone.items():
            for one in self._submissions(folder, owners):
                places[folder / one.handin.names[0]].append(one)
        return [one for found in places.values() for one in found]

    def as_one(self, paths: list[Path]) -> FoundSubmission:
        """Return all the paths as one attempt, with whatever a platform says about it."""
        try:
            found = self.find(paths)
        except UserError:  # the paths are not a class, so a class's rules and limits don't apply
            found = []
        known = [one.handin for one in found if one.handin.claims[0].scheme not in TYPED_SCHEMES]
        if len({frozenset(claim.id for claim in one.claims) for one in known}) > 1:
            raise UserError("--student takes one student's files, and these are several students'")
        stamps = [nbgrader.submitted_at(path if path.is_dir() else path.parent) for path in paths]
        handin = AttemptInfo(
            known[0].claims if known else (Claim("file", printable_line(stem(paths[0].name))),),
            max(filter(None, [*stamps, *(one.submitted_at for one in known)]), default=None),
            any(one.late for one in known),
            max((one.order for one in known), default=0),
            names=tuple(name for one in known for name in one.names)
            or tuple(path.name for path in paths),
        )
        # Read as without --student where that gives one attempt, so that the bytes are the same.
        if len(found) == 1 and found[0].paths:
            return replace(found[0], handin=structs.replace(handin, notes=found[0].handin.notes))
        return FoundSubmission(
            handin, tuple(part for path in paths for part in self._without_skipped(path))
        )

    def tree(self, folder: Path) -> Tree:
        """Return the names in a folder, without the skipped paths. Raises UserError if it can't."""
        try:
            return tree_of_folder(folder, self.skip)
        except OSError as error:
            raise UserError(f"can't open {folder}: {error.strerror}") from None

    def _submissions(
        self, folder: Path, owners: dict[Path, list[Path]]
    ) -> Iterator[FoundSubmission]:
        """Yield the attempts in some children of `folder`, none of which is a class.

        `owners` maps each such child to the paths that the user named, at it or inside it.
        """
        tree = {path.name: self.tree(path) if path.is_dir() else None for path in owners}
        for found in take_all(replace(self.template, root=folder, tree=tree, is_whole=False)):
            owner = folder / found.handin.names[0]
            paths = found.paths if owner in owners[owner] else owners[owner]
            yield replace(found, paths=tuple(p for x in paths for p in self._without_skipped(x)))

    def _without_skipped(self, path: Path) -> list[Path]:
        """Return `path` or, if it directly holds a skipped path, its other children."""
        if not any(
            Path(skipped).parent == path and os.path.exists(skipped) for skipped in self.skip
        ):
            return [path]
        return [path / name for name in self.tree(path) if not os.path.islink(path / name)]

    def _as_class(self, path: Path) -> list[FoundSubmission] | None:
        """Return the attempts in a folder or an archive, or None if it is one submission."""
        if path.is_dir():
            listing = class_in(replace(self.template, root=path, tree=self.tree(path)))
            return None if listing is None else list(take_all(listing))
        if not path.is_file():
            return None
        try:
            with path.open("rb") as file:
                if not archives.is_archive(file, path.name):
                    return None
                return self._in_archive(path, self._members(path, file))
        except (Unreadable, PermissionError):  # reading it as a submission will say why
            return None

    def _members(self, path: Path, file: IO[bytes]) -> list[archives.Member]:
        """List an archive's members, within the size limit for one submission or for a class.

        A tar gets the larger limit only if its first names look like a class's.
        """
        try:
            return archives.members(file, "", limits.SUBMISSION_BYTES)
        except archives.Oversized as oversized:
            parts = (archives.parts_of(name) for name in oversized.names)
            tree = tree_of_names((some, False) for some in parts if some)
            if class_in(replace(self.template, tree=tree), path.name, look_inside=False) is None:
                raise
        try:
            return archives.members(file, "", limits.CLASS_BYTES)
        except archives.Oversized:
            raise too_large(path) from None

    def _in_archive(
        self, path: Path, members: list[archives.Member]
    ) -> list[FoundSubmission] | None:
        """Unpack a class's archive and return its attempts, or None if it is one submission."""
        safe = [member for member in members if not member.escapes]
        self.unpack_to.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=self.unpack_to), "class")
        tree = tree_of_names((member.parts, member.is_folder) for member in safe)
        whole = replace(self.template, root=folder, tree=tree)
        # Names alone show most archives to be one student's, and those need not be unpacked.
        if class_in(whole, path.name, look_inside=False) is None:
            return None
        losses = unpack(path, safe, folder)
        listing = class_in(whole, path.name, look_inside=not losses)
        if listing is None:
            return None
        found = [with_losses(one, losses) for one in take_all(listing)]
        for member in members:
            if member.escapes:
                handin = AttemptInfo((Claim("file", printable_line(stem(member.parts[-1]))),))
                found.append(
                    FoundSubmission(
                        handin, (), str(archives.leaves_archive("the download", member))
                    )
                )
        return found
