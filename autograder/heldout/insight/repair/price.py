"""Which repairs are small, and which of two is the better to show."""

from heldout.insight.repair.deletions import operation_deletions
from heldout.insight.repair.differences import align, common_subsequence_length, line_cost, size_of
from heldout.insight.repair.lines import (
    DEFINING,
    Lines,
    bound_by,
    function_indexes,
    line_tree,
    tokens_in,
)

# Changing this many parts is small, however short the function is.
ALWAYS_SMALL = 8
# Past this `price` it is a rewrite, however long the function is, and hides the mistake.
HIGHEST_PRICE = 30


def labels_of(lines: Lines) -> list[str]:
    """Return the label of every part of the lines, in order. Their number is the code's size."""
    return [label for _, code in lines for label in line_tree(code).labels]


def is_small(old: Lines, new: Lines) -> bool:
    """Return whether at least half of the student's code stays, and makes up half of the repair.

    In a short function a few parts may change regardless. A repair is never small if it adds a
    function, or gives a reader too much to take in.
    """
    if len(function_indexes(new)) > len(function_indexes(old)) or price(old, new) > HIGHEST_PRICE:
        return False
    before, after = labels_of(old), labels_of(new)
    kept = common_subsequence_length(before, after)
    return max(len(before), len(after)) - kept <= max(kept, ALWAYS_SMALL * (kept > 3))


def price(old: Lines, new: Lines) -> float:
    """Return how much a reader must take in of a diff: each line touched, and each new part."""
    pairs = align(old, new)[1]
    removed = {old[i][1] for i, j in pairs if i is not None and j is None}
    total, shift = 0.0, 0
    for i, j in pairs:
        if i is not None and j is not None:
            total += _change_price(old[i][1], new[j][1]) if old[i][1] != new[j][1] else 0
            total += 0.7 * (new[j][0] - old[i][0] not in (0, shift))
            shift = new[j][0] - old[i][0]
        elif i is not None:
            total += removal_price(old[i][1])
        elif j is not None:
            total += 0.5 + (0 if new[j][1] in removed else size_of(new[j][1]))
    return max(total, 1.0)


def removal_price(code: str) -> float:
    """Return the price of deleting a line, which grows slowly with its size."""
    return 0.5 + size_of(code) / 3


def _change_price(old: str, new: str) -> float:
    """Return the price of changing one line. Leaving a part out is cheaper than adding one."""
    if tokens_in(old) == tokens_in(new):  # only a bracket has moved
        return 1.0
    if sorted(tokens_in(old)) == sorted(
        tokens_in(new)
    ):  # the same parts, in another order or grouping
        return min(2.0, 0.5 + line_cost(old, new))
    shrinking = max(0, size_of(old) - size_of(new))
    if shrinking and any(new == shorter for _, shorter in operation_deletions(old)):
        return 1 + shrinking / 10
    if old.startswith(DEFINING) and bound_by(old) != bound_by(new):  # callers rely on these
        return HIGHEST_PRICE / 3
    is_other = line_tree(old).label != line_tree(new).label
    brackets = max(0, new.count(" (") - old.count(" ("))
    return 0.5 + line_cost(old, new) - 0.4 * shrinking + (is_other + brackets) / 2
