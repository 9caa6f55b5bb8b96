"""An independent model of the gradebook's five rules, small enough to check by reading.

It knows who really handed in each file, so it needs no matching. A history is a list of events, and
undoing a change takes its events out.
"""

from dataclasses import dataclass, field

DAY_PERCENT = 10


@dataclass(frozen=True)
class Upload:
    author: str
    words: str  # the answer to `tweak`
    is_right: bool  # or else its first task earns nothing
    day: int  # on which it was handed in
    serial: int  # later uploads have later times


@dataclass
class State:
    """What the events so far come to."""

    uploads: list = field(default_factory=list)
    teams: dict = field(default_factory=dict)
    marks: list = field(default_factory=list)  # of (upload, item, points, the item's maximum)
    # hw3's two other written answers are the same in every upload. They get 2 each, of 7 in all.
    marked_fixed: set = field(default_factory=set)
    due: int | None = None
    extensions: dict = field(default_factory=dict)
    excused: set = field(default_factory=set)
    first_task: int = 2  # its points
    exported: dict = field(default_factory=dict)

    def team(self, student):
        return self.teams.get(student, frozenset([student]))

    def work_of(self, student):
        own = {u for u in self.uploads if u.author in self.team(student)}
        return sorted(own, key=lambda upload: (upload.day, upload.serial))

    @property
    def maximum(self):
        return 58 + self.first_task

    def penalty(self, student, upload):
        if self.due is None:
            return 0
        days = max(0, upload.day - max(self.due, self.extensions.get(student, 0)))
        return min(100, days * DAY_PERCENT) * self.maximum / 100

    def points(self, student, upload):
        """The most that an upload can earn, and whether that is certain."""
        given = [m for m in self.marks if m[0].author in self.team(student)]
        tweaks = [m[2] for m in given if m[1] == "tweak" and m[0].words == upload.words]
        credits = [m for m in given if m[1] == "task"]
        holding = [m[2] for m in credits if not upload.is_right and m[3] == self.first_task]
        is_stale = not upload.is_right and not holding
        is_stale = is_stale and any(m[0] in self.work_of(student) for m in credits)
        task = self.first_task if upload.is_right or is_stale else (holding or [0])[-1]
        has_fixed = not self.marked_fixed.isdisjoint(self.team(student))
        most = task + 48 + (4 if has_fixed else 7) + (tweaks or [3])[-1]
        return most, bool(tweaks and has_fixed and not is_stale)

    def total(self, student):
        work, team = self.work_of(student), self.team(student)
        if not work or student in self.excused:
            return None
        on_time = [u for u in work if not any(self.penalty(mate, u) for mate in team)]
        rivals = on_time[-1:] + [upload for upload in work if upload not in on_time]

        def for_team(upload):
            penalty = sum(self.penalty(mate, upload) for mate in team) / len(team)
            return round(self.points(student, upload)[0] - penalty, 2)

        best = [upload for upload in rivals if for_team(upload) == max(map(for_team, rivals))]
        points, is_certain = self.points(student, best[0])
        has_new_words = any(
            upload.words != rivals[0].words and not self.points(student, upload)[1]
            for upload in best
        )
        if not is_certain or has_new_words:
            return None
        return round(max(0, points - self.penalty(student, best[0])), 2)


def replay(events):
    state = State()
    for kind, *values in events:
        match kind, values:
            case "upload", [upload]:
                state.uploads.append(upload)
            case "team", [students]:
                team = frozenset().union(*map(state.team, students))
                state.teams |= dict.fromkeys(team, team)
            case "mark", [upload, "fixed"]:
                state.marked_fixed.add(upload.author)
            case "mark", mark:
                state.marks.append(mark)
            case "extend", [student, day]:
                state.extensions[student] = day
            case "excuse", [student]:
                state.excused.add(student)
            case "export", [totals]:
                state.exported |= totals
            case "due" | "first_task", [value]:
                setattr(state, kind, value)
    return state
