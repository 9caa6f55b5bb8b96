"""Check that each known mistake loses points, and gets its own hint."""

from heldout.authoring.audit.audited import Audited
from heldout.authoring.audit.bounded import bounded_map
from heldout.authoring.audit.findings import Findings
from heldout.authoring.audit.surprises import check_surprises
from heldout.course.spec import Variant
from heldout.course.suite import FrozenTask
from heldout.values.signatures import Signature, case_signature, recognise_mistake, same_signatures

CHECK = "wrong code"
MIN_MISTAKES = 3


def check_wrong_code(audited: Audited, findings: Findings) -> None:
    """Report known mistakes that lose no points, or that would not get their own hint."""
    for task in audited.graded:
        _check_task(audited, task, findings)


def _check_task(audited: Audited, task: FrozenTask, findings: Findings) -> None:
    """Run a task's known mistakes, and report those that are not caught and diagnosed properly."""

    def run(code: str) -> list[Signature]:
        cases = task.examples + task.hidden
        return [case_signature(v) for v in audited.attempt(task, audited.define(task, code), cases)]

    mistakes = audited.variants("mistakes", task)
    count = len({mistake.name for mistake in mistakes})
    findings.counts["mistakes"] += count
    if count < MIN_MISTAKES:
        findings.advice.append(
            f"{task.name}: {MIN_MISTAKES} mistakes would show that its cases are strict, and give "
            f"students hints; it has {count}"
        )
    codes = [audited.variant_code(mistake) for mistake in mistakes]
    for mistake, signatures in zip(mistakes, bounded_map(run, codes, audited.seconds)):
        if fault := _fault(task, mistake, signatures):
            findings.fail(CHECK, f"{task.name}: {mistake.function.__name__} {fault}")
    named = {mistake.function.__name__: code for mistake, code in zip(mistakes, codes)}
    check_surprises(audited, task, named, audited.seconds, findings)


def _fault(task: FrozenTask, mistake: Variant, signatures: list[Signature] | None) -> str:
    """Return why a mistake that left these signatures is not properly diagnosed, or "".

    `signatures` is None if the mistake crashed or ran out of time.
    """
    if signatures is None:
        return "crashed or ran out of time"
    if not any(label for label, _ in signatures[len(task.examples) :]):
        return "scores full marks"
    found = recognise_mistake(signatures, task.mistakes)
    if found and found.name == mistake.name:
        return ""
    alike = {
        known.name
        for known in task.mistakes
        if same_signatures(signatures, known.marks) or recognise_mistake(signatures, [known])
    }
    if mistake.name not in alike:
        return "fails differently as a notebook cell than it did when the tables were frozen"
    if others := sorted(alike - {mistake.name}):
        return f"can't be told from {', '.join(others)}"
    return "raises on every case, as any typo would, so it can't be diagnosed"
