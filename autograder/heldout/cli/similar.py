"""The command that looks for copied work."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.options import ResultsFolder
from heldout.insight.entries import find_similar
from heldout.views.location import locate, open_results
from heldout.views.similar import pair_blocks, pair_json_line
from heldout.views.terminal import join_blocks

Earlier = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="DIR", exists=True, help="An earlier term's results, to compare with. Repeatable."
    ),
]

_SHOWN = 20


def similar(
    folder: ResultsFolder,
    earlier: Earlier = None,
    top: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=100_000, help="How many pairs to list.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON a pair.")] = False,
) -> None:
    """List the pairs whose work is most alike. It runs no code and changes no grade."""
    with open_results(locate(folder), writing=False) as results:
        findings = find_similar(results.records(), earlier or [], top or 0)
    if not as_json:
        print(join_blocks(pair_blocks(findings, top or _SHOWN)))
        return
    if findings.notices:
        print(join_blocks([findings.notices]), file=sys.stderr)
    for pair in findings.pairs:
        print(pair_json_line(pair))
