"""Saying what a repair changes, without the student's names, so that equal repairs read alike."""

import ast
import string
from collections.abc import Collection, Iterator

from heldout.insight.repair.differences import Match, align, match_lines
from heldout.insight.repair.lines import (
    Lines,
    Part,
    is_head,
    names_in,
    parents,
    part_of,
    renamed,
    spelled,
    variables,
)
from heldout.insight.repair.model import Change

MAX_LABEL_LENGTH = 120
_SIGNS = {"add": "+", "remove": "−", "move": "↕", "indent": "⇥", "dedent": "⇤"}


def label_of(changes: list[Change]) -> str:
    texts = [
        f"{_SIGNS[c.kind]} {c.old or c.new}" if c.kind in _SIGNS else f"{c.old} → {c.new}".strip()
        for c in changes
    ]
    label = "; ".join(dict.fromkeys(texts))
    return label if len(label) <= MAX_LABEL_LENGTH else label[: MAX_LABEL_LENGTH - 1] + "…"


def changes_of(old: Lines, new: Lines, numbers: list[int]) -> list[Change]:
    """`numbers` say where each of the `old` lines is in the student's text."""
    pairs = align(old, new)[1]
    own = {*variables(old), *variables(new)}
    gone = {old[i][1] for i, j in pairs if i is not None and j is None}
    come = {new[j][1] for i, j in pairs if i is None and j is not None}
    shifts = {i: new[j][0] - old[i][0] for i, j in pairs if i is not None and j is not None}
    arrivals = {j for i, j in pairs if i is None}
    old_heads, new_heads = parents(old), parents(new)
    changes, number = [], numbers[0]
    for i, j in pairs:
        number = number if i is None else numbers[i]
        if i is None and j is not None and new[j][1] not in gone:
            changes.append(Change("add", number, new=_Letters(own).named(new[j][1])))
        elif i is not None and j is None:
            code = old[i][1]
            changes.append(Change("move" if code in come else "remove", number, _gist(code, own)))
        elif i is not None and j is not None:
            # A line that only follows its head, or whose head comes or goes, is no change.
            if shifts[i] and shifts.get(old_heads[i]) == 0 and new_heads[j] not in arrivals:
                changes.append(
                    Change("indent" if shifts[i] > 0 else "dedent", number, _gist(old[i][1], own))
                )
            for match in _outermost(match_lines(old[i][1], new[j][1])):
                changes.append(Change("replace", number, *_Letters(own).patterns(match)))
    return changes


def _gist(code: str, own: Collection[str]) -> str:
    """Where a line goes matters more than what is in it."""
    part = part_of(code)
    if part.children and (is_head(code) or isinstance(part.node, ast.Return)):
        return part.filled(dict.fromkeys(range(len(part.children)), "…"))
    return _Letters(own).named(code)


def _outermost(match: Match) -> Iterator[Match]:
    """The changed parts. A lone name or number means little, so what holds it is given instead."""
    if match.own_cost or any(_is_lone(inner) for inner in match.inner):
        yield match
    else:
        for inner in match.inner:
            yield from _outermost(inner)


def _is_lone(match: Match) -> bool:
    return match.how == "whole" and not match.old.children and not match.new.children


class _Letters:
    """Gives a letter to each of the student's variables, and to each part that does not change."""

    def __init__(self, own: Collection[str]) -> None:
        self._own = own
        self._letters: dict[str, str] = {}

    def patterns(self, match: Match) -> tuple[str, str]:
        old, new = ({part.labels for part in side.walk()} for side in (match.old, match.new))
        kept = old & new
        return spelled(self._pattern(match.old, kept)), spelled(self._pattern(match.new, kept))

    def named(self, code: str) -> str:
        own = [name for name in names_in(code) if name in self._own]
        return renamed(code, {name: self._letter(name) for name in own})

    def _letter(self, text: str) -> str:
        return self._letters.setdefault(text, string.ascii_lowercase[len(self._letters) % 26])

    def _pattern(self, part: Part, kept: set[tuple[str, ...]], is_inside: bool = False) -> str:
        if not part.children or _says_what(part):
            return self.named(part.text)
        if is_inside and part.labels in kept:
            return self._letter(part.text)
        texts = (self._pattern(child, kept, True) for child in part.children)
        return part.filled(dict(enumerate(texts)))


def _says_what(part: Part) -> bool:
    """A name or a dotted name, which may be that of a library's function."""
    return all(isinstance(inner.node, (ast.Name, ast.Attribute)) for inner in part.walk())
