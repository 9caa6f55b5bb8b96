"""Reading an nbgrader assignment. nbgrader's own steps make the release, with its settings."""

import copy
import fnmatch
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbgrader import preprocessors, utils
from nbgrader.coursedir import CourseDirectory
from nbgrader.nbgraderformat import MetadataValidator
from traitlets.config.loader import Config, PyFileConfigLoader

from heldout.authoring.importing.source import SourceAssignment, fenced, read_notebook, working_in
from heldout.authoring.notebook import notebook_bytes
from heldout.course.cell_tests import CellCase, CellTest, GivenCell, TestedNotebook, lines_between
from heldout.course.folder import is_course
from heldout.course.imported import ManualItem, files_in
from heldout.errors import UserError

CONFIG_FILE = "nbgrader_config.py"

# The steps of `nbgrader generate_assignment`, less the one that writes to its database.
_PREPARING = ("IncludeHeaderFooter", "InstantiateTests", "LockCells")
_RELEASING = (
    *("ClearSolutions", "ClearOutput", "CheckCellMetadata", "ClearHiddenTests", "ClearMarkScheme"),
    *("ComputeChecksums", "CheckCellMetadata"),
)
_SILENT = logging.Logger(__name__, logging.CRITICAL)


def assignment_folders(root: Path) -> list[Path]:
    """Return the folder of each assignment of an nbgrader course, or none if `root` is not one."""
    source = root / CourseDirectory(config=_config(root)).source_directory
    return sorted({path.parent for path in source.glob("[!.]*/*.ipynb")})


def read_nbgrader(path: Path) -> SourceAssignment:
    """Return the SourceAssignment of an nbgrader assignment, given its folder or one notebook."""
    folder = path if path.is_dir() else path.parent
    root = folder.parent.parent
    is_in_course = folder in assignment_folders(root)
    config = _config(root) if is_in_course else Config()
    source = SourceAssignment()
    for notebook in sorted(folder.glob("[!.]*.ipynb")) if path.is_dir() else [path]:
        with working_in(root if is_in_course else folder):
            _add_notebook(source, notebook, config)
    ignored = [*CourseDirectory(config=config).ignore, "autotests.yml"]
    for name, data in _files(folder, source, is_whole=is_in_course or path.is_dir()):
        if not any(fnmatch.filter(name.split("/"), pattern) for pattern in ignored):
            source.release[name] = data
    return source


def _config(root: Path) -> Config:
    """Load the nbgrader_config.py in `root`, or return empty settings if there is none."""
    if not (root / CONFIG_FILE).is_file():
        return Config()
    try:
        with working_in(root):
            return PyFileConfigLoader(CONFIG_FILE, str(root), log=_SILENT).load_config()
    except Exception as error:
        raise UserError(f"{root / CONFIG_FILE} can't be loaded: {error!r}") from None


def _files(folder: Path, source: SourceAssignment, is_whole: bool) -> Iterator[tuple[str, bytes]]:
    """Yield the files beside the notebooks to release: all if `is_whole`, or else those named.

    A file is named if the starter or a solution mentions it. One that only a hidden test names is
    added to `source.private` instead.
    """
    cells = [cell for notebook in source.notebooks for cell in notebook.cells]
    shown = "\n".join(text for cell in cells for text in (cell.source, cell.solved_source))
    tests = "\n".join(case.source for cell in cells if cell.test for case in cell.test.cases)
    entries = [p for p in sorted(folder.glob("[!.]*")) if p.suffix != ".ipynb" and not is_course(p)]
    for _ in range(2):  # a helper module may name more
        named = (p for p in entries if p.suffix == ".py" and _is_named(p, shown))
        shown += "".join(path.read_text(encoding="utf-8", errors="replace") for path in named)
    for entry in entries:
        if is_whole or _is_named(entry, shown + tests):
            inner = files_in(entry) if entry.is_dir() else {"": entry.read_bytes()}
            files = {f"{entry.name}/{name}".rstrip("/"): data for name, data in inner.items()}
            if is_whole or _is_named(entry, shown):
                yield from files.items()
            else:
                source.private |= files


def _is_named(path: Path, text: str) -> bool:
    """Return whether `text` imports `path`, or has its name. A folder's must be part of a path."""
    name, stem = re.escape(path.name), re.escape(path.stem)
    spelled = rf"""["'/(]{name}["'/]""" if path.is_dir() else rf"(?<![\w.-]){name}\b"
    is_module = path.is_dir() or path.suffix == ".py"
    imported = rf"(?m)^\s*(?:from|import(?: [\w. ]+,)*) +{stem}\b"
    return bool(re.search(spelled, text) or (is_module and re.search(imported, text)))


def _add_notebook(source: SourceAssignment, path: Path, config: Config) -> None:
    """Have nbgrader release one notebook, and add the result and its graded cells to `source`."""
    solved = read_notebook(path)
    resources = {"metadata": {"path": str(path.parent)}}
    try:
        solved = MetadataValidator().upgrade_notebook_metadata(solved)
        for step in _PREPARING:
            solved, _ = getattr(preprocessors, step)(config=config, log=_SILENT).preprocess(
                solved, resources
            )
        released = copy.deepcopy(solved)
        for step in _RELEASING:
            released, _ = getattr(preprocessors, step)(config=config, log=_SILENT).preprocess(
                released, resources
            )
    except Exception as error:
        why = str(error.__cause__ or error).partition("\n")[0]
        raise UserError(f"nbgrader can't release {path}: {why}") from None
    source.release[path.name] = notebook_bytes(released)
    cells = list(_given_cells(source, solved.cells, released.cells, config))
    if any(cell.test or cell.items for cell in cells):
        source.notebooks.append(TestedNotebook(path.name, cells))


def _given_cells(
    source: SourceAssignment, solved: list[Any], released: list[Any], config: Config
) -> Iterator[GivenCell]:
    """Yield each cell of the starter with its role, solution and test.

    The items that a person marks are added to `source.written`.
    """
    hiding, scheme = (
        preprocessors.ClearHiddenTests(config=config),
        preprocessors.ClearMarkScheme(config=config),
    )
    prompt, task = "", list[str]()  # the text above, and the task that the next cells answer
    for own, given in zip(solved, released, strict=True):
        declared = own.metadata.get("nbgrader", {})
        points, is_code = float(declared.get("points", 0)), own.cell_type == "code"
        cell = GivenCell(own.cell_type, given.source, label=declared.get("grade_id", ""))
        if utils.is_solution(own):
            cell.role, cell.solved = "answer", own.source if is_code else None
        elif utils.is_locked(own):
            cell.role = "locked"
        if utils.is_grade(own) and is_code and not utils.is_solution(own):
            hidden = lines_between(
                own.source, hiding.begin_test_delimeter, hiding.end_test_delimeter
            )
            case = CellCase(own.source, points, hidden)
            cell.role, cell.test = "test", CellTest(source.new_name(cell.label), "cell", [case])
        elif utils.is_task(own):
            lines = lines_between(
                own.source, scheme.begin_mark_scheme_delimeter, scheme.end_mark_scheme_delimeter
            )
            rubric = "\n".join(own.source.split("\n")[number - 1] for number in lines[1:-1])
            cell.items = [source.new_name(cell.label)]
            source.written.append(ManualItem(cell.items[0], points, given.source, "", rubric))
        elif utils.is_grade(own):
            cell.items = [source.new_name(cell.label)]
            answer = fenced(own.source) if is_code else own.source
            source.written.append(ManualItem(cell.items[0], points, prompt, answer))
        # A task is answered in the cells below it, as far as the next text or graded cell.
        is_text = cell.role != "answer" and not is_code and len(cell.source.split()) > 5
        if (
            utils.is_task(own)
            or utils.is_grade(own)
            or is_text
            or cell.source.startswith("#")
            and not is_code
        ):
            task = cell.items if utils.is_task(own) else []
        cell.items = cell.items or task
        prompt = cell.source if not is_code and cell.role != "answer" else prompt
        yield cell
