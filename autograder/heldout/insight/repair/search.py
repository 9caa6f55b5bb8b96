"""The search for one student's repair.

It tries single edits, the likeliest first. Then it turns the function into each of the nearest
right solutions, and undoes every step that is not needed. Then it adds further edits to those that
came closest, until its work is spent. Idle code is deleted from each repair, and the cheapest wins.
"""

import heapq
import itertools
import math
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from heldout.insight.repair.astray import faulty_line, right_lines, wrong_lines
from heldout.insight.repair.bench import Bench, Result
from heldout.insight.repair.deletions import deletions, deletions_near_edits
from heldout.insight.repair.differences import Differences, Step, align
from heldout.insight.repair.donors import Solution, grafted, nearest, translated
from heldout.insight.repair.edits import Edit, Editor
from heldout.insight.repair.lines import Lines, functions, has_loop, respelled, text_of
from heldout.insight.repair.material import Material
from heldout.insight.repair.model import Origin
from heldout.insight.repair.price import HIGHEST_PRICE, is_small, labels_of, price
from heldout.insight.repair.stock import least_secret, most_secret, pairs_in

# In the units of `Bench.work`. Once there is a repair, the work allowed depends on its cost.
MOST_WORK = 3_000_000
_WORK_A_PART, _WORK_TO_FOLLOW = 45_000, 500_000
_WORK_AN_EDIT, _WORK_A_LINE_PAIR = 9, 4

_EDITS_A_TURN = 120
_FIRST_TURNS = 3
_KEPT_A_TURN = 12
_DOUBT_AN_EDIT = 0.04
_LOST_A_TURN = 0.06  # of a version's promise
_STEPS_IN_USE = 6000  # of the quickest cases together. The others are tried only at the end
_NEAR_DONORS, _STOCKED_DONORS, _FOLLOWED_DONORS = 24, 12, 8
_MOST_STEPS = 60
_SCORED_CASES = 10
_ODDS_OF_A_RIGHT_LINE, _COST_OF_A_RIGHT_LINE = 1.2, 2  # of editing one whose value is right
_MOST_BORROWED_WITH_ARRAYS = 17  # as a cost. One line of numpy can be a whole solution
_COST_OF_A_LOST_LINE = 2  # where borrowed code takes its place
_PATIENCE = 6  # times the steps that a case should need


@dataclass(frozen=True)
class Found:
    lines: Lines
    cost: float  # the parts changed, and a little more for what is borrowed or unusual
    origin: Origin


@dataclass
class _Version:
    """The student's function after some edits, which do not yet make it right."""

    lines: Lines
    origin: Origin
    doubt: float = 0  # grows with each of its edits, and more with an unlikely one
    cost: float = 0
    promise: float = 0
    focus: int = 0  # the failing case on which its edits are tried first
    result: Result | None = None  # of that case
    edits: Iterator[Edit] = iter(())  # not yet tried, the likeliest first
    is_spent: bool = False  # whether no edit is left that is worth trying


class Search:
    def __init__(self, material: Material, bench: Bench, lines: Lines) -> None:
        self.found: list[Found] = []  # each passes all the cases that the search has
        self._material, self._bench, self._lines = material, bench, lines
        self._own_work = self._followed = self._follow_until = 0.0
        self._own_code = {code for _, code in lines}
        self._tried = {text_of(lines)}
        self._verdicts: dict[str, bool] = {}
        self._queue: list[tuple[float, int, _Version]] = []
        self._behaviours: dict[tuple[object, ...], float] = {}  # the best promise of each
        self._arrivals = itertools.count()
        self._size = len(labels_of(lines))
        self._ceiling = min(max(self._size, 12), HIGHEST_PRICE + 3)  # of a repair's cost
        self._in_use = 0  # how many of the cases, from the quickest
        bench.most_work = 1.5 * MOST_WORK
        self._set_limits()
        self._choose_cases()
        self._right = material.right_values(self._scored if bench.has_arrays else [])
        (self._own_results,) = bench.run([text_of(lines)], self._scored, bench.has_arrays)
        self._right_lines: set[int] = set()  # the student's lines whose values are right
        events = bench.watch(text_of(lines), material.telling)
        self.student = Solution(material.task.name, lines).watched(events)
        self._near = near = nearest(self.student, material.donors, _NEAR_DONORS)
        targets = {donor: grafted(lines, translated(self.student, donor).lines) for donor in near}
        near.sort(key=lambda donor: self._distance(targets[donor]) + _secrecy(donor.origin))
        self._targets = [(targets[donor], donor.origin) for donor in near[:_FOLLOWED_DONORS]]
        stocked = [d for n, d in enumerate(near) if n < _STOCKED_DONORS or d.origin != "classmate"]
        self._editor = Editor(self.student, stocked, material.cases[material.telling])

    def run(self) -> list[Found]:
        """The small repairs that were found, the best first."""
        if self.failing:
            self._search()
        count = len(self._material.cases)
        if self.found and self._in_use < count:
            self._in_use = count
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
        self._followed, self._follow_until = self._work, MOST_WORK
        # The student's own version has every other turn, since most slips need only one edit.
        while (self._queue or not own.is_spent) and self._work < self._work_allowed:
            # With arrays, a version that shows no promise is seldom on the way to a repair.
            if self._queue and (own.is_spent or not has_arrays or self._queue[0][0] < 0):
                *_, version = heapq.heappop(self._queue)
                self._take_turn(version)
                version.promise -= _LOST_A_TURN
                if not version.is_spent:
                    self._push(version)
            self._take_turn(own)
        if self.found:
            best = min(self.found, key=lambda found: found.cost)
            self._follow(best.lines, best.origin)

    def faulty_line(self) -> int | None:
        """Return the place of the line at which several failing cases all go wrong, if any."""
        results = dict(zip(self._scored, self._own_results))
        ended = [case for case in results if results[case].kind not in ("out of time", "crashed")]
        cases = [case for case in ended if not results[case].passed][-3:]
        places: set[int | None] = set()
        for case, right in self._material.right_values(cases).items():
            events, raised = self._bench.watch(text_of(self._lines), case), results[case].line - 1
            if 0 < raised < len(self._lines) and not wrong_lines(events, right):
                places.add(raised)
            else:
                places.add(faulty_line(self.student, self._near, events, right))
        return places.pop() if len(places) == 1 else None

    @property
    def _work(self) -> float:
        return self._bench.work + self._own_work + self._editor.made * _WORK_AN_EDIT

    @property
    def _bound(self) -> float:
        """A repair must cost less than this to be of use."""
        return min((found.cost for found in self.found), default=self._ceiling)

    @property
    def _work_allowed(self) -> float:
        """The amount of work after which the search gives up, or stops improving its repair."""
        if self.found:
            return min(MOST_WORK, self._followed * 0.7 + (self._bound - 2) * _WORK_A_PART)
        # A short function has few small repairs, and so has one that no edit has brought nearer.
        promise = max(0, -self._queue[0][0]) if self._queue else 0
        share = min(0.5 + 2 * promise, 1) if self._bench.has_arrays else 1
        return min(MOST_WORK * share, self._size * 2 * _WORK_A_PART)

    def _distance(self, lines: Lines) -> float:
        self._own_work += len(lines) * len(self._lines) * _WORK_A_LINE_PAIR
        return align(self._lines, lines)[0]

    def _price(self, lines: Lines) -> float:
        self._own_work += len(lines) * len(self._lines) * _WORK_A_LINE_PAIR
        return price(self._lines, lines)

    def _set_limits(self) -> None:
        """Loops where the reference has none take more steps, and get them if they do end."""
        bench, effort, text = self._bench, self._material.effort, text_of(self._lines)
        patience = float(_PATIENCE)
        for place in self._material.given[:: max(1, len(self._material.given) // 4)]:
            bench.limits[place] = min(200 * effort[place], 100_000)
            if bench.run([text], [place])[0][0].kind != "out of time":
                patience = max(patience, 3 * bench.steps[0][0] / effort[place])
        bench.limits = [int(patience * steps) for steps in effort]

    def _choose_cases(self) -> None:
        """A few quick cases, failing and passing, by which to tell whether an edit helps."""
        self.failing: list[int] = []
        passing: list[int] = []
        effort, count = self._material.effort, len(self._material.cases)
        for start in range(0, count, step := max(8, count // 4)):
            if len(self.failing) < _SCORED_CASES or effort[start] < 3 * effort[0]:
                places = range(start, min(start + step, count))
                (results,) = self._bench.run([text_of(self._lines)], places)
                for place, result in zip(places, results):
                    (passing if result.passed else self.failing).append(place)
        most = 6 * effort[self.failing[0]] if self.failing else 0
        self._scored: list[int] = []
        for some, count in ((self.failing, _SCORED_CASES - 3), (passing, 3)):
            quick = [place for place in some if effort[place] <= most]
            count = count // 2 + 1 if self._bench.has_arrays else count
            self._scored += quick[:: max(1, len(quick) * 2 // (3 * count))][:count]
        few = sum(total <= _STEPS_IN_USE for total in itertools.accumulate(effort))
        few = few if self._bench.has_arrays else len(effort)
        self._in_use = max([few, *(place + 1 for place in self._scored)])
        self._hard_cases = list(self._scored)  # those that caught candidates, the latest first

    def _push(self, version: _Version) -> None:
        heapq.heappush(self._queue, (-version.promise, next(self._arrivals), version))

    def _take_turn(self, version: _Version) -> None:
        """Try a version's next few edits."""
        edits = []
        if version.cost + 1.8 < self._bound and (version.result or self._prepare_edits(version)):
            edits = list(itertools.islice(self._untried(version), _EDITS_A_TURN))
            self._try(version, edits)
        version.is_spent = len(edits) < _EDITS_A_TURN

    def _prepare_edits(self, version: _Version) -> bool:
        """Choose a case that the version fails, and list its edits. Return False if it has none."""
        text, look = text_of(version.lines), self._bench.has_arrays
        for places in (sorted(self._hard_cases), range(self._in_use)):
            (results,) = self._bench.run([text], places, look)
            if failing := {p: result for p, result in zip(places, results) if not result.passed}:
                break
        else:
            return False
        effort, right = self._material.effort, self._right
        case = max(failing, key=lambda p: min(len(right.get(p, ())), 40) / effort[p])
        version.focus, version.result = case, failing[case]
        events = self._bench.watch(text, case)
        ran = [event.line for event in events] or range(len(version.lines))
        sound = right_lines(events, right.get(case, {}))
        self._right_lines = sound if version.lines is self._lines else self._right_lines
        odds = {place: _ODDS_OF_A_RIGHT_LINE * (place in sound) for place in ran}
        suspects = [*wrong_lines(events, right.get(case, {}))[:1], version.result.line - 1]
        odds |= dict.fromkeys(suspects, -0.7)
        for place, (_, code) in enumerate(version.lines):  # a second slip is likelier elsewhere
            if place in odds and code not in self._own_code:
                odds[place] += 0.7 * look
        version.edits = self._editor.edits(version.lines, odds)
        return True

    def _untried(self, version: _Version) -> Iterator[tuple[Edit, Lines, str]]:
        """Yield each new edit that could beat the best repair, with the lines and text it gives."""
        room = self._bound - version.cost - 0.5
        for edit in version.edits:
            if edit.cost < room:
                lines = edit.applied(version.lines)
                if (text := text_of(lines)) not in self._tried:
                    self._tried.add(text)
                    yield edit, lines, text

    def _try(self, version: _Version, edits: list[tuple[Edit, Lines, str]]) -> None:
        """Run edits on the version's failing case. Keep a repair, and queue those that help."""
        assert version.result
        case, texts = version.focus, [text for *_, text in edits]
        results = [row[0] for row in self._bench.run(texts, [case], self._bench.has_arrays)]
        passing = [edit for edit, result in zip(edits, results) if result.passed]
        alive = self._pass_hard_cases([text for *_, text in passing])
        self._keep(
            (lines, most_secret(version.origin, edit.origin), edit.odds)
            for edit, lines, _ in itertools.compress(passing, alive)
        )
        before = self._merit(version.result, case)
        ranked: list[tuple[float, int, _Version]] = []
        for (edit, lines, _), result in zip(edits, results):
            gain = self._merit(result, case) - before
            is_new = self._behaviour(result) != self._behaviour(version.result)
            # An edit that gains nothing yet may still be half of a repair, if it is a likely one.
            if gain > 0.005 or (edit.odds < 1 and gain > -0.1 and is_new):
                origin = most_secret(version.origin, edit.origin)
                doubt = version.doubt + _DOUBT_AN_EDIT + max(edit.odds, 0) / 40
                edited = _Version(lines, origin, doubt)
                ranked.append((edit.odds / 10 + edit.cost / 50 - gain, len(ranked), edited))
        most = _KEPT_A_TURN // (1 + self._bench.has_arrays)
        self._queue_promising([edited for *_, edited in sorted(ranked)[:most]])

    def _merit(self, result: Result, case: int) -> float:
        """Score a result by its nearness, how far it got before an error, and its right values."""
        right = self._right.get(case, {})
        agreeing = sum(
            0.16 if right[value] else 0.03 for value in result.fingerprints & right.keys()
        )
        return result.nearness + 0.1 * result.line / len(self._lines) + agreeing

    def _behaviour(self, result: Result) -> object:
        """Return a key that is equal for results that are alike, but for rounding errors."""
        if self._bench.has_arrays:
            return result.kind, result.line, round(result.nearness, 5), result.fingerprints
        return result.number

    def _queue_promising(self, versions: list[_Version]) -> None:
        """Score versions that are not yet right, and queue the best of those that act alike."""
        versions = [v for v in versions if not self._verdicts.get(text_of(v.lines))]
        if self._bound <= 3.5 or not versions:
            return
        texts, look = [text_of(version.lines) for version in versions], self._bench.has_arrays
        rows = self._bench.run(texts, self._scored, look)
        # A case that is too small to have rare values says little about what helps.
        weights = [1 + min(len(self._right.get(case, ())), 8) for case in self._scored]
        base, *merits = (
            statistics.fmean(list(map(self._merit, row, self._scored)), weights)
            for row in (self._own_results, *rows)
        )
        for version, merit, row in zip(versions, merits, rows):
            if merit > base - 0.15:
                version.lines = respelled(version.lines)
                version.cost = self._price(version.lines)
                gain = (merit - base) / max(1 - base, 0.3 + 0.3 * look)
                version.promise = 0.4 * gain - 0.015 * version.cost - version.doubt * look
                version.promise -= 0.03 * self._oddness(version.lines)
                behaviour = tuple(map(self._behaviour, row))
                if version.promise > self._behaviours.get(behaviour, -math.inf) + 0.02:
                    self._behaviours[behaviour] = version.promise
                    self._push(version)

    def _oddness(self, lines: Lines) -> float:
        """How much less like right solutions it reads than the student's own version does."""
        old, new = ({p for _, code in of for p in pairs_in(code)} for of in (self._lines, lines))
        known = self._editor.usual
        odd = len(new - old - known) - len(old - new - known) / 2
        return max(-3, odd - len((new - old) & known) / 2 + len((old - new) & known) / 2)

    def _pass_hard_cases(self, texts: list[str], stages: int = 3) -> list[bool]:
        """Return whether each passes the cases that have caught others, in up to three stages."""
        alive = [text for text in texts if text not in self._verdicts]
        for places in (self._hard_cases[:1], self._hard_cases[1:4], self._hard_cases[4:])[:stages]:
            rows = self._bench.run(alive, places) if places else []
            for text, row in zip(alive, rows):
                if not all(result.passed for result in row):
                    self._verdicts[text] = False
            alive = [text for text in alive if self._verdicts.get(text, True)]
        return [self._verdicts.get(text, True) for text in texts]

    def _is_right(self, lines: Lines) -> bool:
        """Whether it passes every case that the search has."""
        text, count = text_of(lines), self._in_use
        if text not in self._verdicts:
            self._verdicts[text] = True
            for places in (self._hard_cases[:4], range(0, count, 5), range(count)):
                (results,) = self._bench.run([text], places)
                failing = [place for place, result in zip(places, results) if not result.passed]
                if failing:
                    self._hard_cases = list(dict.fromkeys([failing[0], *self._hard_cases]))[:20]
                    self._verdicts[text] = False
                    break
        return self._verdicts[text]

    def _keep(self, candidates: Iterable[tuple[Lines, Origin, float]]) -> None:
        """Keep the cheapest candidate that is small and right, once its idle code is deleted."""
        priced = filter(None, itertools.starmap(self._as_repair, candidates))
        # A helper may serve other tasks too, so that the last check refuses the first choice.
        wanted = 3 if len(functions(self._lines)) > 1 else 1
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

    def _as_repair(self, lines: Lines, origin: Origin, odds: float) -> Found | None:
        """Return a candidate with its cost, or None if it is too large or already beaten."""
        lines = respelled(lines)
        cost = self._price(lines) + 0.3 * (3 + self._oddness(lines)) + 0.1 * odds
        cost += _COST_OF_A_RIGHT_LINE * sum(self._lines[p] not in lines for p in self._right_lines)
        if (self.found and cost >= self._bound) or not is_small(self._lines, lines):
            return None
        if origin != "none":
            origin = least_secret(origin, self._editor.origin(self._lines, lines))
        if origin != "none":
            cost += _COST_OF_A_LOST_LINE * max(0, len(self._lines) - len(lines))
            is_long = self._bench.has_arrays and cost > _MOST_BORROWED_WITH_ARRAYS
            if is_long or (has_loop(self._lines) and not has_loop(lines)):
                return None  # that is another method, pasted over the student's
        return Found(lines, cost + _secrecy(origin), origin)

    def _without_idle_code(self, lines: Lines) -> Lines:
        """Delete whatever a repair has made idle, so that `a + 0 * b` becomes `a`.

        A piece is idle if the repair passes without it. It stays if it made no difference to the
        student's version either, as with a harmless `float(…)`.
        """
        options = list(deletions_near_edits(self._lines, lines))
        passing = self._pass_hard_cases([text_of(shorter) for _, shorter in options])
        for gone, shorter in itertools.compress(options, passing):
            is_shorter = len(labels_of(shorter)) < len(labels_of(lines))  # `pass` may have to stay
            if is_shorter and not self._was_idle(gone) and self._is_right(shorter):
                return self._without_idle_code(shorter)
        return lines

    def _was_idle(self, piece: str) -> bool:
        """Whether the student's version has this piece, and acts the same without it."""
        places = range(1, len(self._lines))
        own = [rest for p in places for gone, rest in deletions(self._lines, p) if gone == piece]
        rows = [self._own_results, *self._bench.run(list(map(text_of, own)), self._scored)]
        acts = [[(result.kind, round(result.nearness, 5)) for result in row] for row in rows]
        return acts[0] in acts[1:]

    def _follow(self, target: Lines, origin: Origin) -> None:
        """Take every step towards a right version, and then take back all that are not needed."""
        differences = Differences(self._lines, target)
        if len(differences.steps) > _MOST_STEPS:
            return
        for _ in range(3):  # a failure leaves a new hard case, and so a better answer next time
            steps = self._needed_steps(differences)
            lines = differences.after(steps)
            if self.found and self._price(lines) > 2 * self._bound:
                return
            if self._is_right(lines):
                break
        self._keep([(lines, origin, 2)])
        # A smaller edit may do the work of one of these steps.
        rows = sorted({step.row for step in steps})
        partial = [[step for step in steps if step.row != row] for row in rows]
        partial = [some for some in partial if 0 < sum(s.cost for s in some) < self._bound - 1]
        self._queue_promising([_Version(differences.after(some), origin) for some in partial])

    def _needed_steps(self, differences: Differences) -> list[Step]:
        """Return steps that together pass the cases tried so far, none of which can be left out."""
        steps = differences.steps
        needed: set[frozenset[Step]] = set()
        while groups := [group for group in _groups(steps) if group not in needed]:
            spare = None
            while groups and spare is None and self._work < self._follow_until:
                some, groups = groups[:16], groups[16:]
                versions = [differences.after([s for s in steps if s not in g]) for g in some]
                self._own_work += len(some) * len(differences.pairs) * _WORK_A_LINE_PAIR
                texts = list(map(text_of, versions))
                self._pass_hard_cases(texts, stages=1)
                spare = next(
                    (g for g, t in zip(some, texts) if self._pass_hard_cases([t])[0]), None
                )
                needed.update(g for g, t in zip(some, texts) if not self._verdicts.get(t, True))
            if spare is None:
                break
            steps = [step for step in steps if step not in spare]
            needed = {group for group in needed if len(group) > 1}
        return steps


def _groups(steps: list[Step]) -> list[frozenset[Step]]:
    """Steps that may only be taken back together, the dearest first: neighbours, and pairs."""
    rows = [list(group) for _, group in itertools.groupby(steps, lambda step: step.row)]
    spans = itertools.combinations(range(len(rows) + 1), 2)
    groups = [sum(rows[a:b], []) for a, b in spans if b - a < 7 or a == 0 or b == len(rows)]
    groups += [[step] for step in steps]
    if len(steps) <= 9:
        groups += map(list, itertools.combinations(steps, 2))
    distinct = dict.fromkeys(frozenset(group) for group in groups if len(group) < len(steps))
    return sorted(distinct, key=lambda group: -math.fsum(step.cost for step in group))


def _secrecy(origin: Origin) -> float:
    """A repair that a student may be shown is worth a slightly larger one."""
    return {"none": 0.0, "classmate": 1.0}.get(origin, 0.3)
