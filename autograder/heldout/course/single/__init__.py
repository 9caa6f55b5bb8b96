"""An assignment that is one notebook, read as the files that it stands for.

`course.folder.read_source` serves those files, so nothing else needs to know both forms.
"""

import functools
from dataclasses import dataclass
from pathlib import Path

from heldout.course.single.cells import read_cells
from heldout.course.single.checks import CHECKS_FILE, checks_text
from heldout.course.single.code import DerivedModule, python_files, task_names
from heldout.course.single.prose import markdown_files

NOTEBOOK = "source.ipynb"


@dataclass(frozen=True)
class DerivedFiles:
    """The source files that are derived from an assignment's one notebook."""

    notebook: Path
    texts: dict[Path, str]  # no path of these is on disk
    modules: dict[Path, DerivedModule]


def derived_files_for(path: Path) -> DerivedFiles | None:
    """Return the files derived from the notebook of `path`'s assignment, or None if it has none."""
    if path.parent.name == "solutions" and path.parent.parent.name != "assignments":
        notebook = path.parent.with_name("assignments") / path.stem / NOTEBOOK
    else:
        notebook = path.parent / NOTEBOOK
    if notebook.parent.parent.name != "assignments" or not notebook.is_file():
        return None
    return _derive(notebook, notebook.read_bytes())


@functools.lru_cache(maxsize=32)
def _derive(notebook: Path, data: bytes) -> DerivedFiles:
    """Split an author's notebook into the Python, Markdown and check files that it stands for."""
    cells, folder = read_cells(notebook, data), notebook.parent
    tasks = task_names(cells)
    prose = markdown_files(cells, tasks)
    code = python_files(cells, folder.name, tasks, prose.items)
    modules = {_path(folder, name): module for name, module in code.items()}
    texts = {_path(folder, name): text for name, text in prose.files.items()}
    if checks := checks_text(cells):
        texts[folder / CHECKS_FILE] = checks
    return DerivedFiles(notebook, texts | {path: m.text for path, m in modules.items()}, modules)


def _path(folder: Path, name: str) -> Path:
    """Return the path of a derived file: in solutions/ for "solution.*", or else in `folder`."""
    if name.startswith("solution."):
        return folder.parent.with_name("solutions") / name.replace("solution", folder.name)
    return folder / name
