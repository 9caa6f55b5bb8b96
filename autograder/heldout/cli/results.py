"""Commands that show a folder of results."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from heldout.cli.options import ResultsFolder
from heldout.errors import UserError, unknown_name_error
from heldout.gradebook.changes import CHANGES_OF_ASSIGNMENT, read_changes
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.deciding import find_attempt
from heldout.gradebook.decisions import Adjust
from heldout.gradebook.grade import Grade
from heldout.gradebook.stored_decisions import actions
from heldout.gradebook.stored_gradings import automatic_grade, stored_work
from heldout.gradebook.submissions import write_out
from heldout.gradebook.totals import counted_attempt, fill_in_owner
from heldout.text import how_many, join_first_few
from heldout.views.folder import history
from heldout.views.location import locate, open_results
from heldout.views.logbook import attempt_rows, change_rows, log_lines
from heldout.views.overview import Overview
from heldout.views.render import Medium
from heldout.views.settings import FEEDBACK, FolderSettings, read_settings, write_settings
from heldout.views.student import Audience, page_lines, student_page
from heldout.views.terminal import (
    class_blocks,
    history_block,
    join_blocks,
    result_blocks,
    table_block,
    written_block,
)

_RECENT_CHANGES = 20  # a class has thousands of marks, so older marks are not listed


def show(
    folder: ResultsFolder,
    student: Annotated[
        str | None, typer.Argument(metavar="[STUDENT]", help="An id, or a full name.")
    ] = None,
    task: Annotated[
        str | None, typer.Argument(metavar="[TASK]", help="A task, question or written part.")
    ] = None,
    attempt: Annotated[
        int | None, typer.Option(metavar="N", help="This attempt, not the one that counts.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Write the graded file, or into a folder all the files."),
    ] = None,
    sent: Annotated[
        bool, typer.Option("--feedback", help="As the student would be sent it, in their language.")
    ] = False,
) -> None:
    """Print why a student lost points, with their attempts and changes; or else the class."""
    if student is None and (save or attempt):
        raise UserError("--save and --attempt need a student")
    if sent and (student is None or task or save or attempt):
        raise UserError("--feedback needs a student, and nothing else")
    with open_results(locate(folder), writing=False) as results:
        records = results.records()
        if student is None:
            print(join_blocks(_class_blocks(records)))
        elif sent:
            print(join_blocks([_feedback_lines(records, student, results.location.folder)]))
        elif save:
            print(join_blocks([_save(records, student, attempt, save)]))
        else:
            print(join_blocks(_student_blocks(records, student, task, attempt)))


def _class_blocks(records: ClassRecords) -> list[list[str]]:
    """Return the blocks of text that `show` prints for a class: its overview and its changes."""
    overview = Overview(records.edition.points, list(records.summaries.values()))
    changes = read_changes(records.book, CHANGES_OF_ASSIGNMENT, records.assignment)
    older = {change.number for change in changes[_RECENT_CHANGES:]}
    hidden = older & {decision.change for decision, _ in actions(records.decisions, Adjust)}
    log = change_rows([(each, each.summary) for each in changes if each.number not in hidden])
    title = "Changes" + " (for earlier marks, name a student)" * bool(hidden)
    return [*class_blocks(overview, records.summaries), table_block(title, log)]


def _student_blocks(
    records: ClassRecords, student: str, task: str | None, number: int | None
) -> list[list[str]]:
    """Return the blocks of text that `show` prints for a student: grade, attempts and changes.

    `task` narrows the grade to one item, and `number` picks an attempt other than the counted one.
    """
    record = records.find(student)
    grade = records.grade(record)
    if number is not None and (attempt := find_attempt(record, number)).grading:
        grade = fill_in_owner(automatic_grade(records.book, attempt.grading), record, attempt)
    results = history(records, record, counted_attempt(records.book, record))
    earlier = [msgspec.json.decode(data, type=Grade) for data in results]
    summary = records.summaries.get(record.id)
    return [
        ["Dropped from the term."] * record.is_dropped,
        [f"Needs a person: {summary.export_note}"] if summary and summary.export_note else [],
        *_grade_blocks(grade, task),
        table_block("Attempts", attempt_rows(records, record)),
        table_block("Changes", change_rows(log_lines(records.book, records.log(record)))),
        history_block(earlier),
    ]


def _grade_blocks(grade: Grade, task: str | None) -> list[list[str]]:
    """Return the blocks of text for a whole grade, or for the one item named `task`."""
    if task is None or grade.status != "graded":
        return result_blocks(grade)
    tasks = [item for item in grade.tasks if item.name == task]
    written = [item for item in grade.written if item.name == task]
    if not tasks and not written:
        names = [item.name for item in grade.tasks] + [item.name for item in grade.written]
        raise unknown_name_error("task", task, names)
    return [*result_blocks(grade, tasks), *map(written_block, written)]


def _feedback_lines(records: ClassRecords, student: str, folder: Path) -> list[str]:
    """Return a student's feedback page as lines of text. Raise UserError if it is withheld."""
    record, settings = records.find(student), read_settings(folder)
    grade, counted = records.grade(record), counted_attempt(records.book, record)
    if grade.withheld:
        raise UserError(f"{record.id} is sent no feedback ({grade.withheld})")
    work = stored_work(records.book, counted) if counted else None
    audience = Audience(hidden=bool(settings and settings.hidden))
    page = student_page(grade, audience, records.edition.texts, work, Medium(mathml=False))
    return page_lines(page)


def _save(records: ClassRecords, student: str, number: int | None, target: Path) -> list[str]:
    """Write out a student's counted attempt, or attempt `number`, and return lines that say so."""
    record = records.find(student)
    attempt = (
        counted_attempt(records.book, record) if number is None else find_attempt(record, number)
    )
    if attempt is None:
        raise UserError(f"{record.id} has handed nothing in")
    if attempt.submission is None:
        raise UserError("this result is older than the gradebook, so its file was not kept")
    graded = attempt.grading.sha256 if attempt.grading else ""
    return [f"Wrote {path}" for path in write_out(records.book, attempt.submission, graded, target)]


def feedback(
    folder: ResultsFolder,
    hidden: Annotated[
        bool, typer.Option("--hidden", help="Also show the hidden cases that each student failed.")
    ] = False,
) -> None:
    """Write a page for each student into DIR/feedback, and keep them up to date from then on."""
    location = locate(folder)
    with open_results(location) as results:
        write_settings(location.folder, FolderSettings(location.assignment, True, hidden))
        notices, rows = results.refresh(), results.records().summaries.values()
    held = [f"{row.student} ({row.withheld})" for row in rows if row.withheld]
    lines = (
        [f"No page for {how_many(len(held), 'student')}: {join_first_few(held, most=8)}."]
        if held
        else []
    )
    pages, shown = how_many(len(rows) - len(held), "page"), "with" if hidden else "without"
    lines.append(f"{pages}, {shown} hidden cases: {location.folder / FEEDBACK}")
    print(join_blocks([notices, lines]))
