"""Commands for deadlines. They are decisions like any other, and can be undone."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heldout.cli.decide import decide
from heldout.cli.options import By, Reason, ResultsFolder, Student
from heldout.errors import UserError

if TYPE_CHECKING:
    from heldout.gradebook.decisions import Action
    from heldout.gradebook.records import Records

_TIME = 'With its zone, as in "2027-03-01 23:59 Asia/Shanghai".'
Time = Annotated[str, typer.Argument(metavar="TIME", help=_TIME)]


def deadline(
    folder: ResultsFolder,
    time: Time,
    grace: Annotated[
        int | None, typer.Option(metavar="MINUTES", help="Still on time for this long.")
    ] = None,
    penalty: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", help="Of the points, for each day or part of one."),
    ] = None,
    reason: Reason = "The assignment's deadline.",
    by: By = "",
) -> None:
    """Set or move the deadline. Options that are left out stay as they were."""
    from heldout.gradebook import deadlines

    done = decide(folder, by, reason, lambda r: [deadlines.deadline(r, time, grace, penalty)])
    if unknown := sum(row.taken_as_on_time for row in done.overview.rows):
        print(
            f"With no time and no late flag, {unknown:,} count as on time; see 'heldout received'."
        )


def extend(
    folder: ResultsFolder,
    student: Student,
    time: Time,
    reason: Reason = "An extension.",
    by: By = "",
) -> None:
    """Give one student a later deadline, before or after their work arrives."""
    from heldout.gradebook import deadlines
    from heldout.values.text import printable

    done = decide(folder, by, reason, lambda records: [deadlines.extend(records, student, time)])
    if not done.records.matches(student):
        print(printable(f"No {student} is known yet. It will hold for work under that id."))


def slip_days(
    folder: ResultsFolder,
    days: Annotated[int, typer.Argument(metavar="DAYS", help="For each student.")],
    reason: Reason = "The term's slip days.",
    by: By = "",
) -> None:
    """Give every student days of free lateness for the whole term."""
    from heldout.gradebook import deadlines

    decide(folder, by, reason, lambda _: [deadlines.slip_days(days)])


def received(
    folder: ResultsFolder,
    student: Annotated[
        str | None, typer.Argument(metavar="[STUDENT]", help="An id, or a full name.")
    ] = None,
    time: Annotated[str | None, typer.Argument(metavar="[TIME]", help=_TIME)] = None,
    attempt: Annotated[int | None, typer.Option(metavar="N", help="If not the latest.")] = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Many at once: columns 'id' and 'time'.")
    ] = None,
    reason: Reason = "The time of handing in.",
    by: By = "",
) -> None:
    """Say when work was handed in, where its download does not."""
    from heldout.gradebook import deadlines

    if bool(sheet) == bool(student) or bool(student) != bool(time) or (sheet and attempt):
        raise UserError("give a STUDENT and a TIME, or else --sheet FILE")

    def make(records: "Records") -> list["Action"]:
        if sheet:
            return list(deadlines.received_from(records, sheet))
        return [deadlines.received(records.find(student or ""), time or "", attempt)]

    decide(folder, by, reason, make)
