"""From verdicts to a task's outcome, diffs and diagnosis."""

from dataclasses import replace
from functools import lru_cache
from weakref import ref

from heldout.course.spec import Question
from heldout.course.suite import FrozenTask
from heldout.grading.batches import Trial, signatures
from heldout.grading.code import StudentCode
from heldout.grading.run import Check, GroupRun, QuestionRun, TaskRun
from heldout.messages import say, sentences
from heldout.values.case import SHARES, Verdict, group_outcome
from heldout.values.choice import choices_text, read_choice
from heldout.values.diff import Diff, make_diff, smallest_failure
from heldout.values.signatures import recognise, signatures_digest

# How a task can fail, the most telling way first.
_CAUSES = (
    "forbidden",
    *("out of time", "out of memory", "over a limit", "crashed", "garbled", "changed arguments"),
    *("not plain", "raised", "none", "type", "shape"),
)


def groups_passed(trial: Trial) -> float:
    """A group in the wrong form counts as the share that it earns."""
    return sum(SHARES[group_outcome(verdicts)] for verdicts in trial.groups)


def public_check(task: FrozenTask, trial: Trial, code: StudentCode) -> Check:
    diff = _diff(trial.public, trial.public, code)
    if diff is None:
        return Check(True)
    mistake = recognise(signatures(trial.public), task.public_mistakes)
    return Check(False, "", diff, mistake.hint if mistake else "")


def diagnose(task: FrozenTask, trial: Trial, check: Check, code: StudentCode) -> TaskRun:
    hidden = trial.hidden
    groups = [GroupRun(group_outcome(group), _diff(group, hidden, code)) for group in trial.groups]
    run = TaskRun(task.name, check, groups)
    run.public_mistake = next((m.name for m in task.mistakes if m.hint == check.hint), "")
    if not run.passed:
        mistake = recognise(trial.signatures, task.mistakes)
        run.mistake = mistake.name if mistake else None
        run.group = run.mistake or f"unknown-{signatures_digest(trial.signatures)}"
        run.cause = _cause([verdict for verdict in trial.public + hidden if not verdict.passed])
    return run


def _cause(failed: list[Verdict]) -> str:
    own = {_kind(verdict) for verdict in failed if not verdict.case.call.experiment}
    tables = {_kind(verdict) for verdict in failed if verdict.case.call.experiment}
    # An experiment that is handed a wrong result may raise, though the function itself did not.
    kinds = own | (tables - {"raised"} if own else tables)
    return next((cause for cause in _CAUSES if cause in kinds), "")


def _diff(verdicts: list[Verdict], others: list[Verdict], code: StudentCode) -> Diff | None:
    failure = smallest_failure(verdicts)
    if failure is None:
        return None
    text, line = code.excerpt_at(failure.outcome.file, failure.outcome.line)
    return replace(_described(ref(failure), *map(ref, others)), code=text, line=line)


@lru_cache(maxsize=1024)
def _described(*verdicts: ref[Verdict]) -> Diff:
    """Classmates who make one mistake share its verdicts. Weak keys keep no huge result alive."""
    failure, *others = filter(None, (verdict() for verdict in verdicts))
    return make_diff(failure, others)


def _kind(verdict: Verdict) -> str:
    if not verdict.mismatches:
        return verdict.outcome.kind
    first = verdict.mismatches[0]
    if verdict.outcome.value is None and not verdict.case.raises:
        return "none"
    return "content" if first.path else first.kind


def read_question(question: Question, value: object, problem: str) -> QuestionRun:
    """`problem` says what went wrong with the statement that should have set the answer."""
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
