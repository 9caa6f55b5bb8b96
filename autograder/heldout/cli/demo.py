"""The `demo` command."""

import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heldout.cli.grade import exit_status, grade_into, interruptible, summary
from heldout.errors import UserError

if TYPE_CHECKING:
    from heldout.runner.client import Sandbox


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the class and its results.")] = Path(
        "heldout-demo"
    ),
) -> None:
    """Build a small class of model-written notebooks, and grade it."""
    from heldout.authoring.demo import ASSIGNMENT, EXAMPLE, write_class
    from heldout.course.folder import find_course
    from heldout.views.terminal import task_block, text

    folder = find_course().assignment(ASSIGNMENT)
    with interruptible():
        # Only these files are graded, since anything else in the folder may not be trusted.
        paths = write_class(folder, out)
        print(text([[f"Grading {len(paths)} model-written notebooks in {paths[0].parent}"]]) + "\n")
        with _sandbox() as sandbox:
            run = grade_into(out, folder, sandbox, paths)
    student, name = EXAMPLE
    command = shlex.join(["heldout", "show", str(out), student, name])
    diffs = [
        [f"One diff; '{command}' prints the rest.", *task_block(task, task.groups[:1])]
        for task in run.store.find(student).tasks
        if task.name == name
    ]
    print(summary(run, after=diffs))
    raise typer.Exit(exit_status(run))


def _sandbox() -> "Sandbox":
    """Contained where the machine allows it. The samples are our own, so they can be trusted."""
    from heldout.runner.client import Sandbox

    with ExitStack() as stack:
        sandbox = stack.enter_context(Sandbox())
        try:
            _ = sandbox.layers
        except UserError:
            print("This machine can't contain code, so the samples run trusted.", file=sys.stderr)
            return Sandbox(trust=True)
        stack.pop_all()
        return sandbox
