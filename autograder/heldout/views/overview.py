"""What a class's results add up to. It keeps a few figures for each student, and no diffs."""

import re
import statistics
from collections import Counter
from dataclasses import dataclass, field

from heldout.gradebook.grade import Grade, Status, TaskGrade

# A task is suspect if this share of a class of at least this size fails it.
NEARLY_EVERYONE, FEWEST_TO_JUDGE = 0.8, 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def group_title(task: TaskGrade) -> str:
    """The known mistake, or else what was seen: never a guess."""
    if task.mistake:
        return task.mistake.replace("_", " ")
    diff = next((group.diff for group in task.groups if group.diff), None)
    if diff is None:
        return re.sub(r"^chose (\w)$", r"chose (\1)", task.group or "")
    return f"no known mistake: {diff.pattern or diff.message}"[:100]


@dataclass(frozen=True)
class Row:
    student: str
    name: str
    status: Status
    score: float | None
    max_score: float
    late: bool
    noted: bool
    outdated: bool  # graded with other tests than today's
    concern: str  # why a person should look, if one should
    scores: dict[str, float]
    failures: dict[str, str]  # the group of each failed task
    written: int
    blank: int  # written parts with no answer


@dataclass
class Group:
    """Students whose task fails in the same way. The first serves as the example."""

    task: str
    key: str
    title: str
    hint: str
    students: list[str] = field(default_factory=list)


class Overview:
    def __init__(self, assignment: str, version: str, tasks: list[str], void: list[str]) -> None:
        self.assignment, self.version, self.tasks, self.void = assignment, version, tasks, void
        self.rows: list[Row] = []
        self._groups: dict[tuple[str, str], Group] = {}
        self.failures: Counter[str] = Counter()

    def add(self, result: Grade) -> None:
        failed = [task for task in result.tasks if task.group and task.name in self.tasks]
        for task in failed:
            key = (task.name, task.group or "")
            if key not in self._groups:
                self._groups[key] = Group(*key, group_title(task), task.hint)
            self._groups[key].students.append(result.student)
            self.failures[task.name] += 1
        outdated = result.status == "graded" and result.tests_version != self.version
        row = Row(
            student=result.student,
            name=result.name,
            status=result.status,
            score=result.score,
            max_score=result.max_score,
            late=result.late,
            noted=bool(result.notes),
            outdated=outdated,
            concern=_concern(result, outdated),
            scores={task.name: task.score for task in result.tasks},
            failures={task.name: task.group or "" for task in failed},
            written=len(result.written),
            blank=sum(not item.answer for item in result.written),
        )
        self.rows.append(row)

    @property
    def graded(self) -> list[Row]:
        return [row for row in self.rows if row.status == "graded"]

    def groups(self) -> list[Group]:
        """Biggest first; among equals, those with a diagnosis, then in the notebook's order."""
        return sorted(
            self._groups.values(),
            key=lambda g: (-len(g.students), not g.hint, self.tasks.index(g.task), g.key),
        )

    def suspect_tasks(self) -> list[str]:
        """Those that nearly everyone fails, so that the test or its wording may be at fault."""
        size = len(self.graded)
        return [
            task
            for task, count in self.failures.most_common()
            if size >= FEWEST_TO_JUDGE and count >= NEARLY_EVERYONE * size and task not in self.void
        ]


def median_score(rows: list[Row]) -> float:
    return round(statistics.median(row.score or 0 for row in rows), 2)


def concerns(rows: list[Row]) -> list[Row]:
    """Those who need a person. A long list of missing students must not bury the rest."""
    return sorted((row for row in rows if row.concern), key=lambda row: row.status == "missing")


def _concern(result: Grade, outdated: bool) -> str:
    if result.status != "graded":
        return f"{result.status}: {result.reason}"
    if outdated:
        return "graded with another version of the tests; grade again"
    if all(task.group in ("not attempted", "no answer") for task in result.tasks):
        return "nothing is attempted; it may be the wrong copy of the notebook"
    return ""
