"""Describing what a repair changes, without the student's names, so that equal repairs match."""

import ast
import string
from collections.abc import Collection, Iterator

from heldout.insight.repair.differences import PartMatch, align, match_lines
from heldout.insight.repair.lines import (
    Lines,
    Part,
    header_indexes,
    is_header,
    line_tree,
    names_in,
    normalised_line,
    renamed,
    variables,
)
from heldout.insight.repair.model import Change

MAX_LABEL_LENGTH = 120
_SIGNS = {"add": "+", "remove": "−", "move": "↕", "indent": "⇥", "dedent": "⇤"}


def label_of(changes: list[Change]) -> str:
    """Return a short one-line summary of the changes, such as "a < b → a <= b"."""
    texts = [
        f"{_SIGNS[c.kind]} {c.old or c.new}" if c.kind in _SIGNS else f"{c.old} → {c.new}".strip()
        for c in changes
    ]
    label = "; ".join(dict.fromkeys(texts))
    return label if len(label) <= MAX_LABEL_LENGTH else label[: MAX_LABEL_LENGTH - 1] + "…"


def changes_of(old: Lines, new: Lines, numbers: list[int]) -> list[Change]:
    """Return the changes that turn `old` into `new`, with letters for the student's names.

    `numbers` has the line number of each of the `old` lines in the student's text.
    """
    pairs = align(old, new)[1]
    own = {*variables(old), *variables(new)}
    removed = {old[i][1] for i, j in pairs if i is not None and j is None}
    added = {new[j][1] for i, j in pairs if i is None and j is not None}
    shifts = {i: new[j][0] - old[i][0] for i, j in pairs if i is not None and j is not None}
    added_indexes = {j for i, j in pairs if i is None}
    old_heads, new_heads = header_indexes(old), header_indexes(new)
    changes, number = [], numbers[0]
    for i, j in pairs:
        number = number if i is None else numbers[i]
        if i is None and j is not None and new[j][1] not in removed:
            changes.append(Change("add", number, new=_Letters(own).with_letters(new[j][1])))
        elif i is not None and j is None:
            code = old[i][1]
            changes.append(Change("move" if code in added else "remove", number, _gist(code, own)))
        elif i is not None and j is not None:
            # It is no change if a line moves with its header, or its header comes or goes.
            if shifts[i] and shifts.get(old_heads[i]) == 0 and new_heads[j] not in added_indexes:
                changes.append(
                    Change("indent" if shifts[i] > 0 else "dedent", number, _gist(old[i][1], own))
                )
            for match in _outermost_changes(match_lines(old[i][1], new[j][1])):
                changes.append(Change("replace", number, *_Letters(own).patterns(match)))
    return changes


def _gist(code: str, own: Collection[str]) -> str:
    """Return a short form of a line that is moved or removed, since its content matters little.

    A header or `return` gets "…" for its expressions, and any other line gets letters for names.
    """
    part = line_tree(code)
    if part.children and (is_header(code) or isinstance(part.node, ast.Return)):
        return part.filled(dict.fromkeys(range(len(part.children)), "…"))
    return _Letters(own).with_letters(code)


def _outermost_changes(match: PartMatch) -> Iterator[PartMatch]:
    """Yield the outermost matches that change something.

    A lone name or number means little to a reader, so the part around it is yielded instead.
    """
    if match.own_cost or any(_replaces_a_leaf(inner) for inner in match.inner):
        yield match
    else:
        for inner in match.inner:
            yield from _outermost_changes(inner)


def _replaces_a_leaf(match: PartMatch) -> bool:
    """Return whether a match only replaces one name or constant with another."""
    return match.how == "whole" and not match.old.children and not match.new.children


class _Letters:
    """A mapping to letters from the student's variables, and from the parts that don't change."""

    def __init__(self, own: Collection[str]) -> None:
        self._own = own
        self._letters: dict[str, str] = {}

    def patterns(self, match: PartMatch) -> tuple[str, str]:
        """Return a match's old and new text, with letters for variables and for unchanged parts."""
        old, new = ({part.labels for part in side.walk()} for side in (match.old, match.new))
        kept = old & new
        return normalised_line(self._pattern(match.old, kept)), normalised_line(
            self._pattern(match.new, kept)
        )

    def with_letters(self, code: str) -> str:
        """Return `code` with a letter in place of each of the student's variables."""
        own = [name for name in names_in(code) if name in self._own]
        return renamed(code, {name: self._letter(name) for name in own})

    def _letter(self, text: str) -> str:
        """Return the letter that stands for `text`, taking the next one if it has none yet."""
        return self._letters.setdefault(text, string.ascii_lowercase[len(self._letters) % 26])

    def _pattern(self, part: Part, kept: set[tuple[str, ...]], is_inside: bool = False) -> str:
        """Return a part's text, with letters for variables and for the inner parts in `kept`."""
        if not part.children or _is_dotted_name(part):
            return self.with_letters(part.text)
        if is_inside and part.labels in kept:
            return self._letter(part.text)
        texts = (self._pattern(child, kept, True) for child in part.children)
        return part.filled(dict(enumerate(texts)))


def _is_dotted_name(part: Part) -> bool:
    """Return whether a part is a name or a dotted name, which may be a library's function."""
    return all(isinstance(inner.node, (ast.Name, ast.Attribute)) for inner in part.walk())
