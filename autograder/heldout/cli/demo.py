"""The `demo` command."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from heldout.authoring.demo import ASSIGNMENT, EXAMPLE, REPAIRED, write_class
from heldout.cli.explain_class import explain_class
from heldout.cli.grade_progress import Terminal
from heldout.cli.options import interruptible
from heldout.course.folder import find_course
from heldout.environment import enter, typed_command
from heldout.errors import UserError
from heldout.grade_request import GradeOptions
from heldout.intake import grade_into, summary_text
from heldout.runner.client import Sandbox
from heldout.views.location import open_term
from heldout.views.repairs import repair_lines
from heldout.views.terminal import join_blocks, task_block


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the class and its results.")] = Path(
        "heldout-demo"
    ),
) -> None:
    """Build a small class of model-written notebooks, grade it, and find a repair."""
    course = find_course()
    enter(course.assignment(ASSIGNMENT))
    with interruptible():
        # Only these files are graded, since anything else in the folder may not be trusted.
        paths = write_class(course.assignment(ASSIGNMENT), out)
        print(
            join_blocks([[f"Grading {len(paths)} model-written notebooks in {paths[0].parent}"]])
            + "\n"
        )
        trust = _must_trust()
        request = GradeOptions(ASSIGNMENT, paths, out, term=out, course=course.root, trust=trust)
        graded = grade_into(request, Terminal(request))
        # For the same reason, nothing is searched uncontained once other work is in the gradebook.
        if not trust or graded.students == [row.student for row in graded.overview.rows]:
            graded.overview = explain_class(out, [REPAIRED], trust).overview
    student, name = EXAMPLE
    with open_term(out) as term:
        records = term.records(ASSIGNMENT)
        tasks = records.grade(records[student]).tasks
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
    print(summary_text(graded, after=[*diffs, *repairs, marking]))
    raise typer.Exit(graded.exit_status)


def _must_trust() -> bool:
    """Return whether this machine can't contain code, and say so if it can't.

    The samples are heldout's own, so they can safely run uncontained.
    """
    try:
        with Sandbox() as sandbox:
            _ = sandbox.layers
    except UserError:
        print("This machine can't contain code, so the samples run trusted.", file=sys.stderr)
        return True
    return False
