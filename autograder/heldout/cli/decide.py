"""Commands that record what a person has decided. Each can be undone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heldout.cli.options import By, Reason, ResultsFolder, Student

if TYPE_CHECKING:
    from heldout.gradebook.decisions import Action
    from heldout.gradebook.records import Records
    from heldout.views.folder import Refreshed

Students = Annotated[list[str], typer.Argument(metavar="STUDENT...", help="Ids, or full names.")]


def decide(
    folder: Path, by: str, reason: str, make: Callable[["Records"], Sequence["Action"]]
) -> "Refreshed":
    """Record all of the actions or none, bring the views up to date, and say what came of it."""
    from heldout.gradebook.database import this_user
    from heldout.gradebook.settle import holds_for_term, record_decision
    from heldout.views.changes import moved_rows
    from heldout.views.location import locate, open_results
    from heldout.views.logbook import describe
    from heldout.views.terminal import standing_lines, text

    with open_results(locate(folder)) as results:
        # One transaction, so that nothing changes between the checks and the decision.
        with results.book.transaction():
            records = results.records()
            actions = make(records)
            numbers = [record_decision(records, a, by or this_user(), reason) for a in actions]
        said = [f"Decision {n}: {describe(records, a)}." for n, a in zip(numbers, actions)]
        print(text([said]), flush=True)
        done = results.refresh(any(holds_for_term(records, action) for action in actions), records)
    changed = moved_rows(done.before, done.overview.rows)
    if lines := text([standing_lines(changed), done.notices]):
        print(lines)
    return done


def adjust(
    folder: ResultsFolder,
    student: Student,
    item: Annotated[
        str, typer.Argument(metavar="ITEM", help="A written answer, a task, or 'total'.")
    ],
    points: Annotated[float, typer.Argument(metavar="POINTS", help="What it earns.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The student reads it too.")],
    alone: Annotated[bool, typer.Option("--alone", help="Not for the rest of the team.")] = False,
    bonus: Annotated[bool, typer.Option("--bonus", help="Allow more than full points.")] = False,
    by: By = "",
) -> None:
    """Mark a written answer, or set a task's points or the total."""
    from heldout.gradebook import settle

    decide(
        folder,
        by,
        reason,
        lambda r: [settle.adjust(r, r.find(student), item, points, alone, bonus)],
    )


def credit(
    folder: ResultsFolder,
    student: Student,
    task: Annotated[str, typer.Argument(metavar="TASK", help="A task that the student failed.")],
    points: Annotated[float, typer.Argument(metavar="POINTS", help="What it earns.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The students read it too.")],
    without: Annotated[
        list[str] | None, typer.Option(metavar="STUDENT", help="Take them out. Repeatable.")
    ] = None,
    everyone: Annotated[
        bool,
        typer.Option("--all", help="Also those taken out before, or credited in another group."),
    ] = False,
    by: By = "",
) -> None:
    """Set a task's points for a student and for everyone in their group."""
    from heldout.gradebook.credits import credit_alike

    def make(records: "Records") -> list["Action"]:
        others = [records.find(other) for other in without or ()]
        return [credit_alike(records, records.find(student), task, points, others, everyone)]

    decide(folder, by, reason, make)


def choose(
    folder: ResultsFolder,
    student: Student,
    attempt: Annotated[int, typer.Argument(metavar="ATTEMPT", help="Its number in 'show'.")],
    reason: Reason,
    by: By = "",
) -> None:
    """Say which of a student's attempts counts."""
    from heldout.gradebook import settle

    decide(folder, by, reason, lambda records: [settle.choose(records.find(student), attempt)])


def assign(
    folder: ResultsFolder,
    row: Annotated[str, typer.Argument(metavar="FROM", help="The row that has the file now.")],
    students: Students,
    reason: Reason,
    attempt: Annotated[
        int | None, typer.Option(metavar="N", help="Which attempt, if it has several.")
    ] = None,
    by: By = "",
) -> None:
    """Give an unmatched or misnamed file to the student, or the team, whose it is."""
    from heldout.gradebook import settle

    def make(records: "Records") -> list["Action"]:
        claims = [settle.student_claim(records, student) for student in students]
        return [settle.assign(records.find(row), claims, attempt)]

    decide(folder, by, reason, make)


def team(folder: ResultsFolder, students: Students, reason: Reason, by: By = "") -> None:
    """Name a team for this assignment. What any of them hands in counts for all."""
    from heldout.gradebook import settle

    decide(folder, by, reason, lambda records: [settle.team(records, students)])


def excuse(folder: ResultsFolder, students: Students, reason: Reason, by: By = "") -> None:
    """Excuse students from this assignment."""
    from heldout.gradebook.decisions import Excuse

    decide(folder, by, reason, lambda r: [Excuse(r.find(s).owner.claim) for s in students])


def drop(folder: ResultsFolder, students: Students, reason: Reason, by: By = "") -> None:
    """Take students, or rows that are nobody's, out of the whole term. Their work is kept."""
    from heldout.gradebook.decisions import Drop

    decide(folder, by, reason, lambda r: [Drop(r.find(s).owner.claim) for s in students])


def rename(
    folder: ResultsFolder,
    student: Student,
    reason: Reason,
    new_id: Annotated[str, typer.Option("--id", metavar="ID", help="The new id.")] = "",
    name: Annotated[str, typer.Option(metavar="TEXT", help="The new name.")] = "",
    by: By = "",
) -> None:
    """Change a student's id or name for the whole term."""
    from heldout.gradebook import settle

    decide(folder, by, reason, lambda r: [settle.rename(r, r.find(student), new_id, name)])


def confirm(folder: ResultsFolder, students: Students, reason: Reason, by: By = "") -> None:
    """Say that you have looked at a student's flags, and that the grade stands."""
    from heldout.gradebook import settle

    decide(
        folder, by, reason, lambda r: [a for s in students for a in settle.confirm(r, r.find(s))]
    )


def undo(
    folder: ResultsFolder,
    number: Annotated[int, typer.Argument(metavar="DECISION", help="Its number in 'show'.")],
    reason: Reason,
    by: By = "",
) -> None:
    """Take a decision back. It stays in the record."""
    from heldout.gradebook import settle

    decide(folder, by, reason, lambda records: [settle.undo(records, number)])
