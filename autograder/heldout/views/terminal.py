"""Formatting results as plain text. Each function returns blocks of lines, which `text` joins."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from rich.cells import cell_len

from heldout.gradebook.flags import REMEDIES
from heldout.gradebook.grade import Grade, GroupGrade, Mark, TaskGrade, WrittenGrade
from heldout.gradebook.summaries import Summary
from heldout.messages import authored, say, sentences
from heldout.text import how_many, join_first_few
from heldout.values.text import diff_text, printable
from heldout.views.language import spoken, translated
from heldout.views.overview import Overview, concerns, median_score
from heldout.views.repairs import repair_lines
from heldout.views.wording import (
    VOIDED,
    grade_facts,
    only_hidden_note,
    points,
    reference_note,
    score_or_status,
)

Block = list[str]

MAX_TABLE_ROWS, MAX_CONCERNS, MAX_GROUPS, MAX_TASKS_NAMED = 30, 20, 5, 3


def join_blocks(blocks: Iterable[Block]) -> str:
    """Join blocks with blank lines between them, and spell out any control characters."""
    return printable("\n\n".join("\n".join(block) for block in blocks if block))


def _indented(lines: Iterable[str]) -> Block:
    """Translate and indent the lines, leaving out empty ones."""
    return [textwrap.indent(translated(line), "  ") for line in lines if line]


def _table(rows: Sequence[Sequence[str]]) -> Block:
    """Align rows by their width on screen, which for Chinese or an escape is not their length."""
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells)]
    return [
        "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths) if w).rstrip()
        for row in cells
    ]


def table_block(title: str, rows: Sequence[Sequence[str]]) -> Block:
    """Return a title above an indented table, or nothing if there are no rows."""
    return [title, *_indented(_table(rows))] if rows else []


def _mark_line(mark: Mark | None) -> str:
    """Say who gave a mark and why, and whether it is stale, or return "" if there is none."""
    if mark is None:
        return ""
    stale = " The work has changed since, so this does not count." * mark.stale
    return f"Given {mark.points:g} by {mark.by}: {mark.reason}{stale}"


def _total_text(grade: Grade | Summary) -> str:
    """Return a text such as "total 7 / 10", or "" if the grade has no total."""
    return "" if grade.total is None else f"total {points(grade.total, grade.max_total)}"


def task_block(task: TaskGrade, groups: Sequence[GroupGrade] | None = None) -> Block:
    """Describe a task's score for staff, with hidden cases. `groups` picks which to show."""
    lines = [
        sentences([say("Voided:"), VOIDED]) if task.void else "",
        say("Passed.") if task.passed else task.reason,
        say("Known mistake: {name}. Hint: {hint}", name=task.mistake, hint=authored(task.hint))
        if task.mistake
        else "",
        only_hidden_note(task),
        reference_note(task),
        _mark_line(task.mark),
        *repair_lines(task.repair),
    ]
    for group in task.groups if groups is None else groups:
        if group.diff:
            lines.append(say("Hidden case: {behaviour}", behaviour=authored(group.behaviour)))
            lines += _indented([diff_text(group.diff, spoken())])
    return [f"{task.name}: {points(task.score, task.max_score)}", *_indented(lines)]


def result_blocks(result: Grade, tasks: Sequence[TaskGrade] | None = None) -> list[Block]:
    """Describe one student's grade, with the details of `tasks` or its `explained_tasks`."""
    who = f"{result.student} ({result.name})" if result.name else result.student
    head = [", ".join(filter(None, [f"{who}: {score_or_status(result)}", _total_text(result)]))]
    head += _indented([result.reason or "", _mark_line(result.mark)])
    head += _indented(f"Needs a person: {flag.text}" for flag in result.flags)
    head += _indented(_table(grade_facts(result)))
    head += _indented(f"Note: {note}" for note in result.notes)
    if tasks is None:
        tasks = result.explained_tasks
    return [head, *map(task_block, tasks)]


def class_blocks(overview: Overview, students: Collection[str]) -> list[Block]:
    """Summarise the grading of `students`, who may be only some of those in `overview`."""
    rows = [row for row in overview.rows if row.student in students]
    whole = len(rows) == len(overview.rows) > 1
    suspects = [
        f"Nearly everyone fails {task} ({overview.failures[task]} of {len(overview.graded)}): "
        "check its test and its wording."
        for task in overview.suspect_tasks()
    ]
    return [
        _student_table(rows) if 1 < len(rows) <= MAX_TABLE_ROWS else [],
        _class_counts(rows),
        _common_failures(overview) + suspects if whole else [],
        _concerns_block(rows),
    ]


def _student_table(rows: list[Summary]) -> Block:
    """Return a table of each student's id, name, score and first few failed tasks."""
    table = [["student", "name" if any(row.name for row in rows) else "", "score", "failed"]]
    for row in rows:
        named = join_first_few(row.failures, most=MAX_TASKS_NAMED)
        table.append([row.student, row.name, score_or_status(row) + " (late)" * row.late, named])
    return _table(table)


def _class_counts(rows: list[Summary]) -> Block:
    """Say how many students have each status, the median score, and how many marks are awaited."""
    statuses = Counter(row.status for row in rows).most_common()
    line = (", ".join(f"{count:,} {status}" for status, count in statuses) or "Nobody") + "."
    graded = [row for row in rows if row.status == "graded"]
    if len(graded) > 1:
        line += f" Median {points(median_score(graded), graded[0].max_score)}."
    unmarked = [row.answers[item] for row in rows for item in row.unmarked]
    written, blank = len(unmarked), unmarked.count("")
    awaiting = f"Awaiting marks: {how_many(written, 'written part')} ({blank:,} blank)."
    return [line, awaiting] if written else [line]


def _common_failures(overview: Overview) -> Block:
    """List the biggest failure groups."""
    shared = [g for g in overview.groups() if len(g.students) > 1 and g.task not in overview.void]
    table = [[how_many(len(g.students), "student"), g.task, g.title] for g in shared[:MAX_GROUPS]]
    return table_block("Most common failures", table)


def _concerns_block(rows: list[Summary]) -> Block:
    """List the students who need a person, each with the commands that may help."""
    found = concerns(rows)
    moved = [row for row in found[MAX_CONCERNS:] if row.export_note]  # these are never left out
    named = [*found[:MAX_CONCERNS], *moved]
    lines = _table([[row.student, row.attention + _suggested_commands(row)] for row in named])
    if len(found) > len(named):
        lines.append(f"and {len(found) - len(named):,} more, in the report")
    return ["Needs a person", *_indented(lines)] if found else []


def _suggested_commands(row: Summary) -> str:
    """Return the commands that would settle a student's flags, in brackets, or "" if none."""
    commands = dict.fromkeys(each for code in row.unsettled for each in REMEDIES[code])
    return f" (heldout {' | '.join(commands)})" if commands else ""


def earlier_results_block(overview: Overview, students: Collection[str]) -> Block:
    """Say which results in the views are not those of `students`, and which are outdated."""
    others = [row.student for row in overview.rows if row.student not in students]
    outdated = [row.student for row in overview.rows if "outdated" in row.flags]
    kept = f"grades.csv and the report also cover {how_many(len(others), 'result')}"
    warning = f"Warning: {how_many(len(outdated), 'result')} came from another version of the tests"
    lines = [f"{kept} from earlier runs: {join_first_few(others, most=8)}."] if others else []
    return lines + (
        [f"{warning}; grade again: {join_first_few(outdated, most=8)}."] if outdated else []
    )


def written_block(item: WrittenGrade) -> Block:
    """Describe one written answer and its mark."""
    head = f"{item.name}: {item.status}, out of {item.max_score:g}"
    return [head, *_indented([item.answer or "No answer was found.", _mark_line(item.mark)])]


def history_block(results: Iterable[Grade]) -> Block:
    """Return a table of a student's earlier results, with each one's score, tests and file."""
    rows = [
        [score_or_status(r), f"tests {r.tests_version}", r.file, r.sha256[:12]] for r in results
    ]
    return table_block("Earlier results, oldest first", rows)
