"""The ways to delete one piece of a function: an operand, a call, a statement or a block's head."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from heldout.insight.repair.lines import (
    CACHED_LINES,
    EXITS,
    Lines,
    block_end,
    bound_by,
    is_head,
    names_in,
    parents,
    part_of,
    shifted,
    spelled,
    tidied,
)

_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.IfExp, ast.Call, ast.Subscript)


@lru_cache(CACHED_LINES)
def shortened(code: str) -> list[tuple[str, str]]:
    """Return each way to leave out an operation: what goes, such as `… + 0`, and the new line."""
    line, found = part_of(code), []
    if isinstance(line.node, ast.Assign) and isinstance(line.node.value, ast.Call):
        found.append((f"{line.children[0].text} = …", line.children[-1].text))
    for part in (part for part in line.walk() if isinstance(part.node, _OPERATIONS)):
        operands = part.children[:1] if isinstance(part.node, ast.Subscript) else part.children
        if isinstance(part.node, ast.Call):  # its arguments, and the owner of a method
            operands = operands[1:] + operands[0].children
        for kept in operands:
            gone = code[part.start : kept.start] + "…" + code[kept.end : part.end]
            if kept.text not in ("np", "math", "np.linalg"):
                found.append((gone, spelled(code[: part.start] + kept.operand + code[part.end :])))
    return found


def without_block(lines: Lines, place: int) -> Lines:
    """Return `lines` without a statement and its block. An `if` gives way to its next branch."""
    (depth, code), rest = lines[place], lines[block_end(lines, place) :]
    if code.startswith("if ") and rest and rest[0][0] == depth:
        if rest[0][1].startswith("elif "):
            rest = ((depth, rest[0][1][2:]), *rest[1:])
        elif rest[0][1] == "else:":
            end = block_end(rest, 0)
            rest = shifted(rest[1:end], -1) + rest[end:]
    return tidied(lines[:place] + rest)


def deletions(lines: Lines, place: int) -> Iterator[tuple[str, Lines]]:
    """Yield each deletion at one line, the largest first: what goes, and the lines that remain."""
    (depth, code), stop = lines[place], block_end(lines, place)
    yield code, without_block(lines, place)
    if is_head(code):
        yield f"{code} …", lines[:place] + shifted(lines[place + 1 : stop], -1) + lines[stop:]
    for gone, shorter in sorted(shortened(code), key=lambda option: len(option[1])):
        yield gone, (*lines[:place], (depth, shorter), *lines[place + 1 :])


def deletions_near_edits(old: Lines, new: Lines) -> Iterator[tuple[str, Lines]]:
    """Yield the deletions of what a repair may have made idle.

    That is any piece of an edited line, the head above it, an operand that holds a variable which
    it sets, any plain statement, and all that comes before or after a new `return`.
    """
    own, heads = {code for _, code in old}, parents(new)
    edited = {place for place, (_, code) in enumerate(new) if code not in own}
    changed = {name for place in edited for name in bound_by(new[place][1])}
    for place, (depth, code) in enumerate(new):
        if place in edited and depth and code.startswith("return "):
            start, top = (max(p for p in range(place + 1) if new[p][0] <= d) for d in (1, 0))
            for stop in (top + 1, start):
                yield "", (*new[:stop], (1, code), *new[block_end(new, top) :])
        is_plain = not is_head(code) and not code.startswith(EXITS)
        for gone, rest in deletions(new, place) if depth else ():
            if (
                place in edited
                or (gone == code and is_plain)
                or (gone == f"{code} …" and place in (heads[inner] for inner in edited))
                or (not gone.startswith(code) and changed.intersection(names_in(gone)))
            ):
                yield gone, rest
