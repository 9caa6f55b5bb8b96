"""The pieces of right solutions that one student's repair may borrow, in that student's names."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from heldout.insight.repair.donors import Solution, variable_definitions
from heldout.insight.repair.lines import (
    Lines,
    Part,
    block_end,
    bound_by,
    is_header,
    line_tree,
    names_in,
    normalised_line,
    renamed,
    shifted,
    tokens_in,
)
from heldout.insight.repair.model import Origin

Piece = TypeVar("Piece")

HOLE = "HOLE_"
_NAMES = (ast.Name, ast.Attribute, ast.Starred)
_MAX_BLOCK_LINES = 4
_MAX_FRAME_PARTS = 9
_MAX_PIECES = 120  # past this many pieces of a kind, no more are taken from classmates
_LEAST_SECRET_FIRST = ("none", "reference", "alternative", "classmate")


def most_secret(*origins: Origin) -> Origin:
    """Return the origin that is most restricted: a classmate's code, above the author's."""
    return max(origins, key=_LEAST_SECRET_FIRST.index)


def least_secret(*origins: Origin) -> Origin:
    """Return the origin that a student may most freely be shown, with "none" first of all."""
    return min(origins, key=_LEAST_SECRET_FIRST.index)


def token_pairs(code: str) -> set[tuple[str, str]]:
    """Return the pairs of adjacent tokens in a line, with "" added at each end."""
    found = tokens_in(code)
    return set(zip(["", *found], [*found, ""]))


@dataclass(frozen=True)
class Frame:
    """An expression with a hole, such as `np.maximum(0, HOLE_)`, to put around another."""

    text: str
    held: frozenset[str]  # the labels of what the donor had in the hole


class DonorPieces:
    """The lines, expressions and other pieces of donors that edits of one function may use.

    Each piece maps to its origin, which is the author's where a classmate has the piece too.
    """

    def __init__(self, student: Solution, donors: Sequence[Solution], helpers: list[str]) -> None:
        """Collect the pieces for `student`, which is one function that may call the `helpers`."""
        self.lines: dict[str, Origin] = {}
        self.expressions: dict[str, Origin] = {}
        self.frames: dict[Frame, Origin] = {}
        self.blocks: dict[Lines, Origin] = {}  # a statement, or a short block, from depth 0
        self.heads: dict[str, Origin] = {}
        self.keywords: dict[tuple[str, str], Origin] = {}  # a function's last name, and `a=b`
        self.callees: dict[str, Origin] = dict.fromkeys(helpers, "none")
        self.pairs: set[tuple[str, str]] = set()  # the adjacent tokens in right solutions
        self._student = student
        self._variable_for = {
            normalised_line(text): name
            for name, text in variable_definitions(student.lines).items()
            if "(" in text
        }
        for donor in donors:
            self._add_donor(donor)
        for _, code in student.lines:  # what is right in one place may be needed in another
            for part in itertools.islice(line_tree(code).walk(), 1, None):
                if 1 < len(part.labels) < 8:
                    self._add_expression(part.text, "none")

    def _add_donor(self, donor: Solution) -> None:
        """Add every usable piece of one donor, which is already in the student's names."""
        self._donor_only_names = set(donor.names) - set(self._student.names)
        self._donor_definitions = variable_definitions(donor.lines)
        for index, (depth, code) in enumerate(donor.lines):
            self.pairs |= token_pairs(code)
            _add(self.lines, code, donor.origin)
            if code.startswith(("def ", "class ", "@")):
                continue
            block = shifted(donor.lines[index : block_end(donor.lines, index)], -depth)
            if len(block) <= _MAX_BLOCK_LINES:
                self._add_block(block, donor.origin)
            for version in self._in_student_names(code):
                self.pairs |= token_pairs(version)
                _add(self.lines, version, donor.origin)
                if is_header(version):
                    _add(self.heads, version, donor.origin)
                else:
                    _add(self.blocks, ((0, version),), donor.origin)
                    self._add_item_assignment(version, donor.origin)
            for part in itertools.islice(line_tree(code).walk(), 1, None):
                for version in self._in_student_names(part.text):
                    self._add_expression(version, donor.origin)
                for frame in self._frames(part):
                    _add(self.frames, frame, donor.origin)
                self._add_call(part, donor.origin)

    def _add_item_assignment(self, code: str, origin: Origin) -> None:
        """Add an author's assignment such as `a[0] = 0` once for each of the student's variables.

        It may be needed for another variable than the one that it was matched with.
        """
        if (found := re.fullmatch(r"\w+(\[.{1,12}\] .?= .{1,12})", code)) and origin != "classmate":
            for name in self._student.names:
                _add(self.blocks, ((0, name + found[1]),), origin)

    def _add_block(self, block: Lines, origin: Origin) -> None:
        """Add a block of several lines, unless it needs a variable that only the donor has."""
        needed = {name for _, code in block for name in names_in(code)}
        needed -= {name for _, code in block if is_header(code) for name in bound_by(code)}
        if len(block) > 1 and not needed & self._donor_only_names:
            # An `elif` that stands first is an `if`.
            first = block[0][1][2:] if block[0][1].startswith("elif ") else block[0][1]
            _add(self.blocks, ((0, first), *block[1:]), origin)

    def _add_expression(self, text: str, origin: Origin) -> None:
        """Add `text` if it is an expression other than a name, an attribute or a starred item."""
        statement = line_tree(text)
        if isinstance(statement.node, ast.Expr) and not isinstance(statement.node.value, _NAMES):
            _add(self.expressions, text, origin)

    def _add_call(self, part: Part, origin: Origin) -> None:
        """Add the function and the keyword arguments of a part that is a call."""
        if isinstance(part.node, ast.Call):
            callee = part.children[0].text
            if self._donor_only_names.isdisjoint(names_in(callee)):
                _add(self.callees, callee, origin)
            for keyword in map(ast.unparse, part.node.keywords):
                _add(self.keywords, (callee.rpartition(".")[2], keyword), origin)

    def _frames(self, part: Part) -> Iterator[Frame]:
        """Yield the frames made by putting a hole in place of each of the part's operands."""
        inner = [(part, index) for index in range(len(part.children))]
        if isinstance(part.node, ast.Call):  # the hole is not the function, but may be its owner
            method = part.children[0]
            is_method = isinstance(method.node, ast.Attribute)
            inner = inner[1:] + [(method, 0)] * (is_method and not method.text.startswith("np."))
        for owner, index in inner:
            child = owner.children[index]
            if len(part.labels) - len(child.labels) <= _MAX_FRAME_PARTS and child.text != "np":
                text = part.text[: child.start - part.start] + HOLE
                for version in self._in_student_names(text + part.text[child.end - part.start :]):
                    yield Frame(version, frozenset(child.labels))

    def _in_student_names(self, text: str) -> list[str]:
        """Return the ways to write a donor's `text` with only the student's variables.

        The donor's other variables are replaced by their definitions. If one is left, the student's
        names are tried in its place.
        """
        meanings = {
            n: meaning
            for n, meaning in self._donor_definitions.items()
            if n in self._donor_only_names
        }
        sets = bound_by(text)
        for _ in range(4):
            text = renamed(text, {name: meanings[name] for name in meanings if name not in sets})
        local = () if isinstance(line_tree(text).node, (ast.Assign, ast.For)) else sets
        unknown = self._donor_only_names.intersection(names_in(text)).difference(local)
        if len(unknown) > 1 or len(text) > 300:
            return []
        if unknown:
            few = self._student.names[:8] if len(tokens_in(text)) < 12 else []
            return [renamed(normalised_line(text), dict.fromkeys(unknown, name)) for name in few]
        text = short = normalised_line(text)
        for meaning, name in self._variable_for.items():
            short = short.replace(meaning, name) if meaning != short else short
        return list(dict.fromkeys([short, text]))


def _add(pieces: dict[Piece, Origin], piece: Piece, origin: Origin) -> None:
    """Record a piece with its least secret origin. A classmate's is dropped past the limit."""
    if piece in pieces:
        pieces[piece] = least_secret(pieces[piece], origin)
    elif len(pieces) < _MAX_PIECES or origin != "classmate":
        pieces[piece] = origin


@dataclass(frozen=True)
class Scope:
    """What is known about the function that a line is in."""

    names: tuple[str, ...]  # its variables
    scalars: frozenset[str]  # those that were seen to hold only scalars
    collections: frozenset[str]  # those that were seen to hold only arrays and lists
    matrices: tuple[str, ...]  # its parameters that are arrays of two dimensions
    has_arrays: bool
    has_reals: bool  # whether the task takes or returns floats or arrays
    stock: DonorPieces
