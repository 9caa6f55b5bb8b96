"""Commands that take grades out of the gradebook."""

import hashlib
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.options import By, ResultsFolder
from heldout.errors import UserError
from heldout.exports.feedback import Feedback
from heldout.exports.readiness import Notice, Undecided
from heldout.exports.sheet_export import ExportChoices, SheetExport
from heldout.exports.term_sheet import TermSheet, is_term_sheet, open_assignments
from heldout.files import write_atomically
from heldout.gradebook.database import this_user
from heldout.gradebook.decisions import Enrol
from heldout.gradebook.sheet_rows import read_sheet_file
from heldout.gradebook.stored_decisions import actions
from heldout.text import how_many
from heldout.views.grades import csv_cell
from heldout.views.location import DEFAULT_TERM, locate, open_results, refresh_views
from heldout.views.settings import read_settings
from heldout.views.terminal import join_blocks, table_block

_MOST_LISTED = 20  # of the students who hold up a command
_ANSWERS = {
    "column": "name one with --column",
    "scale": "change that, or add --scale to convert the totals, or --no-scale to keep them",
    "late": "add '--late heldout' if that policy is off, or '--late platform' to write the "
    "totals before the penalty",
}


class Late(str, Enum):
    """The choices of --late: whether heldout or the platform takes off the late penalty."""

    heldout = "heldout"
    platform = "platform"


LeaveOut = Annotated[
    bool, typer.Option("--leave-out", help="Go on without those who need a person or a mark.")
]
ZeroMissing = Annotated[
    bool, typer.Option("--zero-missing", help="Give 0 to those who handed nothing in.")
]


def export(
    folder: ResultsFolder,
    sheet: Annotated[
        Path, typer.Argument(metavar="SHEET", help="The platform's sheet of grades, or a roster.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For the upload. Without it, nothing is written."),
    ] = None,
    column: Annotated[
        str, typer.Option(metavar="NAME", help="If it is not named after the assignment.")
    ] = "",
    leave_out: LeaveOut = False,
    zero_missing: ZeroMissing = False,
    scale: Annotated[
        bool | None, typer.Option(help="Whether to convert to the column's maximum, if it differs.")
    ] = None,
    late: Annotated[Late | None, typer.Option(help="Which takes the late penalty.")] = None,
    feedback: Annotated[
        bool, typer.Option(help="Write a zip beside FILE, if the platform takes one.")
    ] = True,
    by: By = "",
) -> None:
    """Make the upload for Canvas, Moodle, Blackboard or Brightspace, or fill in your own sheet."""
    location = locate(folder)
    data, settings = read_sheet_file(sheet), read_settings(location.folder)
    choices = ExportChoices(column.strip(), scale, late.value if late else None, zero_missing)
    with open_results(location, writing=False) as results:
        try:
            export = SheetExport(results.records(), str(sheet), data, choices)
            if out:
                _check_target(out, sheet, export)
                _refuse_while_waiting(export.waiting, leave_out, export.notices())
            filled = export.file()
        except Undecided as question:
            raise UserError(f"{question}; {_ANSWERS[question.topic]}") from None
        pages = Feedback(export) if feedback else None
        done, steps = ["Nothing was written. To write it, add --out FILE."], list[str]()
        if out:
            done, steps = _write(export, filled, out, pages, bool(settings and settings.hidden))
            export.record(results.term, out.name, by or this_user())
            done += results.refresh()
    print(join_blocks([*_report(export, pages), done, steps]))


def _check_target(out: Path, sheet: Path, export: SheetExport) -> None:
    """Refuse an `out` that is the given sheet or a roster, or that has the wrong suffix."""
    if out.exists() and out.samefile(sheet):
        raise UserError(f"{sheet} is never overwritten; give --out another name")
    digest = hashlib.sha256(read_sheet_file(out)).hexdigest() if out.is_file() else ""
    if any(digest == each.sha256 != "" for _, each in actions(export.records.decisions, Enrol)):
        raise UserError(f"{out} is a roster, and is never overwritten; give --out another name")
    _check_suffix(out, *export.suffixes)


def _check_suffix(out: Path, *suffixes: str) -> None:
    """Raise UserError if `out` is a folder, or has none of these suffixes."""
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise UserError(f"--out must name a file that ends in {' or '.join(suffixes[:2])}")


def _refuse_while_waiting(waiting: dict[str, str], leave_out: bool, notices: list[Notice]) -> None:
    """Raise UserError if any student has no grade yet, unless they are to be left out."""
    if waiting and not leave_out:
        rows = list(waiting.items())
        title = f"No grade yet for {how_many(len(rows), 'student')}:"
        more = [f"  and {len(rows) - _MOST_LISTED:,} more"] * (len(rows) > _MOST_LISTED)
        lines = join_blocks(
            [table_block(title, rows[:_MOST_LISTED]) + more, _notice_lines(notices)]
        )
        raise UserError(f"nothing was written. {lines}\nSettle those, or add --leave-out.")


def _write(
    export: SheetExport, filled: bytes, out: Path, feedback: Feedback | None, hidden: bool
) -> tuple[list[str], list[str]]:
    """Write the files, and return the lines that say so and the steps to take next."""
    write_atomically(out, filled, private=True)
    lines, path = [f"Wrote {out}"], out.with_name(f"{out.stem}-feedback.zip")
    if feedback and feedback.files:
        write_atomically(path, feedback.archive(hidden), private=True)
        pages, shown = how_many(len(feedback.files), "page"), "with" if hidden else "without"
        lines.append(f"Wrote {path}: {pages} of feedback, {shown} hidden cases")
    elif feedback and feedback.without:
        path.unlink(missing_ok=True)  # an earlier export's, which is no longer true
    steps = export.steps(str(out), str(path) if feedback and feedback.files else "")
    return lines, [f"{number}. {step}" for number, step in enumerate(steps, 1)]


def _notice_lines(notices: list[Notice]) -> list[str]:
    """Return a line for each notice, with the students whom it concerns."""
    return [f"{text}: {', '.join(students)}." for text, students in notices]


def _report(export: SheetExport, feedback: Feedback | None) -> list[list[str]]:
    """Return the blocks of text that list an export's changes, omissions and notices."""
    changes, column = export.changes, export.column
    rows = [[e.row.id, e.row.name, e.old or "(empty)", "->", e.new] for e in changes]
    where = f"{'the new column' if column.is_new else 'column'} {column.heading!r}"
    same = len(export.entries) - len(changes)
    return [
        table_block("Changes", rows),
        table_block("Left out", list(export.waiting.items())),
        _notice_lines(export.notices() + (feedback.notices() if feedback else [])),
        [f"{how_many(len(changes), 'change')} in {where}, and {same:,} the same as before."],
        [export.caution] * bool(export.caution),
    ]


def term(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DIR]...",
            help="A term's folder, or some assignments'.",
            show_default="heldout-results",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An .xlsx or .csv file. Else it is printed.")
    ] = None,
    weight: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=NUMBER", help="For each assignment.", show_default="its points"),
    ] = None,
    drop: Annotated[int, typer.Option(metavar="N", help="Each student's N lowest scores.")] = 0,
    leave_out: LeaveOut = False,
    zero_missing: ZeroMissing = False,
    by: By = "",
) -> None:
    """Make one sheet of all the assignments, with each student's weighted percentage."""
    weights = _weights(weight or [])
    if out:
        _check_suffix(out, ".xlsx", ".csv")
    with open_assignments(folders or [DEFAULT_TERM]) as terms:
        sheet = TermSheet(terms, weights, drop, zero_missing)
        rows = [
            [n, f"out of {m:g}", f"weight {sheet.weights[n]:g}"] for n, m in sheet.maxima.items()
        ]
        blocks = [table_block("Assignments", rows), _notice_lines(sheet.notices())]
        if out:
            _refuse_to_overwrite(out)
            _refuse_while_waiting(sheet.waiting, leave_out, sheet.notices())
            data = sheet.workbook() if out.suffix.lower() == ".xlsx" else sheet.csv()
            write_atomically(out, data, private=True)
            sheet.record(out.name, by or this_user())
            for name, each in terms.items():
                blocks.append(refresh_views(each, [name]))
            blocks.append(table_block("With no percentage", list(sheet.waiting.items())))
            blocks.append([f"Wrote {out}: {how_many(len(sheet.lines), 'student')}"])
        else:
            blocks.append(table_block("Students", [[*map(csv_cell, row)] for row in sheet.table()]))
    print(join_blocks(blocks))


def _refuse_to_overwrite(out: Path) -> None:
    """Let the term's sheet replace only an earlier one, and never a roster or other work."""
    if out.exists() and out.stat().st_size and not is_term_sheet(read_sheet_file(out), str(out)):
        raise UserError(f"{out} exists, and is not a term's sheet; give --out another name")


def _weights(given: list[str]) -> dict[str, float]:
    """Parse the values of --weight, each NAME=NUMBER, into weights by assignment."""
    weights: dict[str, float] = {}
    for each in given:
        name, _, number = (part.strip() for part in each.partition("="))
        if name in weights:
            raise UserError(f"give {name} one weight")
        try:
            weights[name] = float(number.removesuffix("%"))
        except ValueError:
            raise UserError(f"--weight {each}: write it as in --weight hw3=20") from None
    return weights
