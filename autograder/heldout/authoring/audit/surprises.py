"""Check that wrong code which passes the public cases keeps at least half of its task."""

import json

from heldout.authoring.audit.audited import Audited
from heldout.authoring.audit.bounded import bounded_map
from heldout.authoring.audit.findings import Findings
from heldout.course.suite import FIRST_RULES, FrozenTask

CHECK = "public cases"
MAX_LOSS = 0.5


def check_surprises(
    audited: Audited, task: FrozenTask, codes: dict[str, str], seconds: float, findings: Findings
) -> None:
    """Report each of `codes`, by name, that the notebook would pass and the grader mostly fail.

    Code that needs over `seconds` for the public cases is taken to fail them.
    """
    if audited.suite.rules == FIRST_RULES:
        return

    def passes_check(name: str) -> bool:
        return audited.passes(task, audited.define(task, codes[name]), task.examples)

    def loss(name: str) -> float:
        shares = audited.shares(task, audited.define(task, codes[name]))
        weights = [group.weight for group in task.groups]
        return sum(weight * (1 - share) for weight, share in zip(weights, shares)) / sum(weights)

    checks = bounded_map(passes_check, [*codes], seconds)
    unnoticed = [name for name, passed in zip(codes, checks) if passed]
    for name, measured in zip(unnoticed, bounded_map(loss, unnoticed, audited.seconds)):
        lost = 1.0 if measured is None else measured
        if round(lost, 9) > MAX_LOSS:
            findings.fail(
                CHECK,
                f"{task.name}: {json.dumps(name)} passes the public cases and then loses "
                f"{lost:.0%} of the points; add an example that it fails",
            )
