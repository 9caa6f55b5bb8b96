"""From verdicts to a task's points, diffs and diagnosis."""

from dataclasses import replace

from heldout.course.spec import Question
from heldout.course.suite import FrozenTask
from heldout.grading.attempt import Attempt
from heldout.grading.code import StudentCode
from heldout.grading.result import Check, GroupResult, TaskResult
from heldout.sandbox.limits import MEMORY_BYTES, TASK_SECONDS
from heldout.values.case import Verdict
from heldout.values.choice import choices_text, read_choice
from heldout.values.diff import Diff, make_diff, smallest_failure
from heldout.values.marks import mark, marks_digest, recognise

# A fixed vocabulary: students read these, so they may hold nothing that the code produced.
_CAUSES = {
    "out of time": f"It did not finish in {TASK_SECONDS:g} s; look for an endless loop.",
    "out of memory": f"It ran out of memory ({MEMORY_BYTES // 2**20} MB).",
    "over a limit": "It used too many threads, files or bytes of disk.",
    "crashed": "It crashed or exited instead of returning.",
    "garbled": "It interfered with the process that runs it.",
    "changed arguments": "It changed one of its arguments; work on a copy.",
    "not plain": "It returned something other than plain numbers, or far too many of them.",
    "raised": "It raised an error.",
    "none": "It returned None; printing a value does not return it.",
    "type": "It returned the wrong kind of value.",
    "shape": "It returned an array of the wrong shape.",
}


def earned(task: FrozenTask, attempt: Attempt) -> float:
    """The share of the task's weight that passed."""
    passed = (all(verdict.passed for verdict in verdicts) for verdicts in attempt.groups)
    weights = [group.weight for group in task.groups]
    return sum(weight for weight, ok in zip(weights, passed) if ok) / sum(weights)


def public_check(task: FrozenTask, attempt: Attempt, code: StudentCode) -> Check:
    diff = _diff(attempt.public, attempt.public, code)
    if diff is None:
        return Check(True)
    mistake = recognise([mark(verdict) for verdict in attempt.public], task.public_mistakes)
    return Check(False, "", diff, mistake.hint if mistake else "")


def score_task(task: FrozenTask, attempt: Attempt, check: Check, code: StudentCode) -> TaskResult:
    total = sum(group.weight for group in task.groups)
    groups, hidden = [], attempt.hidden
    for group, verdicts in zip(task.groups, attempt.groups):
        share, diff = round(task.points * group.weight / total, 2), _diff(verdicts, hidden, code)
        groups.append(GroupResult(group.behaviour, 0 if diff else share, share, not diff, diff))
    score = round(task.points * earned(task, attempt), 2)
    passed = all(group.passed for group in groups)
    result = TaskResult(task.name, "function", score, task.points, passed, check, groups=groups)
    if not passed:
        marks = attempt.marks
        mistake = recognise(marks, task.mistakes)
        result.mistake, result.hint = (mistake.name, mistake.hint) if mistake else (None, "")
        result.group = result.mistake or f"unknown-{marks_digest(marks)}"
        result.reason = _reason(groups, hidden, attempt.public)
    return result


def _diff(verdicts: list[Verdict], others: list[Verdict], code: StudentCode) -> Diff | None:
    failure = smallest_failure(verdicts)
    if failure is None:
        return None
    text, line = code.excerpt_at(failure.outcome.file, failure.outcome.line)
    return replace(make_diff(failure, others), code=text, line=line)


def _reason(groups: list[GroupResult], hidden: list[Verdict], public: list[Verdict]) -> str:
    kinds = {_kind(verdict) for verdict in public + hidden if not verdict.passed}
    cause = next((text for kind, text in _CAUSES.items() if kind in kinds), "")
    failed = "; ".join(group.behaviour for group in groups if not group.passed)
    return f"{cause} Not met: {failed}.".strip()


def _kind(verdict: Verdict) -> str:
    if not verdict.mismatches:
        return verdict.outcome.kind
    return "none" if verdict.outcome.value is None else verdict.mismatches[0].kind


def unrunnable(task: FrozenTask, group: str, reason: str) -> TaskResult:
    """The result for a function that is not there to be called."""
    check = Check(False, reason)
    return TaskResult(task.name, "function", 0, task.points, False, check, reason, group=group)


def score_question(question: Question, key: str, value: object, problem: str) -> TaskResult:
    """`problem` says what went wrong with the statement that should have set the answer."""
    letter = read_choice(value, question.choices)
    if letter is None:
        state = "is not answered" if value is None else "is not one letter"
        message = f"{question.name} {state}: set it to {choices_text(question.choices)}. {problem}"
        check, group = Check(False, message.strip()), "no answer"
    else:
        check, group = Check(True, f"Recorded ({letter})."), f"chose {letter}"
    passed = letter == key
    result = TaskResult(
        question.name, "question", question.points * passed, question.points, passed, check
    )
    if not passed:
        result.reason = f"({letter}) is not the right answer." if letter else check.message
        result.group = group
    return result
