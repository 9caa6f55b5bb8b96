"""The trusted side of trying candidates: it sends them to a probe, and judges what comes back.

Nothing that a probe says is trusted. A false reply can mislead the search, but no repair is
accepted until the grader's own code has checked it in a fresh process.
"""

import itertools
import marshal
import math
import pickle
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from heldout.grading.assignment import FrozenAssignment
from heldout.insight.repair.lines import names_in
from heldout.runner.process import Calls, Process, Program, Source, StandIns
from heldout.runner.session import Runner
from heldout.values.call import Call, Outcome
from heldout.values.case import Case

# Work is counted in units of about a microsecond, but from counts alone, never from a clock.
_WORK_PER_CHARACTER, _WORK_PER_RUN, _WORK_PER_OUTCOME, _WORK_PER_REQUEST = 0.5, 12, 100, 400
_WORK_PER_STEP, _WORK_PER_NUMPY_STEP, _WORK_PER_RESTART = 0.8, 3, 300_000
_WORK_PER_HANG = 1_000_000
_REPLY_SECONDS = 5.0

_ENTRY = "_heldout_probe"
_LOAD = """\
def {entry}():
    import builtins, marshal
    scope = {{"__name__": "probe"}}
    exec(marshal.loads({code!r}), scope)
    return scope["Probe"](globals(), {task!r}, {calls!r})
{entry} = {entry}()
"""


@dataclass(frozen=True)
class CandidateResult:
    """What one candidate did with one case."""

    kind: str
    passed: bool = False
    nearness: float = 0.0  # how close it came to passing, from 0 to 1
    line: int = 0  # the line that raised an error, counted from 1, or else 0
    fingerprints: frozenset[int] = frozenset()  # of its variables as it ended
    number: int = -1  # equal for equal outcomes


@dataclass(frozen=True)
class TraceEvent:
    """A record that a line gave a variable a new value. A returned value has the name "return"."""

    line: int  # from 0
    name: str
    fingerprint: int


# Maps the fingerprint of each value that right solutions compute to whether a variable holds it.
RightValues = dict[int, bool]

_CRASHED = CandidateResult("crashed")


def open_process(
    frozen: FrozenAssignment, runner: Runner, statements: list[Source], stood_in: Collection[str]
) -> Process:
    """Return a confined process that loads `statements`.

    The reference answers calls to the tasks in `stood_in`, from a process of its own.
    """
    seconds = frozen.needs.limits.statement_seconds
    program = Program(statements, list(stood_in), {}, frozen.lab, frozen.data, seconds)
    examples = {name: frozen.examples[name] for name in stood_in}
    return Process(runner, program, (), StandIns(frozen.reference, examples) if stood_in else None)


def tasks_called(frozen: FrozenAssignment, task: str, texts: Collection[str]) -> list[str]:
    """Return the assignment's other tasks whose names appear in any of `texts`."""
    names = {name for text in texts for name in names_in(text)}
    return [name for name in frozen.tasks if name in names and name != task]


@cache
def _probe_code() -> bytes:
    """Return `probe.py` compiled and marshalled, for sending to a confined process."""
    source = Path(__file__).with_name("probe.py").read_text(encoding="utf-8")
    return marshal.dumps(compile(source, "probe", "exec", dont_inherit=True))


def probe_statement(task: str, cases: Sequence[Case]) -> Source:
    """Return a statement that starts a probe with the inputs of `cases`, but not their answers."""
    calls = pickle.dumps([case.call for case in cases])
    text = _LOAD.format(entry=_ENTRY, code=_probe_code(), task=task, calls=calls)
    return compile(text, "probe", "exec", dont_inherit=True)


class Bench:
    """A test bench that runs candidates in a confined process, and judges their results.

    `process` must load the `probe_statement` of `cases`. Methods name a case by its index, and
    `limits` has the most steps that a candidate may take on each.
    """

    def __init__(self, process: Process, cases: Sequence[Case], limits: Sequence[int]) -> None:
        self.cases, self.limits = cases, list(limits)
        self.work = 0.0
        self.max_work = math.inf  # past this, no candidate is run
        self.has_arrays = any(map(has_arrays, cases[:5]))
        self.steps: list[list[int]] = []  # the steps taken in the last `run`, by source and case
        self._process = process
        self._results: list[CandidateResult] = []
        self._numbers = itertools.count()

    def run(
        self, sources: Sequence[str], cases: Sequence[int], with_fingerprints: bool = False
    ) -> list[list[CandidateResult]]:
        """Run each source on each case, and return a row of results for each source.

        A source counts as crashed if it breaks the process, or if the budget of work is spent.
        `with_fingerprints` adds the fingerprints of the function's variables as it ended.
        """
        rows: list[list[CandidateResult]] = []
        self.steps, batch_size = [], len(sources)
        limits = [self.limits[case] for case in cases]
        while len(rows) < len(sources):
            batch = list(sources[len(rows) : len(rows) + batch_size])
            if self.work > self.max_work:
                self.steps += [limits] * (len(sources) - len(rows))
                return rows + [[_CRASHED] * len(cases)] * (len(sources) - len(rows))
            try:
                rows += self._read_reply(
                    self._ask("run", batch, list(cases), limits, with_fingerprints), batch, cases
                )
            except (TypeError, ValueError, IndexError, OverflowError):
                self._restart()
                # Retry a batch one source at a time, to find which one broke the process.
                batch_size = 1 if len(batch) > 1 else len(sources)
                if len(batch) == 1:
                    rows.append([_CRASHED] * len(cases))
                    self.steps.append(limits)
        return rows

    def watch(self, source: str, case: int) -> list[TraceEvent]:
        """Trace `source` on one case, and return the changes to its variables in order.

        After those comes an event with no name for each line that ran.
        """
        self.work += 20 * _WORK_PER_OUTCOME
        try:
            reply = self._ask("watch", source, case, self.limits[case])
            return [
                TraceEvent(int(line) - 1, str(name), int(fingerprint))
                for line, name, fingerprint in reply
            ]
        except (TypeError, ValueError, OverflowError):
            self._restart()
            return []

    def rare_values(self, sources: Sequence[str], case: int) -> RightValues:
        """Return the rare values that right solutions compute for one case."""
        replies = [self._ask("values", source, case, self.limits[case]) for source in sources]
        computed, held = ({f for reply in replies if reply for f in reply[n]} for n in (0, 1))
        return {
            fingerprint: fingerprint in held for fingerprint in computed if is_rare(fingerprint)
        }

    def _ask(self, method: str, *arguments: object) -> Any:
        """Call a method of the probe, and return its result, or None if the call failed."""
        call = Call(_ENTRY, {"method": method, "arguments": list(arguments)}, in_place="allowed")
        self.work += _WORK_PER_REQUEST
        ((outcome,),) = self._process.call([Calls([call])], _REPLY_SECONDS)
        self.work += _WORK_PER_HANG * (outcome.kind == "out of time")
        return outcome.value if outcome.kind == "returned" else None

    def _restart(self) -> None:
        """Close the process, so that the next request starts a new probe, and count the work."""
        self._process.close()
        self._results = []
        self.work += _WORK_PER_RESTART

    def _read_reply(
        self, reply: Any, sources: list[str], cases: Sequence[int]
    ) -> list[list[CandidateResult]]:
        """Turn the reply of the probe's `run` into rows of results, and count the work.

        Raises TypeError, ValueError or IndexError if the reply is not what was asked for.
        """
        rows, new, stuck = reply
        if not 0 < len(rows) <= len(sources) or any(len(row) != 2 * len(cases) for row in rows):
            raise ValueError("not a row for each source")
        self._results += [self._judged(*outcome) for outcome in new]
        results = [[self._results[number] for number in row[::2]] for row in rows]
        steps = [[max(0, int(count)) for count in row[1::2]] for row in rows]
        self.steps += steps
        self.work += (
            sum(map(len, sources[: len(rows)])) * _WORK_PER_CHARACTER
            + len(rows) * len(cases) * _WORK_PER_RUN
            + len(new) * _WORK_PER_OUTCOME * (1 + self.has_arrays)
            + sum(map(sum, steps)) * (_WORK_PER_NUMPY_STEP if self.has_arrays else _WORK_PER_STEP)
        )
        if stuck:  # it may have been stopped halfway through a call to the reference
            self._restart()
        return results

    def _judged(
        self, index: int, kind: str, value: Any, line: int, fingerprints: list[int]
    ) -> CandidateResult:
        """Compare an outcome with what its case expects, and return it as a CandidateResult."""
        case = self.cases[index]
        if kind == "returned" and _is_exactly_equal(case.expected, value) and not case.raises:
            passed = True
        else:
            passed = case.judge(Outcome(kind, value)).passed
        if kind in ("returned", "changed arguments") and not passed:
            near = 0.15 if value is None else 0.2 + 0.5 * _nearness(case.expected, value)
        else:
            near = 1.0 if passed else 0.05 * (kind in ("raised", "out of time", "not plain"))
        return CandidateResult(
            str(kind), passed, near, int(line), frozenset(fingerprints), next(self._numbers)
        )


def is_rare(fingerprint: int) -> bool:
    """Return whether the probe marked the value as unlikely to come up by chance."""
    return bool(fingerprint & 2)


def has_arrays(case: Case) -> bool:
    """Return whether any argument of the case is a numpy array."""
    return any(isinstance(value, np.ndarray) for value in case.call.arguments.values())


def _is_exactly_equal(expected: Any, got: Any) -> bool:
    """Return whether two values are equal and of the same plain type. Arrays never are.

    This is far quicker than the grader's comparison, and settles most results that are right.
    """
    if type(expected) is not type(got) or isinstance(got, np.ndarray):
        return False
    if isinstance(got, (list, tuple)):
        return len(expected) == len(got) and all(map(_is_exactly_equal, expected, got))
    return isinstance(got, (int, float, str, set)) and bool(expected == got)


def _nearness(expected: Any, got: Any) -> float:
    """Return how much a wrong result is like the expected one, from 0 to 1."""
    if isinstance(expected, (float, np.ndarray)):
        return _nearness_of_numbers(np.asarray(expected, dtype=float), got)
    if isinstance(expected, (list, tuple, set)) and isinstance(got, (list, tuple, set)):
        if isinstance(expected, tuple) and len(expected) == len(got) > 0:
            return sum(map(_nearness, expected, got)) / len(got)
        wanted, given = list(map(repr, expected)), list(map(repr, got))
        common = len(set(wanted) & set(given)) + sum(map(str.__eq__, wanted, given))
        return 0.2 + 0.4 * common / max(len(wanted), len(given), 1)
    return 0.0 if type(expected) is not type(got) else 1.0 if repr(expected) == repr(got) else 0.3


def _nearness_of_numbers(expected: np.ndarray, got: Any) -> float:
    """Return how close numbers are to the expected ones, from 0 to 1, by their relative errors."""
    if not isinstance(got, (int, float, np.ndarray)) or (type(got) is int and abs(got) > 1e300):
        return 0.0
    numbers = np.asarray(got, dtype=float)
    if numbers.shape != expected.shape or not numbers.size:
        return 0.1 * (numbers.size == expected.size)
    with np.errstate(all="ignore"):
        gaps = np.abs(numbers - expected) / (np.abs(numbers) + np.abs(expected) + 1e-300)
        near = 1 - 0.8 * float((gaps**0.25).sum()) / gaps.size
    return near if math.isfinite(near) else 0.1
