"""Telling right lines from faulty ones, by whether right solutions compute the same values."""

from collections.abc import Sequence

from heldout.insight.repair.bench import RightValues, TraceEvent, is_rare
from heldout.insight.repair.donors import Solution, match_names
from heldout.insight.repair.lines import bound_by, names_in


def right_lines(events: Sequence[TraceEvent], right: RightValues) -> set[int]:
    """Return the lines that leave a variable with a value that a right solution also keeps."""
    last = {event.line: event for event in events if event.name.isidentifier()}
    return {
        line
        for line, event in last.items()
        if line > 0 and event.name != "return" and right.get(event.fingerprint)
    }


def wrong_lines(events: Sequence[TraceEvent], right: RightValues) -> list[int]:
    """Return the lines that give rare values, none of which a right solution computes.

    They are in the order in which they ran.
    """
    rare = [event for event in events if right and event.line > 0 and is_rare(event.fingerprint)]
    known = {event.line for event in rare if event.fingerprint in right and event.name != "return"}
    return list(dict.fromkeys(event.line for event in rare if event.line not in known))


def faulty_line(
    student: Solution, donors: Sequence[Solution], events: Sequence[TraceEvent], right: RightValues
) -> int | None:
    """Return the first wrong line of one failing case, or None if the evidence is weak.

    Another method has other intermediate values. So a line is passed over if it leads to a right
    value, and is blamed only if a right solution uses a variable in much the same way.
    """
    good = {event.line for event in events if event.fingerprint in right and event.line > 0}
    lead_to_right = {name for line in good for name in names_in(student.lines[line][1])}
    used_alike = {name for donor in donors for name in _variables_used_alike(student, donor)}
    for line in wrong_lines(events, right):
        if not (names := set(bound_by(student.lines[line][1]))) & lead_to_right:
            return line if names & used_alike else None
    return None


def _variables_used_alike(student: Solution, donor: Solution) -> list[str]:
    """Return the student's variables, other than parameters, that the donor uses in a like way."""
    return [
        ours
        for theirs, ours in match_names(student, donor).items()
        if 2 * len(donor.uses[theirs] & student.uses[ours]) > len(student.uses[ours])
        and ours not in student.parameters
    ]
