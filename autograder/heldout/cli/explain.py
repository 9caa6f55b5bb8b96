"""The commands that find repairs, and that let students see theirs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.decide import decide
from heldout.cli.grade import interruptible
from heldout.cli.options import By, Reason, ResultsFolder, Trust
from heldout.errors import UserError


def explain(
    folder: ResultsFolder,
    tasks: Annotated[
        list[str] | None, typer.Option("--task", metavar="TASK", help="Only this one. Repeatable.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each failing task.")
    ] = False,
    trust: Trust = False,
    course: Annotated[
        Path | None, typer.Option(metavar="DIR", help="In place of the gradebook's course.")
    ] = None,
) -> None:
    """Find the small change that makes each failing function right. It changes no score."""
    from heldout.cli.explaining import explain_class

    with interruptible():
        explained = explain_class(folder, tasks or [], trust, course)
    for line in explained.lines if as_json else ():
        print(line.json())
    print(explained.summary, file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(explained.exit_status)


def release_repairs(
    folder: ResultsFolder,
    reason: Reason,
    solutions: Annotated[
        bool, typer.Option("--solutions", help="Also show what is borrowed from the reference.")
    ] = False,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Show no repairs again.")] = False,
    by: By = "",
) -> None:
    """Put each student's own repairs into their feedback. Nobody sees a classmate's code."""
    from heldout.gradebook.decisions import ReleaseRepairs

    if solutions and withdraw:
        raise UserError("give --solutions or --withdraw, not both")
    decide(folder, by, reason, lambda _: [ReleaseRepairs(not withdraw, solutions)])
