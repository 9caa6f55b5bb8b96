"""Describing in the terminal what a change did to the grades."""

from collections import defaultdict
from collections.abc import Sequence

from heldout.gradebook.changes import NewChange
from heldout.gradebook.summaries import GradeMove
from heldout.students.names import short_name
from heldout.text import how_many
from heldout.views.terminal import MAX_CONCERNS, Block, table_block

DRY_RUN = "This was a dry run: nothing was kept."


def change_line(change: NewChange) -> str:
    """Return a sentence with a change's number, by which it can be undone, and its summary."""
    if not change.number:
        return "Nothing new was recorded."
    name = f"Change {change.number}" if change.book.is_kept else "The change would be"
    return f"{name}: {change.summary or 'the course is kept as it is now'}."


def move_blocks(
    moves: Sequence[GradeMove], assignment: str, totals_only: bool = False
) -> list[Block]:
    """List every total that moved, in any assignment, and the first few other differences.

    With `totals_only`, the other differences in `assignment` itself are left out.
    """
    totals = [move for move in moves if move.moves_total]
    others = [
        m for m in moves if not m.moves_total and not (totals_only and m.assignment == assignment)
    ]

    def rows(some: Sequence[GradeMove]) -> list[list[str]]:
        return [
            [short_name(m.assignment) * (m.assignment != assignment), m.row.student, _details(m)]
            for m in some
        ]

    more = [f"  and {len(others) - MAX_CONCERNS:,} more"] * (len(others) > MAX_CONCERNS)
    return [
        table_block(f"{how_many(len(totals), 'total')} moved:", rows(totals)),
        table_block("With no change of total:", rows(others[:MAX_CONCERNS])) + more,
        ["No grade has moved."] * (not moves and not totals_only),
    ]


def _details(move: GradeMove) -> str:
    """Describe how one grade moved, and how many marks it still awaits."""
    unmarked = len(move.after.unmarked) if move.after else 0
    return "; ".join(
        [*move.differences(), *[f"{how_many(unmarked, 'mark')} awaited"] * bool(unmarked)]
    )


def score_lines(moves: Sequence[GradeMove]) -> Block:
    """List by name who gained and who lost in each task when a class was graded."""
    pairs = [(move.before, move.after) for move in moves if move.before and move.after]
    # The students are listed by task, and then by the change in their score.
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
        return []
    lines = [f"Since the last run: {gains} gained, {losses} lost"]
    for task, changes in sorted(by_task.items()):
        lines.append(f"  {task}")
        for change, students in sorted(changes.items(), reverse=True):
            verb = "gained" if change > 0 else "lost"
            lines.append(f"    {verb} {abs(change):g}: {', '.join(students)}")
    return lines + [f"  {change}: {', '.join(who)}" for change, who in sorted(by_status.items())]
