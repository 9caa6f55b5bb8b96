"""Declaring each kind of decision. `stored_decisions.py` reads them back from the gradebook.

To add a kind, declare it here with its scope and its description. Then give it its effect, in
`totals.py` or a module that it calls, and a command or a form that makes it. Students are named by
their keys in the table `students`, which never change.
"""

from collections.abc import Hashable, Sequence
from typing import Literal

import msgspec

from heldout.gradebook.times import Time
from heldout.students.person import Identifier, Person
from heldout.text import how_many, join_first_few

# Whose grades a decision can move: those of the students whom it concerns and their teammates,
# those of anyone in its assignment, or those of anyone in any assignment.
Scope = Literal["students", "assignment", "term"]


class Action(msgspec.Struct, frozen=True):
    """What a decision says. Each kind of decision is a subclass."""

    def scope(self) -> Scope:
        """Return whose grades this action can move: see `Scope`."""
        return "assignment"

    def named(self) -> tuple[int, ...]:
        """Return the keys of the students whom this action names."""
        return ()

    def attempt_numbers(self) -> tuple[int, ...]:
        """Return the attempts that this action is about. It concerns whoever owns them."""
        return ()

    def subject(self) -> Hashable:
        """Return a key for what this action sets, or None if no later decision can replace it.

        A later action of the same kind with an equal key replaces this one.
        """
        return None

    def outlasts_undo(self) -> bool:
        """Return whether this action holds once its change is undone, as later ones rest on it."""
        return False

    def describe(self, who: Sequence[str]) -> str:
        """Return a line for the log. `who` has the ids of the students whom it concerns."""
        raise NotImplementedError


class _AboutStudent(Action, frozen=True):
    """The base of the actions that are about one student."""

    student: int

    def scope(self) -> Scope:
        return "students"

    def named(self) -> tuple[int, ...]:
        return (self.student,)


# Who is in the class, what they handed in, and what it is graded with.


class Enrol(Action, tag="enrol", frozen=True):
    """What a roster says about students, or what a download adds to that."""

    assignment: str  # in which a worksheet's numbers and teams hold
    people: dict[int, Person]
    taken: dict[int, tuple[Identifier, ...]] = {}  # ids that now go to someone else
    roster: str = ""  # the file's name
    sha256: str = ""  # of its bytes, which are kept

    def scope(self) -> Scope:
        return "term"

    def describe(self, who: Sequence[str]) -> str:
        return (
            self.roster
            and f"the roster {self.roster} lists {how_many(len(self.people), 'student')}"
        )


class Merge(Action, tag="merge", frozen=True):
    """A decision that a row of the class, with its work and decisions, is a student or a team."""

    row: int
    into: tuple[int, ...]
    for_term: bool

    def scope(self) -> Scope:
        return "term" if self.for_term else "assignment"

    def named(self) -> tuple[int, ...]:
        return self.row, *self.into

    def describe(self, who: Sequence[str]) -> str:
        return "" if len(set(who)) == 1 else f"{who[0]} is {', '.join(who[1:])}"


class Rename(_AboutStudent, tag="rename", frozen=True):
    """A decision that changes a student's id, name or both. An empty field stays as it was."""

    id: str = ""
    name: str = ""

    def scope(self) -> Scope:
        return "term"

    def describe(self, who: Sequence[str]) -> str:
        return f"{who[0]} is renamed {' '.join(filter(None, [self.id, self.name]))}"


class Drop(_AboutStudent, tag="drop", frozen=True):
    """A decision that takes a student out of the whole term. Their work is kept."""

    def scope(self) -> Scope:
        return "term"

    def describe(self, who: Sequence[str]) -> str:
        return f"{who[0]} is dropped"


class Import(Action, tag="import", frozen=True):
    """The attempts that came with one command, known ones included, and whose each one is."""

    owners: dict[int, tuple[int, ...]]
    source: str = ""  # the paths that were given

    def describe(self, who: Sequence[str]) -> str:
        if not self.owners:
            return "the assignment is started"
        return f"{how_many(len(self.owners), 'attempt')} came" + f" from {self.source}" * bool(
            self.source
        )


class Assign(Action, tag="assign", frozen=True):
    """A decision that says who owns some attempts, whatever their files are called."""

    attempts: tuple[int, ...]
    students: tuple[int, ...]  # none, for a folder that has since been imported student by student

    def named(self) -> tuple[int, ...]:
        return self.students

    def describe(self, who: Sequence[str]) -> str:
        owners = ", ".join(who) or "no one student"
        return f"attempt {', '.join(map(str, self.attempts))} is the work of {owners}"


class Team(Action, tag="team", frozen=True):
    """A team. What any of these students hands in counts for them all, and for their teammates."""

    students: tuple[int, ...]

    def named(self) -> tuple[int, ...]:
        return self.students

    def describe(self, who: Sequence[str]) -> str:
        return f"{', '.join(who)} are a team"


class UseEdition(Action, tag="edition", frozen=True):
    """The edition that the assignment is graded with, and the course copy it was made from."""

    edition: int
    course: int | None  # None if the gradebook has no copy
    is_first: bool

    def subject(self) -> Hashable:
        return ()

    def outlasts_undo(self) -> bool:
        return self.is_first

    def describe(self, who: Sequence[str]) -> str:
        return "" if self.is_first else "the assignment is taken as the course has it now"


class Regrade(Action, tag="regrade", frozen=True):
    """A record that graded work was graded again. The new gradings name this decision's change."""

    def subject(self) -> Hashable:
        return ()

    def describe(self, who: Sequence[str]) -> str:
        return "work is graded again"


class Export(Action, tag="export", frozen=True):
    """A record of each student's total when it was exported: see `Summary.outcome`."""

    outcomes: dict[int, float | str]
    file: str
    is_terms_sheet: bool = False

    def describe(self, who: Sequence[str]) -> str:
        return f"{how_many(len(self.outcomes), 'total')} went into {self.file}"


# Marks.


class Basis(msgspec.Struct, frozen=True, array_like=True):
    """What a mark was given for. The mark holds only for as long as all of this does."""

    work: str  # a digest of the answer, the function or the whole file; empty if there was none
    automatic: float | None  # what the grader gave
    out_of: float


class RubricLine(msgspec.Struct, frozen=True):
    """One item of a rubric."""

    number: int  # how marks name it, wherever it stands and however it is reworded
    points: float
    text: str  # Markdown
    released: bool = False  # students may read it


class Ticks(msgspec.Struct, frozen=True):
    """A mark by rubric: the numbers of the lines that apply, and any points besides."""

    lines: tuple[int, ...]
    extra: float = 0

    def worth(self, rubric: tuple[RubricLine, ...], most: float) -> float:
        """Return the points of the ticked lines and the extra, kept between 0 and `most`."""
        points = sum(line.points for line in rubric if line.number in self.lines) + self.extra
        return round(min(max(0.0, points), most), 2)


class Adjust(Action, tag="adjust", frozen=True):
    """A mark for an item. It goes with the attempt, to every owner unless `student` is set."""

    item: str
    points: float | None  # None removes the item's marks
    basis: Basis
    attempt: int | None  # None if there was no work
    student: int | None = None
    ticks: Ticks | None = None  # if given, `points` is only what they came to at the time
    comment: str | None = None  # what the student reads, if not the change's reason
    source: str = ""  # the platform in which the mark was given, if not heldout

    def scope(self) -> Scope:
        return "students"

    def named(self) -> tuple[int, ...]:
        return (self.student,) if self.student else ()

    def attempt_numbers(self) -> tuple[int, ...]:
        return (self.attempt,) if self.attempt else ()

    def subject(self) -> Hashable:
        return self.item, self.attempt, self.student

    def describe(self, who: Sequence[str]) -> str:
        given = "has no mark" if self.points is None else f"is {self.points:g}"
        return f"{self.item} {given} for {', '.join(who)}"


class _AboutItem(Action, frozen=True):
    """The base of the actions that are about one item of one attempt."""

    item: str
    attempt: int

    def scope(self) -> Scope:
        return "students"

    def attempt_numbers(self) -> tuple[int, ...]:
        return (self.attempt,)

    def subject(self) -> Hashable:
        return self.item, self.attempt


class Comment(_AboutItem, tag="comment", frozen=True):
    """Words for the student about an item, which give it no points."""

    text: str  # Markdown; empty to remove the comment

    def describe(self, who: Sequence[str]) -> str:
        return f"{self.item} has a comment for {', '.join(who)}" if self.text else ""


class Dispute(_AboutItem, tag="dispute", frozen=True):
    """A platform's conflicting mark. There is no total until a person marks again or confirms."""

    why: str

    def describe(self, who: Sequence[str]) -> str:
        return f"{', '.join(who)}: {self.why}"


class Rubric(Action, tag="rubric", frozen=True):
    """The whole rubric of a written item, in place of any earlier one."""

    item: str
    lines: tuple[RubricLine, ...]
    authors: tuple[RubricLine, ...]  # what solutions/ said at the time
    is_first: bool = False  # the author's, copied in so that marks can name its lines

    def subject(self) -> Hashable:
        return self.item

    def outlasts_undo(self) -> bool:
        return self.is_first

    def describe(self, who: Sequence[str]) -> str:
        worth = ", ".join(f"{line.points:g}" for line in self.lines) or "nothing"
        released = sum(line.released for line in self.lines)
        said = f"the rubric of {self.item} has items worth {worth} ({released} released)"
        return "" if self.is_first else said


class Credit(Action, tag="credit", frozen=True):
    """Points for a group whose task fails alike, in place of any earlier credit for it."""

    task: str
    group: str
    title: str  # the group's, as staff saw it
    points: float
    members: dict[int, Basis]  # by attempt
    without: tuple[int, ...] = ()  # attempts that were taken out

    def scope(self) -> Scope:
        return "students"

    def attempt_numbers(self) -> tuple[int, ...]:
        return *self.members, *self.without

    def subject(self) -> Hashable:
        return self.task, self.group

    def describe(self, who: Sequence[str]) -> str:
        given = (
            f"{self.task} earns {self.points:g} for {len(self.members)} of the attempts "
            f"in the group {self.title!r}"
        )
        return given + f", and not for {len(self.without)}" * bool(self.without)


class CreditSlips(Action, tag="credit slips", frozen=True):
    """A share of the lost points, for functions that one small edit makes right."""

    percent: float
    members: dict[str, dict[int, Basis]]  # by task, and then by attempt

    def scope(self) -> Scope:
        return "students"

    def attempt_numbers(self) -> tuple[int, ...]:
        return tuple({number: None for attempts in self.members.values() for number in attempts})

    def subject(self) -> Hashable:
        return ()

    def describe(self, who: Sequence[str]) -> str:
        functions = how_many(sum(map(len, self.members.values())), "function")
        return f"{self.percent:g}% of the lost points go to {functions} with one slip"

    def points(self, basis: Basis) -> float:
        """Return what a member's task is worth with this credit."""
        automatic = basis.automatic or 0
        return round(automatic + (basis.out_of - automatic) * self.percent / 100, 2)


class Request(_AboutStudent, tag="request", frozen=True):
    """A student's request for a regrade. The change's reason is what they asked."""

    item: str

    def describe(self, who: Sequence[str]) -> str:
        return f"{who[0]} asks for a regrade of {self.item}"


class Reply(_AboutStudent, tag="reply", frozen=True):
    """An answer to a regrade request, which may also close it."""

    request: int  # the number of its decision
    text: str  # Markdown, which the student reads
    closes: bool

    def describe(self, who: Sequence[str]) -> str:
        return f"the request of {who[0]} is {'closed' if self.closes else 'answered'}"


class ReleaseRepairs(Action, tag="release repairs", frozen=True):
    """Whether each student's feedback has their own repairs, those found later included."""

    shown: bool
    solutions: bool = False  # also what a repair borrows from the reference and the alternatives

    def subject(self) -> Hashable:
        return ()

    def describe(self, who: Sequence[str]) -> str:
        pieces = f"{'with' if self.solutions else 'without'} pieces of the reference"
        return f"students see their repairs, {pieces}" if self.shown else "students see no repairs"


# Settling what needs a person.


class Choose(Action, tag="choose", frozen=True):
    """A decision that this attempt counts, for everyone who owns it."""

    attempt: int

    def scope(self) -> Scope:
        return "students"

    def attempt_numbers(self) -> tuple[int, ...]:
        return (self.attempt,)

    def describe(self, who: Sequence[str]) -> str:
        return f"attempt {self.attempt} counts for {', '.join(who)}"


class Excuse(_AboutStudent, tag="excuse", frozen=True):
    """A decision that excuses a student from the assignment."""

    def describe(self, who: Sequence[str]) -> str:
        return f"{who[0]} is excused"


class Hold(_AboutStudent, tag="hold", frozen=True):
    """A hold on a student's total, until a person confirms the flag `changed`, which says why."""

    why: str

    def describe(self, who: Sequence[str]) -> str:
        return ""


class Collected(_AboutStudent, tag="collected", frozen=True):
    """Whether a platform has files of the student's that the gradebook has yet to take in."""

    advice: str  # how to take them in; empty once there are none

    def describe(self, who: Sequence[str]) -> str:
        return f"{who[0]} has {'new files' if self.advice else 'no more files waiting'}"


class Confirm(_AboutStudent, tag="confirm", frozen=True):
    """A record that a person has looked at these flags, and that the grade stands."""

    flags: tuple[str, ...]

    def describe(self, who: Sequence[str]) -> str:
        return f"the grade of {who[0]} stands ({', '.join(self.flags)})"


# Time.


class TimeZone(Action, tag="time zone", frozen=True):
    """The zone of times that name none: those typed from now on, and those in any download."""

    zone: str

    def scope(self) -> Scope:
        return "term"

    def subject(self) -> Hashable:
        return ()

    def describe(self, who: Sequence[str]) -> str:
        return f"the term's time zone is {self.zone}"


class Deadline(Action, tag="deadline", frozen=True):
    """An assignment's due time, grace period and late penalty."""

    due: Time
    grace: int  # minutes
    percent: float  # of the assignment's points, for each day or part of one

    def subject(self) -> Hashable:
        return ()

    def describe(self, who: Sequence[str]) -> str:
        grace = how_many(self.grace, "minute")
        return f"due {self.due}, with {grace} of grace and {self.percent:g}% off a day"


class NoDeadline(Action, tag="no deadline", frozen=True):
    """A decision that removes the assignment's deadline."""

    def describe(self, who: Sequence[str]) -> str:
        return "there is no deadline"


class Extend(_AboutStudent, tag="extend", frozen=True):
    """One student's own deadline."""

    due: Time | None  # None takes an extension away

    def subject(self) -> Hashable:
        return self.student

    def describe(self, who: Sequence[str]) -> str:
        return f"{who[0]} has until {self.due or 'the deadline'}"


class Penalty(_AboutStudent, tag="penalty", frozen=True):
    """What a platform's own rule takes off a late attempt, where the deadline takes nothing."""

    attempt: int
    points: float | None  # None if it is no longer late
    # The rule was asked about these points and this due date, and is asked again if they change.
    earned: float
    due: Time | None

    def describe(self, who: Sequence[str]) -> str:
        return f"being late costs {who[0]} {self.points or 0:g}"


class Received(Action, tag="received", frozen=True):
    """When an attempt, and its copies, were handed in."""

    attempts: tuple[int, ...]
    time: Time
    from_older_sheet: bool = False  # one that came before the work did, so a newer one corrects it

    def attempt_numbers(self) -> tuple[int, ...]:
        return self.attempts

    def subject(self) -> Hashable:
        return self.attempts

    def describe(self, who: Sequence[str]) -> str:
        return f"attempt {self.attempts[0]}, by {join_first_few(who)}, was handed in at {self.time}"


class SlipDays(Action, tag="slip days", frozen=True):
    """Days of free lateness that each student has for the whole term."""

    days: int

    def scope(self) -> Scope:
        return "term"

    def subject(self) -> Hashable:
        return ()

    def describe(self, who: Sequence[str]) -> str:
        return f"each student has {how_many(self.days, 'slip day')} for the term"
