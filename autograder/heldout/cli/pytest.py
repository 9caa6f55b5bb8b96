"""The `pytest` command."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heldout.cli.author import entered
from heldout.cli.options import AssignmentName, CourseRoot, Trust
from heldout.errors import UserError, require

if TYPE_CHECKING:
    from heldout.course.points import Points
    from heldout.gradebook.grade import Grade
    from heldout.platforms.pytest_plugin import ItemResult


def pytest(
    name: AssignmentName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A notebook, zip or folder.")],
    options: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PYTEST'S OPTIONS]", help="Such as -k NAME, -x, --junitxml=FILE."),
    ] = None,
    course: CourseRoot = None,
    trust: Trust = False,
) -> None:
    """Grade one submission, and report each group of hidden cases as a pytest item."""
    require("pytest", "pytest")
    (folder,) = entered(course, [name], extras=["pytest"])
    from heldout.gradebook.one_submission import grade_paths
    from heldout.grading.assignment import FrozenAssignment
    from heldout.platforms.pytest_plugin import VerdictPlugin
    from heldout.runner.client import Sandbox
    from heldout.runner.session import open_runner
    from heldout.values.text import printable
    from heldout.views.language import reason_in_each, speaking

    options = options or []
    frozen = FrozenAssignment(folder)
    if not file.exists():
        raise UserError(f"no file or folder {file}")
    _refuse_more_files(options)
    with Sandbox(trust) as sandbox:
        _ = sandbox.layers  # refuses here, with what to do, if the code can't be contained
        with open_runner(sandbox) as runner:
            grade = grade_paths(frozen, runner, [file])
    reasons = reason_in_each(grade.reason or "", grade.language, frozen.texts)
    error = "" if grade.status == "graded" else printable(f"{grade.status}: " + "\n".join(reasons))
    with speaking(frozen.texts, grade.language):
        report = VerdictPlugin(grade.assignment, list(_verdicts(grade, frozen.points)), error)
    raise typer.Exit(report.run(options))


def _refuse_more_files(options: list[str]) -> None:
    """Raise UserError if pytest's options seem to hold more submissions.

    A shell's `*` passes every file, and a student may have named one like an option.
    """
    for position, word in enumerate(options):
        is_option = word.startswith(("-", "@"))
        if os.path.lexists(word) if is_option else position == 0:
            raise UserError(f"name one submission, then pytest's options; {word} is not an option")


def _verdicts(grade: "Grade", points: "Points") -> Iterator["ItemResult"]:
    """Yield a pytest result for each behaviour of each task, and for each question."""
    from heldout.platforms.pytest_plugin import ItemResult
    from heldout.views.terminal import join_blocks, task_block

    # Behaviours come from the points, since a function that did not run has none in its grade.
    behaviours = {task.name: [group.behaviour for group in task.groups] for task in points.tasks}
    for task in grade.tasks:
        for number, behaviour in enumerate(behaviours.get(task.name, [""])):
            groups = task.groups[number : number + 1]
            passed = (groups[0] if groups else task).passed
            name = f"{task.name}[{behaviour}]" if behaviour else task.name
            yield ItemResult(
                name, "" if passed else join_blocks([task_block(task, groups)]), task.void
            )
