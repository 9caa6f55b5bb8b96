"""Freezing the checks of an author's own notebook, which run as an imported test does."""

import msgspec

from heldout.authoring.importing.proving import validate_tests
from heldout.authoring.notebook import make_notebook
from heldout.authoring.samples import reference_fill
from heldout.course.cell_tests import GivenCell, TestedNotebook
from heldout.course.folder import AssignmentFolder, has_source, read_source
from heldout.course.needs import data_files
from heldout.course.suite import Suite
from heldout.errors import UserError


def add_cell_checks(folder: AssignmentFolder, suite: Suite) -> list[str]:
    """Give `suite` the notebook's checks, if it has any, and return what the author should know."""
    if not has_source(folder.cell_checks):
        return []
    if not suite.tasks:
        raise UserError(f"{folder.notebook} needs a task too, by which submissions are recognised")
    stored = msgspec.json.decode(read_source(folder.cell_checks), type=list[GivenCell])
    marked, cells = [cell for cell in stored if cell.role != "given"], []
    solved = make_notebook(folder, suite, reference_fill(folder, suite))["cells"]
    for blank, filled in zip(make_notebook(folder, suite)["cells"], solved, strict=True):
        if marked and marked[0].source.split() == blank["source"].split():
            cells.append(msgspec.structs.replace(marked.pop(0), source=blank["source"]))
        elif blank["cell_type"] == "code" and blank["source"] != filled["source"]:
            cells.append(GivenCell("code", blank["source"], "answer", solved=filled["source"]))
        else:
            cells.append(GivenCell(blank["cell_type"], blank["source"]))
    if marked:
        raise UserError(f"{folder.notebook}: the starter lacks the cell {marked[0].source[:60]!r}")
    suite.notebooks = [TestedNotebook(f"{folder.name}.ipynb", cells)]
    items = (suite.tasks, suite.cell_tests, suite.questions, suite.written)
    names = [item.name for each in items for item in each]
    for name in (name for name in names if names.count(name) > 1):
        raise UserError(f"{folder.notebook}: the check {name} needs a name of its own")
    lines: list[str] = []
    files = data_files(folder, suite.needs) | {
        "lab.py": read_source(folder.path / "lab.py").encode()
    }
    for name, why in validate_tests(suite, files, is_imported=False, lines=lines).items():
        raise UserError(" ".join([f"the solution fails the check {name}: {why}.", *lines[:1]]))
    return lines
