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
    header_indexes,
    is_header,
    line_tree,
    tokens_in,
    without_empty_blocks,
)

LinePair = tuple[int | None, int | None]  # a line's index in the old version and in the new


@dataclass(frozen=True, eq=False)
class PartMatch:
    """The way in which one part becomes another.

    `how` is one of these:

    - "same": nothing changes.
    - "whole": the new part replaces the old one outright.
    - "pairs": their children are matched in order.
    - "wrap": the old part becomes the new part's child at `child_index`.
    - "unwrap": the old part gives way to its own child at `child_index`.
    """

    how: Literal["same", "whole", "pairs", "wrap", "unwrap"]
    old: Part
    new: Part
    own_cost: int = 0
    inner: tuple["PartMatch", ...] = ()
    child_index: int = 0

    @cached_property
    def cost(self) -> int:
        """Return how many parts this match and those inside it change."""
        return self.own_cost + sum(match.cost for match in self.inner)

    def steps(self) -> Iterator["PartMatch"]:
        """Yield each match in this tree that makes a change of its own."""
        if self.own_cost:
            yield self
        for match in self.inner:
            yield from match.steps()

    def apply(self, taken: Collection["PartMatch"], brackets: str = "()") -> str:
        """Return the old text with only the steps `taken` applied.

        A changed part is put in `brackets` if it might need them.
        """
        return self._apply(taken, brackets)[0]

    def _apply(self, taken: Collection["PartMatch"], brackets: str) -> tuple[str, bool]:
        """Return the text as `apply` does, and whether it can do without brackets around it."""
        is_taken = self in taken
        if self.how == ("unwrap" if is_taken else "wrap"):
            return self.inner[0]._apply(taken, brackets)
        outer, texts = self.new if is_taken else self.old, {}
        for index, match in enumerate(self.inner, self.child_index):
            text, is_tight = match._apply(taken, brackets)
            if text != outer.children[index].text:
                texts[index] = text if is_tight else brackets[0] + text + brackets[1]
        return outer.filled(texts), outer.is_tight


@lru_cache(CACHED_LINES)
def match_lines(old: str, new: str) -> PartMatch:
    """Return the cheapest way to turn one line's syntax tree into another's."""
    known: dict[tuple[Part, Part], PartMatch] = {}

    def match(a: Part, b: Part, is_line: bool = False) -> PartMatch:
        if a.labels == b.labels and len(a.children) == len(b.children):
            return PartMatch("same", a, b)
        if (a, b) not in known:
            known[a, b] = min(ways(a, b, is_line), key=lambda way: way.cost)
        return known[a, b]

    def ways(a: Part, b: Part, is_line: bool) -> Iterator[PartMatch]:
        size_a, size_b = len(a.labels), len(b.labels)
        count = min(len(a.children), len(b.children))
        if count and (type(a.node) is type(b.node) or len(a.children) == len(b.children)):
            extra = sum(len(c.labels) for c in a.children[count:] + b.children[count:])
            inner = tuple(map(match, a.children, b.children))
            yield PartMatch("pairs", a, b, extra or int(a.label != b.label), inner)
        for index, child in enumerate(b.children if size_b > size_a and not is_line else ()):
            yield PartMatch("wrap", a, b, size_b - len(child.labels), (match(a, child),), index)
        for index, child in enumerate(a.children if size_a > size_b and not is_line else ()):
            yield PartMatch("unwrap", a, b, size_a - len(child.labels), (match(child, b),), index)
        yield PartMatch("whole", a, b, max(size_a, size_b))

    return match(line_tree(old), line_tree(new), True)


def common_subsequence_length(a: Sequence[str], b: Sequence[str]) -> int:
    """Return the length of the longest common subsequence, by Hyyrö's bit-parallel method."""
    positions: dict[str, int] = {}
    for index, label in enumerate(a):
        positions[label] = positions.get(label, 0) | 1 << index
    row = every = (1 << len(a)) - 1
    for label in b:
        hits = row & positions.get(label, 0)
        row = (row + hits | row - hits) & every
    return len(a) - row.bit_count()


def size_of(code: str) -> int:
    """Return the number of parts in a line's syntax tree."""
    return len(line_tree(code).labels)


@lru_cache(5 * CACHED_LINES)
def line_cost(old: str, new: str) -> float:
    """Return about how many parts differ between two lines, or infinity if they can't be paired.

    A header pairs only with a header, and a definition only with one of the same name.
    """
    is_definition = old.startswith(DEFINING) or new.startswith(DEFINING)
    if is_header(old) != is_header(new) or (
        is_definition and tokens_in(old)[:2] != tokens_in(new)[:2]
    ):
        return float("inf")
    a, b = line_tree(old).labels, line_tree(new).labels
    return max(len(a), len(b)) - common_subsequence_length(a, b)


def align(old: Lines, new: Lines) -> tuple[float, list[LinePair]]:
    """Pair up two versions' lines by edit distance, and return that distance and the pairs.

    The distance is about how many parts change. An added or removed line is paired with None.
    """
    # A function that both have is always paired, however alike the others' bodies are.
    both = set(old) & set(new)
    fixed = {line for line in both if not line[0] and line[1].startswith(DEFINING)}
    removal_costs, addition_costs = (
        [size_of(line[1]) + 99 * (line in fixed) for line in of] for of in (old, new)
    )
    table = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]

    def paired(i: int, j: int) -> float:
        (depth, code), (new_depth, new_code) = old[i], new[j]
        return table[i + 1][j + 1] + line_cost(code, new_code) + (depth != new_depth) / 2

    for j in reversed(range(len(new))):
        table[-1][j] = table[-1][j + 1] + addition_costs[j]
    for i in reversed(range(len(old))):
        row, below = table[i], table[i + 1]
        row[-1] = below[-1] + removal_costs[i]
        for j in reversed(range(len(new))):
            row[j] = min(paired(i, j), below[j] + removal_costs[i], row[j + 1] + addition_costs[j])
    pairs: list[LinePair] = []
    i = j = 0
    while i < len(old) or j < len(new):
        if i < len(old) and j < len(new) and table[i][j] == paired(i, j):
            pairs.append((i, j))
        elif j < len(new) and table[i][j] == table[i][j + 1] + addition_costs[j]:
            pairs.append((None, j))
        else:
            pairs.append((i, None))
        i, j = i + (pairs[-1][0] is not None), j + (pairs[-1][1] is not None)
    return table[0][0], pairs


@dataclass(frozen=True, eq=False)
class DiffStep:
    """One small difference between two versions, which can be applied without the others."""

    row: int  # the index of its pair of lines in `Differences.pairs`
    kind: Literal["add", "remove", "replace", "nest"]  # "nest" moves a line to another block
    cost: float
    match: PartMatch | None = None


class Differences:
    """The steps that together turn `old` into `new`. Any subset of them can be applied."""

    def __init__(self, old: Lines, new: Lines) -> None:
        self.old, self.new = old, new
        self.pairs = align(old, new)[1]
        rows = [{pair[side]: row for row, pair in enumerate(self.pairs)} for side in (0, 1)]
        # For the old and the new version, this maps each row to the row of its header.
        self._heads = [
            {
                rows[side][index]: rows[side].get(head, -1)
                for index, head in enumerate(header_indexes(of))
            }
            for side, of in enumerate((old, new))
        ]
        self.steps = [step for row in range(len(self.pairs)) for step in self._steps_at(row)]

    def _steps_at(self, row: int) -> Iterator[DiffStep]:
        """Yield the steps for one pair of aligned lines."""
        i, j = self.pairs[row]
        if i is None or j is None:
            code = self.old[i][1] if i is not None else self.new[j or 0][1]
            yield DiffStep(row, "add" if i is None else "remove", size_of(code))
            return
        if self._heads[0][row] != self._heads[1][row]:
            yield DiffStep(row, "nest", 0.5)
        for match in match_lines(self.old[i][1], self.new[j][1]).steps():
            yield DiffStep(row, "replace", match.own_cost, match)

    def apply(self, steps: Collection[DiffStep]) -> Lines:
        """Return the old lines with only the given steps applied."""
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
                code = match_lines(code, self.new[j or 0][1]).apply(matches)
            # A new line joins the block that it lands in, which may be deeper than the one it left.
            for index in range(len(lines) - added, len(lines)):
                lines[index] = max(lines[index][0], depth), lines[index][1]
            depth = min(depth, lines[-1][0] + is_header(lines[-1][1]) if lines else 0)
            added = added + 1 if i is None and not is_header(code) else 0
            lines.append((depth, code))
            inside[row] = depth + 1
        return without_empty_blocks(lines)
