"""The ways to delete one piece of a function: an operand, a call, a statement or a header."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from heldout.insight.repair.lines import (
    CACHED_LINES,
    EXITS,
    Lines,
    block_end,
    bound_by,
    header_indexes,
    is_header,
    line_tree,
    names_in,
    normalised_line,
    shifted,
    without_empty_blocks,
)

_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.Subscript)


@lru_cache(CACHED_LINES)
def operation_deletions(code: str) -> list[tuple[str, str]]:
    """Return each way to drop an operation from a line, as the removed text and the new line.

    The removed text has "…" for the operand that stays, as in `… + 0`.
    """
    line, found = line_tree(code), []
    if isinstance(line.node, ast.Assign) and isinstance(line.node.value, ast.Call):
        found.append((f"{line.children[0].text} = …", line.children[-1].text))
    for part in (part for part in line.walk() if isinstance(part.node, _OPERATIONS)):
        operands = part.children[:1] if isinstance(part.node, ast.Subscript) else part.children
        if isinstance(part.node, ast.Call):  # its arguments, and the owner of a method
            operands = operands[1:] + operands[0].children
        for kept in operands:
            removed = code[part.start : kept.start] + "…" + code[kept.end : part.end]
            if kept.text not in ("np", "math", "np.linalg"):
                found.append(
                    (removed, normalised_line(code[: part.start] + kept.operand + code[part.end :]))
                )
    return found


def without_block(lines: Lines, index: int) -> Lines:
    """Return `lines` without a statement and its block. An `if` gives way to its next branch."""
    (depth, code), rest = lines[index], lines[block_end(lines, index) :]
    if code.startswith("if ") and rest and rest[0][0] == depth:
        if rest[0][1].startswith("elif "):
            rest = ((depth, rest[0][1][2:]), *rest[1:])
        elif rest[0][1] == "else:":
            end = block_end(rest, 0)
            rest = shifted(rest[1:end], -1) + rest[end:]
    return without_empty_blocks(lines[:index] + rest)


def deletions(lines: Lines, index: int) -> Iterator[tuple[str, Lines]]:
    """Yield each deletion at one line, the largest first, as the removed text and what is left."""
    (depth, code), stop = lines[index], block_end(lines, index)
    yield code, without_block(lines, index)
    if is_header(code):
        yield f"{code} …", lines[:index] + shifted(lines[index + 1 : stop], -1) + lines[stop:]
    for removed, shorter in sorted(operation_deletions(code), key=lambda option: len(option[1])):
        yield removed, (*lines[:index], (depth, shorter), *lines[index + 1 :])


def deletions_near_edits(old: Lines, new: Lines) -> Iterator[tuple[str, Lines]]:
    """Yield the deletions of code that the repair from `old` to `new` may have made redundant.

    That is any piece of an edited line, the header above it, an operand that uses a variable which
    it sets, any simple statement, and all that comes before or after a new `return`.
    """
    own, heads = {code for _, code in old}, header_indexes(new)
    edited = {index for index, (_, code) in enumerate(new) if code not in own}
    changed = {name for index in edited for name in bound_by(new[index][1])}
    for index, (depth, code) in enumerate(new):
        if index in edited and depth and code.startswith("return "):
            start, top = (max(p for p in range(index + 1) if new[p][0] <= d) for d in (1, 0))
            for stop in (top + 1, start):
                yield "", (*new[:stop], (1, code), *new[block_end(new, top) :])
        is_plain = not is_header(code) and not code.startswith(EXITS)
        for removed, rest in deletions(new, index) if depth else ():
            if (
                index in edited
                or (removed == code and is_plain)
                or (removed == f"{code} …" and index in (heads[inner] for inner in edited))
                or (not removed.startswith(code) and changed.intersection(names_in(removed)))
            ):
                yield removed, rest
