"""The result of grading one submission, as it is stored and as every door reads it.

Fields marked "staff" depend on what the student's code did with hidden inputs, or show those
inputs: students see them only if the instructor says so. Those marked "public" are safe at once.
The rest are safe once grades are published. Any text may come from the student: escape it.
"""

from typing import Literal

import msgspec

from heldout.values.diff import Diff

RESULT_FORMAT = 1

Status = Literal["graded", "unreadable", "error", "missing", "unmatched"]


class GroupResult(msgspec.Struct):
    behaviour: str
    score: float
    max_score: float
    passed: bool
    diff: Diff | None = None  # staff: the smallest failing case


class Check(msgspec.Struct):
    """Public: what the notebook's own check says, taken before any hidden input was sent."""

    passed: bool
    message: str = ""  # why the function could not be run at all, or the form of an answer
    diff: Diff | None = None
    hint: str = ""


class TaskResult(msgspec.Struct):
    name: str
    kind: Literal["function", "question"]
    score: float
    max_score: float
    passed: bool  # a voided task has its full score either way
    check: Check
    reason: str = ""  # why points were lost, in our words only
    mistake: str | None = None
    hint: str = ""
    group: str | None = None  # equal for students whose task fails in the same way
    groups: list[GroupResult] = []
    borrowed: list[str] = []  # failed functions that the reference stood in for
    code: str = ""  # public: the student's definition, kept only if the task failed
    void: bool = False


class WrittenResult(msgspec.Struct):
    name: str
    title: str
    max_score: float
    answer: str  # Markdown; empty if none was found
    status: Literal["awaiting marks"] = "awaiting marks"


class Result(msgspec.Struct, kw_only=True):
    format: int = RESULT_FORMAT
    assignment: str
    student: str
    name: str = ""
    status: Status
    reason: str | None = None  # public: for every status but "graded"
    score: float | None = None  # of the auto-graded part; None unless graded
    max_score: float
    tasks: list[TaskResult] = []
    written: list[WrittenResult] = []
    notes: list[str] = []  # public: such as a statement that failed while the code was loaded
    file: str = ""  # public: which file was graded
    sha256: str = ""  # of that file
    late: bool = False
    submitted_at: str | None = None
    tests_version: str = ""
    engine_version: str = ""
    inputs: str = ""  # a digest of all that a graded result depends on
