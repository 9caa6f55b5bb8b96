"""Turning a run's outcomes into points, before any person's decision."""

import hashlib
import math
from functools import cache

import msgspec

from heldout.course.points import Points, TaskPoints
from heldout.course.spec import Question
from heldout.gradebook.grade import Grade, GroupGrade, Status, TaskGrade, WrittenGrade
from heldout.grading.reading import Reading
from heldout.grading.run import GroupRun, QuestionRun, Run, TaskRun
from heldout.messages import authored, clauses, say, sentences
from heldout.runner.limits import MEMORY_BYTES, TASK_SECONDS
from heldout.supported.needs import Limits
from heldout.values.case import SHARES
from heldout.values.patterns import NEAR_MISS


@cache
def _cause_messages(seconds: float, megabytes: int) -> dict[str, str]:
    """Return the sentence for students about each cause of failure, given the task's limits.

    The wording is fixed, so that it can hold nothing that the student's code produced.
    """
    return {
        "out of time": say(
            "It did not finish in {seconds:g} s; look for an endless loop.", seconds=seconds
        ),
        "out of memory": say("It ran out of memory ({megabytes} MB).", megabytes=megabytes),
        "over a limit": say("It used too many threads, files or bytes of disk."),
        "crashed": say("It crashed or exited instead of returning."),
        "garbled": say("It interfered with the process that runs it."),
        "changed arguments": say("It changed one of its arguments; work on a copy."),
        "forbidden": say("It uses a name that this task does not allow."),
        "not plain": say("It returned something other than plain data, or far too much of it."),
        "not reached": say("The time for grading ran out before it had finished."),
        "raised": say("It raised an error."),
        "none": say("It returned None; printing a value does not return it."),
        "type": say("It returned the wrong kind of value."),
        "shape": say("It returned an array of the wrong shape."),
        "near miss": NEAR_MISS,
    }


def ungraded(points: Points, status: Status, reason: str | None) -> Grade:
    """Return a Grade with this status and reason, and with no score or student yet."""
    return Grade(
        assignment=points.assignment,
        student="",
        status=status,
        reason=reason,
        max_score=sum(points.automatic.values()),
        max_total=points.max_total,
        tests_version=points.version,
        language="",
    )


def is_blank(run: Run) -> bool:
    """Return whether no function was attempted and no question answered."""
    untouched = all(task.group == "not attempted" for task in run.tasks)
    return run.status == "graded" and untouched and not any(q.letter for q in run.questions)


def score(points: Points, reading: Reading, run: Run | None) -> Grade:
    """Return the automatic grade for a reading and its run, with no student filled in.

    `run` is None if the reading found no work.
    """
    if run is None:
        return ungraded(
            points, "error" if reading.status == "error" else "unreadable", reading.reason
        )
    grade = ungraded(points, run.status, run.reason)
    grade.file, grade.sha256, grade.engine_version = reading.file, reading.sha256, run.engine
    grade.environment, grade.notes = run.environment, reading.notes + run.notes
    grade.language = reading.language
    if run.status != "graded":
        return grade
    grade.tasks = [
        _score_task(task_points, task, points.limits)
        for task_points, task in zip(points.tasks, run.tasks)
    ]
    grade.tasks += [
        _score_question(question, points.keys[question.name], answer)
        for question, answer in zip(points.questions, run.questions)
    ]
    grade.score = round(sum(task.score for task in grade.tasks), 2)
    inputs = " ".join([reading.sha256, reading.code, points.version, run.engine])
    grade.inputs = hashlib.sha256(inputs.encode()).hexdigest()[:12]
    answers = {answer.name: (answer.text, answer.digest) for answer in reading.written}
    for item in points.written:
        text, digest = answers.get(item.name, ("", ""))
        grade.written.append(WrittenGrade(item.name, item.title, item.points, text, digest=digest))
    return grade


def _score_task(task_points: TaskPoints, run: TaskRun, limits: Limits) -> TaskGrade:
    """Return a function's score, with the reason and any hint if it failed."""
    groups = _score_groups(task_points, run)
    score = (
        task_points.points if task_points.void else round(sum(group.score for group in groups), 2)
    )
    hint = task_points.hints.get(run.public_mistake, run.check.hint)
    check = msgspec.structs.replace(run.check, hint=hint)
    task = TaskGrade(run.name, "function", score, task_points.points, run.passed, check)
    task.groups, task.borrowed, task.void = groups, run.borrowed, task_points.void
    if not task.passed:
        seconds = limits.task_seconds or TASK_SECONDS
        cause = _cause_messages(seconds, limits.memory_mb or MEMORY_BYTES // 2**20).get(
            run.cause, ""
        )
        task.reason = sentences([cause, *_shortfalls(task_points, run), run.detail])
        task.mistake, task.hint = run.mistake, task_points.hints.get(run.mistake or "", "")
        task.group, task.code = run.group, run.code
    return task


def _shortfalls(task_points: TaskPoints, run: TaskRun) -> list[str]:
    """Return sentences that tell the student which behaviours lost points. Some may be empty."""
    if run.public_failure:
        return [say("It fails a public case, and that costs points of its smallest hidden group.")]
    short = [(group, ran) for group, ran in zip(task_points.groups, run.groups) if ran.share < 1]
    # A mistake that fails ordinary cases fails the corners too, and naming those would mislead.
    least = min((ran.share for group, ran in short if not group.is_corner), default=1)
    named = [(group, ran) for group, ran in short if not group.is_corner or ran.share < least]

    def behaviours(kind: str) -> str:
        """List the behaviours that fell short in this way."""
        groups = (g for g, ran in named if kind == ("parts" if ran.by_parts else ran.outcome))
        return clauses(authored(group.behaviour.rstrip(".")) for group in groups)

    halved, partly, failed = map(behaviours, ("wrong form", "parts", "failed"))
    return [
        halved
        and say(
            "Right numbers in the wrong form earn {share:.0%} of: {behaviours}.",
            share=SHARES["wrong form"],
            behaviours=halved,
        ),
        partly
        and say(
            "Only some of its results are right, and each earns its share of: {behaviours}.",
            behaviours=partly,
        ),
        failed and say("Not met: {behaviours}.", behaviours=failed),
    ]


def _outcomes_to_score(task_points: TaskPoints, run: TaskRun) -> list[GroupRun]:
    """Return each group's outcome. A failure of public cases alone falls on the smallest group."""
    groups = list(run.groups)
    if run.public_failure:
        weights = [group.weight or math.inf for group in task_points.groups]
        groups[weights.index(min(weights))] = run.public_failure
    return groups


def _score_groups(task_points: TaskPoints, run: TaskRun) -> list[GroupGrade]:
    """Share a task's points among its behaviours by weight, and return the score on each.

    Running sums are rounded, not each share, so that the shares add up to the task's points.
    """
    unit = task_points.points / sum(group.weight for group in task_points.groups)
    groups, weight, given = [], 0.0, 0.0
    for group, ran in zip(task_points.groups, _outcomes_to_score(task_points, run)):
        weight += group.weight
        share = round(round(unit * weight, 2) - given, 2)
        given += share
        earned = math.ceil(round(100 * share) * ran.share) / 100  # never under its share
        groups.append(GroupGrade(group.behaviour, earned, share, ran.outcome == "passed", ran.diff))
    return groups


def _score_question(question: Question, key: str, run: QuestionRun) -> TaskGrade:
    """Return a multiple-choice question's score. Any answer to a prediction earns its points."""
    passed = bool(run.letter) if question.prediction else run.letter == key
    score = question.points * (passed or question.void)
    task = TaskGrade(run.name, "question", score, question.points, passed, run.check)
    task.void = question.void
    if not passed and run.letter:
        task.reason = say("({letter}) is not the right answer.", letter=run.letter)
        task.group = f"chose {run.letter}"
    elif not passed:
        task.reason, task.group = run.check.message, "no answer"
    return task
