"""Commands that record what a person has decided. Each is one change, and can be undone."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.options import By, DryRun, Reason, ResultsFolder, Student
from heldout.errors import UserError
from heldout.gradebook import deciding
from heldout.gradebook.changes import NewChange, last_edit
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.credits import credit_same_failure
from heldout.gradebook.database import this_user
from heldout.gradebook.decisions import Action, Drop, Excuse, ReleaseRepairs
from heldout.gradebook.slips import credit_for, find_slips
from heldout.views.changes import DRY_RUN, change_line, move_blocks
from heldout.views.location import is_whole_term, locate, open_results, open_term, refresh_views
from heldout.views.terminal import join_blocks, table_block

Students = Annotated[list[str], typer.Argument(metavar="STUDENT...", help="Ids, or full names.")]


def decide(
    folder: Path,
    by: str,
    reason: str,
    dry_run: bool,
    make: Callable[[ClassRecords], Sequence[Action]],
    gives_work: bool = False,
) -> ClassRecords:
    """Record the actions as one change, report it, update the views, and return the records.

    `gives_work` says that the change gives attempts to students. If one would replace work that
    counts now, a person at a terminal is asked first.
    """
    if not reason.strip():
        raise UserError("a decision needs a reason")
    with open_results(locate(folder), dry_run=dry_run) as results:
        term, name = results.term, results.location.assignment

        def record() -> NewChange:
            change = NewChange(term, name, by or this_user(), reason)
            change.decide_all(make(results.records()))
            return change

        if gives_work and not dry_run and sys.stdin.isatty():
            with term.book.rehearsal():
                moves = record().finish()
            term.forget()
            if any(move.replaces_work for move in moves):
                print(join_blocks(move_blocks(moves, name)))
                typer.confirm("This replaces work that counts now. Go on?", abort=True)
        # One transaction, so that nothing changes between the checks and the decision.
        with term.book.transaction():
            moves = (change := record()).finish()
        print(join_blocks([[change_line(change)], *move_blocks(moves, name)]), flush=True)
        _print_notices(results.refresh(change.redrawn), dry_run)
        return results.records()


def _print_notices(notices: list[str], dry_run: bool) -> None:
    """Print any notices after a change, and the reminder if it was a dry run."""
    if lines := join_blocks([notices, [DRY_RUN] * dry_run]):
        print(f"\n{lines}")


def adjust(
    folder: ResultsFolder,
    student: Student,
    item: Annotated[
        str, typer.Argument(metavar="ITEM", help="A written answer, a task, or 'total'.")
    ],
    points: Annotated[str, typer.Argument(metavar="POINTS", help="Or 'none', to remove its mark.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The student reads it too.")],
    alone: Annotated[bool, typer.Option("--alone", help="Not for the rest of the team.")] = False,
    bonus: Annotated[bool, typer.Option("--bonus", help="Allow more than full points.")] = False,
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Mark a written answer, or set a task's points or the total."""
    try:
        given = None if points.lower() == "none" else float(points)
    except ValueError:
        raise UserError(f"{points!r} is not a number of points, or 'none'") from None
    decide(
        folder,
        by,
        reason,
        dry_run,
        lambda r: [deciding.adjust(r, r.find(student), item, given, alone, bonus)],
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
    dry_run: DryRun = False,
) -> None:
    """Set a task's points for a student and for everyone in their group."""

    def make(records: ClassRecords) -> list[Action]:
        others = [records.find(other) for other in without or ()]
        return [credit_same_failure(records, records.find(student), task, points, others, everyone)]

    decide(folder, by, reason, dry_run, make)


def credit_slips(
    folder: ResultsFolder,
    percent: Annotated[float, typer.Argument(metavar="PERCENT", help="Of the points it lost.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The students read it too.")],
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Give a share of the lost points to every function that one small edit makes right."""
    with open_results(locate(folder), dry_run=True) as results:
        slips = find_slips(results.records())
    given = credit_for(slips, percent)
    rows = [
        [s.student, s.task, f"{s.basis.automatic:g} -> {given.points(s.basis):g}", s.edit]
        for s in slips
    ]
    print(join_blocks([table_block("It reaches:", rows)]), end="\n\n")
    if not dry_run and sys.stdin.isatty():
        typer.confirm("Go on?", abort=True)

    def make(records: ClassRecords) -> list[Action]:
        if find_slips(records) != slips:
            raise UserError("the class has changed meanwhile; give the command again")
        return [given]

    decide(folder, by, reason, dry_run, make)


def choose(
    folder: ResultsFolder,
    student: Student,
    attempt: Annotated[int, typer.Argument(metavar="ATTEMPT", help="Its number in 'show'.")],
    reason: Reason,
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Say which of a student's attempts counts."""
    decide(
        folder,
        by,
        reason,
        dry_run,
        lambda records: [deciding.choose(records.find(student), attempt)],
    )


def assign(
    folder: ResultsFolder,
    row: Annotated[str, typer.Argument(metavar="FROM", help="The row that has the file now.")],
    students: Students,
    reason: Reason,
    attempt: Annotated[
        int | None, typer.Option(metavar="N", help="Which attempt, if it has several.")
    ] = None,
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Give an unmatched or misnamed file to the student, or the team, whose it is."""
    decide(
        folder,
        by,
        reason,
        dry_run,
        lambda r: [deciding.assign(r, r.find(row), students, attempt)],
        True,
    )


def accept(
    folder: ResultsFolder,
    rows: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FROM]...", help="With none, all that have one suggestion."),
    ] = None,
    reason: Reason = "The suggestion is right.",
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Give unmatched files to the students who are suggested for them."""
    decide(
        folder, by, reason, dry_run, lambda r: deciding.accept(r, [*map(r.find, rows or ())]), True
    )


def merge(
    folder: ResultsFolder,
    row: Annotated[str, typer.Argument(metavar="FROM", help="The row that goes.")],
    student: Student,
    reason: Reason = "The two rows are one student.",
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Make two rows one student for the whole term, with the work and marks of both."""
    decide(folder, by, reason, dry_run, lambda r: [deciding.merge(r, r.find(row), student)], True)


def team(
    folder: ResultsFolder, students: Students, reason: Reason, by: By = "", dry_run: DryRun = False
) -> None:
    """Name a team for this assignment, or add to one. What any of them hands in counts for all."""
    decide(folder, by, reason, dry_run, lambda records: [deciding.team(records, students)])


def excuse(
    folder: ResultsFolder, students: Students, reason: Reason, by: By = "", dry_run: DryRun = False
) -> None:
    """Excuse students from this assignment."""
    decide(folder, by, reason, dry_run, lambda r: [Excuse(r.find(s).key) for s in students])


def drop(
    folder: ResultsFolder, students: Students, reason: Reason, by: By = "", dry_run: DryRun = False
) -> None:
    """Take students, or rows that are nobody's, out of the whole term. Their work is kept."""
    decide(folder, by, reason, dry_run, lambda r: [Drop(r.find(s).key) for s in students])


def rename(
    folder: ResultsFolder,
    student: Student,
    reason: Reason,
    new_id: Annotated[str, typer.Option("--id", metavar="ID", help="The new id.")] = "",
    name: Annotated[str, typer.Option(metavar="TEXT", help="The new name.")] = "",
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Change a student's id or name for the whole term."""
    decide(
        folder, by, reason, dry_run, lambda r: [deciding.rename(r, r.find(student), new_id, name)]
    )


def confirm(
    folder: ResultsFolder, students: Students, reason: Reason, by: By = "", dry_run: DryRun = False
) -> None:
    """Say that you have looked at a student's flags, and that the grade stands."""
    decide(
        folder,
        by,
        reason,
        dry_run,
        lambda r: [a for s in students for a in deciding.confirm(r, r.find(s))],
    )


def release_repairs(
    folder: ResultsFolder,
    reason: Reason,
    solutions: Annotated[
        bool, typer.Option("--solutions", help="Also show what is borrowed from the reference.")
    ] = False,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Show no repairs again.")] = False,
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Put each student's own repairs into their feedback. Nobody sees a classmate's code."""
    if solutions and withdraw:
        raise UserError("give --solutions or --withdraw, not both")
    asked = ReleaseRepairs(not withdraw, solutions)
    decide(folder, by, reason, dry_run, lambda records: [deciding.release_repairs(records, asked)])


def undo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An assignment's or the term's.")],
    which: Annotated[str, typer.Argument(metavar="CHANGE", help="'last', or a number in 'show'.")],
    reason: Reason = "",
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Take a change back: an import, a roster, a regrade or a decision. It stays in the log."""
    if which != "last" and not (which.isdecimal() and len(which) < 16):
        raise UserError(f"{which!r} is no change; give its number, or 'last'")
    location = None if is_whole_term(folder) else locate(folder)
    here = location.assignment if location else ""
    with open_term(location.term if location else folder, as_copy=dry_run) as term:
        with term.book.transaction():
            change = NewChange(term, here, by or this_user(), reason)
            change.undo(_last_change_number(change) if which == "last" else int(which))
            moves = change.finish()
        print(
            join_blocks([[change_line(change)], *move_blocks(moves, here or change.assignment)]),
            flush=True,
        )
        _print_notices(refresh_views(term, {change.assignment, *change.redrawn}), dry_run)


def _last_change_number(change: NewChange) -> int:
    """Return the number of the term's last edit. Refuse if it is not the given assignment's."""
    last, here = last_edit(change.book), change.assignment
    if last is None:
        raise UserError("there is no change left to undo")
    own = last_edit(change.book, "assignment = ?", here) if here else last
    if own != last:
        ours = f", and the last in {here} is {own.number} ({own.summary})" if own else ""
        raise UserError(
            f"the last change, {last.number} ({last.summary}), was made in {last.assignment}"
            f"{ours}; give the number"
        )
    return last.number
