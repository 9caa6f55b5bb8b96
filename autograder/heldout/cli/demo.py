"""The `demo` command."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.author import entered
from heldout.cli.grade import interruptible
from heldout.errors import UserError


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the class and its results.")] = Path(
        "heldout-demo"
    ),
) -> None:
    """Build a small class of model-written notebooks, grade it, and find a repair."""
    entered(None, ["hw3"])
    from heldout.authoring.demo import ASSIGNMENT, EXAMPLE, REPAIRED, write_class
    from heldout.cli.explaining import explain_class
    from heldout.cli.grading import GradeOptions, grade_into, summary
    from heldout.course.folder import find_course
    from heldout.environment import typed_command
    from heldout.gradebook.database import open_gradebook
    from heldout.gradebook.records import Records
    from heldout.gradebook.standing import grade_of
    from heldout.views.repairs import repair_lines
    from heldout.views.terminal import task_block, text

    course = find_course()
    with interruptible():
        # Only these files are graded, since anything else in the folder may not be trusted.
        paths = write_class(course.assignment(ASSIGNMENT), out)
        print(text([[f"Grading {len(paths)} model-written notebooks in {paths[0].parent}"]]) + "\n")
        trust = _must_trust()
        graded = grade_into(GradeOptions(ASSIGNMENT, paths, out, term=out, trust=trust))
        # For the same reason, nothing is searched uncontained once other work is in the gradebook.
        if not trust or graded.students == [row.student for row in graded.views.overview.rows]:
            graded.views.overview = explain_class(out, [REPAIRED], trust).overview
    student, name = EXAMPLE
    with open_gradebook(out) as book:
        records = Records(book, ASSIGNMENT)
        tasks = grade_of(records, records[student]).tasks
    command = shlex.join([*typed_command(), "show", str(out), student, name])
    diffs = [
        [f"One diff; '{command}' prints the rest.", *task_block(task, task.groups[:1])]
        for task in tasks
        if task.name == name
    ]
    explain = shlex.join([*typed_command(), "explain", str(out)])
    repairs = [
        [f"One repair, of {student}'s {REPAIRED}; '{explain}' finds the rest.", *lines]
        for task in tasks
        if task.name == REPAIRED and (lines := repair_lines(task.repair)[1:])
    ]
    marking = [f"Mark it in your browser: {shlex.join([*typed_command(), 'serve', str(out)])}"]
    print(summary(graded, after=[*diffs, *repairs, marking]))
    raise typer.Exit(graded.exit_status)


def _must_trust() -> bool:
    """The samples are our own, so they can run on a machine that can't contain them."""
    from heldout.runner.client import Sandbox

    try:
        with Sandbox() as sandbox:
            _ = sandbox.layers
    except UserError:
        print("This machine can't contain code, so the samples run trusted.", file=sys.stderr)
        return True
    return False
