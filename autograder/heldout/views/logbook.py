"""A student's attempts and decisions, in words."""

from heldout.gradebook import decisions as kinds
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Decision
from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.gradebook.standing import counted_attempt
from heldout.gradebook.stored import automatic_grade
from heldout.importers.model import Claim
from heldout.views.overview import how_many
from heldout.views.wording import standing


def attempt_rows(records: Records, record: Record) -> list[list[str]]:
    """Oldest first: its number, when it came, its score, its file, and whether it counts."""
    counts = counted_attempt(records, record)
    return [
        [
            str(attempt.number),
            _when(attempt),
            *_outcome(records, attempt),
            "counts" * (attempt is counts),
        ]
        for attempt in record.attempts
    ]


def _when(attempt: Attempt) -> str:
    handin = attempt.handin
    if handin.submitted_at:
        return f"handed in {handin.submitted_at}" + ", late" * handin.late
    when = f"imported {attempt.moment.isoformat()}" if attempt.submission else "an old result"
    return when + ", late" * handin.late


def _outcome(records: Records, attempt: Attempt) -> tuple[str, str]:
    if attempt.grading is None:
        return "not run yet", ""
    grade = automatic_grade(records.book, attempt.grading)
    return standing(grade), grade.file or grade.reason or ""


def decision_rows(records: Records, decisions: list[Decision]) -> list[list[str]]:
    """Oldest first: its number, what was decided, by whom, when and why."""
    return [
        [
            str(decision.number),
            describe(records, decision.action) + " (undone)" * bool(decision.undone_by),
            decision.who,
            decision.at,
            decision.reason,
        ]
        for decision in decisions
    ]


def describe(records: Records, action: kinds.Action) -> str:
    def who(*claims: Claim) -> str:
        return ", ".join(records.ids(claims))

    match action:
        case kinds.Adjust(item, points, ticks=ticks):
            if ticks and (rubric := records.rubric(item)):
                points = ticks.worth(rubric.lines, records.edition.points.items.get(item, points))
            return f"{item} is {points:g} for {', '.join(records.concerned(action))}"
        case kinds.Rubric(item, lines):
            worth = ", ".join(f"{line.points:g}" for line in lines) or "nothing"
            released = sum(line.released for line in lines)
            return f"the rubric of {item} has items worth {worth} ({released} released)"
        case kinds.Credit(task, group, points, members, without):
            taken_out = f", and not for {len(without)}" * bool(without)
            return f"{task} is {points:g} for {len(members)} in the group {group}{taken_out}"
        case kinds.Request(student, item):
            return f"{who(student)} asks for a regrade of {item}"
        case kinds.Reply(student, request, _, closes):
            return f"request {request} of {who(student)} is {'closed' if closes else 'answered'}"
        case kinds.Assign(attempts, students):
            return f"attempt {', '.join(map(str, attempts))} is the work of {who(*students)}"
        case kinds.Choose(student, attempt):
            return f"attempt {attempt} counts for {who(student)}"
        case kinds.Team(students):
            return f"{who(*students)} are a team"
        case kinds.Excuse(student):
            return f"{who(student)} is excused"
        case kinds.Drop(student):
            return f"{who(student)} is dropped"
        case kinds.Rename(student, new_id, name):
            return f"{student.id} is renamed {' '.join(filter(None, [new_id, name]))}"
        case kinds.Confirm(student, flags):
            return f"the grade of {who(student)} stands ({', '.join(flags)})"
        case kinds.Deadline(due, grace, percent):
            return (
                f"due {due}, with {how_many(grace, 'minute')} of grace and {percent:g}% off a day"
            )
        case kinds.Extend(student, due):
            return f"{who(student)} has until {due}"
        case kinds.Received(attempts, time):
            return f"attempt {attempts[0]} was handed in at {time}"
        case kinds.SlipDays(days):
            return f"each student has {how_many(days, 'slip day')} for the term"
        case kinds.ReleaseRepairs(shown, solutions):
            pieces = f", {'with' if solutions else 'without'} pieces of the reference"
            return f"students see their repairs{pieces}" if shown else "students see no repairs"
        case kinds.Undo(number):
            return f"decision {number} is undone"
