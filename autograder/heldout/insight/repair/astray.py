"""Telling right lines from faulty ones, by whether right solutions compute the same values."""

from collections.abc import Sequence

from heldout.insight.repair.bench import Event, RightValues, is_rare
from heldout.insight.repair.donors import Solution, counterparts
from heldout.insight.repair.lines import bound_by, names_in


def right_lines(events: Sequence[Event], right: RightValues) -> set[int]:
    """Return the lines that leave a variable with a value that a right solution also keeps."""
    last = {event.line: event for event in events if event.name.isidentifier()}
    return {
        line
        for line, event in last.items()
        if line > 0 and event.name != "return" and right.get(event.fingerprint)
    }


def wrong_lines(events: Sequence[Event], right: RightValues) -> list[int]:
    """Return the lines with rare values, none of which a right solution computes, as they ran."""
    rare = [event for event in events if right and event.line > 0 and is_rare(event.fingerprint)]
    known = {event.line for event in rare if event.fingerprint in right and event.name != "return"}
    return list(dict.fromkeys(event.line for event in rare if event.line not in known))


def faulty_line(
    student: Solution, donors: Sequence[Solution], events: Sequence[Event], right: RightValues
) -> int | None:
    """Return the first wrong line of one failing case, or None if it may be innocent.

    Another method has other values on the way. So a line is passed over if it leads to a right
    value, and is blamed only if a right solution uses a variable in much the same way.
    """
    good = {event.line for event in events if event.fingerprint in right and event.line > 0}
    leading = {name for line in good for name in names_in(student.lines[line][1])}
    twins = {name for donor in donors for name in _twins(student, donor)}
    for line in wrong_lines(events, right):
        if not (names := set(bound_by(student.lines[line][1]))) & leading:
            return line if names & twins else None
    return None


def _twins(student: Solution, donor: Solution) -> list[str]:
    """The student's variables that the donor uses in much the same way."""
    return [
        ours
        for theirs, ours in counterparts(student, donor).items()
        if 2 * len(donor.uses[theirs] & student.uses[ours]) > len(student.uses[ours])
        and ours not in student.parameters
    ]
