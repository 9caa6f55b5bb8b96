"""Check 2: each known mistake loses points, and gets its own hint."""

from heldout.authoring.audit.bounded import bounded_map
from heldout.authoring.audit.findings import Findings
from heldout.authoring.audit.subject import Subject
from heldout.course.spec import Variant
from heldout.course.suite import FrozenTask
from heldout.sandbox.limits import TASK_SECONDS
from heldout.values.marks import Mark, mark, recognise, same_marks

CHECK = "wrong code"
MIN_MISTAKES = 3


def check_wrong_code(subject: Subject, findings: Findings) -> None:
    for task in subject.graded:
        _check_task(subject, task, findings)


def _check_task(subject: Subject, task: FrozenTask, findings: Findings) -> None:
    def run(code: str) -> list[Mark]:
        cases = task.examples + task.hidden
        return [mark(v) for v in subject.attempt(task, subject.define(task, code), cases)]

    mistakes = subject.variants("mistakes", task)
    count = len({mistake.name for mistake in mistakes})
    findings.counts["mistakes"] += count
    if count < MIN_MISTAKES:
        findings.fail(CHECK, f"{task.name}: needs {MIN_MISTAKES} mistakes, and has {count}")
    codes = [subject.variant_code(mistake) for mistake in mistakes]
    for mistake, marks in zip(mistakes, bounded_map(run, codes, TASK_SECONDS)):
        if fault := _fault(task, mistake, marks):
            findings.fail(CHECK, f"{task.name}: {mistake.function.__name__} {fault}")


def _fault(task: FrozenTask, mistake: Variant, marks: list[Mark] | None) -> str:
    if marks is None:
        return f"crashed or took over {TASK_SECONDS:g} s of CPU"
    if not any(label for label, _ in marks[len(task.examples) :]):
        return "scores full marks"
    found = recognise(marks, task.mistakes)
    if found and found.name == mistake.name:
        return ""
    alike = {known.name for known in task.mistakes if same_marks(marks, known.marks)}
    if mistake.name not in alike:
        return "fails differently as a notebook cell than it did when the tables were frozen"
    if others := sorted(alike - {mistake.name}):
        return f"can't be told from {', '.join(others)}"
    return "raises on every case, as any typo would, so it can't be diagnosed"
