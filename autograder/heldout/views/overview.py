"""What a class's results add up to. It keeps a few figures for each student, and no diffs."""

import statistics
from collections import Counter
from dataclasses import dataclass, field

import msgspec

from heldout.course.points import Points
from heldout.gradebook.grade import Grade, Lateness, Status, TaskGrade, chosen_letter

# A task is suspect if this share of a class of at least this size fails it.
NEARLY_EVERYONE, FEWEST_TO_JUDGE = 0.8, 5


def how_many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def group_title(task: TaskGrade) -> str:
    """The known mistake, or else the repair, or else what was seen: never a guess."""
    if task.mistake:
        return task.mistake.replace("_", " ")
    if task.repair and task.repair.group:
        return task.repair.title
    diff = next((group.diff for group in task.groups if group.diff), None)
    if diff is None:
        letter = chosen_letter(task.group)
        return f"chose ({letter})" if letter else task.group or ""
    if diff.kind == "forbidden":
        return diff.message
    return f"no known mistake: {diff.pattern or diff.message}"[:100]


class Row(msgspec.Struct, array_like=True):
    """One student's line in grades.csv, the report's grid and the terminal's table."""

    student: str
    name: str
    status: Status
    reason: str
    score: float | None
    max_score: float
    total: float | None
    max_total: float
    late: bool
    lateness: Lateness | None
    submitted_at: str | None
    file: str
    sha256: str
    tests_version: str
    noted: bool
    flags: dict[str, str]  # the text of each code
    concern: str  # why a person should look, if one should
    withheld: str  # why there is no feedback page, if there is none
    scores: dict[str, float]
    failures: dict[str, str]  # the group of each failed task
    titles: dict[str, tuple[str, str]]  # that group's title and hint
    marks: dict[str, float]  # what people gave, by item
    written: int  # written parts that await a mark
    blank: int  # those of them with no answer

    @property
    def outdated(self) -> bool:
        """Graded with other tests than today's."""
        return "outdated" in self.flags

    @property
    def taken_as_on_time(self) -> bool:
        """Its work has no time and no late flag."""
        return bool(self.file) and not self.submitted_at and not self.late

    @property
    def failed(self) -> bool:
        """The grader itself did."""
        return self.status == "error" or "error" in self.flags


def summarise(grade: Grade) -> Row:
    failed = [task for task in grade.tasks if task.group]
    waiting = [] if grade.mark else [item for item in grade.written if not item.mark]
    settled = grade.status in ("graded", "excused") or grade.mark
    concerns = [] if settled else [f"{grade.status}: {grade.reason}"]
    return Row(
        student=grade.student,
        name=grade.name,
        status=grade.status,
        reason=grade.reason or "",
        score=grade.score,
        max_score=grade.max_score,
        total=grade.total,
        max_total=grade.max_total,
        late=grade.late,
        lateness=grade.lateness,
        submitted_at=grade.submitted_at,
        file=grade.file,
        sha256=grade.sha256,
        tests_version=grade.tests_version,
        noted=bool(grade.notes),
        flags={flag.code: flag.text for flag in grade.flags},
        concern=". ".join([*concerns, *(flag.text for flag in grade.flags)]),
        withheld=grade.withheld,
        scores={task.name: task.score for task in grade.tasks},
        failures={task.name: task.listed_group or "" for task in failed},
        titles={task.name: (group_title(task), task.hint) for task in failed},
        marks={item: mark.points for item, mark in grade.marks().items()},
        written=len(waiting),
        blank=sum(not item.answer for item in waiting),
    )


@dataclass
class FailureGroup:
    """Students whose task fails in the same way. The first serves as the example."""

    task: str
    key: str
    title: str
    hint: str
    students: list[str] = field(default_factory=list)


class Overview:
    def __init__(self, points: Points, rows: list[Row]) -> None:
        self.assignment, self.version, self.void = points.assignment, points.version, points.void
        self.tasks, self.written = list(points.automatic), [item.name for item in points.written]
        self.rows = rows
        self._groups: dict[tuple[str, str], FailureGroup] = {}
        self.failures: Counter[str] = Counter()
        for row in rows:
            for key in row.failures.items():
                # An old result may have a task that the assignment no longer has.
                if (task := key[0]) in self.tasks:
                    if key not in self._groups:
                        self._groups[key] = FailureGroup(*key, *row.titles[task])
                    self._groups[key].students.append(row.student)
                    self.failures[task] += 1

    @property
    def graded(self) -> list[Row]:
        return [row for row in self.rows if row.status == "graded"]

    def groups(self) -> list[FailureGroup]:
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
