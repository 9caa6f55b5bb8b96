"""Formatting the output of `heldout explain`: a line of JSON for each failed task, or a summary."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.grade import TaskGrade
from heldout.text import how_many, join_first_few
from heldout.views.repairs import diff_lines
from heldout.views.terminal import Block

MAX_COMMON = 10

SearchStatus = Literal["repaired", "astray", "no repair", "not searched", "error"]

_STATUS_WORDS: dict[SearchStatus, str] = {
    "repaired": "repaired",
    "astray": "traced to a line",
    "no repair": "with no repair",
    "not searched": "with no code to search",
    "error": "whose search failed",
}


@dataclass(frozen=True)
class FailedTask:
    """One student's failed function, and what came of the search."""

    student: str
    attempt: int | None  # partners share one attempt
    task: TaskGrade
    status: SearchStatus
    error: str = ""

    def json(self) -> str:
        """Return the line of JSON that `heldout explain` prints for this task."""
        task, found = self.task, self.task.repair
        repair = found if found and found.repaired else None
        line = {
            "student": self.student,
            "task": task.name,
            "status": self.status,
            "repaired": repair and repair.repaired,
            "original": found and found.original,
            "diff": found and "\n".join(diff_lines(found)),
            "origin": repair and repair.origin,
            "label": repair and repair.title,
            "group": task.listed_group,
            "mistake": task.mistake,
        }
        return json.dumps(line)


def failed_tasks(
    records: ClassRecords, errors: Mapping[tuple[int, str], str]
) -> Iterator[FailedTask]:
    """Yield the failed functions by student, then in the notebook's order.

    `errors` has the reason why a search failed, by run and task.
    """
    for record in records:
        grade = records.grade(record)
        attempt = record.attempt(grade.attempt)
        run = (attempt and attempt.grading and attempt.grading.run) or 0
        for task in grade.failed_functions:
            error = errors.get((run, task.name), "")
            is_searched = task.name in records.explanations.get(run, ())
            status = "error" if error else _search_status(task) if is_searched else "not searched"
            yield FailedTask(record.id, grade.attempt, task, status, error)


def _search_status(task: TaskGrade) -> SearchStatus:
    """Return whether a task's search found a repair, only a faulty line, or nothing."""
    if task.repair is None:
        return "no repair"
    return "repaired" if task.repair.repaired else "astray"


def summary_blocks(failed: list[FailedTask], work: str) -> list[Block]:
    """Summarise the searches for the terminal. `work` is a sentence on how much was searched."""
    if not failed:
        return [["No function fails."]]
    counts = Counter(each.status for each in failed)
    parts = ", ".join(f"{counts[s]:,} {words}" for s, words in _STATUS_WORDS.items() if counts[s])
    head = [f"{how_many(len(failed), 'failing task')}: {parts}.", work]
    return [head, _repairs_without_hint(failed), _failed_searches(failed)]


def _repairs_without_hint(failed: list[FailedTask]) -> Block:
    """List, for the author, repairs that several submissions need and no known mistake covers."""
    groups: dict[tuple[str, str | None], list[FailedTask]] = defaultdict(list)
    for each in failed:
        if each.status == "repaired" and not each.task.mistake:
            groups[each.task.name, each.task.listed_group].append(each)
    common = [group for group in groups.values() if len({each.attempt for each in group}) > 1]
    lines = []
    for group in sorted(common, key=len, reverse=True)[:MAX_COMMON]:
        task, students = group[0].task, [each.student for each in group]
        assert task.repair
        lines.append(
            f"  {task.name}, {how_many(len(group), 'student')} ({join_first_few(students, most=3)})"
        )
        lines += [f"    {line}" for line in diff_lines(task.repair)]
    if len(common) > MAX_COMMON:
        lines.append(f"  and {len(common) - MAX_COMMON:,} more, in the report")
    return ["Common repairs that have no hint yet", *lines] if lines else []


def _failed_searches(failed: list[FailedTask]) -> Block:
    """List the searches that failed, each with its students."""
    students: dict[str, list[str]] = defaultdict(list)
    for each in failed:
        if each.error:
            students[f"{each.task.name}: {each.error}"].append(each.student)
    lines = [f"  {why} ({join_first_few(who, most=3)})" for why, who in students.items()]
    return ["These searches failed; the same command tries them again", *lines] if lines else []
