"""What all the searches for one task share: its cases, and the right solutions."""

import ast
import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from heldout.course.folder import read_source
from heldout.course.names import DEFINITIONS
from heldout.course.source import standalone_source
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

# A function that draws a task's hidden cases again, given the task's name and a seed.
Redraw = Callable[[str, str], list[Case]]

DRAWS = 3  # draws from the author's generators for the search, and as many for the final check
DERIVED = 440  # the most inputs to make by variation, where the generators give nothing new
MAX_DONORS = 400
_VOTERS = 24
_AGREEMENT = 2 / 3
_DONOR_STEPS = 300_000
_STEPS_FOR_ALL_CASES = 60_000  # the most steps that the new cases may need together
_WATCHED_DONORS = 12


class TaskMaterial:
    """The cases and right solutions that every search for one task uses.

    `cases` guide the search, the quickest first. `unseen` cases are kept for the final check.
    """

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
        fresh = _with_new_inputs(
            given, [c for n in range(2 * DRAWS) for c in redraw(task.name, f"r{n}")]
        )
        if len(fresh) < 2 * DRAWS:
            fresh += self._derived_cases(given, donors[1 : 1 + _VOTERS])
        self.unseen = fresh[1::2]
        self._select_cases_and_donors(given, fresh[::2], donors)
        self.probe = probe_statement(task.name, self.cases)
        self._right_values: dict[int, RightValues] = {}
        plain = [index for index in self.given_indexes if not self.cases[index].call.experiment]
        # Every solution is traced on this one case, so that variables can be matched by value.
        self.matching_case = plain[len(plain) // 3] if plain else 0
        with self.bench(self.cases, self.probe) as bench:
            for number, donor in enumerate(self.donors if self.cases else []):
                self.donors[number] = donor.with_values(
                    bench.watch(text_of(donor.lines), self.matching_case)
                )

    def right_values(self, cases: Sequence[int]) -> dict[int, RightValues]:
        """Return, for each case, the rare values that right solutions compute."""
        texts = [text_of(donor.lines) for donor in self.donors[:_WATCHED_DONORS]]
        if new := [case for case in cases if case not in self._right_values]:
            with self.bench(self.cases, self.probe) as bench:
                self._right_values |= {case: bench.rare_values(texts, case) for case in new}
        return {case: self._right_values[case] for case in cases}

    @contextlib.contextmanager
    def bench(self, cases: Sequence[Case], probe: Source | None = None) -> Iterator[Bench]:
        """Open a bench for right solutions, in a process where no failing code ever runs."""
        statements = [probe or probe_statement(self.task.name, cases)]
        with open_process(self._frozen, self._runner, statements, self.stood_in) as process:
            yield Bench(process, cases, [_DONOR_STEPS] * len(cases))

    def _derived_cases(self, given: list[Case], voters: list[Solution]) -> list[Case]:
        """Return cases made by varying the `given_indexes` inputs, with the reference's answers.

        Only the kinds of input on which most `voters` agree with the reference are kept.
        """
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
        return [cases[index] for index in _agreed_inputs(votes, oddities)]

    def _select_cases_and_donors(
        self, given: list[Case], fresh: list[Case], donors: list[Solution]
    ) -> None:
        """Keep the cases that are quick enough to run often, and the donors that pass them all.

        This sets `cases`, `effort`, `given_indexes` and `donors`.
        """
        cases = given + fresh
        with self.bench(cases) as bench:
            bench.run([text_of(donor.lines) for donor in donors[:1]], range(len(cases)))
            steps = bench.steps[0] if donors else [0] * len(cases)
            sizes = [len(dumps(case.call.arguments)) // 12 for case in cases]
            effort = [20 + count + size for count, size in zip(steps, sizes)]
            # An experiment calls the function many times, so its case is tried last.
            effort = [n + 1000 * case.call.experiment for n, case in zip(effort, cases)]
            indexes, spent = [], 0
            for index in sorted(range(len(cases)), key=lambda index: effort[index]):
                spent += effort[index] * (index >= len(given))
                if steps[index] < _DONOR_STEPS and (
                    index < len(given) or spent < _STEPS_FOR_ALL_CASES
                ):
                    indexes.append(index)
            bench.limits = [100 * count for count in effort]
            # The author's are right, as `heldout audit` checks. A classmate may have been lucky.
            others = [donor for donor in donors if donor.origin == "classmate"]
            for some in (indexes[::8], indexes):
                rows = bench.run([text_of(donor.lines) for donor in others], some)
                others = [d for d, row in zip(others, rows) if all(r.passed for r in row)]
        self.donors = [donor for donor in donors if donor.origin != "classmate"] + others
        self.cases = [cases[index] for index in indexes]
        self.effort = [effort[index] for index in indexes]  # about the steps that each one needs
        self.given_indexes = [n for n, index in enumerate(indexes) if index < len(given)]


def _authors_solutions(frozen: FrozenAssignment, task: str) -> Iterator[tuple[str, Origin]]:
    """Yield the source and origin of the task's reference solution and of each alternative."""
    folder = frozen.folder
    yield standalone_source(folder.course, folder.reference, [task], frozen.tasks), "reference"
    path = folder.path / "alternatives.py"
    for node in ast.parse(read_source(path)).body:
        decorators = map(ast.unparse, getattr(node, "decorator_list", []))
        if isinstance(node, DEFINITIONS) and f"alternative({task!r})" in decorators:
            code = standalone_source(folder.course, path, [node.name], frozen.tasks)
            yield re.sub(rf"(?<![\w.]){node.name}\b", task, code), "alternative"


def _with_new_inputs(known: list[Case], cases: list[Case]) -> list[Case]:
    """Return one of `cases` for each distinct input that no `known` case has."""
    inputs = {repr(encode(case.call.arguments)): case for case in cases}
    for case in known:
        inputs.pop(repr(encode(case.call.arguments)), None)
    return list(inputs.values())


def _agreed_inputs(votes: list[list[bool]], oddities: list[frozenset[str]]) -> list[int]:
    """Return the indexes of the inputs on which enough voters agree with the reference.

    `votes` has a row for each voter, which says whether it agrees on each input. Every oddity of a
    kept input must be allowed too, as it is if most voters agree on all the inputs that have it and
    no other.
    """

    def is_agreed(indexes: list[int]) -> bool:
        agreeing = sum(all(row[index] for index in indexes) for row in votes)
        return bool(indexes) and agreeing >= _AGREEMENT * len(votes)

    allowed: set[str] = set()
    every = sorted({oddity for odd in oddities for oddity in odd})
    for oddity in every * 2:  # twice, since one oddity may only ever come with another
        if is_agreed([n for n, odd in enumerate(oddities) if odd - allowed == {oddity}]):
            allowed.add(oddity)
    return [index for index, odd in enumerate(oddities) if odd <= allowed and is_agreed([index])]
