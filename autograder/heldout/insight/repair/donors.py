"""Right solutions to borrow from, and renaming their variables to match a student's."""

import ast
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from heldout.insight.repair.bench import TraceEvent
from heldout.insight.repair.lines import (
    Lines,
    bound_by,
    function_indexes,
    line_tree,
    lines_of,
    names_in,
    parse,
    renamed,
    tokens_in,
    top_blocks,
    variables,
)
from heldout.insight.repair.model import Origin

# The longest function, with its helpers. The time to compare two is the product of their lengths.
MAX_LINES = 150


@dataclass(frozen=True, eq=False)
class Solution:
    """A version of a task's function, right or wrong."""

    task: str
    lines: Lines
    origin: Origin = "none"
    # The fingerprints of the values that each variable takes, on one case that is the same for all.
    values: Mapping[str, frozenset[int]] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        """Return the names that its writer chose: variables, parameters and helper functions."""
        helpers = [name for name in function_indexes(self.lines) if name != self.task]
        return list(dict.fromkeys([*variables(self.lines), *helpers]))

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """Return the parameters of the task's own function."""
        index = function_indexes(self.lines).get(self.task)
        return () if index is None else bound_by(self.lines[index][1])

    @cached_property
    def nameless(self) -> Lines:
        """Return the lines with numbered names, to match solutions that differ only in names."""
        numbers = {name: f"v{number}" for number, name in enumerate(self.names)}
        return tuple((depth, renamed(code, numbers)) for depth, code in self.lines)

    @cached_property
    def _blanked_tokens(self) -> list[list[str]]:
        """Return each line's tokens, with "_" in place of the writer's own names."""
        own = set(self.names)
        return [
            ["_" if word in own else word for word in tokens_in(code)] for _, code in self.lines
        ]

    @cached_property
    def phrases(self) -> frozenset[tuple[object, int]]:
        """Return its lines and their runs of three tokens, with names blanked, as a multiset."""
        runs = [
            run
            for shape in self._blanked_tokens
            for run in zip(["", *shape], shape, [*shape[1:], ""])
        ]
        return _multiset([*runs, *map(tuple, self._blanked_tokens)])

    @cached_property
    def uses(self) -> dict[str, frozenset[tuple[object, int]]]:
        """Return, for each of its names, a multiset of the tokens around the name's uses."""
        found: dict[str, list[object]] = defaultdict(list)
        for (_, code), shape in zip(self.lines, self._blanked_tokens):
            padded = ["", "", *shape, "", ""]
            for index, word in enumerate(tokens_in(code)):
                if shape[index] == "_":
                    before, after = padded[index : index + 2], padded[index + 3 : index + 5]
                    found[word] += [(before[1], 0), (0, after[0]), (*before, 0), (0, *after)]
                    found[word].append((*shape, index))
        return {name: _multiset(found[name]) for name in self.names}

    def with_values(self, events: Iterable[TraceEvent]) -> "Solution":
        """Return a copy that records the values which each variable took in a traced run."""
        values: dict[str, set[int]] = defaultdict(set)
        for event in events:
            values[event.name].add(event.fingerprint)
        return replace(
            self, values={name: frozenset(fingerprints) for name, fingerprints in values.items()}
        )


def _multiset(items: Iterable[object]) -> frozenset[tuple[object, int]]:
    """Return a multiset as a set, by pairing each repeat of an item with its own number."""
    return frozenset((item, n) for item, count in Counter(items).items() for n in range(count))


def _overlap(a: frozenset[object], b: frozenset[object]) -> float:
    """Return the Dice similarity of two sets, from 0 to 1."""
    return 2 * len(a & b) / (len(a) + len(b)) if a and b else 0.0


def distinct_solutions(task: str, sources: Iterable[tuple[str, Origin]]) -> list[Solution]:
    """Parse sources into Solutions, keeping the first of those that differ only in names or layout.

    A source that does not parse, is empty or is too long is left out.
    """
    found: dict[Lines, Solution] = {}
    for source, origin in sources:
        if parse(source) and 0 < len(lines := lines_of(source)) <= MAX_LINES:
            solution = Solution(task, lines, origin)
            found.setdefault(solution.nameless, solution)
    return list(found.values())


def nearest_donors(student: Solution, donors: Sequence[Solution], count: int) -> list[Solution]:
    """Return the author's solutions and the `count` closest classmates', the most similar first."""
    ranked = sorted(donors, key=lambda donor: -_overlap(student.phrases, donor.phrases))
    classmates = [donor for donor in ranked if donor.origin == "classmate"][:count]
    return [donor for donor in ranked if donor.origin != "classmate" or donor in classmates]


def match_names(student: Solution, donor: Solution) -> dict[str, str]:
    """Map the donor's names to the student's that play the same role, by position, use or value."""
    names = dict(zip(donor.parameters, student.parameters))
    helpers = _signatures(student.lines), _signatures(donor.lines)
    scores = []
    for theirs, ours in itertools.product(donor.names, student.names):
        if helpers[0].get(ours) == helpers[1].get(theirs):
            values = (s.values.get(n, frozenset()) for s, n in ((donor, theirs), (student, ours)))
            score = _overlap(donor.uses[theirs], student.uses[ours]) + _overlap(*values) / 2
            scores.append((score + (theirs == ours) / 8, theirs, ours))
    for score, theirs, ours in sorted(scores, reverse=True):
        if score > 0.15 and theirs not in names and ours not in names.values():
            names[theirs] = ours
    return names


def _signatures(lines: Lines) -> dict[str, tuple[int, int]]:
    """Return each function's depth and number of parameters, by its name."""
    heads = {name: lines[index] for name, index in function_indexes(lines).items()}
    return {name: (depth, len(bound_by(code))) for name, (depth, code) in heads.items()}


def with_student_names(student: Solution, donor: Solution) -> Solution:
    """Return the donor renamed to the student's names. Unmatched names are kept from clashing."""
    names = match_names(student, donor)
    taken = {name for _, code in student.lines for name in names_in(code)}
    for name in (name for name in donor.names if name not in names):
        numbered = (f"{name}{number}" for number in itertools.count(2))
        free = next(other for other in numbered if other not in taken and other not in donor.names)
        names[name] = free if name in taken else name
        taken.add(names[name])
    lines = tuple((depth, renamed(code, names)) for depth, code in donor.lines)
    return Solution(donor.task, lines, donor.origin)


def with_donor_functions(student: Lines, donor: Lines) -> Lines:
    """Return the student's code with each function replaced by the donor's of the same name.

    The donor's other top-level statements come first. The student's `def` line stays where the
    parameters have the same names.
    """
    ours, theirs = (
        {tuple(function_indexes(block))[:1] or block: block for block in top_blocks(lines)}
        for lines in (student, donor)
    )
    blocks = [block for name, block in theirs.items() if name not in ours]
    for name, block in ours.items():
        other = theirs.get(name, block)
        is_same = bound_by(other[0][1]) == bound_by(block[0][1])  # their defaults may differ
        blocks.append((block[0], *other[1:]) if is_same else other)
    return tuple(itertools.chain(*blocks))


def variable_definitions(lines: Lines) -> dict[str, str]:
    """Return the expression that each variable stands for, if it is assigned only once."""
    counts = Counter(name for _, code in lines for name in bound_by(code))
    found = {}
    for part in (line_tree(code) for _, code in lines):
        if isinstance(part.node, ast.Assign) and len(part.children) == 2:
            target, value = part.children
            if isinstance(target.node, ast.Name):
                found[target.text] = value.operand
            elif isinstance(target.node, ast.Tuple):
                items = [f"{value.operand}[{index}]" for index in range(len(target.children))]
                if isinstance(value.node, ast.Tuple):
                    items = [child.operand for child in value.children]
                found |= dict(zip((child.text for child in target.children), items))
    return {name: text for name, text in found.items() if counts[name] == 1 and text != "[]"}
