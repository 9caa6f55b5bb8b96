"""The last step of setup.sh: the reference must earn every point, inside the sandbox."""

import sys
import tempfile
from pathlib import Path

from heldout.course.source import standalone
from heldout.errors import UserError
from heldout.gradebook.single import grade_paths
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.gradescope.layout import Layout
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner


def selftest(layout: Layout) -> str:
    """Grade the reference, and return a line that says it passed. Raises UserError if it fails."""
    folder = layout.folder
    frozen = FrozenAssignment(folder)
    answers = [f"{name} = {letter!r}" for name, letter in frozen.keys.items()]
    code = "\n".join([standalone(folder.course, folder.reference, frozen.tasks), *answers])
    with (
        Sandbox(jail=layout.jail) as sandbox,
        open_runner(sandbox) as runner,
        tempfile.TemporaryDirectory() as temporary,
    ):
        script = Path(temporary, "reference.py")
        script.write_text(code, encoding="utf-8")
        result = grade_paths(frozen, runner, [script])
    failures = [f"{task.name}: {task.reason}" for task in result.tasks if not task.passed]
    if result.reason or failures:
        raise UserError(f"the reference does not pass here: {result.reason or ' '.join(failures)}")
    return (
        f"The reference of {folder.name} earns all {result.max_score:g} points, "
        f"contained by: {', '.join(sandbox.layers)}."
    )


if __name__ == "__main__":
    try:
        print(selftest(Layout(Path(sys.argv[1]))))
    except UserError as error:
        sys.exit(f"heldout: {error}")
