"""Who gains and who loses when a class is graded again."""

from collections import defaultdict

from heldout.gradebook.grade import Grade


class Changes:
    def __init__(self) -> None:
        self.compared = self.gains = self.losses = 0
        # Task, then the change in its score, then who.
        self.by_task: dict[str, dict[float, list[str]]] = defaultdict(lambda: defaultdict(list))
        self.by_status: dict[str, list[str]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self.by_task or self.by_status)

    def add(self, earlier: Grade | None, result: Grade) -> None:
        if earlier is None:
            return
        self.compared += 1
        if earlier.status != result.status:
            self.by_status[f"{earlier.status} -> {result.status}"].append(result.student)
        if earlier.score is None or result.score is None:
            return
        self.gains += result.score > earlier.score
        self.losses += result.score < earlier.score
        before, after = ({task.name: task.score for task in r.tasks} for r in (earlier, result))
        who = result.student + (" (new file)" if earlier.sha256 != result.sha256 else "")
        for task in after | before:
            if change := round(after.get(task, 0) - before.get(task, 0), 2):
                self.by_task[task][change].append(who)

    def lines(self) -> list[str]:
        """Everyone is named, however many: the next run has nothing to compare with."""
        if not self:
            return ["No score has changed since the last run."] if self.compared else []
        lines = [f"Since the last run: {self.gains} gained, {self.losses} lost"]
        for task, changes in sorted(self.by_task.items()):
            lines.append(f"  {task}")
            for change, who in sorted(changes.items(), reverse=True):
                verb = "gained" if change > 0 else "lost"
                lines.append(f"    {verb} {abs(change):g}: {', '.join(sorted(who))}")
        statuses = sorted(self.by_status.items())
        return lines + [f"  {change}: {', '.join(sorted(who))}" for change, who in statuses]
