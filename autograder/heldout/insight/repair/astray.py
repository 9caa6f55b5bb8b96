"""Where no repair is found: the first line whose value goes astray, if that can be known."""

from dataclasses import dataclass

from heldout.insight.repair.bench import Event, Result
from heldout.insight.repair.donors import Solution, counterparts, nearest
from heldout.insight.repair.lines import text_of
from heldout.insight.repair.material import Material

_COMPARED = 8


@dataclass(frozen=True)
class Trace:
    """What the student's function did on a case that it fails."""

    case: int
    result: Result
    events: list[Event]


def first_astray(material: Material, student: Solution, trace: Trace | None) -> int | None:
    """The place of the line that first gives a variable a wrong value, or else of one that raised.

    Another method has other values on the way. So a value counts as wrong only if no near right
    solution ever has it, though one of them has a variable that is used in much the same way.
    """
    if trace is None:
        return None
    donors = nearest(student, material.donors, _COMPARED)
    with material.bench(material.cases, material.probe) as bench:
        watched = [bench.watch(text_of(donor.lines), trace.case) for donor in donors]
    right = {event.fingerprint for events in watched for event in events}
    twins = {name for donor in donors for name in _twins(student, donor)}
    for event in trace.events:
        if (
            event.name in twins
            and event.fingerprint not in right
            and 0 < event.line < len(student.lines)
        ):
            return event.line
    return trace.result.line - 1 if 0 < trace.result.line <= len(student.lines) else None


def _twins(student: Solution, donor: Solution) -> list[str]:
    """The student's variables that the donor uses in much the same way."""
    return [
        ours
        for theirs, ours in counterparts(student, donor).items()
        if 2 * len(donor.uses[theirs] & student.uses[ours]) > len(student.uses[ours])
        and ours not in student.parameters
    ]
