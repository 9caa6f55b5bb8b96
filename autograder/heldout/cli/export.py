"""Commands that take grades out of the gradebook."""

import hashlib
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.options import By, ResultsFolder
from heldout.errors import Unreadable, UserError
from heldout.exports.feedback import PLATFORMS, Feedback
from heldout.exports.readiness import Notice, Undecided
from heldout.exports.saving import workbook_suffix
from heldout.exports.sheet_export import Choices, SheetExport
from heldout.exports.term_sheet import TermSheet, is_term_sheet, open_assignments
from heldout.files import write_atomically
from heldout.gradebook.database import this_user
from heldout.gradebook.decisions import Enrol, actions
from heldout.text import how_many
from heldout.uploads.submission import must_exist, read_file
from heldout.views.folder import read_settings
from heldout.views.grades import csv_cell
from heldout.views.location import DEFAULT_TERM, locate, open_results, refresh_views
from heldout.views.terminal import table_block, text

_MOST_LISTED = 20  # of those who hold up a command
_ANSWERS = {
    "column": "name one with --column",
    "scale": "change that, or add --scale to convert the totals, or --no-scale to keep them",
    "late": "add '--late heldout' if that policy is off, or '--late platform' to write the "
    "totals before the penalty",
}


class Late(str, Enum):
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
        typer.Option(metavar="FILE", help="For the filled copy. Without it, nothing is written."),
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
        bool, typer.Option(help="Write the zip that Canvas or Moodle takes, beside FILE.")
    ] = True,
    by: By = "",
) -> None:
    """Fill in a copy of a Canvas, Moodle, Blackboard or Brightspace sheet, or of your own."""
    location = locate(folder)
    data, settings = _read(sheet), read_settings(location.folder)
    choices = Choices(column.strip(), scale, late.value if late else None, zero_missing)
    with open_results(location, writing=False) as results:
        try:
            export = SheetExport(results.records(), str(sheet), data, choices)
            if out:
                _check_target(out, sheet, export)
                _refuse_while_waiting(export.waiting, leave_out, export.notices())
            filled = export.file()
        except Undecided as question:
            raise UserError(f"{question}; {_ANSWERS[question.topic]}") from None
        done = ["Nothing was written. To write it, add --out FILE."]
        if out:
            done = _write(export, filled, out, feedback, bool(settings and settings.hidden))
            export.record(results.term, out.name, by or this_user())
            done += results.refresh()
    print(text([*_report(export), done]))


def _read(sheet: Path) -> bytes:
    must_exist("sheet", sheet)
    try:
        return read_file(sheet, str(sheet))
    except Unreadable as reason:
        raise UserError(str(reason)) from None


def _check_target(out: Path, sheet: Path, export: SheetExport) -> None:
    if out.exists() and out.samefile(sheet):
        raise UserError(f"{sheet} is never overwritten; give --out another name")
    digest = hashlib.sha256(_read(out)).hexdigest() if out.is_file() else ""
    if any(digest == each.sha256 != "" for _, each in actions(export.records.decisions, Enrol)):
        raise UserError(f"{out} is a roster, and is never overwritten; give --out another name")
    if export.is_workbook:
        _check_suffix(out, workbook_suffix(sheet.name))
    else:  # Blackboard calls its text files .xls
        _check_suffix(out, ".csv", ".tsv", ".txt", ".xls")


def _check_suffix(out: Path, *suffixes: str) -> None:
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise UserError(f"--out must name a file that ends in {' or '.join(suffixes[:2])}")


def _refuse_while_waiting(waiting: dict[str, str], leave_out: bool, notices: list[Notice]) -> None:
    if waiting and not leave_out:
        rows = list(waiting.items())
        title = f"No grade yet for {how_many(len(rows), 'student')}:"
        more = [f"  and {len(rows) - _MOST_LISTED:,} more"] * (len(rows) > _MOST_LISTED)
        lines = text([table_block(title, rows[:_MOST_LISTED]) + more, _notice_lines(notices)])
        raise UserError(f"nothing was written. {lines}\nSettle those, or add --leave-out.")


def _write(
    export: SheetExport, filled: bytes, out: Path, feedback: bool, hidden: bool
) -> list[str]:
    write_atomically(out, filled, private=True)
    lines = [f"Wrote {out}"]
    if feedback and export.platform in PLATFORMS:
        zipped, path = Feedback(export), out.with_name(f"{out.stem}-feedback.zip")
        write_atomically(path, zipped.archive(hidden), private=True)
        pages, shown = how_many(len(zipped.files), "page"), "with" if hidden else "without"
        lines.append(f"Wrote {path}: {pages} of feedback, {shown} hidden cases")
        if zipped.without:
            lines.append(f"No feedback can go through Canvas to: {', '.join(zipped.without)}")
    return lines


def _notice_lines(notices: list[Notice]) -> list[str]:
    return [f"{text}: {', '.join(students)}." for text, students in notices]


def _report(export: SheetExport) -> list[list[str]]:
    changes, column = export.changes, export.column
    rows = [[e.row.id, e.row.name, e.old or "(empty)", "->", e.new] for e in changes]
    where = f"{'the new column' if column.is_new else 'column'} {column.heading!r}"
    same = len(export.entries) - len(changes)
    return [
        table_block("Changes", rows),
        table_block("Left out", list(export.waiting.items())),
        _notice_lines(export.notices()),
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
    print(text(blocks))


def _refuse_to_overwrite(out: Path) -> None:
    """Let the term's sheet replace only an earlier one, and never a roster or other work."""
    if out.exists() and out.stat().st_size and not is_term_sheet(_read(out), str(out)):
        raise UserError(f"{out} exists, and is not a term's sheet; give --out another name")


def _weights(given: list[str]) -> dict[str, float]:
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
