"""Commands that start an assignment and prove its hidden cases."""

import importlib.util
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from heldout.cli.author import course_to_add_to, enter_assignments, next_steps
from heldout.cli.options import AssignmentNames, CourseRoot
from heldout.course.folder import AssignmentFolder, find_course
from heldout.errors import UserError

OTHER_SEEDS = 5


def new(
    name: Annotated[str, typer.Argument(help="A Python name, such as hw7_kernels.")],
    files: Annotated[
        bool, typer.Option("--files", help="As separate files, like hw0 to hw6, not one notebook.")
    ] = False,
    course: CourseRoot = None,
) -> None:
    """Start an assignment from a small working one."""
    chosen = course_to_add_to(course)
    from heldout.authoring.scaffold import scaffold, scaffold_notebook

    print(*(scaffold if files else scaffold_notebook)(chosen, name), sep="\n")
    print(next_steps(name, course))


def audit(
    names: AssignmentNames = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Leave out the mutants and the other seeds.")
    ] = False,
    seeds: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Other seeds to try.", show_default=str(OTHER_SEEDS)),
    ] = None,
    course: CourseRoot = None,
) -> None:
    """Check that the hidden cases pass right code, fail wrong code, and stay hidden."""
    chosen = find_course(course).assignments(names)
    names = [folder.name for folder in chosen if not folder.is_imported]
    if chosen and not names:
        raise UserError("an imported assignment has no audit; `heldout tables` tries its tests")
    extras = ["nbgrader"] if importlib.util.find_spec("nbgrader") else []
    folders = enter_assignments(course, names, extras=extras)
    from heldout.authoring.audit import audit_assignment
    from heldout.authoring.audit.findings import Findings
    from heldout.authoring.audit.summary import summary_lines
    from heldout.values.text import printable

    if seeds is None:
        seeds = 0 if quick else OTHER_SEEDS
    if not folders:
        raise UserError("the course has no assignments; start one with: heldout new NAME")
    failed = False
    for folder in folders:
        try:
            with TemporaryDirectory() as scratch:
                released = _nbgrader_release(folder, Path(scratch))
                findings = audit_assignment(
                    folder, mutants=not quick, seeds=seeds, released=released, sandbox=True
                )
        except UserError as error:
            # One broken assignment should not hide the state of the others.
            findings = Findings([("sources", str(error))])
        print(*map(printable, summary_lines(folder.name, findings)), sep="\n", flush=True)
        failed = failed or bool(findings.problems)
    if failed:
        raise typer.Exit(1)


def _nbgrader_release(folder: AssignmentFolder, scratch: Path) -> list[Path]:
    """Make a trial nbgrader release in `scratch` and return its path, or [] without nbgrader."""
    if importlib.util.find_spec("nbgrader") is None:
        return []
    from heldout.platforms.nbgrader.release import trial_release

    return [trial_release(folder, scratch)]
