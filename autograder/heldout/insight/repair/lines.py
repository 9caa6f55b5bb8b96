"""Code as the search sees it: a sequence of lines, each with its depth, in normalised spelling.

A line is a simple statement, or the header of a block. Comments, docstrings and layout are dropped
here, and `layout.py` brings them back.
"""

import ast
import contextlib
import io
import itertools
import re
import tokenize
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

Line = tuple[int, str]  # the depth of nesting, and the code
Lines = tuple[Line, ...]

CACHED_LINES = 20_000
DEFINING = ("def ", "class ")
EXITS = ("return ", "break", "continue", "raise ")
# The keywords that begin a header.
_HEADS = ("if", "elif", "else", "for", "while", "def", "class", "try", "except", "finally", "with")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# This skips attributes, and the keywords of arguments, which have no space before their `=`.
# It also matches whole strings, so that the words inside them are not taken for names.
_NAME = re.compile(rf"{_QUOTED}|(?<![\w.])[^\W\d]\w*\b(?!=)")
WORD = re.compile(rf"{_QUOTED}|\d[\d.]*(?:e-?\d+)?|\.?\w+|[<>=!*/+-]=|\*\*|//|[^\s()]")
_NEEDS_NO_BRACKETS = (
    *(ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Subscript, ast.JoinedStr, ast.Starred),
    *(ast.List, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp, ast.Slice),
)


@dataclass(frozen=True)
class SourceLine:
    """A normalised line, with the offsets at which its code starts and ends in the source."""

    depth: int
    code: str
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Part:
    """A node of one line's syntax tree: its statement, or an expression in it."""

    node: ast.AST
    start: int
    text: str
    label: str  # all that it is apart from its children, such as "BinOp Add"
    children: tuple["Part", ...]

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Return the labels of this part and all those inside it, in preorder."""
        return (self.label, *(label for child in self.children for label in child.labels))

    @cached_property
    def is_tight(self) -> bool:
        """Return whether the part can be an operand without brackets around it."""
        if isinstance(self.node, ast.Tuple):
            return any(isinstance(item, ast.Slice) for item in self.node.elts)
        return isinstance(self.node, _NEEDS_NO_BRACKETS)

    @property
    def operand(self) -> str:
        """Return the part's text, in brackets if it could need them as an operand."""
        return self.text if self.is_tight else f"({self.text})"

    def walk(self) -> Iterator["Part"]:
        """Yield this part and all those inside it, in preorder."""
        yield self
        for child in self.children:
            yield from child.walk()

    def filled(self, texts: Mapping[int, str]) -> str:
        """Return the part's text, with `texts` in place of the children at those indexes."""
        text = self.text
        for index in sorted(texts, reverse=True):
            child = self.children[index]
            text = text[: child.start - self.start] + texts[index] + text[child.end - self.start :]
        return text


def parse(source: str) -> ast.Module | None:
    """Return the syntax tree of `source`, or None if it does not parse. No warning is shown."""
    with warnings.catch_warnings(), contextlib.suppress(SyntaxError, ValueError, RecursionError):
        warnings.simplefilter("ignore")
        return ast.parse(source)
    return None


def is_header(code: str) -> bool:
    """Return whether a line is the header of a block, such as `if x:`."""
    return code.endswith(":")


def has_loop(lines: Lines) -> bool:
    return any(code.startswith(("for ", "while ")) for _, code in lines)


def _parse_line(code: str) -> ast.stmt | None:
    """Parse one line as a statement. Return None for one that can't stand alone, like `else:`."""
    alone = f"if  {code[4:]}" if re.match(r"elif\b", code) else code
    tree = parse(alone + " pass" * is_header(code))
    return tree.body[0] if tree and len(tree.body) == 1 else None


@lru_cache(CACHED_LINES)
def normalised_line(code: str) -> str:
    """Return a line normalised as `ast.unparse` writes it, with no annotations in a `def`."""
    node = _parse_line(code)
    if node is None:
        return re.sub(r"\s+(?=:$)", "", " ".join(code.split()))
    if isinstance(node, ast.FunctionDef):
        node.returns = None
        for parameter in (part for part in ast.walk(node) if isinstance(part, ast.arg)):
            parameter.annotation = None
    return "el" * bool(re.match(r"elif\b", code)) + ast.unparse(node).strip().partition("\n")[0]


@lru_cache(CACHED_LINES)
def line_tree(code: str) -> Part:
    """Parse one line into its tree of parts. A `def` or `class` header has no children."""
    node = _parse_line(code)
    if node is None or isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        return Part(node or ast.Pass(), 0, code, normalised_line(code), ())
    rows = code.split("\n")
    starts = [0, *itertools.accumulate(len(row) + 1 for row in rows)]

    def offset(row: int, column: int) -> int:
        return starts[row - 1] + len(rows[row - 1].encode()[:column].decode())

    def to_part(inner: ast.expr) -> Part:
        start = offset(inner.lineno, inner.col_offset)
        end = offset(inner.end_lineno or 1, inner.end_col_offset or 0)
        return Part(inner, start, code[start:end], _label(inner), children(inner))

    def children(outer: ast.AST) -> tuple[Part, ...]:
        return tuple(sorted(map(to_part, _expressions_in(outer)), key=lambda part: part.start))

    label = "Elif" if re.match(r"elif\b", code) else _label(node)
    return Part(node, 0, code, label, children(node))


def _expressions_in(node: ast.AST) -> Iterator[ast.expr]:
    """Yield a node's direct subexpressions, but not annotations or the insides of f-strings."""
    for child in () if isinstance(node, ast.JoinedStr) else ast.iter_child_nodes(node):
        if isinstance(child, (ast.keyword, ast.comprehension, ast.withitem)):
            yield from _expressions_in(child)
        elif isinstance(child, ast.expr) and child is not getattr(node, "annotation", None):
            yield child


def _label(node: ast.AST) -> str:
    """Return text that identifies a node apart from its children, such as "BinOp Add" or a name."""
    details: Iterable[object] = ()
    match node:
        case ast.Name(name):
            return name
        case ast.Constant() | ast.JoinedStr() | ast.Import() | ast.ImportFrom() | ast.Global():
            return ast.unparse(node)
        case ast.Attribute(attr=name):
            return f".{name}"
        case ast.BinOp() | ast.UnaryOp() | ast.AugAssign() | ast.BoolOp():
            details = [type(node.op).__name__]
        case ast.Compare(ops=operators):
            details = [type(operator).__name__ for operator in operators]
        case ast.Call(keywords=keywords):
            details = [keyword.arg for keyword in keywords]
        case ast.Slice(lower, upper, step):
            details = [bound is None for bound in (lower, upper, step)]
        case ast.Lambda(parameters):
            details = [ast.unparse(parameters)]
    return " ".join(map(str, [type(node).__name__, *details]))


def source_lines(source: str) -> list[SourceLine]:
    """Return the lines of source that parses, each with its position in the text.

    A string that stands alone is dropped like a comment, unless its block would be left empty.
    """
    found = list(_split_lines(source))
    kept: list[SourceLine] = []
    for line, after in zip(found, [*found[1:], None]):
        is_last = after is None or after.depth < line.depth
        is_needed = is_last and bool(kept) and is_header(kept[-1].code)
        if is_needed or not _is_bare_string(line.code):
            kept.append(line)
    return kept


def _is_bare_string(code: str) -> bool:
    """Return whether a line is only a string literal, such as a docstring."""
    node = _parse_line(code) if re.match(r"[bu]?['\"]", code) else None
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _split_lines(source: str) -> Iterator[SourceLine]:
    """Yield each simple statement and block header of `source`, splitting `a; b` and `if a: b`."""
    starts = [0, *itertools.accumulate(len(row) + 1 for row in source.split("\n"))]
    depth = inline = brackets = start = end = 0
    first = ""
    for kind, text, begins, ends, _ in tokenize.generate_tokens(io.StringIO(source).readline):
        depth += (kind == tokenize.INDENT) - (kind == tokenize.DEDENT)
        if kind in (tokenize.INDENT, tokenize.DEDENT, tokenize.COMMENT, tokenize.NL):
            continue
        sign = text if kind == tokenize.OP else ""
        brackets += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
        is_over = kind in (tokenize.NEWLINE, tokenize.ENDMARKER) or sign == ";"
        if not is_over:
            start = start if first else starts[begins[0] - 1] + begins[1]
            first, end = first or text, starts[ends[0] - 1] + ends[1]
        opens = sign == ":" and not brackets and first in _HEADS
        if first and (is_over or opens):
            yield SourceLine(depth + inline, normalised_line(source[start:end]), start, end)
            first = ""
        inline = 0 if kind == tokenize.NEWLINE else inline + opens


def lines_of(source: str) -> Lines:
    """Return source that parses as the search's lines: pairs of a depth and normalised code."""
    return tuple((line.depth, line.code) for line in source_lines(source))


def text_of(lines: Lines) -> str:
    """Return lines as source that can be run, indented by one space for each level."""
    return "\n".join([" " * depth + code for depth, code in lines])


def normalised_lines(lines: Lines) -> Lines:
    """Return the lines with each one's code in normalised spelling."""
    return tuple((depth, normalised_line(code)) for depth, code in lines)


def block_end(lines: Lines, index: int) -> int:
    """Return the index just past the line at `index` and all the lines nested under it."""
    end = index + 1
    while end < len(lines) and lines[end][0] > lines[index][0]:
        end += 1
    return end


def top_blocks(lines: Lines) -> list[Lines]:
    """Split lines into their top-level statements, such as functions, imports and constants."""
    starts = [index for index, (depth, _) in enumerate(lines) if depth == 0]
    return [lines[start : block_end(lines, start)] for start in starts]


def shifted(lines: Lines, by: int) -> Lines:
    """Return the lines indented by `by` more levels, or by fewer if it is negative."""
    return tuple((depth + by, code) for depth, code in lines)


def header_indexes(lines: Lines) -> list[int]:
    """Return, for each line, the index of the header that it is under, or -1 at the top level."""
    found: list[int] = []
    for index, (depth, _) in enumerate(lines):
        above = index - 1
        while above >= 0 and lines[above][0] >= depth:
            above = found[above]
        found.append(above)
    return found


def without_empty_blocks(lines: Sequence[Line]) -> Lines:
    """Return the lines without any header whose block is empty.

    If a clause such as `else:` follows, the header stays and gets a `pass`.
    """
    kept: list[Line] = []
    for depth, code in reversed(lines):
        below, following = kept[-1] if kept else (-1, "")
        if is_header(code) and below <= depth:
            if below < depth or not re.match(r"(elif|else|except|finally)\b", following):
                continue
            kept.append((depth + 1, "pass"))
        kept.append((depth, code))
    return tuple(reversed(kept))


def tokens_in(code: str) -> list[str]:
    """Return a line's tokens, such as names, numbers and operators, without round brackets."""
    return WORD.findall(code)


def names_in(code: str) -> list[str]:
    """Return the identifiers in code, but not attributes, argument names or words in strings."""
    return [name for name in _NAME.findall(code) if name[0] not in "'\""]


def renamed(code: str, names: Mapping[str, str]) -> str:
    """Return `code` with each identifier that is a key of `names` replaced by its value."""
    return _NAME.sub(lambda found: names.get(found[0], found[0]), code)


@lru_cache(CACHED_LINES)
def bound_by(code: str) -> tuple[str, ...]:
    """Return the variables that a line assigns, and any parameters that it declares."""
    nodes = list(ast.walk(line_tree(code).node))
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    return (*stored, *(node.arg for node in nodes if isinstance(node, ast.arg)))


def variables(lines: Lines) -> list[str]:
    """Return the distinct variables and parameters that the lines bind, in order."""
    return list(dict.fromkeys(name for _, code in lines for name in bound_by(code)))


def function_indexes(lines: Lines) -> dict[str, int]:
    """Return the index of each function's `def` line, by the function's name."""
    heads = ((re.match(r"def (\w+)", code), index) for index, (_, code) in enumerate(lines))
    return {found[1]: index for found, index in heads if found}
