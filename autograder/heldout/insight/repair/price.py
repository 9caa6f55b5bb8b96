"""Which repairs are small, and which of two is the better to show."""

import ast
import re
from functools import lru_cache

from heldout.insight.repair.deletions import shortened
from heldout.insight.repair.differences import align, line_cost, shared, size_of
from heldout.insight.repair.lines import (
    CACHED_LINES,
    DEFINING,
    EXITS,
    Lines,
    block_end,
    bound_by,
    functions,
    is_head,
    names_in,
    parents,
    part_of,
    words,
)

# Changing this many parts is small, however short the function is.
ALWAYS_SMALL = 8
# Past this `price` it is a rewrite, however long the function is, and hides the mistake.
HIGHEST_PRICE = 30


def labels_of(lines: Lines) -> list[str]:
    return [label for _, code in lines for label in part_of(code).labels]


def is_small(old: Lines, new: Lines) -> bool:
    """Whether half of the student's code stays in use, and is half of the repaired code.

    So a solution that is pasted in above the student's, and returns first, is not small. Nor is
    one that brings a function of its own, or that gives a reader too much to take in.
    """
    if len(functions(new)) > len(functions(old)) or price(old, new) > HIGHEST_PRICE:
        return False
    unused = unused_lines(new)
    idle = {new[place][1] for place in unused}
    never_used = idle & {old[place][1] for place in unused_lines(old)}
    before = labels_of(tuple(line for line in old if line[1] not in never_used))
    after = labels_of(tuple(line for place, line in enumerate(new) if place not in unused))
    idle -= {code for place, (_, code) in enumerate(new) if place not in unused}
    kept = shared(labels_of(tuple(line for line in old if line[1] not in idle)), after)
    return max(len(before), len(after)) - kept <= max(kept, ALWAYS_SMALL * (kept > 3))


def price(old: Lines, new: Lines) -> float:
    """How much a reader has to take in: each line that is touched, and each part that is new.

    A line that is left with nothing to do costs more than one that is removed.
    """
    pairs = align(old, new)[1]
    gone = {old[i][1] for i, j in pairs if i is not None and j is None}
    was_unused, unused = unused_lines(old), unused_lines(new)
    total, shift = 0.0, 0
    for i, j in pairs:
        if j is not None and j in unused and i not in was_unused:
            total += 1 + size_of(new[j][1])
        if i is not None and j is not None:
            total += _change_price(old[i][1], new[j][1]) if old[i][1] != new[j][1] else 0
            total += 0.7 * (new[j][0] - old[i][0] not in (0, shift))
            shift = new[j][0] - old[i][0]
        elif i is not None:
            total += removal_price(old[i][1])
        elif j is not None:
            total += 0.5 + (0 if new[j][1] in gone else size_of(new[j][1]))
    return max(total, 1.0)


def removal_price(code: str) -> float:
    return 0.5 + size_of(code) / 3


def _change_price(old: str, new: str) -> float:
    """Return the price of changing one line. Leaving a part out is cheaper than adding one."""
    if words(old) == words(new):  # only a bracket has moved
        return 1.0
    if sorted(words(old)) == sorted(words(new)):  # the same parts, in another order or grouping
        return min(2.0, 0.5 + line_cost(old, new))
    shrinking = max(0, size_of(old) - size_of(new))
    if shrinking and any(new == shorter for _, shorter in shortened(old)):
        return 1 + shrinking / 10
    if old.startswith(DEFINING) and bound_by(old) != bound_by(new):  # callers rely on these
        return HIGHEST_PRICE / 3
    is_other = part_of(old).label != part_of(new).label
    brackets = max(0, new.count(" (") - old.count(" ("))
    return 0.5 + line_cost(old, new) - 0.4 * shrinking + (is_other + brackets) / 2


@lru_cache(256)
def unused_lines(lines: Lines) -> frozenset[int]:
    """The places of the lines that can't be reached, or that nothing in the result depends on."""
    heads = parents(lines)
    idle: set[int] = set()
    for place, (_, code) in enumerate(lines):
        if code.startswith(EXITS) and (head := heads[place]) >= 0:
            idle.update(range(place + 1, block_end(lines, head)))
            is_loop = lines[head][1].startswith(("for ", "while "))
            if is_loop and code.startswith("return") and not _may_go_on(lines[head:place]):
                # It never gets to a second turn, and what follows is only for an empty list.
                after = block_end(lines, heads[head]) if heads[head] >= 0 else head
                idle.update([head, *range(block_end(lines, head), after)])
    needed: set[str] = set()
    used: set[int] = set()
    while more := [
        place
        for place, (_, code) in enumerate(lines)
        if place not in used and place not in idle and _matters(code, needed)
    ]:
        for place in more:
            while place >= 0 and place not in used:
                used.add(place)
                needed.update(names_in(lines[place][1]))
                place = heads[place]
    return frozenset(range(len(lines))) - used | idle


def _may_go_on(loop: Lines) -> bool:
    return any(code == "continue" for _, code in loop)


def _matters(code: str, needed: set[str]) -> bool:
    changed = _changed_by(code)
    return changed is None or not needed.isdisjoint(changed)


@lru_cache(CACHED_LINES)
def _changed_by(code: str) -> frozenset[str] | None:
    """The names whose values a line may change. None for one that matters in any case."""
    part = part_of(code)
    if code.startswith(DEFINING):  # so its parameters are needed: it may change them in place
        return None
    if is_head(code) or code.startswith("print("):
        return frozenset()
    if isinstance(part.node, ast.Expr) and not isinstance(part.node.value, ast.Yield):
        owner = re.match(r"(?!np\.)(\w+)[.\[]", code)  # a method changes only what it belongs to
        return frozenset([owner[1]] if owner else names_in(code)) if "(" in code else frozenset()
    if isinstance(part.node, (ast.Assign, ast.AugAssign, ast.AnnAssign)):
        targets = " ".join(child.text for child in part.children[:-1])
        return None if "." in targets else frozenset(names_in(targets))
    return None
