"""What all the searches for one task share: its cases, and the right solutions."""

import ast
import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from heldout.course.folder import read_source
from heldout.course.names import DEFINITIONS
from heldout.course.source import standalone
from heldout.course.suite import FrozenTask
from heldout.grading.assignment import FrozenAssignment
from heldout.insight.repair.bench import (
    Bench,
    RightValues,
    open_process,
    probe_statement,
    tasks_called,
)
from heldout.insight.repair.donors import Solution, distinct_solutions
from heldout.insight.repair.inputs import derived_inputs
from heldout.insight.repair.lines import text_of
from heldout.insight.repair.model import Origin
from heldout.runner.process import Calls, Source
from heldout.runner.session import Runner
from heldout.values.case import Case
from heldout.values.wire import dumps, encode

# Draws a task's hidden cases again, given its name and a seed.
Redraw = Callable[[str, str], list[Case]]

DRAWS = 3  # of the author's generators for the search, and as many for the last check
DERIVED = 440  # inputs, where the generators give nothing new
MAX_DONORS = 400
_VOTERS = 24
_AGREEMENT = 2 / 3
_DONOR_STEPS = 300_000
_STEPS_FOR_ALL_CASES = 60_000  # beyond the frozen ones
_WATCHED_DONORS = 12


class Material:
    """`cases` guide the search, the quickest first. `unseen` ones are kept for the last check."""

    def __init__(
        self,
        frozen: FrozenAssignment,
        runner: Runner,
        task: FrozenTask,
        classmates: Sequence[str],
        redraw: Redraw,
    ) -> None:
        self._frozen, self._runner, self.task = frozen, runner, task
        sources: list[tuple[str, Origin]] = list(_authors_solutions(frozen, task.name))
        sources += [(source, "classmate") for source in sorted(set(classmates))]
        donors = distinct_solutions(task.name, sources)[:MAX_DONORS]
        self.stood_in = tasks_called(frozen, task.name, [text_of(d.lines) for d in donors])
        self.stood_in += [n for g in task.groups for n in g.uses if n != task.name]
        given = task.examples + task.hidden
        fresh = _unlike(given, [c for n in range(2 * DRAWS) for c in redraw(task.name, f"r{n}")])
        if len(fresh) < 2 * DRAWS:
            fresh += self._derived(given, donors[1 : 1 + _VOTERS])
        self.unseen = fresh[1::2]
        self._measure(given, fresh[::2], donors)
        self.probe = probe_statement(task.name, self.cases)
        self._right_values: dict[int, RightValues] = {}
        plain = [place for place in self.given if not self.cases[place].call.experiment]
        self.telling = plain[len(plain) // 3] if plain else 0  # the case for matching variables
        with self.bench(self.cases, self.probe) as bench:
            for number, donor in enumerate(self.donors if self.cases else []):
                self.donors[number] = donor.watched(bench.watch(text_of(donor.lines), self.telling))

    def right_values(self, cases: Sequence[int]) -> dict[int, RightValues]:
        """Return, for each case, the rare values that right solutions compute."""
        texts = [text_of(donor.lines) for donor in self.donors[:_WATCHED_DONORS]]
        if new := [case for case in cases if case not in self._right_values]:
            with self.bench(self.cases, self.probe) as bench:
                self._right_values |= {case: bench.rare_values(texts, case) for case in new}
        return {case: self._right_values[case] for case in cases}

    @contextlib.contextmanager
    def bench(self, cases: Sequence[Case], probe: Source | None = None) -> Iterator[Bench]:
        """For right solutions. A student's code never runs in the same process as they do."""
        statements = [probe or probe_statement(self.task.name, cases)]
        with open_process(self._frozen, self._runner, statements, self.stood_in) as process:
            yield Bench(process, cases, [_DONOR_STEPS] * len(cases))

    def _derived(self, given: list[Case], voters: list[Solution]) -> list[Case]:
        """Cases with new inputs, of the kinds on which right solutions agree with the reference."""
        usual = [case for case in given if not (case.call.experiment or case.raises)]
        usual = [c for c in usual if c.call.using == usual[0].call.using and not c.judged_by]
        inputs = derived_inputs([case.call.arguments for case in usual], DERIVED, self.task.name)
        if not inputs:
            return []
        calls = [replace(usual[0].call, arguments=arguments, forbid={}) for arguments, _ in inputs]
        with open_process(self._frozen, self._runner, [self._frozen.reference], ()) as process:
            (outcomes,) = process.call([Calls(calls)], self._frozen.task_seconds)
        cases, oddities = [], []
        for call, outcome, (_, odd) in zip(calls, outcomes, inputs):
            case = Case(
                replace(call, forbid=usual[0].call.forbid), outcome.value, usual[0].tolerance
            )
            if case.judge(outcome).passed:  # NaN does not
                cases.append(case)
                oddities.append(odd)
        if not (voters and cases):
            return [case for case, odd in zip(cases, oddities) if not odd]
        with self.bench(cases) as bench:
            bench.limits = [_DONOR_STEPS // 30] * len(cases)
            rows = bench.run([text_of(voter.lines) for voter in voters], range(len(cases)))
        votes = [[result.passed for result in row] for row in rows]
        return [cases[place] for place in _agreed(votes, oddities)]

    def _measure(self, given: list[Case], fresh: list[Case], donors: list[Solution]) -> None:
        """Keeps the cases that are quick enough to try often, and the donors that pass them all."""
        cases = given + fresh
        with self.bench(cases) as bench:
            bench.run([text_of(donor.lines) for donor in donors[:1]], range(len(cases)))
            steps = bench.steps[0] if donors else [0] * len(cases)
            sizes = [len(dumps(case.call.arguments)) // 12 for case in cases]
            effort = [20 + count + size for count, size in zip(steps, sizes)]
            # A table calls the function many times, and is the last resort.
            effort = [n + 1000 * case.call.experiment for n, case in zip(effort, cases)]
            places, spent = [], 0
            for place in sorted(range(len(cases)), key=lambda place: effort[place]):
                spent += effort[place] * (place >= len(given))
                if steps[place] < _DONOR_STEPS and (
                    place < len(given) or spent < _STEPS_FOR_ALL_CASES
                ):
                    places.append(place)
            bench.limits = [100 * count for count in effort]
            # The author's are right, as `heldout audit` checks. A classmate may have been lucky.
            others = [donor for donor in donors if donor.origin == "classmate"]
            for some in (places[::8], places):
                rows = bench.run([text_of(donor.lines) for donor in others], some)
                others = [d for d, row in zip(others, rows) if all(r.passed for r in row)]
        self.donors = [donor for donor in donors if donor.origin != "classmate"] + others
        self.cases = [cases[place] for place in places]
        self.effort = [effort[place] for place in places]  # about the steps that each one needs
        self.given = [n for n, place in enumerate(places) if place < len(given)]


def _authors_solutions(frozen: FrozenAssignment, task: str) -> Iterator[tuple[str, Origin]]:
    folder = frozen.folder
    yield standalone(folder.course, folder.reference, [task], frozen.tasks), "reference"
    path = folder.path / "alternatives.py"
    for node in ast.parse(read_source(path)).body:
        decorators = map(ast.unparse, getattr(node, "decorator_list", []))
        if isinstance(node, DEFINITIONS) and f"alternative({task!r})" in decorators:
            code = standalone(folder.course, path, [node.name], frozen.tasks)
            yield re.sub(rf"(?<![\w.]){node.name}\b", task, code), "alternative"


def _unlike(known: list[Case], cases: list[Case]) -> list[Case]:
    """Each input once, and none that is known."""
    inputs = {repr(encode(case.call.arguments)): case for case in cases}
    for case in known:
        inputs.pop(repr(encode(case.call.arguments)), None)
    return list(inputs.values())


def _agreed(votes: list[list[bool]], oddities: list[frozenset[str]]) -> list[int]:
    """The places of the inputs to keep. `votes` say where each voter agrees with the reference.

    An oddity is allowed if most voters agree on all the inputs that have it and no other.
    """

    def is_agreed(places: list[int]) -> bool:
        agreeing = sum(all(row[place] for place in places) for row in votes)
        return bool(places) and agreeing >= _AGREEMENT * len(votes)

    allowed: set[str] = set()
    every = sorted({oddity for odd in oddities for oddity in odd})
    for oddity in every * 2:  # one may only ever come with another
        if is_agreed([n for n, odd in enumerate(oddities) if odd - allowed == {oddity}]):
            allowed.add(oddity)
    return [place for place, odd in enumerate(oddities) if odd <= allowed and is_agreed([place])]
