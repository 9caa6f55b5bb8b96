"""The `explain` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.options import ResultsFolder, Trust, interruptible
from heldout.cli.searchable import open_searchable
from heldout.environment import is_likely_to_restart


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
    with interruptible():
        if is_likely_to_restart():
            with open_searchable(folder, course):
                pass
        from heldout.cli.explain_class import explain_class

        explained = explain_class(folder, tasks or [], trust, course)
    for line in explained.lines if as_json else ():
        print(line.json())
    print(explained.summary, file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(explained.exit_status)
