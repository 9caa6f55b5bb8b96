"""Cutting a student's work into the pieces that are compared, without what the starter gave."""

import ast
import re
import unicodedata
import warnings
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from heldout.errors import Unreadable
from heldout.grading.answers import MAX_STORED_LENGTH
from heldout.insight.shapes import Shape, shape_of
from heldout.notebook.model import Cell, SyntaxProblem
from heldout.notebook.program import is_stub, parse_program
from heldout.uploads import limits

Kind = Literal["code", "program", "outputs", "written", "picture", "names", "comments"]
# What is compared, and in which task or written item. The program, which is all the tasks
# together, and the names and comments, are of the whole work.
WorkPart = tuple[Kind, str]

PHRASE = 3  # words in a row
_MAX_HELPERS = 50  # the most helper definitions that count as part of one task

# Scripts that put no spaces between words: each character counts as one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_PICTURE = re.compile(r"!\[[^\]\n]{0,200}\]\([^)\n]{0,500}\)")
_DOCSTRING = re.compile(r'(?s)""".*?"""')
_STUB_LINE = re.compile(r"(?m)^\s*raise NotImplementedError.*")


@dataclass(frozen=True)
class Piece:
    """One part of one student's work, as a set of hashed features to compare."""

    features: "array[int]"  # sorted
    text: str = ""  # to show a person
    statements: Sequence[tuple[int, int]] = ()  # of code: a line of `text` from 0, and a feature


def make_piece(
    features: Iterable[int], text: str = "", statements: Sequence[tuple[int, int]] = ()
) -> Piece:
    return Piece(array("q", sorted(set(features))), text, statements)


def plain_text(text: str) -> str:
    """Return text without pictures, and without the differences that a reader would not see."""
    text = _PICTURE.sub("", text[:MAX_STORED_LENGTH])
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).strip()


def phrases(text: str) -> list[int]:
    """Return a hash of each PHRASE consecutive words of the text, in order."""
    words = [word.casefold() for word in _WORD.findall(text)]
    return list(map(hash, zip(*(words[start:] for start in range(PHRASE)))))


def written_piece(text: str, given: Collection[int]) -> Piece:
    """Return a written answer's piece, without the phrases of the prompt, which are `given`."""
    text = plain_text(text)
    return make_piece((phrase for phrase in phrases(text) if phrase not in given), text)


def shared_spans(kind: Kind, piece: Piece, other: Piece) -> list[tuple[str, bool]]:
    """Split `piece.text` into spans, and return each with whether `other` has it too."""
    shared = set(piece.features).intersection(other.features)
    if kind == "code":
        marked = {line for line, feature in piece.statements if feature in shared}
        return [(f"{line}\n", n in marked) for n, line in enumerate(piece.text.split("\n"))]
    words, bounds = list(_WORD.finditer(piece.text)), [0]
    for n, phrase in enumerate(phrases(piece.text)):
        if phrase in shared:
            start, end = words[n].start(), words[n + PHRASE - 1].end()
            if len(bounds) > 1 and start <= bounds[-1]:
                bounds[-1] = end
            else:
                bounds += [start, end]
    ends = [*bounds[1:], len(piece.text)]
    return [(piece.text[a:b], n % 2 == 1) for n, (a, b) in enumerate(zip(bounds, ends)) if a < b]


class _Definition:
    """The code that defines one top-level name. It is analysed only if a task reaches it."""

    def __init__(self, lines: list[str], node: ast.stmt | None, tasks: tuple[str, ...]) -> None:
        """Take the `lines` of the cell that has `node`, or with no node, lines that don't parse."""
        self._node, self._tasks = node, tasks
        numbers = range(node.lineno, (node.end_lineno or 0) + 1) if node else range(len(lines))
        docstring = _docstring_lines(node)
        self.numbers = [n for n in numbers if n not in docstring]
        self.lines = [line for n in self.numbers for line in lines[n - 1 : n]] if node else lines

    @cached_property
    def shape(self) -> Shape:
        """Return the definition's shape, or only its phrases if it can't be analysed."""
        try:
            if self._node:
                return shape_of(self._node, self._tasks)
        except RecursionError:
            pass
        return Shape(set(phrases("\n".join(self.lines[1:]))))

    @cached_property
    def comments(self) -> list[int]:
        """Return the hashed phrases of the definition's comments."""
        lines = (line for line in self.lines if "#" in line and not _STUB_LINE.match(line))
        return [p for line in lines for p in phrases(plain_text(line.partition("#")[2]))]


def _docstring_lines(node: ast.stmt | None) -> range:
    """Return the line numbers of a function's docstring, or an empty range."""
    match node:
        case ast.FunctionDef(body=[ast.Expr(ast.Constant(str())) as first, *_]):
            return range(max(first.lineno, node.lineno + 1), (first.end_lineno or 0) + 1)
    return range(0)


@lru_cache(maxsize=512)
def _definitions(source: str, tasks: tuple[str, ...]) -> dict[str, _Definition]:
    """Return a cell's top-level definitions by name, including those with syntax errors."""
    found: dict[str, _Definition] = {}
    lines = source.split("\n")
    nodes, problems = _parse(source)
    for problem in problems:
        own = _STUB_LINE.sub("", _DOCSTRING.sub("", problem.source)).split("\n")
        found |= dict.fromkeys(problem.defines, _Definition(own, None, tasks))
    return found | {name: _Definition(lines, node, tasks) for name, node in _named(nodes)}


def _parse(source: str) -> tuple[list[ast.stmt], list[SyntaxProblem]]:
    """Return a cell's statements and syntax errors, using grading's slow parser only if needed."""
    if len(source) < limits.STATEMENT_OPERATORS:
        with (
            warnings.catch_warnings(),
            suppress(SyntaxError, ValueError, RecursionError, MemoryError),
        ):
            warnings.simplefilter("ignore")
            return ast.parse(source).body, []
    try:
        program = parse_program([Cell("code", source)])
    except Unreadable:
        return [], []
    return [statement.node for statement in program.statements], program.problems


def _named(nodes: Iterable[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    """Yield each name that the statements define, with its statement, leaving out stubs."""
    for node in nodes:
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
                if not is_stub(node):
                    yield name, node
            case ast.If(body=body) | ast.Try(body=body) | ast.With(body=body):
                yield from _named(body)


def code_pieces(sources: Iterable[str], tasks: tuple[str, ...]) -> dict[WorkPart, Piece]:
    """Return the pieces of a student's code cells. A task's includes the helpers that it calls."""
    defined: dict[str, _Definition] = {}
    for source in sources:
        defined |= _definitions(source, tasks)
    pieces: dict[WorkPart, Piece] = {}
    names: list[int] = []
    comments: list[int] = []
    for task in (task for task in tasks if task in defined):
        reached = _reached(task, defined, tasks)
        pieces["code", task] = _code_piece(reached)
        names += [hash((task, name)) for each in reached for name in each.shape.variables]
        comments += [phrase for each in reached for phrase in each.comments]
    pieces["program", ""] = make_piece([hash((p, *pieces[p].features)) for p in pieces])
    return pieces | {("names", ""): make_piece(names), ("comments", ""): make_piece(comments)}


def _reached(
    task: str, defined: Mapping[str, _Definition], tasks: Collection[str]
) -> list[_Definition]:
    """Return a task's definition and those of the helpers that it uses, but not other tasks'."""
    names, seen = [task], set(tasks)
    for name in names:
        new = sorted(n for n in defined[name].shape.needs if n in defined and n not in seen)
        seen.update(new)
        names += new[: _MAX_HELPERS + 1 - len(names)]
    return [defined[name] for name in names]


def _code_piece(definitions: list[_Definition]) -> Piece:
    """Return one piece with the features and the text of all these definitions."""
    lines: list[str] = []
    statements = []
    for each in definitions:
        places = {number: place for place, number in enumerate(each.numbers, len(lines))}
        statements += [(places[n], feature) for n, feature in each.shape.statements if n in places]
        lines += [*each.lines, ""]
    features = (feature for each in definitions for feature in each.shape.features)
    return make_piece(features, "\n".join(lines).rstrip(), statements)
