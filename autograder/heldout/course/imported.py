"""An assignment that was imported from nbgrader or Otter, as it lies in a course.

imported.json   its cells, tests and written items
release/        what students get
private/        files that only the tests get
"""

from pathlib import Path

import msgspec

from heldout.course.cell_tests import TestedNotebook
from heldout.course.folder import AssignmentFolder, read_source
from heldout.course.needs import MAX_DATA_BYTES, MAX_DATA_FILES
from heldout.errors import UserError, too_new_error
from heldout.supported.needs import Limits

IMPORTED_FORMAT = 1
RELEASE, PRIVATE = "release", "private"
# nbgrader gives a cell 30 s, and neither it nor Otter limits memory.
USUAL_LIMITS = Limits(task_seconds=30, statement_seconds=30, memory_mb=2000)

_SHOWN_ONLY = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".html", ".mp4")


class ManualItem(msgspec.Struct, omit_defaults=True):
    """A written item of an imported assignment, which a person marks."""

    name: str
    points: float
    prompt: str
    answer: str = ""
    rubric: str = ""


class Imported(msgspec.Struct, forbid_unknown_fields=True):
    """The contents of `imported.json`. A new import keeps `packages`, `limits` and `void`."""

    format: int
    packages: list[str]
    limits: Limits
    void: list[str]  # the tests whose points everyone gets
    written: list[ManualItem]
    notebooks: list[TestedNotebook]


class _Versioned(msgspec.Struct):
    format: int


def read_imported(folder: AssignmentFolder) -> Imported:
    """Read an assignment's imported.json. Raise UserError if it is damaged or too new."""
    text = read_source(folder.imported)
    try:
        if msgspec.json.decode(text, type=_Versioned).format > IMPORTED_FORMAT:
            raise too_new_error(folder.imported)
        return msgspec.json.decode(text, type=Imported)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{folder.imported} can't be used: {error}") from None


def files_in(root: Path) -> dict[str, bytes]:
    """Return the files under `root` by their paths there, without hidden ones and bytecode."""
    names = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    kept = (n for n in names if not any(p.startswith((".", "__pycache__")) for p in n.parts))
    return {name.as_posix(): (root / name).read_bytes() for name in kept}


def working_files(
    folder: AssignmentFolder, imported: Imported
) -> tuple[dict[str, bytes], list[str]]:
    """Return the files that code needs, by their paths in `folder`, and those that don't fit.

    A picture or a document counts only if some code has its name or its suffix.
    """
    cells = [cell for notebook in imported.notebooks for cell in notebook.cells]
    code = "\n".join(cell.solved_source for cell in cells if cell.kind == "code")
    code += "\n".join(case.source for cell in cells if cell.test for case in cell.test.cases)
    found = [
        (f"{part}/{name}", data)
        for part in (RELEASE, PRIVATE)
        for name, data in files_in(folder.path / part).items()
        if not name.endswith(".ipynb")
        and (not name.lower().endswith(_SHOWN_ONLY) or Path(name).suffix in code)
    ]
    files, left_out, room = dict[str, bytes](), [], MAX_DATA_BYTES
    for name, data in sorted(
        found, key=lambda file: (Path(file[0]).name not in code, len(file[1]))
    ):
        if len(data) <= room and len(files) < MAX_DATA_FILES:
            files[name], room = data, room - len(data)
        else:
            left_out.append(name.partition("/")[2])
    return files, left_out
