"""Writing an imported assignment into a course, and giving it its starter."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import msgspec

from heldout.authoring.importing.packages import find_packages
from heldout.authoring.importing.source import SourceAssignment
from heldout.authoring.scaffold import MAX_NAME_LENGTH
from heldout.course.folder import AssignmentFolder
from heldout.course.imported import (
    IMPORTED_FORMAT,
    PRIVATE,
    RELEASE,
    USUAL_LIMITS,
    Imported,
    read_imported,
)
from heldout.course.single.cells import stored_cells
from heldout.course.suite import SUITE_FORMAT, Suite, encode_suite
from heldout.environment.statement import frozen_needs, write_default_statement
from heldout.errors import UserError, require
from heldout.files import write_atomically
from heldout.supported.needs import Needs

_OTTER_QUESTION = re.compile(r"(?im)^(#\s+)?BEGIN QUESTION\s*$")


def find_sources(path: Path) -> list[Path]:
    """Return each assignment of the nbgrader course at `path`, or else `path` itself."""
    if not path.is_dir() or (any(path.glob("*.ipynb")) and not (path / "source").is_dir()):
        return [path]
    require("nbgrader", "nbgrader")
    from heldout.authoring.importing.from_nbgrader import assignment_folders

    if not (folders := assignment_folders(path)):
        raise UserError(
            f"{path} holds no notebook, and no source/ folder of nbgrader's assignments"
        )
    return folders


def read_source_at(path: Path) -> SourceAssignment:
    """Read a source notebook of either tool, or the folder of an nbgrader assignment."""
    notebooks = sorted(path.glob("[!.]*.ipynb")) if path.is_dir() else [path]
    cells = {each: stored_cells(each, each.read_bytes()) for each in notebooks}
    otter = [
        p
        for p in notebooks
        if any(c.cell_type != "code" and _OTTER_QUESTION.search(c.text) for c in cells[p])
    ]
    source = SourceAssignment()
    if len(otter) > 1:
        raise UserError(f"{path} has several of Otter's source notebooks; import one at a time")
    if otter:
        require("otter", "otter")
        from heldout.authoring.importing.from_otter import read_otter

        source = read_otter(otter[0])
    elif any("nbgrader" in cell.metadata for each in cells.values() for cell in each):
        require("nbgrader", "nbgrader")
        from heldout.authoring.importing.from_nbgrader import read_nbgrader

        source = read_nbgrader(path)
    if not (source.written or any(notebook.tests for notebook in source.notebooks)):
        raise UserError(
            f"{path} has neither nbgrader's graded cells nor Otter Assign's questions; name the "
            "instructor's source notebook"
        )
    return source


def check_imported_name(folder: AssignmentFolder) -> None:
    """Refuse a name that is unsafe, or that belongs to an assignment which was not imported."""
    if not re.fullmatch(rf"\w[\w-]{{0,{MAX_NAME_LENGTH - 1}}}", folder.name):
        raise UserError(
            f"{folder.name!r} can't name an assignment: use up to {MAX_NAME_LENGTH} letters, "
            "digits, hyphens and underscores"
        )
    if folder.path.exists() and any(folder.path.iterdir()) and not folder.is_imported:
        raise UserError(f"{folder.path} exists already; choose another name")


def store_imported(
    source: SourceAssignment, folder: AssignmentFolder, packages: Iterable[str]
) -> None:
    """Write an imported assignment and its starter into `folder`, in place of an earlier import.

    Its cases are not frozen yet: its tables are only made to name the packages that it needs.
    """
    found, unknown = find_packages(source)
    imported = Imported(IMPORTED_FORMAT, [], USUAL_LIMITS, [], source.written, source.notebooks)
    if folder.is_imported:
        earlier = read_imported(folder)
        imported.packages, imported.limits, imported.void = (
            earlier.packages,
            earlier.limits,
            earlier.void,
        )
    imported.packages = sorted({*imported.packages, *found, *packages})
    source.notes += [
        f"no package is known for `import {module}`; if it needs one, name it with --package"
        for module in unknown
        if module.replace("_", "-").lower() not in imported.packages
    ]
    write_default_statement(folder.course)
    write_atomically(folder.imported, msgspec.json.format(msgspec.json.encode(imported)) + b"\n")
    folder.course.close_answers()
    for part, files in ((RELEASE, source.release), (PRIVATE, source.private)):
        shutil.rmtree(folder.path / part, ignore_errors=True)
        for name, data in files.items():
            write_atomically(folder.path / part / name, data)
    shutil.rmtree(folder.starter, ignore_errors=True)
    for name, data in source.release.items():
        write_atomically(folder.starter / name, data)
    _name_packages(folder)


def _name_packages(folder: AssignmentFolder) -> None:
    """Replace the tables with empty ones if they lack a package. Known ones keep their versions."""
    pinned, wanted = frozen_needs(folder).packages, read_imported(folder).packages
    if not pinned.keys() >= set(wanted):
        needs = Needs({name: pinned.get(name, "") for name in wanted})
        stale = Suite(SUITE_FORMAT, folder.name, "", "", [], [], [], needs)
        write_atomically(folder.tables, encode_suite(stale))
