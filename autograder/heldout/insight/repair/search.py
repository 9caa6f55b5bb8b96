"""The search for one student's repair.

It tries single edits, the likeliest first. Then it turns the function into each of the nearest
right solutions, and undoes every step that is not needed. Then it adds further edits to the
versions that came closest, until its budget of work is spent. Code that a repair makes redundant is
deleted, and the cheapest repair wins.
"""

import heapq
import itertools
import math
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from heldout.insight.repair.bench import Bench, CandidateResult
from heldout.insight.repair.deletions import deletions, deletions_near_edits
from heldout.insight.repair.differences import Differences, DiffStep, align
from heldout.insight.repair.donor_pieces import least_secret, most_secret, token_pairs
from heldout.insight.repair.donors import (
    Solution,
    nearest_donors,
    with_donor_functions,
    with_student_names,
)
from heldout.insight.repair.edits import Edit, Editor
from heldout.insight.repair.faulty_lines import faulty_line, right_lines, wrong_lines
from heldout.insight.repair.lines import (
    Lines,
    function_indexes,
    has_loop,
    normalised_lines,
    text_of,
)
from heldout.insight.repair.material import TaskMaterial
from heldout.insight.repair.model import Origin
from heldout.insight.repair.price import HIGHEST_PRICE, is_small, labels_of, price

# In the units of `Bench.work`. Once there is a repair, the work allowed depends on its cost.
MOST_WORK = 3_000_000
_WORK_PER_PART, _WORK_TO_FOLLOW = 45_000, 500_000
_WORK_PER_EDIT, _WORK_PER_LINE_PAIR = 9, 4

# A turn tries one batch of a version's edits.
_EDITS_PER_TURN = 120
_FIRST_TURNS = 3
_KEPT_PER_TURN = 12
_DOUBT_PER_EDIT = 0.04
_PROMISE_LOST_PER_TURN = 0.06  # the promise that a version loses with each turn
# With arrays, the search uses the quickest cases up to this many steps, and the rest at the end.
_STEPS_IN_USE = 6000
_NEAR_DONORS, _STOCKED_DONORS, _FOLLOWED_DONORS = 24, 12, 8
_MAX_DIFFERENCES = 60  # a donor that differs by more steps is not followed
_SCORED_CASES = 10
# These discourage editing a line whose value is right.
_PENALTY_OF_A_RIGHT_LINE, _COST_OF_A_RIGHT_LINE = 1.2, 2
# One line of numpy can be a whole solution, so a repair that borrows may cost only this much.
_MAX_BORROWING_COST_WITH_ARRAYS = 17
_COST_OF_A_LOST_LINE = 2  # for each line by which borrowed code shortens the function
_STEP_LIMIT_FACTOR = 6  # a candidate gets at least this many times the steps that a case needs


@dataclass(frozen=True)
class FoundRepair:
    """A repair that passes the search's cases, and has yet to pass the final check."""

    lines: Lines
    cost: float  # the parts changed, and a little more for what is borrowed or unusual
    origin: Origin


@dataclass
class _Version:
    """The student's function after some edits, which do not yet make it right."""

    lines: Lines
    origin: Origin
    doubt: float = 0  # grows with each of its edits, and more with an unlikely one
    cost: float = 0  # the price of its diff from the student's code
    promise: float = 0  # its priority in the queue: how much it helps, less its cost and doubt
    focus_case: int = 0  # the failing case on which its edits are tried first
    result: CandidateResult | None = None  # what it does on that case
    edits: Iterator[Edit] = iter(())  # not yet tried, the likeliest first
    is_exhausted: bool = False  # whether no edit is left that is worth trying


class Search:
    """The search for a repair of one function, given as `lines`. Call `run` for the results."""

    def __init__(self, material: TaskMaterial, bench: Bench, lines: Lines) -> None:
        """Run the student's version, choose the cases to score by, and pick the nearest donors."""
        self.found: list[FoundRepair] = []  # each passes all the cases that the search has
        self._material, self._bench, self._lines = material, bench, lines
        self._own_work = self._work_after_following = self._follow_until = 0.0
        self._own_code = {code for _, code in lines}
        self._tried = {text_of(lines)}
        self._verdicts: dict[str, bool] = {}  # whether a candidate is right, by its text
        self._queue: list[tuple[float, int, _Version]] = []
        self._behaviours: dict[tuple[object, ...], float] = {}  # best promise by behaviour
        self._arrivals = itertools.count()
        self._size = len(labels_of(lines))
        self._max_cost = min(max(self._size, 12), HIGHEST_PRICE + 3)
        self._cases_in_use = 0  # how many of the cases are used, counting from the quickest
        bench.max_work = 1.5 * MOST_WORK
        self._set_step_limits()
        self._choose_cases()
        self._right_values = material.right_values(self._scored_cases if bench.has_arrays else [])
        (self._own_results,) = bench.run([text_of(lines)], self._scored_cases, bench.has_arrays)
        self._right_lines: set[int] = set()  # the student's lines whose values are right
        events = bench.watch(text_of(lines), material.matching_case)
        self.student = Solution(material.task.name, lines).with_values(events)
        self._near_donors = near = nearest_donors(self.student, material.donors, _NEAR_DONORS)
        targets = {
            donor: with_donor_functions(lines, with_student_names(self.student, donor).lines)
            for donor in near
        }
        near.sort(key=lambda donor: self._distance(targets[donor]) + _borrowing_cost(donor.origin))
        self._targets = [(targets[donor], donor.origin) for donor in near[:_FOLLOWED_DONORS]]
        stocked = [d for n, d in enumerate(near) if n < _STOCKED_DONORS or d.origin != "classmate"]
        self._editor = Editor(self.student, stocked, material.cases[material.matching_case])

    def run(self) -> list[FoundRepair]:
        """Search, and return the small repairs that were found, the cheapest first."""
        if self.failing:
            self._search()
        count = len(self._material.cases)
        if self.found and self._cases_in_use < count:
            self._cases_in_use = count
            self._verdicts = {text: False for text, right in self._verdicts.items() if not right}
            best = min(self.found, key=lambda found: found.cost)
            if not self._is_right(best.lines):  # only a slow case shows it, so start again
                self.found, self._queue = [], []
                self._tried.clear()
                self._behaviours.clear()
                self._search()
        return sorted(self.found, key=lambda found: found.cost)

    def _search(self) -> None:
        """Run the three stages: single edits, whole solutions, and several edits."""
        own = _Version(self._lines, "none")
        for _ in range(_FIRST_TURNS):
            self._take_turn(own)
        has_arrays = self._bench.has_arrays
        self._follow_until = self._work + _WORK_TO_FOLLOW if has_arrays else MOST_WORK
        for target, origin in self._targets:
            if self._work < min(self._work_allowed, self._follow_until):
                self._follow(target, origin)
        self._work_after_following, self._follow_until = self._work, MOST_WORK
        # The student's own version has every other turn, since most slips need only one edit.
        while (self._queue or not own.is_exhausted) and self._work < self._work_allowed:
            # With arrays, a version that shows no promise is seldom on the way to a repair.
            if self._queue and (own.is_exhausted or not has_arrays or self._queue[0][0] < 0):
                *_, version = heapq.heappop(self._queue)
                self._take_turn(version)
                version.promise -= _PROMISE_LOST_PER_TURN
                if not version.is_exhausted:
                    self._push(version)
            self._take_turn(own)
        if self.found:
            best = min(self.found, key=lambda found: found.cost)
            self._follow(best.lines, best.origin)

    def faulty_line(self) -> int | None:
        """Return the index of the line at which up to three failing cases all go wrong, if any."""
        results = dict(zip(self._scored_cases, self._own_results))
        ended = [case for case in results if results[case].kind not in ("out of time", "crashed")]
        cases = [case for case in ended if not results[case].passed][-3:]
        indexes: set[int | None] = set()
        for case, right in self._material.right_values(cases).items():
            events, raised = self._bench.watch(text_of(self._lines), case), results[case].line - 1
            if 0 < raised < len(self._lines) and not wrong_lines(events, right):
                indexes.add(raised)
            else:
                indexes.add(faulty_line(self.student, self._near_donors, events, right))
        return indexes.pop() if len(indexes) == 1 else None

    @property
    def _work(self) -> float:
        """Return the work spent so far on running candidates, comparing code and making edits."""
        return self._bench.work + self._own_work + self._editor.edits_made * _WORK_PER_EDIT

    @property
    def _cost_to_beat(self) -> float:
        """Return the cost that a new repair must be under: the best so far, or else the limit."""
        return min((found.cost for found in self.found), default=self._max_cost)

    @property
    def _work_allowed(self) -> float:
        """Return the work after which the search gives up, or stops improving its repair."""
        if self.found:
            return min(
                MOST_WORK,
                self._work_after_following * 0.7 + (self._cost_to_beat - 2) * _WORK_PER_PART,
            )
        return min(MOST_WORK, self._size * 2 * _WORK_PER_PART)  # a short function has few repairs

    def _distance(self, lines: Lines) -> float:
        """Return the edit distance from the student's code to `lines`, and count the work."""
        self._own_work += len(lines) * len(self._lines) * _WORK_PER_LINE_PAIR
        return align(self._lines, lines)[0]

    def _price(self, lines: Lines) -> float:
        """Return the price of the diff from the student's code to `lines`, and count the work."""
        self._own_work += len(lines) * len(self._lines) * _WORK_PER_LINE_PAIR
        return price(self._lines, lines)

    def _set_step_limits(self) -> None:
        """Set each case's step limit for candidates, as a multiple of what the reference needs.

        Code with loops where the reference has none takes more steps. The multiple is raised for
        it, provided that the student's version does finish.
        """
        bench, effort, text = self._bench, self._material.effort, text_of(self._lines)
        factor = float(_STEP_LIMIT_FACTOR)
        for index in self._material.given_indexes[
            :: max(1, len(self._material.given_indexes) // 4)
        ]:
            bench.limits[index] = min(200 * effort[index], 100_000)
            if bench.run([text], [index])[0][0].kind != "out of time":
                factor = max(factor, 3 * bench.steps[0][0] / effort[index])
        bench.limits = [int(factor * steps) for steps in effort]

    def _choose_cases(self) -> None:
        """Choose a few quick cases, failing and passing, by which to score candidates.

        This also sets how many of the cases a repair must pass during the search.
        """
        self.failing: list[int] = []
        passing: list[int] = []
        effort, count = self._material.effort, len(self._material.cases)
        for start in range(0, count, step := max(8, count // 4)):
            if len(self.failing) < _SCORED_CASES or effort[start] < 3 * effort[0]:
                indexes = range(start, min(start + step, count))
                (results,) = self._bench.run([text_of(self._lines)], indexes)
                for index, result in zip(indexes, results):
                    (passing if result.passed else self.failing).append(index)
        most = 6 * effort[self.failing[0]] if self.failing else 0
        self._scored_cases: list[int] = []
        for some, count in ((self.failing, _SCORED_CASES - 3), (passing, 3)):
            quick = [index for index in some if effort[index] <= most]
            count = count // 2 + 1 if self._bench.has_arrays else count
            self._scored_cases += quick[:: max(1, len(quick) * 2 // (3 * count))][:count]
        few = sum(total <= _STEPS_IN_USE for total in itertools.accumulate(effort))
        few = few if self._bench.has_arrays else len(effort)
        self._cases_in_use = max([few, *(index + 1 for index in self._scored_cases)])
        # The hard cases are those that have caught out candidates, the latest first.
        self._hard_cases = list(self._scored_cases)

    def _push(self, version: _Version) -> None:
        """Add a version to the queue, from which the most promising is taken first."""
        heapq.heappush(self._queue, (-version.promise, next(self._arrivals), version))

    def _take_turn(self, version: _Version) -> None:
        """Try a version's next batch of edits, and mark it as exhausted if no more are left."""
        edits = []
        if version.cost + 1.8 < self._cost_to_beat and (
            version.result or self._prepare_edits(version)
        ):
            edits = list(itertools.islice(self._untried(version), _EDITS_PER_TURN))
            self._try_edits(version, edits)
        version.is_exhausted = len(edits) < _EDITS_PER_TURN

    def _prepare_edits(self, version: _Version) -> bool:
        """Choose a case that the version fails, and list its edits. Return False if none fails."""
        text, has_arrays = text_of(version.lines), self._bench.has_arrays
        for indexes in (sorted(self._hard_cases), range(self._cases_in_use)):
            (results,) = self._bench.run([text], indexes, has_arrays)
            if failing := {p: result for p, result in zip(indexes, results) if not result.passed}:
                break
        else:
            return False
        effort, right = self._material.effort, self._right_values
        case = max(failing, key=lambda p: min(len(right.get(p, ())), 40) / effort[p])
        version.focus_case, version.result = case, failing[case]
        events = self._bench.watch(text, case)
        ran = [event.line for event in events] or range(len(version.lines))
        correct_lines = right_lines(events, right.get(case, {}))
        self._right_lines = correct_lines if version.lines is self._lines else self._right_lines
        penalties = {index: _PENALTY_OF_A_RIGHT_LINE * (index in correct_lines) for index in ran}
        suspects = [*wrong_lines(events, right.get(case, {}))[:1], version.result.line - 1]
        penalties |= dict.fromkeys(suspects, -0.7)
        for index, (_, code) in enumerate(version.lines):  # a second slip is likelier elsewhere
            if index in penalties and code not in self._own_code:
                penalties[index] += 0.7 * has_arrays
        version.edits = self._editor.edits(version.lines, penalties)
        return True

    def _untried(self, version: _Version) -> Iterator[tuple[Edit, Lines, str]]:
        """Yield each new edit that could beat the best repair, with the lines and text it gives."""
        room = self._cost_to_beat - version.cost - 0.5
        for edit in version.edits:
            if edit.cost < room:
                lines = edit.applied(version.lines)
                if (text := text_of(lines)) not in self._tried:
                    self._tried.add(text)
                    yield edit, lines, text

    def _try_edits(self, version: _Version, edits: list[tuple[Edit, Lines, str]]) -> None:
        """Run edits on the version's failing case. Keep any repair, and queue those that help."""
        assert version.result
        case, texts = version.focus_case, [text for *_, text in edits]
        results = [row[0] for row in self._bench.run(texts, [case], self._bench.has_arrays)]
        passing = [edit for edit, result in zip(edits, results) if result.passed]
        surviving = self._pass_hard_cases([text for *_, text in passing])
        self._keep_repairs(
            (lines, most_secret(version.origin, edit.origin), edit.penalty)
            for edit, lines, _ in itertools.compress(passing, surviving)
        )
        before = self._merit(version.result, case)
        ranked: list[tuple[float, int, _Version]] = []
        for (edit, lines, _), result in zip(edits, results):
            gain = self._merit(result, case) - before
            is_new = self._behaviour_key(result) != self._behaviour_key(version.result)
            # An edit that gains nothing yet may still be half of a repair, if it is a likely one.
            if gain > 0.005 or (edit.penalty < 1 and gain > -0.1 and is_new):
                origin = most_secret(version.origin, edit.origin)
                doubt = version.doubt + _DOUBT_PER_EDIT + max(edit.penalty, 0) / 40
                edited = _Version(lines, origin, doubt)
                ranked.append((edit.penalty / 10 + edit.cost / 50 - gain, len(ranked), edited))
        most = _KEPT_PER_TURN // (1 + self._bench.has_arrays)
        self._queue_promising([edited for *_, edited in sorted(ranked)[:most]])

    def _merit(self, result: CandidateResult, case: int) -> float:
        """Score a result by its nearness, how far it got before an error, and its right values."""
        right = self._right_values.get(case, {})
        agreeing = sum(
            0.16 if right[value] else 0.03 for value in result.fingerprints & right.keys()
        )
        return result.nearness + 0.1 * result.line / len(self._lines) + agreeing

    def _behaviour_key(self, result: CandidateResult) -> object:
        """Return a key that is equal for results that are alike, but for rounding errors."""
        if self._bench.has_arrays:
            return result.kind, result.line, round(result.nearness, 5), result.fingerprints
        return result.number

    def _queue_promising(self, versions: list[_Version]) -> None:
        """Score versions that are not yet right, and queue the best of those that act alike."""
        versions = [v for v in versions if not self._verdicts.get(text_of(v.lines))]
        if self._cost_to_beat <= 3.5 or not versions:
            return
        texts, has_arrays = (
            [text_of(version.lines) for version in versions],
            self._bench.has_arrays,
        )
        rows = self._bench.run(texts, self._scored_cases, has_arrays)
        # A case that is too small to have rare values says little about what helps.
        weights = [1 + min(len(self._right_values.get(case, ())), 8) for case in self._scored_cases]
        base, *merits = (
            statistics.fmean(list(map(self._merit, row, self._scored_cases)), weights)
            for row in (self._own_results, *rows)
        )
        for version, merit, row in zip(versions, merits, rows):
            if merit > base - 0.15:
                version.lines = normalised_lines(version.lines)
                version.cost = self._price(version.lines)
                gain = (merit - base) / max(1 - base, 0.3 + 0.3 * has_arrays)
                version.promise = 0.4 * gain - 0.015 * version.cost - version.doubt * has_arrays
                version.promise -= 0.03 * self._oddness(version.lines)
                behaviour = tuple(map(self._behaviour_key, row))
                if version.promise > self._behaviours.get(behaviour, -math.inf) + 0.02:
                    self._behaviours[behaviour] = version.promise
                    self._push(version)

    def _oddness(self, lines: Lines) -> float:
        """Return how much less `lines` read like right solutions than the student's code does.

        It counts the pairs of adjacent tokens that come and go, and is negative for an improvement.
        """
        old, new = ({p for _, code in of for p in token_pairs(code)} for of in (self._lines, lines))
        known = self._editor.usual_pairs
        odd = len(new - old - known) - len(old - new - known) / 2
        return max(-3, odd - len((new - old) & known) / 2 + len((old - new) & known) / 2)

    def _pass_hard_cases(self, texts: list[str], stages: int = 3) -> list[bool]:
        """Return whether each candidate passes the cases that have caught out earlier ones.

        The cases run in three growing batches, of which only the first `stages` are used.
        """
        surviving = [text for text in texts if text not in self._verdicts]
        for indexes in (self._hard_cases[:1], self._hard_cases[1:4], self._hard_cases[4:])[:stages]:
            rows = self._bench.run(surviving, indexes) if indexes else []
            for text, row in zip(surviving, rows):
                if not all(result.passed for result in row):
                    self._verdicts[text] = False
            surviving = [text for text in surviving if self._verdicts.get(text, True)]
        return [self._verdicts.get(text, True) for text in texts]

    def _is_right(self, lines: Lines) -> bool:
        """Return whether `lines` pass every case in use. A failed case becomes a hard case."""
        text, count = text_of(lines), self._cases_in_use
        if text not in self._verdicts:
            self._verdicts[text] = True
            for indexes in (self._hard_cases[:4], range(0, count, 5), range(count)):
                (results,) = self._bench.run([text], indexes)
                failing = [index for index, result in zip(indexes, results) if not result.passed]
                if failing:
                    self._hard_cases = list(dict.fromkeys([failing[0], *self._hard_cases]))[:20]
                    self._verdicts[text] = False
                    break
        return self._verdicts[text]

    def _keep_repairs(self, candidates: Iterable[tuple[Lines, Origin, float]]) -> None:
        """Add to `found` the cheapest candidates that are small and right, without idle code.

        Each candidate is given as its lines, its origin and the penalty of its edit.
        """
        priced = filter(None, itertools.starmap(self._as_repair, candidates))
        # A helper may serve other tasks too, so that the last check refuses the first choice.
        wanted = 3 if len(function_indexes(self._lines)) > 1 else 1
        costs: list[float] = []
        for found in sorted(priced, key=lambda found: found.cost):
            if sum(cost <= found.cost + 1 for cost in costs) >= wanted:
                break
            if self._is_right(found.lines):
                lines = self._without_idle_code(found.lines)
                kept = found if lines == found.lines else self._as_repair(lines, found.origin, 1)
                if kept and kept not in self.found:
                    self.found.append(kept)
                costs += [kept.cost] if kept else []

    def _as_repair(self, lines: Lines, origin: Origin, penalty: float) -> FoundRepair | None:
        """Return a candidate with its cost, or None if it is too large or already beaten.

        It is also None if it pastes another method over the student's. The candidate is not run.
        """
        lines = normalised_lines(lines)
        cost = self._price(lines) + 0.3 * (3 + self._oddness(lines)) + 0.1 * penalty
        cost += _COST_OF_A_RIGHT_LINE * sum(self._lines[p] not in lines for p in self._right_lines)
        if (self.found and cost >= self._cost_to_beat) or not is_small(self._lines, lines):
            return None
        if origin != "none":
            origin = least_secret(origin, self._editor.origin(self._lines, lines))
        if origin != "none":
            cost += _COST_OF_A_LOST_LINE * max(0, len(self._lines) - len(lines))
            is_long = self._bench.has_arrays and cost > _MAX_BORROWING_COST_WITH_ARRAYS
            if is_long or (has_loop(self._lines) and not has_loop(lines)):
                return None  # that is another method, pasted over the student's
        return FoundRepair(lines, cost + _borrowing_cost(origin), origin)

    def _without_idle_code(self, lines: Lines) -> Lines:
        """Delete whatever a repair has made idle, so that `a + 0 * b` becomes `a`.

        A piece is idle if the repair passes without it. It stays if it made no difference to the
        student's version either, as with a harmless `float(…)`.
        """
        options = list(deletions_near_edits(self._lines, lines))
        passing = self._pass_hard_cases([text_of(shorter) for _, shorter in options])
        for gone, shorter in itertools.compress(options, passing):
            is_shorter = len(labels_of(shorter)) < len(labels_of(lines))  # `pass` may have to stay
            if is_shorter and not self._was_already_idle(gone) and self._is_right(shorter):
                return self._without_idle_code(shorter)
        return lines

    def _was_already_idle(self, piece: str) -> bool:
        """Return whether the student's version has this piece, and acts the same without it."""
        indexes = range(1, len(self._lines))
        own = [rest for p in indexes for gone, rest in deletions(self._lines, p) if gone == piece]
        rows = [self._own_results, *self._bench.run(list(map(text_of, own)), self._scored_cases)]
        acts = [[(result.kind, round(result.nearness, 5)) for result in row] for row in rows]
        return acts[0] in acts[1:]

    def _follow(self, target: Lines, origin: Origin) -> None:
        """Look for a repair in the fewest of the steps from the student's code to a right `target`.

        Versions that lack the steps of one line are queued for further edits.
        """
        differences = Differences(self._lines, target)
        if len(differences.steps) > _MAX_DIFFERENCES:
            return
        for _ in range(3):  # a failure leaves a new hard case, and so a better answer next time
            steps = self._needed_steps(differences)
            lines = differences.apply(steps)
            if self.found and self._price(lines) > 2 * self._cost_to_beat:
                return
            if self._is_right(lines):
                break
        self._keep_repairs([(lines, origin, 2)])
        # A smaller edit may do the work of one of these steps.
        rows = sorted({step.row for step in steps})
        partial = [[step for step in steps if step.row != row] for row in rows]
        partial = [
            some for some in partial if 0 < sum(s.cost for s in some) < self._cost_to_beat - 1
        ]
        self._queue_promising([_Version(differences.apply(some), origin) for some in partial])

    def _needed_steps(self, differences: Differences) -> list[DiffStep]:
        """Return steps that together pass the cases tried so far, none of which can be left out."""
        steps = differences.steps
        needed: set[frozenset[DiffStep]] = set()
        while groups := [group for group in _undoable_groups(steps) if group not in needed]:
            unneeded = None
            while groups and unneeded is None and self._work < self._follow_until:
                batch, groups = groups[:16], groups[16:]
                versions = [differences.apply([s for s in steps if s not in g]) for g in batch]
                self._own_work += len(batch) * len(differences.pairs) * _WORK_PER_LINE_PAIR
                texts = list(map(text_of, versions))
                self._pass_hard_cases(texts, stages=1)
                unneeded = next(
                    (g for g, t in zip(batch, texts) if self._pass_hard_cases([t])[0]), None
                )
                needed.update(g for g, t in zip(batch, texts) if not self._verdicts.get(t, True))
            if unneeded is None:
                break
            steps = [step for step in steps if step not in unneeded]
            needed = {group for group in needed if len(group) > 1}
        return steps


def _undoable_groups(steps: list[DiffStep]) -> list[frozenset[DiffStep]]:
    """Return the sets of steps to try undoing at once, the costliest first.

    They are the steps of adjacent lines, single steps, and pairs if there are few steps. Some steps
    can only be undone together.
    """
    rows = [list(group) for _, group in itertools.groupby(steps, lambda step: step.row)]
    spans = itertools.combinations(range(len(rows) + 1), 2)
    groups = [sum(rows[a:b], []) for a, b in spans if b - a < 7 or a == 0 or b == len(rows)]
    groups += [[step] for step in steps]
    if len(steps) <= 9:
        groups += map(list, itertools.combinations(steps, 2))
    distinct = dict.fromkeys(frozenset(group) for group in groups if len(group) < len(steps))
    return sorted(distinct, key=lambda group: -math.fsum(step.cost for step in group))


def _borrowing_cost(origin: Origin) -> float:
    """Return the extra cost of borrowing code from `origin`.

    A repair that its student may be shown is preferred to a slightly smaller one.
    """
    return {"none": 0.0, "classmate": 1.0}.get(origin, 0.3)
