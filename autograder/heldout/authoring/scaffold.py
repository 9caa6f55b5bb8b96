"""Creating a new assignment from a small complete one, which the author then rewrites."""

import keyword
import re
from pathlib import Path

from heldout.authoring.starter import starter_files
from heldout.course.folder import AssignmentFolder, Course, read_source
from heldout.course.freeze import course_seed, freeze
from heldout.course.modules import AuthorModules
from heldout.course.suite import encode_suite
from heldout.environment.statement import write_default_statement
from heldout.errors import UserError
from heldout.files import write_atomically

TEMPLATE = Path(__file__).with_name("template")
MAX_NAME_LENGTH = 60


def scaffold(course: Course, name: str) -> list[Path]:
    """Write the files, tables and starter of a new assignment, and return the sources."""
    folder = AssignmentFolder(course, name)
    elsewhere = {"solution.py": folder.reference, "solution.md": folder.answers}
    sources = {
        elsewhere.get(template.stem, folder.path / template.stem): read_source(template)
        for template in sorted(TEMPLATE.glob("*.txt"))
    }
    return _create(folder, sources)


def scaffold_notebook(course: Course, name: str) -> list[Path]:
    """Write a new assignment whose source is one notebook, and return that notebook's path.

    Its tables and starter are written too.
    """
    folder = AssignmentFolder(course, name)
    return _create(folder, {folder.notebook: read_source(TEMPLATE / folder.notebook.name)})


def _create(folder: AssignmentFolder, sources: dict[Path, str]) -> list[Path]:
    """Write a new assignment's sources, tables and starter, and return the sources' paths."""
    check_name(folder)
    write_default_statement(folder.course)
    for path, text in sources.items():
        write_atomically(path, text.replace("__NAME__", folder.name).encode())
    folder.course.close_answers()
    suite = freeze(AuthorModules(folder), course_seed(folder))
    write_atomically(folder.tables, encode_suite(suite))
    for file, data in starter_files(folder, suite).items():
        write_atomically(folder.starter / file, data)
    return sorted(sources)


def check_name(folder: AssignmentFolder) -> None:
    """Raise UserError if a new assignment's name is not valid, or is taken."""
    name = folder.name
    # It becomes the name of a Python module.
    if not re.fullmatch("[a-z][a-z0-9_]*", name) or keyword.iskeyword(name):
        raise UserError(
            f"{name!r} can't name an assignment: use a Python name in lower-case letters, digits "
            "and underscores, such as hw7_kernels"
        )
    if len(name) > MAX_NAME_LENGTH:
        raise UserError(f"an assignment's name may have at most {MAX_NAME_LENGTH} characters")
    for path in (folder.path, folder.reference, folder.answers, folder.starter):
        if path.exists():
            raise UserError(f"{path} exists already; choose another name")
    short = name.split("_")[0]
    for other in folder.course.names:
        if other.split("_")[0] == short:
            raise UserError(f"{short} is short for {other} already; start the name differently")
