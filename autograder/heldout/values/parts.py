"""Scoring a function that returns several results, of which only some are right."""

from collections.abc import Sequence
from dataclasses import replace

from heldout.values.case import SHARES, Case, Verdict, group_outcome
from heldout.values.forms import split_results


def share_by_parts(verdicts: Sequence[Verdict]) -> float:
    """Return the share of a group's points that is earned by judging each result on its own.

    The cases must all expect a tuple of one length. Each place in it is worth an equal share.
    """
    cases = [verdict.case for verdict in verdicts]
    if any(case.judged_by or not isinstance(case.expected, tuple) for case in cases):
        return 0.0
    count = len(cases[0].expected)
    if count < 2 or any(len(case.expected) != count for case in cases):
        return 0.0
    parts = ([_verdict_on_part(verdict, place) for verdict in verdicts] for place in range(count))
    earning = (part for part in parts if not _needs_no_work([verdict.case for verdict in part]))
    return sum(SHARES[group_outcome(part)] for part in earning) / count


def _verdict_on_part(verdict: Verdict, place: int) -> Verdict:
    """Return the verdict on one of a call's results."""
    whole, outcome = verdict.case, verdict.outcome
    case = Case(whole.call, whole.expected[place], whole.tolerance)
    results = split_results(outcome.value, len(whole.expected))
    if not results:
        return Verdict(case, replace(outcome, kind="not run"), [])
    return case.judge(replace(outcome, value=results[place]))


def _needs_no_work(cases: list[Case]) -> bool:
    """Return whether a constant, or one of the arguments, is the answer to all of these cases."""
    guesses = ([cases[0].expected, *case.call.arguments.values()] for case in cases)
    return any(not any(map(Case.mismatches, cases, guess)) for guess in zip(*guesses))
