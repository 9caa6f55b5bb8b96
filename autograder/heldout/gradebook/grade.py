"""The types that make up a student's grade, as every view and adapter reads it.

Fields marked "staff" depend on what the student's code did with hidden inputs, or show those
inputs: students see them only if the instructor says so. Those marked "public" are safe at once.
The rest are safe once grades are published. Any text may come from the student: escape it.
"""

from typing import Literal

import msgspec

from heldout.grading.run import Check
from heldout.locales import ENGLISH
from heldout.messages import Translatable
from heldout.values.diff import Diff

RESULT_FORMAT = 2

TOTAL = "total"  # the item that stands for the whole assignment
# With one of these flags there is no total and no feedback, since they would rest on a guess.
HOLDING_FLAGS = (
    "changed",
    "disputed",
    "waiting",
    "untimed",
    "tie",
    "duplicate_file",
    "outdated",
    "error",
)

# The groups of a function that is still its stub, and of a question with no answer.
NO_WORK = ("not attempted", "no answer")

Status = Literal["graded", "unreadable", "error", "missing", "unmatched", "excused"]


def chosen_letter(group: str | None) -> str:
    """Return the wrong option that a failure group chose, or "" for any other kind of group."""
    return group.removeprefix("chose ") if group and group.startswith("chose ") else ""


class Criterion(msgspec.Struct):
    """A line of the rubric, and whether it applies to this answer."""

    text: str  # Markdown
    points: float
    applies: bool


class Mark(msgspec.Struct):
    """Points that a person gave."""

    points: float
    reason: str  # Markdown, which the student reads too
    by: str  # staff
    at: str  # ISO 8601
    stale: bool = False  # staff: the work or its maximum has changed since, so it does not count
    decision: int = 0  # staff: its number
    rubric: list[Criterion] = []  # the lines that staff have released
    unreleased: list[Criterion] = []  # staff: the other lines

    def rest(self, lines: list[Criterion]) -> float:
        """Return the mark's points less those of the rubric `lines` that apply."""
        return round(self.points - sum(line.points for line in lines if line.applies), 2)


class Lateness(msgspec.Struct):
    """How late a student's work was and what that cost, in an assignment with a deadline."""

    due: str  # this student's, with its zone
    days: int | None  # or parts of one; None until someone says when the work came
    penalty: float  # points taken off the total
    slip_used: int
    slip_left: int  # after this assignment
    slip_days: int  # for the whole term


class Flag(msgspec.Struct):
    """A reason why a person should look at a grade. It is for staff, and may name a classmate."""

    code: str
    text: Translatable


class GroupGrade(msgspec.Struct):
    """A student's score on one behaviour of a task."""

    behaviour: str
    score: float
    max_score: float
    passed: bool
    diff: Diff | None = None  # staff: the smallest failing case


class TaskRepair(msgspec.Struct):
    """A repair, which is a small change that makes a failing function right.

    Only staff see it until it is released. If `repaired` is None, no repair was found, and `lines`
    has the first line that goes wrong.
    """

    # Each line's sign and text: "-" removed, "+" added, "!" faulty, " " unchanged, "…" a gap.
    lines: list[tuple[str, str]]
    original: str  # the function with its helpers
    repaired: str | None = None  # the same, changed
    origin: Literal["none", "reference", "classmate"] = "none"  # whose code the change borrows
    group: str = ""  # equal for the same repair, whatever the student's names and layout
    title: str = ""  # of that group
    released: Literal["nothing", "place", "all"] = "nothing"  # "place" is without the new lines
    edits: int = 0  # how many places it changes

    @property
    def is_one_small_edit(self) -> bool:
        """Return whether the repair changes one place, and borrows nobody's code."""
        return self.edits == 1 and self.origin == "none"


class TaskGrade(msgspec.Struct):
    """A student's score on one function or question, with the reason and any mark."""

    name: str
    kind: Literal["function", "question"]
    score: float
    max_score: float
    passed: bool  # a voided task has its full score either way
    check: Check
    reason: Translatable = ""  # why points were lost, in our words only
    mistake: str | None = None
    hint: str = ""
    group: str | None = None  # equal for students whose task fails in the same way
    groups: list[GroupGrade] = []
    borrowed: list[str] = []  # the functions that the reference stood in for
    code: Translatable = ""  # public: the student's definition, kept only if the task failed
    void: bool = False
    mark: Mark | None = None  # counts towards the total in place of `score`
    comment: str = ""  # Markdown, from a marker who gave no points with it
    repair: TaskRepair | None = None  # once `heldout explain` has run

    @property
    def listed_group(self) -> str | None:
        """Return the failure group that staff see: by known mistake, else repair, else outputs."""
        if self.repair and self.repair.group and not self.mistake:
            return self.repair.group
        return self.group

    @property
    def group_title(self) -> str:
        """Return the failure group's title: the known mistake, the repair, or what was seen."""
        if self.mistake:
            return self.mistake.replace("_", " ")
        if self.repair and self.repair.group:
            return self.repair.title
        diff = next((group.diff for group in self.groups if group.diff), None)
        if diff is None:
            letter = chosen_letter(self.group)
            return f"chose ({letter})" if letter else self.group or ""
        if diff.kind == "forbidden":
            return diff.message
        return f"no known mistake: {diff.pattern or diff.message}"[:100]


class WrittenGrade(msgspec.Struct):
    """A student's written answer, and any mark for it."""

    name: str
    title: str
    max_score: float
    answer: str  # Markdown; empty if none was found
    status: Literal["awaiting marks", "marked"] = "awaiting marks"
    mark: Mark | None = None
    comment: str = ""  # as for a task
    digest: str = ""  # staff: it differs whenever a marker would see another answer


class Grade(msgspec.Struct, kw_only=True):
    """A student's score, marks, total and flags for one assignment."""

    format: int = RESULT_FORMAT
    assignment: str
    student: str
    name: str = ""
    status: Status
    reason: Translatable | None = None  # public: for every status but "graded"
    score: float | None = None  # of the auto-graded part; None unless graded
    max_score: float
    total: float | None = None  # with marks and any penalty; None while one is awaited
    max_total: float = 0
    mark: Mark | None = None  # a person set the total itself
    lateness: Lateness | None = None
    flags: list[Flag] = []
    replies: list[tuple[str, str]] = []  # to regrade requests: the item, and Markdown
    tasks: list[TaskGrade] = []
    written: list[WrittenGrade] = []
    notes: list[Translatable] = []  # public: such as a statement that failed during loading
    file: str = ""  # public: which file was graded
    sha256: str = ""  # of that file
    language: str = ENGLISH  # of that file, and so of the feedback; "" if none could be read
    attempt: int | None = None  # its number in the gradebook
    late: bool = False
    submitted_at: str | None = None
    tests_version: str = ""
    engine_version: str = ""
    environment: str = ""  # the versions of Python and numpy
    inputs: str = ""  # a digest of all that a graded result depends on

    @property
    def failed_functions(self) -> list[TaskGrade]:
        """Return the failed functions, except voided ones, whose tests can't be trusted."""
        return [t for t in self.tasks if t.kind == "function" and not t.passed and not t.void]

    @property
    def explained_tasks(self) -> list[TaskGrade]:
        """Return the tasks that a page explains: those that failed, or have a mark or comment."""
        return [task for task in self.tasks if task.mark or task.comment or not task.passed]

    def marks(self) -> dict[str, Mark]:
        """Return every mark that people have given, by item."""
        found = {task.name: task.mark for task in self.tasks}
        found |= {item.name: item.mark for item in self.written} | {TOTAL: self.mark}
        return {item: mark for item, mark in found.items() if mark}

    @property
    def final_mark(self) -> Mark | None:
        """Return the mark by which a person set the total itself, unless it is stale."""
        return self.mark if self.mark and not self.mark.stale else None

    @property
    def holding_flag(self) -> str:
        """Return the code of a flag that keeps the student from having a total, or ""."""
        return next((flag.code for flag in self.flags if flag.code in HOLDING_FLAGS), "")

    @property
    def withheld(self) -> str:
        """Return why the student may be sent no feedback, as a status or a flag's code, or ""."""
        # The reason for a missing or unmatched submission may name classmates.
        return self.holding_flag if self.status in ("graded", "unreadable") else self.status
