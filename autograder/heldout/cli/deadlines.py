"""Commands for deadlines. They are decisions like any other, and can be undone."""

from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.decide import decide
from heldout.cli.options import By, DryRun, Reason, ResultsFolder, Student
from heldout.errors import UserError
from heldout.gradebook import deadlines
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.decisions import Action, TimeZone
from heldout.gradebook.times import zone_name
from heldout.values.text import printable

_TIME = 'As in "2027-03-01 23:59" or "March 1, 2027 11:59 PM", with a zone if not the term\'s.'
Time = Annotated[str, typer.Argument(metavar="TIME", help=_TIME)]


def time_zone(
    folder: ResultsFolder,
    zone: Annotated[str, typer.Argument(metavar="ZONE", help="Such as Asia/Shanghai.")],
    reason: Reason = "The term's time zone.",
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Give the zone of the term's times, so that they can be typed without one."""
    decide(folder, by, reason, dry_run, lambda _: [TimeZone(zone_name(zone))])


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
    dry_run: DryRun = False,
) -> None:
    """Set or move the deadline. Options that are left out stay as they were."""
    records = decide(
        folder, by, reason, dry_run, lambda r: [deadlines.deadline(r, time, grace, penalty)]
    )
    if unknown := sum(row.taken_as_on_time for row in records.summaries.values()):
        print(
            f"With no time and no late flag, {unknown:,} count as on time; see 'heldout received'."
        )


def extend(
    folder: ResultsFolder,
    student: Student,
    time: Time,
    reason: Reason = "An extension.",
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Give one student a later deadline, before or after their work arrives."""
    records = decide(folder, by, reason, dry_run, lambda r: [deadlines.extend(r, student, time)])
    if not records.matches(student):
        print(printable(f"No {student} is known yet. It will hold for work under that id."))


def slip_days(
    folder: ResultsFolder,
    days: Annotated[int, typer.Argument(metavar="DAYS", help="For each student.")],
    reason: Reason = "The term's slip days.",
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Give every student days of free lateness for the whole term."""
    decide(folder, by, reason, dry_run, lambda _: [deadlines.slip_days(days)])


def received(
    folder: ResultsFolder,
    student: Annotated[
        str | None, typer.Argument(metavar="[STUDENT]", help="An id, or a full name.")
    ] = None,
    time: Annotated[str | None, typer.Argument(metavar="[TIME]", help=_TIME)] = None,
    attempt: Annotated[int | None, typer.Option(metavar="N", help="If not the latest.")] = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A worksheet, or columns 'id' and 'time'.")
    ] = None,
    reason: Reason = "The time of handing in.",
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Say when work was handed in, where its download does not."""
    if bool(sheet) == bool(student) or bool(student) != bool(time) or (sheet and attempt):
        raise UserError("give a STUDENT and a TIME, or else --sheet FILE")

    def make(records: ClassRecords) -> list[Action]:
        if sheet:
            return list(deadlines.received_from(records, sheet))
        record, zone = records.find(student or ""), deadlines.usual_zone(records)
        return [deadlines.received(record, time or "", attempt, zone)]

    decide(folder, by, reason, dry_run, make)
