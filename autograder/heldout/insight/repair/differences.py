"""How two versions of a function differ, as small steps that can be taken one by one."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from heldout.insight.repair.lines import (
    CACHED_LINES,
    DEFINING,
    Line,
    Lines,
    Part,
    is_head,
    parents,
    part_of,
    tidied,
    words,
)

Pair = tuple[int | None, int | None]  # the places of a line before and after


@dataclass(frozen=True, eq=False)
class Match:
    """How one part becomes another.

    It is the "same", or is replaced "whole", or has its children matched in "pairs". Or it gets
    a "wrap" around it, or with "unwrap" gives way to the child at `place`.
    """

    how: Literal["same", "whole", "pairs", "wrap", "unwrap"]
    old: Part
    new: Part
    own_cost: int = 0
    inner: tuple["Match", ...] = ()
    place: int = 0

    @cached_property
    def cost(self) -> int:
        return self.own_cost + sum(match.cost for match in self.inner)

    def steps(self) -> Iterator["Match"]:
        if self.own_cost:
            yield self
        for match in self.inner:
            yield from match.steps()

    def blend(self, taken: Collection["Match"], brackets: str = "()") -> str:
        """The old text after the steps `taken`. A changed part is put in `brackets`, to be safe."""
        return self._blend(taken, brackets)[0]

    def _blend(self, taken: Collection["Match"], brackets: str) -> tuple[str, bool]:
        """Also says whether the text can do without brackets."""
        is_taken = self in taken
        if self.how == ("unwrap" if is_taken else "wrap"):
            return self.inner[0]._blend(taken, brackets)
        outer, texts = self.new if is_taken else self.old, {}
        for place, match in enumerate(self.inner, self.place):
            text, is_tight = match._blend(taken, brackets)
            if text != outer.children[place].text:
                texts[place] = text if is_tight else brackets[0] + text + brackets[1]
        return outer.filled(texts), outer.is_tight


@lru_cache(CACHED_LINES)
def match_lines(old: str, new: str) -> Match:
    known: dict[tuple[Part, Part], Match] = {}

    def match(a: Part, b: Part, is_line: bool = False) -> Match:
        if a.labels == b.labels and len(a.children) == len(b.children):
            return Match("same", a, b)
        if (a, b) not in known:
            known[a, b] = min(ways(a, b, is_line), key=lambda way: way.cost)
        return known[a, b]

    def ways(a: Part, b: Part, is_line: bool) -> Iterator[Match]:
        size_a, size_b = len(a.labels), len(b.labels)
        count = min(len(a.children), len(b.children))
        if count and (type(a.node) is type(b.node) or len(a.children) == len(b.children)):
            extra = sum(len(c.labels) for c in a.children[count:] + b.children[count:])
            inner = tuple(map(match, a.children, b.children))
            yield Match("pairs", a, b, extra or int(a.label != b.label), inner)
        for place, child in enumerate(b.children if size_b > size_a and not is_line else ()):
            yield Match("wrap", a, b, size_b - len(child.labels), (match(a, child),), place)
        for place, child in enumerate(a.children if size_a > size_b and not is_line else ()):
            yield Match("unwrap", a, b, size_a - len(child.labels), (match(child, b),), place)
        yield Match("whole", a, b, max(size_a, size_b))

    return match(part_of(old), part_of(new), True)


def shared(a: Sequence[str], b: Sequence[str]) -> int:
    """The length of the longest common subsequence, by Hyyrö's method with a bit for each place."""
    places: dict[str, int] = {}
    for place, label in enumerate(a):
        places[label] = places.get(label, 0) | 1 << place
    row = every = (1 << len(a)) - 1
    for label in b:
        hits = row & places.get(label, 0)
        row = (row + hits | row - hits) & every
    return len(a) - row.bit_count()


def size_of(code: str) -> int:
    return len(part_of(code).labels)


@lru_cache(5 * CACHED_LINES)
def line_cost(old: str, new: str) -> float:
    is_definition = old.startswith(DEFINING) or new.startswith(DEFINING)
    if is_head(old) != is_head(new) or (is_definition and words(old)[:2] != words(new)[:2]):
        return float("inf")
    a, b = part_of(old).labels, part_of(new).labels
    return max(len(a), len(b)) - shared(a, b)


def align(old: Lines, new: Lines) -> tuple[float, list[Pair]]:
    """The cheapest way to pair the lines in order, and about how many parts it changes."""
    # A function that both have is always paired, however alike the others' bodies are.
    both = set(old) & set(new)
    fixed = {line for line in both if not line[0] and line[1].startswith(DEFINING)}
    gone, come = ([size_of(line[1]) + 99 * (line in fixed) for line in of] for of in (old, new))
    table = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]

    def paired(i: int, j: int) -> float:
        (depth, code), (new_depth, new_code) = old[i], new[j]
        return table[i + 1][j + 1] + line_cost(code, new_code) + (depth != new_depth) / 2

    for j in reversed(range(len(new))):
        table[-1][j] = table[-1][j + 1] + come[j]
    for i in reversed(range(len(old))):
        row, below = table[i], table[i + 1]
        row[-1] = below[-1] + gone[i]
        for j in reversed(range(len(new))):
            row[j] = min(paired(i, j), below[j] + gone[i], row[j + 1] + come[j])
    pairs: list[Pair] = []
    i = j = 0
    while i < len(old) or j < len(new):
        if i < len(old) and j < len(new) and table[i][j] == paired(i, j):
            pairs.append((i, j))
        elif j < len(new) and table[i][j] == table[i][j + 1] + come[j]:
            pairs.append((None, j))
        else:
            pairs.append((i, None))
        i, j = i + (pairs[-1][0] is not None), j + (pairs[-1][1] is not None)
    return table[0][0], pairs


@dataclass(frozen=True, eq=False)
class Step:
    row: int  # the place of its pair of lines
    kind: Literal["add", "remove", "replace", "nest"]  # the last puts a line under another head
    cost: float
    match: Match | None = None


class Differences:
    """Taking every one of `steps` turns `old` into `new`."""

    def __init__(self, old: Lines, new: Lines) -> None:
        self.old, self.new = old, new
        self.pairs = align(old, new)[1]
        rows = [{pair[side]: row for row, pair in enumerate(self.pairs)} for side in (0, 1)]
        # For each row, that of the head which it is under: before, and after.
        self._heads = [
            {rows[side][place]: rows[side].get(head, -1) for place, head in enumerate(parents(of))}
            for side, of in enumerate((old, new))
        ]
        self.steps = [step for row in range(len(self.pairs)) for step in self._steps_at(row)]

    def _steps_at(self, row: int) -> Iterator[Step]:
        i, j = self.pairs[row]
        if i is None or j is None:
            code = self.old[i][1] if i is not None else self.new[j or 0][1]
            yield Step(row, "add" if i is None else "remove", size_of(code))
            return
        if self._heads[0][row] != self._heads[1][row]:
            yield Step(row, "nest", 0.5)
        for match in match_lines(self.old[i][1], self.new[j][1]).steps():
            yield Step(row, "replace", match.own_cost, match)

    def after(self, steps: Collection[Step]) -> Lines:
        taken = {(step.row, step.kind) for step in steps}
        lines: list[Line] = []
        inside = {-1: 0}  # the depth of what is under each row, whether or not that row is there
        added = 0  # the lines at the end that are new and simple
        for row, (i, j) in enumerate(self.pairs):
            depth = inside[self._heads[i is None or (row, "nest") in taken][row]]
            if (row, "remove") in taken or (i is None and (row, "add") not in taken):
                inside[row] = depth
                continue
            code = self.new[j or 0][1] if i is None else self.old[i][1]
            if (row, "replace") in taken:
                matches = [step.match for step in steps if step.row == row and step.match]
                code = match_lines(code, self.new[j or 0][1]).blend(matches)
            # A new line joins the block that it lands in, which may be deeper than the one it left.
            for place in range(len(lines) - added, len(lines)):
                lines[place] = max(lines[place][0], depth), lines[place][1]
            depth = min(depth, lines[-1][0] + is_head(lines[-1][1]) if lines else 0)
            added = added + 1 if i is None and not is_head(code) else 0
            lines.append((depth, code))
            inside[row] = depth + 1
        return tidied(lines)
