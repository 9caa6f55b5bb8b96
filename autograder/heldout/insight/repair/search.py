"""The search for one student's repair.

It tries single edits, the likeliest first. Then it turns the function into each of the nearest
right solutions, and takes back all of that which it can. Then it goes on from the edits that came
closest, until its work is spent. The cheapest repair wins.
"""

import heapq
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from heldout.insight.repair.astray import Trace
from heldout.insight.repair.bench import Bench, Result
from heldout.insight.repair.differences import Differences, Step, align
from heldout.insight.repair.donors import Solution, grafted, nearest, translated
from heldout.insight.repair.edits import Edit, Editor
from heldout.insight.repair.lines import Lines, functions, respelled, text_of
from heldout.insight.repair.material import Material
from heldout.insight.repair.model import Origin
from heldout.insight.repair.price import HIGHEST_PRICE, is_small, labels_of, price
from heldout.insight.repair.stock import least_secret, most_secret, pairs_in

# In the units of `Bench.work`. Once there is a repair, the work allowed depends on its cost.
MOST_WORK = 3_000_000
_WORK_A_PART = 45_000
_WORK_AN_EDIT, _WORK_A_LINE_PAIR = 9, 4

_EDITS_A_TURN = 120
_FIRST_TURNS = 3
_KEPT_A_TURN = 12
_LOST_A_TURN = 0.06  # of a version's promise
_STEPS_IN_USE = 6000  # of the quickest cases together. The others are tried only at the end
_NEAR_DONORS, _STOCKED_DONORS, _FOLLOWED_DONORS = 24, 12, 8
_MOST_STEPS = 60
_SCORED_CASES = 10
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
    cost: float
    origin: Origin
    promise: float
    focus: int = 0  # its quickest failing case
    result: Result | None = None  # of that case
    edits: list[Edit] = field(default_factory=list)  # not yet tried, the likeliest last


class Search:
    def __init__(self, material: Material, bench: Bench, lines: Lines) -> None:
        self.found: list[Found] = []  # each passes all the cases that the search has
        self._material, self._bench, self._lines = material, bench, lines
        self._own_work = self._followed = 0.0
        self._tried = {text_of(lines)}
        self._verdicts: dict[str, bool] = {}
        self._queue: list[tuple[float, int, _Version]] = []
        self._behaviours: dict[tuple[int, ...], float] = {}  # the best promise of each
        self._arrivals = itertools.count()
        self._size = len(labels_of(lines))
        self._ceiling = min(max(self._size, 12), HIGHEST_PRICE + 3)  # of a repair's cost
        self._in_use = 0  # how many of the cases, from the quickest
        bench.most_work = 1.5 * MOST_WORK
        self._set_limits()
        self._choose_cases()
        events = bench.watch(text_of(lines), material.telling)
        self.student = Solution(material.task.name, lines).watched(events)
        near = nearest(self.student, material.donors, _NEAR_DONORS)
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
        own = _Version(self._lines, 0, "none", 0)
        for _ in range(_FIRST_TURNS):
            self._take_turn(own)
        for target, origin in self._targets:
            if self._work < self._allowed:
                self._follow(target, origin)
        self._followed = self._work
        # The student's own version has every other turn, since most slips need only one edit.
        while (self._queue or own.edits) and self._work < self._allowed:
            if self._queue:
                *_, version = heapq.heappop(self._queue)
                self._take_turn(version)
                version.promise -= _LOST_A_TURN
                if version.edits:
                    self._push(version)
            self._take_turn(own)
        if self.found:
            best = min(self.found, key=lambda found: found.cost)
            self._follow(best.lines, best.origin)

    def trace(self) -> Trace | None:
        """What the student's own version does on a failing case that is not the very smallest."""
        if not self.failing:
            return None
        text, case = text_of(self._lines), self.failing[len(self.failing) // 3]
        return Trace(case, self._bench.run([text], [case])[0][0], self._bench.watch(text, case))

    @property
    def _work(self) -> float:
        return self._bench.work + self._own_work + self._editor.made * _WORK_AN_EDIT

    @property
    def _bound(self) -> float:
        """A repair must cost less than this to be of use."""
        return min((found.cost for found in self.found), default=self._ceiling)

    @property
    def _allowed(self) -> float:
        if self.found:
            return min(MOST_WORK, self._followed * 0.7 + (self._bound - 2) * _WORK_A_PART)
        # A short function has few small repairs.
        return min(MOST_WORK, self._size * 2 * _WORK_A_PART)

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
        self._killers = list(self._scored)  # the cases that have caught candidates, the last first

    def _push(self, version: _Version) -> None:
        heapq.heappush(self._queue, (-version.promise, next(self._arrivals), version))

    def _take_turn(self, version: _Version) -> None:
        """Try a version's next few edits."""
        if version.cost + 1.8 >= self._bound:
            version.edits = []
        elif version.result or self._open(version):
            self._try(version, list(itertools.islice(self._untried(version), _EDITS_A_TURN)))

    def _open(self, version: _Version) -> bool:
        """Finds a case that the version fails, and the edits that could change its outcome."""
        text, look = text_of(version.lines), self._bench.has_arrays
        for places in (sorted(self._killers), range(self._in_use)):
            (results,) = self._bench.run([text], places, look)
            failing = [(p, result) for p, result in zip(places, results) if not result.passed]
            if failing:
                version.focus, version.result = failing[0]
                ran = {event.line for event in self._bench.watch(text, version.focus)}
                raised = version.result.line - 1
                ran = ran or set(range(len(version.lines)))
                version.edits = self._editor.edits(version.lines, ran, raised)[::-1]
                return True
        return False

    def _untried(self, version: _Version) -> Iterator[tuple[Edit, Lines, str]]:
        room = self._bound - version.cost - 0.5
        while version.edits:
            edit = version.edits.pop()
            if edit.cost < room:
                lines = edit.applied(version.lines)
                if (text := text_of(lines)) not in self._tried:
                    self._tried.add(text)
                    yield edit, lines, text

    def _try(self, version: _Version, edits: list[tuple[Edit, Lines, str]]) -> None:
        assert version.result
        rows = self._bench.run(
            [text for *_, text in edits], [version.focus], self._bench.has_arrays
        )
        before = self._merit(version.result, version.focus)
        gains = [self._merit(result, version.focus) - before for (result,) in rows]
        passing = [edit for edit, (result,) in zip(edits, rows) if result.passed]
        alive = self._pass_killers([text for *_, text in passing])
        self._keep(
            (lines, most_secret(version.origin, edit.origin), edit.odds)
            for edit, lines, _ in itertools.compress(passing, alive)
        )
        # An edit that gains nothing yet may still be half of a repair, if it is a likely one.
        ranked = sorted(
            (edit.odds / 10 + edit.cost / 50 - gain, place)
            for place, ((edit, *_), gain) in enumerate(zip(edits, gains))
            if gain > 0.005 or (edit.odds < 1 and gain > -0.1 and rows[place] != [version.result])
        )
        kept = [edits[place] for _, place in ranked[:_KEPT_A_TURN]]
        self._offer([(lines, most_secret(version.origin, e.origin)) for e, lines, _ in kept])

    def _merit(self, result: Result, case: int) -> float:
        """Getting further before an error counts, and so does a value that right solutions have."""
        agreeing = len(result.fingerprints & self._material.fingerprints.get(case, set()))
        return result.nearness + 0.1 * result.line / len(self._lines) + 0.08 * agreeing

    def _offer(self, versions: list[tuple[Lines, Origin]]) -> None:
        """Scores versions that are not right, to go on from. Of those that act alike, the best."""
        versions = [(v, origin) for v, origin in versions if not self._verdicts.get(text_of(v))]
        if self._bound <= 3.5 or not versions:
            return
        texts, look = [text_of(lines) for lines, _ in versions], self._bench.has_arrays
        rows = self._bench.run([text_of(self._lines), *texts], self._scored, look)
        base, *merits = (sum(map(self._merit, row, self._scored)) / len(row) for row in rows)
        for (lines, origin), merit, row in zip(versions, merits, rows[1:]):
            if merit > base - 0.15:
                lines = respelled(lines)
                cost = self._price(lines)
                gain = (merit - base) / max(1 - base, 0.3)
                promise = 0.4 * gain - 0.015 * cost - 0.03 * self._oddness(lines)
                behaviour = tuple(result.number for result in row)
                if promise > self._behaviours.get(behaviour, -math.inf) + 0.02:
                    self._behaviours[behaviour] = promise
                    self._push(_Version(lines, cost, origin, promise))

    def _oddness(self, lines: Lines) -> float:
        """How much less like right solutions it reads than the student's own version does."""
        old, new = ({p for _, code in of for p in pairs_in(code)} for of in (self._lines, lines))
        known = self._editor.usual
        odd = len(new - old - known) - len(old - new - known) / 2
        return max(-3, odd - len((new - old) & known) / 2 + len((old - new) & known) / 2)

    def _pass_killers(self, texts: list[str]) -> list[bool]:
        alive = [text for text in texts if text not in self._verdicts]
        for places in (self._killers[:1], self._killers[1:4], self._killers[4:]):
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
            for places in (self._killers[:4], range(0, count, 5), range(count)):
                (results,) = self._bench.run([text], places)
                failing = [place for place, result in zip(places, results) if not result.passed]
                if failing:
                    self._killers = list(dict.fromkeys([failing[0], *self._killers]))[:20]
                    self._verdicts[text] = False
                    break
        return self._verdicts[text]

    def _keep(self, hopefuls: Iterable[tuple[Lines, Origin, float]]) -> None:
        """Keeps the best that is small and right, if it beats all before. Each has its odds."""
        priced = []
        for lines, origin, odds in hopefuls:
            lines = respelled(lines)
            cost = self._price(lines) + 0.3 * (3 + self._oddness(lines)) + 0.1 * odds
            if (cost < self._bound or not self.found) and is_small(self._lines, lines):
                if origin != "none":
                    origin = least_secret(origin, self._editor.origin(self._lines, lines))
                priced.append(Found(lines, cost + _secrecy(origin), origin))
        ranked = sorted(priced, key=lambda found: found.cost)
        right = (found for found in ranked if self._is_right(found.lines))
        # A helper may serve other tasks too, so that the last check refuses the first choice.
        wanted = 3 if len(functions(self._lines)) > 1 else 1
        best = itertools.islice(right, wanted)
        self.found += [found for found in best if found not in self.found]

    def _follow(self, target: Lines, origin: Origin) -> None:
        """Take every step towards a right version, and then take back all that are not needed."""
        differences = Differences(self._lines, target)
        if len(differences.steps) > _MOST_STEPS:
            return
        for _ in range(3):  # a failure leaves a new killer, and so a better answer next time
            steps = self._fewest(differences)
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
        self._offer([(differences.after(some), origin) for some in partial])

    def _fewest(self, differences: Differences) -> list[Step]:
        """Steps that pass the killers, none of which can be taken back."""
        steps = differences.steps
        needed: set[frozenset[Step]] = set()
        while groups := [group for group in _groups(steps) if group not in needed]:
            spare = None
            while groups and spare is None and self._work < MOST_WORK:
                some, groups = groups[:16], groups[16:]
                versions = [differences.after([s for s in steps if s not in g]) for g in some]
                self._own_work += len(some) * len(differences.pairs) * _WORK_A_LINE_PAIR
                alive = self._pass_killers(list(map(text_of, versions)))
                needed.update(group for group, lives in zip(some, alive) if not lives)
                spare = next(itertools.compress(some, alive), None)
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
