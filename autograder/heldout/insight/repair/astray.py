"""Telling right lines from faulty ones, by whether right solutions compute the same values."""

from collections.abc import Collection, Sequence

from heldout.insight.repair.bench import Event, Result, is_rare
from heldout.insight.repair.donors import Solution, counterparts


def judge_lines(events: Sequence[Event], right: Collection[int]) -> dict[int, bool]:
    """Return True for each line whose last value is `right`, and False if none of its values is.

    They are in the order of running. Values that could be right by chance don't count.
    """
    verdicts: dict[int, list[bool]] = {}
    for event in events:
        if right and event.line > 0 and is_rare(event.fingerprint):
            is_right = event.fingerprint in right and event.name != "return"
            verdicts.setdefault(event.line, []).append(is_right)
    return {line: each[-1] for line, each in verdicts.items() if each[-1] or not any(each)}


def faulty_line(
    student: Solution,
    donors: Sequence[Solution],
    result: Result,
    events: Sequence[Event],
    right: Collection[int],
) -> int | None:
    """Return the place of the line at which one failing case goes wrong, or None if in doubt."""
    wrong = [line for line, is_right in judge_lines(events, right).items() if not is_right]
    if not wrong:
        return result.line - 1 if 0 < result.line <= len(student.lines) else None
    twins = {name for donor in donors for name in _twins(student, donor)}
    names = {event.name for event in events if event.line == wrong[0]}
    return wrong[0] if names & twins else None


def _twins(student: Solution, donor: Solution) -> list[str]:
    """The student's variables that the donor uses in much the same way."""
    return [
        ours
        for theirs, ours in counterparts(student, donor).items()
        if 2 * len(donor.uses[theirs] & student.uses[ours]) > len(student.uses[ours])
        and ours not in student.parameters
    ]
