"""Failing code, by group: one decision for everyone whose task fails in the same way."""

from dataclasses import dataclass
from typing import Literal

from flask import abort, request
from markupsafe import Markup

from heldout.gradebook import credits
from heldout.gradebook.decisions import Credit, Decision
from heldout.gradebook.grade import NO_WORK, Mark, TaskGrade, chosen_letter
from heldout.gradebook.saves import Save
from heldout.gradebook.standing import grade_of
from heldout.views.fragments import question_html, task_html
from heldout.views.overview import Group, counted
from heldout.views.wording import points
from heldout.web.visit import Routes, Stale, Visit, fingerprint

routes = Routes("groups")

_MAX_SAMPLES = 3  # of different code, side by side
_MAX_READ = 100  # members whose code the page has; the others have a link to their notebook


@dataclass
class Member:
    attempt: int
    students: list[str]  # several for a team
    mark: Mark | None
    # "open" is one about whom the group's credit, if there is any, says nothing.
    standing: Literal["open", "credited", "taken out", "own mark"]


@dataclass
class Failing:
    """A group, with what has been decided about it."""

    group: Group
    members: list[Member]
    decision: Decision | None  # of its credit

    @property
    def credit(self) -> Credit | None:
        action = self.decision.action if self.decision else None
        return action if isinstance(action, Credit) else None

    @property
    def open(self) -> int:
        return sum(member.standing == "open" for member in self.members)

    @property
    def has_work(self) -> bool:
        """Whether there is any code to read."""
        return self.group.key not in NO_WORK and not chosen_letter(self.group.key)

    @property
    def state(self) -> str:
        return fingerprint(self.decision.number if self.decision else 0)


def failing_groups(visit: Visit) -> list[Failing]:
    """Biggest first, and those with code to read before the rest."""
    overview, given = visit.room.overview(), credits.credits_in_force(visit.records)
    found = []
    for group in overview.groups():
        if group.task not in overview.void:
            failing = Failing(group, [], given.get((group.task, group.key)))
            failing.members = _members(visit, failing)
            found.append(failing)
    return sorted(found, key=lambda failing: not failing.has_work)


def _members(visit: Visit, failing: Failing) -> list[Member]:
    members: dict[int, Member] = {}
    records, credit = visit.records, failing.credit
    for student in failing.group.students:
        summary = visit.room.summaries[student]
        attempt, mark = summary.attempt or 0, summary.marks.get(failing.group.task)
        member = members.setdefault(attempt, Member(attempt, [], mark, "open"))
        member.students.append(student)
        if mark and not mark.stale:
            is_credit = isinstance(records.numbered[mark.decision].action, Credit)
            member.standing = "credited" if is_credit else "own mark"
        elif credit and credits.is_taken_out(records[student], credit):
            member.standing = "taken out"
    return list(members.values())


def _find(groups: list[Failing], task: str) -> Failing | None:
    key = request.args.get("group", "")
    return next((each for each in groups if (each.group.task, each.group.key) == (task, key)), None)


def _url(visit: Visit, failing: Failing | None) -> str:
    if failing is None:
        return visit.url("groups.groups")
    return visit.url("groups.group", task=failing.group.task, group=failing.group.key)


def _following(groups: list[Failing], failing: Failing) -> Failing | None:
    later = groups[groups.index(failing) + 1 :]
    return next((each for each in later if each.open and each.has_work), None)


def _failed_task(visit: Visit, member: Member, name: str) -> TaskGrade:
    grade = grade_of(visit.records, visit.records[member.students[0]])
    return next(task for task in grade.tasks if task.name == name)


@routes.page("/code")
def groups(visit: Visit) -> str:
    return visit.render("groups.html", groups=failing_groups(visit))


@routes.page("/code/<task>")
def group(visit: Visit, task: str) -> str:
    everyone = failing_groups(visit)
    failing = _find(everyone, task) or abort(404, "Nobody's task fails in that way any more.")
    # Those who are still to be decided come first: they are the ones to look at.
    members = sorted(failing.members, key=lambda member: member.standing != "open")
    tasks = {member.attempt: _failed_task(visit, member, task) for member in members[:_MAX_READ]}
    example = tasks[members[0].attempt]
    codes = {attempt: failed.code for attempt, failed in tasks.items()}
    samples: dict[str, list[Member]] = {}
    for member in members[:_MAX_READ]:
        samples.setdefault(codes[member.attempt], []).append(member)
    example.code = ""  # it is among the samples
    texts = visit.records.edition.texts
    asked = question_html(example, texts, key=True) if example.kind == "question" else ""
    return visit.render(
        "group.html",
        failing=failing,
        members=members,
        example=example,
        diff=Markup(task_html(example, staff=True) + asked),
        samples=[pair for pair in samples.items() if pair[0]][:_MAX_SAMPLES],
        codes=codes,
        following=_url(visit, _following(everyone, failing)),
    )


@routes.action("/code/<task>/credit")
def credit(visit: Visit, task: str) -> Save:
    everyone, records = failing_groups(visit), visit.records
    failing, shown = _find(everyone, task), set(visit.integers("shown"))
    members = [m for m in failing.members if m.attempt in shown] if failing else []
    if failing is None or len(members) < len(shown):
        raise Stale("Some of this group have been graded again since you opened it")
    who = failing.decision.who if failing.decision else "Someone"
    visit.require_unchanged(failing.state, f"{who} has changed this group's credit meanwhile")
    students = [records[student] for member in members for student in member.students]
    without = shown - set(visit.integers("member"))
    given = credits.credit(
        records, task, failing.group.key, visit.number("points"), students, without
    )
    visit.decide([given], visit.text("comment"))
    worth = points(given.points, records.edition.points.items[task])
    summary = f"{worth} in {task} for {counted(len(given.members), 'submission')}"
    return Save(summary, _url(visit, _following(everyone, failing)))
