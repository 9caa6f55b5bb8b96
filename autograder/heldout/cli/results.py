"""Commands that show a folder of results."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heldout.cli.options import ResultsFolder
from heldout.errors import UserError, unknown
from heldout.text import listed

if TYPE_CHECKING:
    from heldout.gradebook.grade import Grade
    from heldout.gradebook.records import Records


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
    """Print why a student lost points, with their attempts and decisions; or else the class."""
    from heldout.views.location import locate, open_results
    from heldout.views.terminal import text

    if student is None and (save or attempt):
        raise UserError("--save and --attempt need a student")
    if sent and (student is None or task or save or attempt):
        raise UserError("--feedback needs a student, and nothing else")
    with open_results(locate(folder), writing=False) as results:
        records = results.records()
        if student is None:
            print(text(_class_blocks(records)))
        elif sent:
            print(text([_feedback_lines(records, student, results.location.folder)]))
        elif save:
            print(text([_save(records, student, attempt, save)]))
        else:
            print(text(_student_blocks(records, student, task, attempt)))


def _class_blocks(records: "Records") -> list[list[str]]:
    from heldout.gradebook.standing import grade_of
    from heldout.views.logbook import decision_rows
    from heldout.views.overview import Overview, summarise
    from heldout.views.terminal import class_blocks, table_block

    rows = [summarise(grade_of(records, record)) for record in records]
    blocks = class_blocks(Overview(records.edition.points, rows), {row.student for row in rows})
    return [*blocks, table_block("Decisions", decision_rows(records, records.decisions))]


def _student_blocks(
    records: "Records", student: str, task: str | None, number: int | None
) -> list[list[str]]:
    import msgspec

    from heldout.gradebook.grade import Grade
    from heldout.gradebook.settle import find_attempt
    from heldout.gradebook.standing import grade_of, owned
    from heldout.gradebook.stored import automatic_grade
    from heldout.views.folder import history
    from heldout.views.logbook import attempt_rows, decision_rows
    from heldout.views.terminal import history_block, table_block

    record = records.find(student)
    grade = grade_of(records, record)
    if number is not None and (attempt := find_attempt(record, number)).grading:
        grade = owned(automatic_grade(records.book, attempt.grading), record, attempt)
    earlier = [msgspec.json.decode(data, type=Grade) for data in history(records, record)]
    return [
        ["Dropped from the term."] * record.dropped,
        *_grade_blocks(grade, task),
        table_block("Attempts", attempt_rows(records, record)),
        table_block("Decisions", decision_rows(records, record.decisions)),
        history_block(earlier),
    ]


def _grade_blocks(grade: "Grade", task: str | None) -> list[list[str]]:
    from heldout.views.terminal import result_blocks, written_block

    if task is None or grade.status != "graded":
        return result_blocks(grade)
    tasks = [item for item in grade.tasks if item.name == task]
    written = [item for item in grade.written if item.name == task]
    if not tasks and not written:
        names = [item.name for item in grade.tasks] + [item.name for item in grade.written]
        raise unknown("task", task, names)
    return [*result_blocks(grade, tasks), *map(written_block, written)]


def _feedback_lines(records: "Records", student: str, folder: Path) -> list[str]:
    from heldout.gradebook.standing import counted_attempt, grade_of
    from heldout.gradebook.stored import stored_work
    from heldout.views.folder import read_settings
    from heldout.views.render import Medium
    from heldout.views.student import Audience, page_lines, student_page

    record, settings = records.find(student), read_settings(folder)
    grade, counted = grade_of(records, record), counted_attempt(records, record)
    if grade.withheld:
        raise UserError(f"{record.id} is sent no feedback ({grade.withheld})")
    work = stored_work(records.book, counted) if counted else None
    audience = Audience(hidden=bool(settings and settings.hidden))
    page = student_page(grade, audience, records.edition.texts, work, Medium(mathml=False))
    return page_lines(page)


def _save(records: "Records", student: str, number: int | None, target: Path) -> list[str]:
    from heldout.gradebook.settle import find_attempt
    from heldout.gradebook.standing import counted_attempt
    from heldout.gradebook.submissions import write_out

    record = records.find(student)
    attempt = counted_attempt(records, record) if number is None else find_attempt(record, number)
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
    from heldout.views.folder import FEEDBACK, FolderSettings, write_settings
    from heldout.views.location import locate, open_results
    from heldout.views.overview import how_many
    from heldout.views.terminal import text

    location = locate(folder)
    with open_results(location) as results:
        write_settings(location.folder, FolderSettings(location.assignment, True, hidden))
        done = results.refresh()
    rows = done.overview.rows
    held = [f"{row.student} ({row.withheld})" for row in rows if row.withheld]
    lines = (
        [f"No page for {how_many(len(held), 'student')}: {listed(held, most=8)}."] if held else []
    )
    pages, shown = how_many(len(rows) - len(held), "page"), "with" if hidden else "without"
    lines.append(f"{pages}, {shown} hidden cases: {location.folder / FEEDBACK}")
    print(text([done.notices, lines]))
