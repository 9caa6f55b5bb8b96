"""From the paths on the command line to one entry for each student."""

import errno
import os
import tempfile
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from heldout.errors import Unreadable, UserError, unknown
from heldout.importers import layouts
from heldout.importers.downloads import Handin, handins
from heldout.importers.matching import match
from heldout.importers.model import Entry
from heldout.importers.roster import read_roster
from heldout.text import listed, shown
from heldout.uploads import limits, zips
from heldout.uploads.wanted import Wanted


def find_entries(
    paths: Sequence[Path],
    wanted: Wanted,
    unpack_to: Path,
    roster: Path | None = None,
    ignore: Sequence[Path] = (),
) -> list[Entry]:
    """Everyone in `paths` and on the roster, sorted by student.

    Class archives are unpacked under `unpack_to`, and the folders in `ignore` are skipped.
    """
    for path in paths:
        _must_exist("file or folder", path)
    students = None
    if roster is not None:
        _must_exist("roster", roster)
        students = read_roster(roster)
    skip = {os.path.realpath(path) for path in (*ignore, unpack_to, *filter(None, [roster]))}
    found: list[Handin] = []
    for path in {os.path.realpath(path): path for path in paths}.values():
        if os.path.isdir(path):
            found += _in_folder(path, wanted, skip)
        else:
            found += _in_file(path, wanted, unpack_to)
    if not found and not students:
        raise UserError(f"no submissions in {listed(shown(str(path)) for path in paths)}")
    entries = (
        match(found, students, wanted.assignment)
        if students
        else [handin.entry for handin in found]
    )
    return sorted(_distinct(entries), key=lambda entry: entry.student)


def _must_exist(what: str, path: Path) -> None:
    if os.path.exists(path):
        return
    folder = next((parent for parent in path.parents if os.path.isdir(parent)), Path())
    names = os.listdir(folder) if os.access(folder, os.R_OK) else []
    choices = [shown(str(folder / name)) for name in sorted(names) if not zips.is_clutter(name)]
    raise unknown(what, str(path), choices)


def _distinct(entries: list[Entry]) -> list[Entry]:
    """Equal names are numbered. Case is no difference, since results are stored by name."""
    given = {entry.student.casefold() for entry in entries}
    counts: dict[str, int] = {}
    result = []
    for entry in entries:
        key = entry.student.casefold()
        count = counts.get(key, 0) + 1
        if count > 1:
            while f"{key} ({count})" in given:
                count += 1
            note = f"Another entry is also called {entry.student}"
            note += f"; this one is {shown(str(entry.paths[0]))}" if entry.paths else ""
            entry = replace(entry, student=f"{entry.student} ({count})", notes=(*entry.notes, note))
        counts[key] = count
        result.append(entry)
    return result


def _in_folder(path: Path, wanted: Wanted, skip: Collection[str]) -> list[Handin]:
    folder = path.resolve()
    try:
        tree = layouts.tree_of_folder(folder, skip)
    except OSError as error:
        raise UserError(f"can't open {path}: {error.strerror}") from None
    # nbgrader names its folder so.
    if folder.name == "submitted":
        return handins(folder, tree, wanted)
    if root := layouts.class_root(tree, wanted.assignment, zipped=False):
        if root[0] == ("submitted",) and (beside := layouts.beside_submitted(tree)):
            others = listed(map(shown, beside))
            raise UserError(f"{path} holds submitted/ and also {others}; name each path to grade")
        return handins(folder.joinpath(*root[0]), root[1], wanted)
    inside = tuple(folder / name for name in sorted(tree) if not os.path.islink(folder / name))
    holds_skipped = any(Path(skipped).parent == folder for skipped in skip)
    return [Handin(Entry(shown(folder.name), inside if holds_skipped else (folder,)))]


def _in_file(path: Path, wanted: Wanted, unpack_to: Path) -> list[Handin]:
    alone = [Handin(Entry(shown(layouts.owner_of(path.name, is_file=True)), (path,)))]
    if not os.path.isfile(path):
        return alone
    try:
        archive = zipfile.ZipFile(path)
    except zips.ERRORS:
        return alone  # not a zip, or a damaged one, which reading it will say
    with archive:
        members = zips.members(archive)
        tree = layouts.tree_of_names((m.parts, m.is_folder) for m in members if not m.escapes)
        root = layouts.class_root(tree, wanted.assignment, zipped=True)
        if root is None:
            return alone
        _check_class_size(path, members)
        unpack_to.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=unpack_to))
        failures = _unpack(archive, members, folder)
    found = handins(folder.joinpath(*root[0]), root[1], wanted)
    for member in members:
        if member.escapes:
            reason = str(zips.leaves_archive(shown(path.name), member))
            student = shown(layouts.owner_of(member.parts[-1], is_file=True))
            found.append(Handin(Entry(student, (), status="unreadable", reason=reason)))
    return [_with_failures(handin, failures) for handin in found]


def _check_class_size(path: Path, members: list[zips.Member]) -> None:
    sizes = [member.info.file_size for member in members]
    size = sum(size for size in sizes if size <= limits.FILE_BYTES)
    if len(sizes) > limits.CLASS_FILES or size > limits.CLASS_BYTES:
        raise UserError(
            f"{path} is over the limit of {limits.CLASS_FILES:,} files or "
            f"{limits.CLASS_BYTES // limits.MB // 1024} GB unpacked; unpack it and name the folder"
        )


def _unpack(
    archive: zipfile.ZipFile, members: list[zips.Member], folder: Path
) -> dict[Path, list[tuple[str, bool]]]:
    """Returns, for each member left out and the folders above it, why, and if it may be work."""
    failures: dict[Path, list[tuple[str, bool]]] = {}
    for member in members:
        if member.escapes:
            continue
        target = folder.joinpath(*member.parts)
        try:
            _write(archive, member, target)
        except Unreadable as reason:
            may_be_work = layouts.holds_work(member.parts[-1], None)
            for path in (target, *target.parents[: limits.FOLDER_DEPTH]):
                failures.setdefault(path, []).append((str(reason), may_be_work))
    return failures


def _write(archive: zipfile.ZipFile, member: zips.Member, target: Path) -> None:
    label = shown("/".join(member.parts))
    if len(member.parts) > limits.FOLDER_DEPTH:
        raise Unreadable(f"{label} is nested past the limit of {limits.FOLDER_DEPTH} levels")
    try:
        os.makedirs(target if member.is_folder else target.parent, exist_ok=True)
        if not member.is_folder:
            data = zips.read_member(archive, member, label)
            with target.open("xb") as file:
                file.write(data)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise UserError(f"no room to unpack the class into {target.parent}") from None
        raise Unreadable(f"{label} can't be unpacked ({error.strerror})") from None
    except UnicodeError:
        raise Unreadable(f"{label} can't be unpacked in this locale; use a UTF-8 one") from None


def _with_failures(handin: Handin, failures: dict[Path, list[tuple[str, bool]]]) -> Handin:
    """Losing a data file is worth a note. Losing what may be the work must not become a grade."""
    entry = handin.entry
    lost = [failure for path in entry.paths for failure in failures.get(path, ())]
    if not lost:
        return handin
    reason = listed((reason for reason, _ in lost), ". ")
    paths = tuple(filter(os.path.exists, entry.paths))
    if not paths or any(may_be_work for _, may_be_work in lost):
        return replace(handin, entry=replace(entry, status="unreadable", reason=reason))
    notes = (*entry.notes, f"Not read: {reason}")
    return replace(handin, entry=replace(entry, paths=paths, notes=notes))
