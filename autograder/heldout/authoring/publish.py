"""Building and running the solved notebook, for publishing after the deadline."""

import importlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from heldout.authoring.hints import read_hints
from heldout.authoring.notebook import Notebook, make_cell, make_notebook, notebook_bytes
from heldout.authoring.samples import reference_fill
from heldout.authoring.starter import starter_files
from heldout.course.answers import read_answer
from heldout.course.folder import AssignmentFolder
from heldout.course.suite import Suite
from heldout.errors import UserError, require
from heldout.files import make_private, write_atomically
from heldout.kit.experiments import WIDGET_FORMAT
from heldout.progress import progress


def solved_notebook(folder: AssignmentFolder, suite: Suite) -> Notebook:
    """Return the notebook with the reference, the model answers and each question's reason."""
    selfchecks = read_hints(folder, suite).selfchecks
    keys = {name: json.dumps(asked.key) for name, asked in selfchecks.items()}
    notebook = make_notebook(folder, suite, reference_fill(folder, suite) | keys)
    questions = {question.name for question in suite.questions}
    cells = []
    for cell in notebook["cells"]:
        own = cell["metadata"]["heldout"]
        if own["role"] == "check" and own["name"] in questions:
            reason = make_cell("markdown", read_answer(folder, own["name"]).text, "text")
            cell = {**reason, "id": cell["id"]}
        cells.append(cell)
    return {**notebook, "cells": cells}


def execute(notebook: Notebook, files: dict[str, bytes]) -> Any:
    """Run `notebook` top to bottom in a real kernel, in a fresh folder that holds `files`."""
    require("publish", "nbclient", "ipykernel")
    nbclient, nbformat = map(importlib.import_module, ("nbclient", "nbformat"))
    node = nbformat.from_dict(notebook)
    with tempfile.TemporaryDirectory(prefix="heldout-") as folder:
        for name, data in files.items():
            write_atomically(Path(folder, name), data)
        client = nbclient.NotebookClient(
            node, timeout=300, record_timing=False, store_widget_state=False
        )
        try:
            with progress(len(node.cells), sys.stderr.isatty(), "Running cells", "Ran") as show:
                client.on_cell_start = lambda cell, cell_index: show(cell_index)
                return client.execute(cwd=folder)
        except nbclient.exceptions.CellExecutionError as error:
            raise UserError(f"a cell raised {error.ename}: {error.evalue}") from error


def publish(folder: AssignmentFolder, suite: Suite, out: Path) -> list[Path]:
    """Write the executed solution as .ipynb and HTML, with the files that it needs to run again."""
    require("publish", "nbconvert")
    files = starter_files(folder, suite)
    del files[f"{folder.name}.ipynb"]
    executed = execute(solved_notebook(folder, suite), files)
    for output in (output for cell in executed.cells for output in cell.get("outputs", [])):
        output.get("data", {}).pop(WIDGET_FORMAT, None)  # sliders need a kernel; the picture stays
    exporter = importlib.import_module("nbconvert").HTMLExporter()
    exporter.language_code = folder.language.partition("_")[0]
    page, _ = exporter.from_notebook_node(executed, {"metadata": {"name": folder.name}})
    written = {
        f"{folder.name}_solutions.ipynb": notebook_bytes(executed),
        f"{folder.name}_solutions.html": page.encode(),
    }
    make_private(folder.within(out))  # until the instructor publishes it
    for name, data in (files | written).items():
        write_atomically(folder.within(out) / name, data)
    return [folder.within(out) / name for name in written]
