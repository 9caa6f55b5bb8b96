"""The pages for failure groups, where one decision covers everyone whose task fails alike."""

from dataclasses import dataclass

from flask import abort, request
from markupsafe import Markup

from heldout.gradebook import credits, deciding
from heldout.gradebook.decisions import Credit, CreditSlips, ReleaseRepairs
from heldout.gradebook.grade import NO_WORK, TaskGrade, chosen_letter
from heldout.gradebook.slips import credit_for, find_slips
from heldout.gradebook.stored_decisions import Decision, actions
from heldout.gradebook.summaries import GivenMark
from heldout.text import how_many
from heldout.views.class_view import ClassView
from heldout.views.fragments import question_html, task_html
from heldout.views.overview import FailureGroup
from heldout.views.repairs import repair_html
from heldout.views.wording import points
from heldout.web.visit import Routes, Save, StaleForm, Visit, form_state

routes = Routes("groups")

_MAX_SAMPLES = 3  # how many versions of the code are shown side by side
_MAX_READ = 100  # members whose code the page has; the others have a link to their notebook
_RELEASES = {
    "nothing": ReleaseRepairs(False),
    "edits": ReleaseRepairs(True),
    "solutions": ReleaseRepairs(True, solutions=True),
}


@dataclass
class GroupMember:
    """One attempt in a failure group, with its owners and what has been decided about it."""

    attempt: int
    students: list[str]  # several for a team
    mark: GivenMark | None
    membership: credits.Membership


@dataclass
class GroupStatus:
    """A failure group, with what has been decided about it."""

    group: FailureGroup
    members: list[GroupMember]
    decision: Decision | None  # of its credit, or else of the latest that a member has

    @property
    def credit(self) -> Credit | None:
        """Return the credit that `decision` gave, or None."""
        action = self.decision.action if self.decision else None
        return action if isinstance(action, Credit) else None

    @property
    def undecided(self) -> int:
        """Return how many members nothing has been decided about."""
        return sum(member.membership == "open" for member in self.members)

    @property
    def has_work(self) -> bool:
        """Return whether the group has any code to read."""
        return self.group.key not in NO_WORK and not chosen_letter(self.group.key)

    @property
    def state(self) -> str:
        """Return a fingerprint of the credit, by which a form notices that it has changed."""
        return form_state(self.decision.number if self.decision else 0)


def failing_groups(visit: Visit) -> list[GroupStatus]:
    """Return the failure groups, biggest first, and those with code to read before the rest."""
    overview, given = visit.classroom.overview(), credits.credits_in_force(visit.records)
    found = []
    for group in overview.groups():
        if group.task not in overview.void:
            members = _members(visit, group)
            others = [m.mark.decision for m in members if m.mark and m.membership == "other credit"]
            latest = visit.records.numbered.get(max(others, default=0))
            found.append(GroupStatus(group, members, given.get((group.task, group.key), latest)))
    return sorted(found, key=lambda failing: not failing.has_work)


def _members(visit: Visit, group: FailureGroup) -> list[GroupMember]:
    """Return a member for each attempt in a failure group, so that a team appears once."""
    members: dict[int, GroupMember] = {}
    records = visit.records
    for student in group.students:
        summary = visit.classroom.summaries[student]
        attempt, mark = summary.attempt or 0, summary.marks.get(group.task)
        member = members.setdefault(attempt, GroupMember(attempt, [], mark, "open"))
        member.students.append(student)
        membership = credits.membership(records, summary, group.task)
        if membership != "open":
            member.membership, member.mark = membership, mark
    return list(members.values())


def _requested_group(groups: list[GroupStatus], task: str) -> GroupStatus | None:
    """Return the group of `task` that the request's `group` parameter names, or None."""
    key = request.args.get("group", "")
    return next((each for each in groups if (each.group.task, each.group.key) == (task, key)), None)


def _group_url(visit: Visit, failing: GroupStatus | None) -> str:
    """Return the address of a group's page, or of the list of groups if `failing` is None."""
    if failing is None:
        return visit.url("groups.groups")
    return visit.url("groups.group", task=failing.group.task, group=failing.group.key)


def _next_open_group(groups: list[GroupStatus], failing: GroupStatus) -> GroupStatus | None:
    """Return the next group that has code to read and members still to be decided."""
    later = groups[groups.index(failing) + 1 :]
    return next((each for each in later if each.undecided and each.has_work), None)


def _failed_task(visit: Visit, member: GroupMember, name: str) -> TaskGrade:
    """Return a member's grade for the task `name`."""
    grade = visit.records.grade(visit.records[member.students[0]])
    return next(task for task in grade.tasks if task.name == name)


@routes.page("/code")
def groups(visit: Visit) -> str:
    """Show the list of failure groups."""
    found = {(each.group.task, each.group.key): each for each in failing_groups(visit)}
    return visit.render(
        "groups.html", view=class_view(visit), groups=found, state=_release_state(visit)
    )


def class_view(visit: Visit) -> ClassView:
    """Return the class as the report draws it, with links into the app."""
    return ClassView(
        visit.classroom.overview(),
        visit.records.edition.texts,
        student_link=lambda student: visit.url("students.student", student=student, queue=1),
        group_link=lambda group: visit.url("groups.group", task=group.task, group=group.key),
        task_link=lambda _: visit.url("groups.groups"),
    )


def _release_state(visit: Visit) -> str:
    """Return a fingerprint of how much of their repairs students now see."""
    return form_state(visit.records.release)


@routes.action("/repairs")
def release(visit: Visit) -> Save:
    """Record how much of their repairs students see."""
    visit.require_unchanged(_release_state(visit), "What students see has been changed meanwhile")
    action = _RELEASES.get(visit.text("students_see")) or abort(400, "Choose what they see.")
    visit.decide([deciding.release_repairs(visit.records, action)], "Chosen in the app.")
    return Save("", visit.url("groups.groups"))


@routes.page("/slips")
def slips(visit: Visit) -> str:
    """Show the functions that one small edit makes right, and any credit for them."""
    found, given = find_slips(visit.records), actions(visit.records.decisions, CreditSlips)
    last = given[-1][0] if given else None
    return visit.render("slips.html", slips=found, given=last, state=form_state(found))


@routes.action("/slips/credit")
def credit_slips(visit: Visit) -> Save:
    """Give a share of the lost points to every slip that the page listed."""
    found = find_slips(visit.records)
    visit.require_unchanged(form_state(found), "This list has changed since you opened it")
    visit.decide([credit_for(found, visit.number("percent"))], visit.text("comment"))
    return Save("", visit.url("groups.slips"))


@routes.page("/code/<task>")
def group(visit: Visit, task: str) -> str:
    """Show one failure group, with samples of its code and the form for giving credit."""
    everyone = failing_groups(visit)
    failing = _requested_group(everyone, task) or abort(
        404, "Nobody's task fails in that way any more."
    )
    # Those who are still to be decided come first: they are the ones to look at.
    members = sorted(failing.members, key=lambda member: member.membership != "open")
    tasks = {member.attempt: _failed_task(visit, member, task) for member in members[:_MAX_READ]}
    example = tasks[members[0].attempt]
    codes = {attempt: failed.code for attempt, failed in tasks.items()}
    scores = [visit.classroom.summaries[member.students[0]].scores[task] for member in members]
    samples: dict[str, list[GroupMember]] = {}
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
        repairs={attempt: repair_html(failed, staff=True) for attempt, failed in tasks.items()},
        lowest=min(scores),
        highest=max(scores),
        following=_group_url(visit, _next_open_group(everyone, failing)),
    )


@routes.action("/code/<task>/credit")
def credit(visit: Visit, task: str) -> Save:
    """Give points to the ticked members of a failure group, and go on to the next group."""
    everyone, records = failing_groups(visit), visit.records
    failing, shown = _requested_group(everyone, task), set(visit.integers("shown"))
    members = [m for m in failing.members if m.attempt in shown] if failing else []
    if failing is None or len(members) < len(shown):
        raise StaleForm(
            "Some of this group have been graded again or regrouped since you opened it"
        )
    who = failing.decision.who if failing.decision else "Someone"
    visit.require_unchanged(failing.state, f"{who} has changed this group's credit meanwhile")
    students = [records[student] for member in members for student in member.students]
    without = shown - set(visit.integers("member"))
    given = credits.credit(
        records, task, failing.group.key, visit.number("points"), students, without
    )
    visit.decide([given], visit.text("comment"))
    worth = points(given.points, records.edition.points.items[task])
    summary = f"{worth} in {task} for {how_many(len(given.members), 'submission')}"
    return Save(summary, _group_url(visit, _next_open_group(everyone, failing)))
