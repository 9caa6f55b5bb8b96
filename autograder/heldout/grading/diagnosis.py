"""Turning verdicts into a task's result: its groups' outcomes, its diffs and why it failed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from weakref import ref

from heldout.course.spec import Question
from heldout.course.suite import FIRST_RULES, FrozenTask
from heldout.grading.batches import Trial, all_passed, signatures
from heldout.grading.code import StudentCode
from heldout.grading.run import Check, GroupRun, QuestionRun, TaskRun
from heldout.messages import say, sentences
from heldout.values.case import SHARES, Verdict, group_outcome
from heldout.values.choice import choices_text, read_choice
from heldout.values.diff import Diff, make_diff, smallest_failure
from heldout.values.parts import share_by_parts
from heldout.values.patterns import is_near_miss
from heldout.values.signatures import recognise_mistake, signatures_digest

# How a task can fail, the most telling way first.
_CAUSES = (
    "forbidden",
    *("out of time", "out of memory", "over a limit", "crashed", "garbled", "changed arguments"),
    *("not plain", "raised", "none", "type", "shape"),
)


def judge_group(verdicts: Sequence[Verdict], rules: int, diff: Diff | None = None) -> GroupRun:
    """Return what a group's cases earn together under version `rules` of the scoring rules."""
    outcome = group_outcome(verdicts)
    by_parts = share_by_parts(verdicts) if rules > FIRST_RULES and outcome != "passed" else 0.0
    return GroupRun(outcome, diff, by_parts if by_parts > SHARES[outcome] else 0.0)


def trial_rank(trial: Trial, rules: int) -> tuple[float, bool]:
    """Return what trials are ranked by: the groups earned, and then whether nothing failed."""
    return sum(judge_group(group, rules).share for group in trial.groups), trial.passes(rules)


def public_check(task: FrozenTask, trial: Trial, code: StudentCode) -> Check:
    """Return the result of the public cases, with a diff and any known mistake's hint."""
    diff = _diff(trial.public, trial.public, code)
    if diff is None:
        return Check(True)
    mistake = recognise_mistake(signatures(trial.public), task.public_mistakes)
    return Check(False, "", diff, mistake.hint if mistake else "")


def diagnose(
    task: FrozenTask, trial: Trial, check: Check, code: StudentCode, rules: int
) -> TaskRun:
    """Turn a trial into a task's run: each group's outcome, and any mistake and failure group."""
    hidden = trial.hidden
    groups = [judge_group(group, rules, _diff(group, hidden, code)) for group in trial.groups]
    run = TaskRun(task.name, check, groups)
    if all_passed(hidden) and not trial.passes(rules):
        diff = _diff(trial.public, trial.public, code)
        run.public_failure = judge_group(trial.public, rules, diff)
    run.public_mistake = next((m.name for m in task.mistakes if m.hint == check.hint), "")
    if not run.passed:
        mistake = recognise_mistake(trial.signatures, task.mistakes)
        run.mistake = mistake.name if mistake else None
        run.group = run.mistake or f"unknown-{signatures_digest(trial.signatures)}"
        failed = [verdict for verdict in trial.verdicts if not verdict.passed]
        run.cause = _cause(failed) or (
            "near miss" if not mistake and _mostly_near_misses(failed) else ""
        )
    return run


def _cause(failed: list[Verdict]) -> str:
    """Return the most telling of `_CAUSES` among the failed cases, or ""."""
    own = {_failure_kind(verdict) for verdict in failed if not verdict.case.call.experiment}
    tables = {_failure_kind(verdict) for verdict in failed if verdict.case.call.experiment}
    # An experiment that is handed a wrong result may raise, though the function itself did not.
    kinds = own | (tables - {"raised"} if own else tables)
    return next((cause for cause in _CAUSES if cause in kinds), "")


def _mostly_near_misses(failed: list[Verdict]) -> bool:
    """Return whether most of the failed cases are close to right."""
    near = sum(bool(v.mismatches) and all(map(is_near_miss, v.mismatches)) for v in failed)
    return near > len(failed) / 2


def _diff(verdicts: list[Verdict], others: list[Verdict], code: StudentCode) -> Diff | None:
    """Return the diff of the smallest failed case, with the code that raised any error."""
    failure = smallest_failure(verdicts)
    if failure is None:
        return None
    text, line = code.excerpt_at(failure.outcome.file, failure.outcome.line)
    return replace(_cached_diff(ref(failure), *map(ref, others)), code=text, line=line)


@lru_cache(maxsize=1024)
def _cached_diff(*verdicts: ref[Verdict]) -> Diff:
    """Return the diff of the first verdict, given the others.

    It is cached because classmates who make the same mistake share verdicts. The keys are weak
    references, so the cache keeps no huge result alive.
    """
    failure, *others = filter(None, (verdict() for verdict in verdicts))
    return make_diff(failure, others)


def _failure_kind(verdict: Verdict) -> str:
    """Return one word or phrase for how a case failed, such as "raised" or "shape"."""
    if not verdict.mismatches:
        return verdict.outcome.kind
    first = verdict.mismatches[0]
    if verdict.outcome.value is None and not verdict.case.raises:
        return "none"
    return "content" if first.path else first.kind


def read_question(question: Question, value: object, problem: str) -> QuestionRun:
    """Read `value` as the letter that answers a multiple-choice question.

    `problem` says what went wrong with the statement that should have set the answer.
    """
    letter = read_choice(value, question.choices)
    if letter is not None:
        recorded = say("Recorded ({letter}).", letter=letter)
        return QuestionRun(question.name, Check(True, recorded), letter)
    values = {"name": question.name, "choices": choices_text(question.choices)}
    if value is None:
        message = say("{name} is not answered: set it to {choices}.", **values)
    else:
        message = say("{name} is not one letter: set it to {choices}.", **values)
    return QuestionRun(question.name, Check(False, sentences([message, problem])))
