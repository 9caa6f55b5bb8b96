"""Who gains and who loses when a class is graded again, or something is decided."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from heldout.views.overview import Row


def moved_rows(before: Mapping[str, Row], rows: Iterable[Row]) -> list[Row]:
    """Those whose points, marks or need of a person are not as they were."""

    def seen(row: Row) -> object:
        penalty = row.lateness.penalty if row.lateness else 0
        return row.status, row.score, row.total, row.marks, penalty, row.concern

    return [row for row in rows if seen(before.get(row.student, row)) != seen(row)]


def change_lines(before: Mapping[str, Row], rows: Iterable[Row]) -> list[str]:
    """Everyone is named, however many: the next run has nothing to compare with."""
    pairs = [(before[row.student], row) for row in rows if row.student in before]
    # Task, then the change in its score, then who.
    by_task: dict[str, dict[float, list[str]]] = defaultdict(lambda: defaultdict(list))
    by_status: dict[str, list[str]] = defaultdict(list)
    gains = losses = 0
    for old, new in pairs:
        if old.status != new.status:
            by_status[f"{old.status} -> {new.status}"].append(new.student)
        if old.score is None or new.score is None:
            continue
        gains, losses = gains + (new.score > old.score), losses + (new.score < old.score)
        who = new.student + (" (new file)" if old.sha256 != new.sha256 else "")
        for task in new.scores | old.scores:
            if change := round(new.scores.get(task, 0) - old.scores.get(task, 0), 2):
                by_task[task][change].append(who)
    if not by_task and not by_status:
        return ["No score has changed since the last run."] if pairs else []
    lines = [f"Since the last run: {gains} gained, {losses} lost"]
    for task, changes in sorted(by_task.items()):
        lines.append(f"  {task}")
        for change, students in sorted(changes.items(), reverse=True):
            verb = "gained" if change > 0 else "lost"
            lines.append(f"    {verb} {abs(change):g}: {', '.join(students)}")
    return lines + [f"  {change}: {', '.join(who)}" for change, who in sorted(by_status.items())]
