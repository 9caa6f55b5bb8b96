"""Counting and grouping a class's failures, from each student's summary and with no diffs."""

import statistics
from collections import Counter
from dataclasses import dataclass, field

from heldout.course.points import Points
from heldout.gradebook.summaries import Summary

# A task is suspect if this share of a class of at least this size fails it.
NEARLY_EVERYONE, FEWEST_TO_JUDGE = 0.8, 5


@dataclass
class FailureGroup:
    """Students whose task fails in the same way. The first serves as the example."""

    task: str
    key: str
    title: str
    hint: str
    students: list[str] = field(default_factory=list)


class Overview:
    """A class's summaries for one assignment, with its failures counted and grouped."""

    def __init__(self, points: Points, rows: list[Summary]) -> None:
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
    def graded(self) -> list[Summary]:
        return [row for row in self.rows if row.status == "graded"]

    def groups(self) -> list[FailureGroup]:
        """Return the failure groups, biggest first.

        Among equals, those with a diagnosis come first, and then the notebook's order decides.
        """
        return sorted(
            self._groups.values(),
            key=lambda g: (-len(g.students), not g.hint, self.tasks.index(g.task), g.key),
        )

    def suspect_tasks(self) -> list[str]:
        """Return the tasks that nearly everyone fails, whose test or wording may be at fault."""
        size = len(self.graded)
        return [
            task
            for task, count in self.failures.most_common()
            if size >= FEWEST_TO_JUDGE and count >= NEARLY_EVERYONE * size and task not in self.void
        ]


def median_score(rows: list[Summary]) -> float:
    """Return the median of the rows' scores, counting a missing score as 0."""
    return round(statistics.median(row.score or 0 for row in rows), 2)


def concerns(rows: list[Summary]) -> list[Summary]:
    """Return the rows that need a person. Missing students come last, so as not to bury others."""
    return sorted((row for row in rows if row.attention), key=lambda row: row.status == "missing")
