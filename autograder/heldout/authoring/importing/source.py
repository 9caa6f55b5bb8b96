"""An assignment as its original tool releases it, before it is stored in a course."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat

from heldout.course.cell_tests import TestedNotebook
from heldout.course.imported import ManualItem
from heldout.course.single.cells import stored_cells
from heldout.errors import UserError


@dataclass
class SourceAssignment:
    """An assignment's notebooks, tests and files, as read from nbgrader or Otter."""

    notebooks: list[TestedNotebook] = field(default_factory=list)
    written: list[ManualItem] = field(default_factory=list)
    release: dict[str, bytes] = field(default_factory=dict)  # all that students get
    private: dict[str, bytes] = field(default_factory=dict)  # files that only the tests get
    packages: list[str] = field(default_factory=list)  # that the source itself lists
    notes: list[str] = field(default_factory=list)
    _names: set[str] = field(default_factory=set)

    def new_name(self, wanted: str) -> str:
        """Reserve and return a safe, unique name for a test or written item, close to `wanted`."""
        # nbgrader's gradebook gets a cell "NAME-answer" for each task.
        base = re.sub(r"[^\w.-]|-(?=answer$)", "_", wanted)[:80] or "item"
        choices = (base if n == 1 else f"{base}_{n}" for n in range(1, len(self._names) + 2))
        self._names.add(name := next(each for each in choices if each not in self._names))
        return name


def read_notebook(path: Path) -> Any:
    """Return an instructor's notebook, with whatever fields an editor left out of it."""
    data = path.read_bytes()
    stored_cells(path, data)  # which says what is wrong with a file that is no notebook
    stored = {"metadata": {}, "nbformat_minor": 4} | json.loads(data) | {"nbformat": 4}
    for cell in stored["cells"]:
        usual: dict[str, Any] = (
            {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else {}
        )
        cell.update({"metadata": {}, **usual} | cell)
        cell["source"] = re.sub(r"\r\n?", "\n", "".join(cell["source"]))
    notebook = nbformat.v4.to_notebook_json(stored)  # type: ignore[no-untyped-call]
    kernel = notebook.metadata.setdefault(
        "kernelspec", {"name": "python3", "display_name": "Python 3"}
    )
    language = kernel.setdefault(
        "language", notebook.metadata.get("language_info", {}).get("name", "python")
    )
    if not str(language).lower().startswith("python"):
        raise UserError(f"{path} is a notebook in {language}, and heldout runs only Python")
    return notebook


def fenced(code: str) -> str:
    """Return Python code as a fenced Markdown block."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}python\n{code.strip()}\n{fence}"


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Change to `folder` for a while, since both tools resolve paths from the current folder."""
    before = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
