"""Checking, as the last step of setup.sh, that the reference earns every point in the sandbox."""

import json
import sys
import tempfile
from pathlib import Path

from heldout.course.source import standalone_source
from heldout.errors import UserError
from heldout.gradebook.one_submission import grade_paths
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.gradescope.layout import Layout
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner


def selftest(layout: Layout) -> str:
    """Grade the reference, and return a line that says it passed. Raises UserError if it fails."""
    folder = layout.folder
    frozen = FrozenAssignment(folder)
    with (
        Sandbox(jail=layout.jail) as sandbox,
        open_runner(sandbox) as runner,
        tempfile.TemporaryDirectory() as temporary,
    ):
        for name, text in _solved_files(frozen).items():
            Path(temporary, name).write_text(text, encoding="utf-8")
        result = grade_paths(frozen, runner, sorted(Path(temporary).iterdir()))
    failures = [f"{t.name}: {t.reason}" for t in result.tasks if t.score < t.max_score]
    if result.reason or failures:
        raise UserError(f"the reference does not pass here: {result.reason or ' '.join(failures)}")
    return (
        f"The reference of {folder.name} earns all {result.max_score:g} points, "
        f"contained by: {', '.join(sandbox.layers)}."
    )


def _solved_files(frozen: FrozenAssignment) -> dict[str, str]:
    """Return a correct submission's files by name: solved notebooks, or else one script."""
    folder, files = frozen.folder, {}
    for notebook in frozen.suite.notebooks:
        cells = [{"cell_type": c.kind, "source": c.solved_source} for c in notebook.cells if c.kind]
        files[notebook.file] = json.dumps({"cells": cells})
    if files:
        return files
    answers = [f"{name} = {letter!r}" for name, letter in frozen.keys.items()]
    code = standalone_source(folder.course, folder.reference, frozen.tasks)
    return {"reference.py": "\n".join([code, *answers])}


if __name__ == "__main__":
    try:
        print(selftest(Layout(Path(sys.argv[1]))))
    except UserError as error:
        sys.exit(f"heldout: {error}")
