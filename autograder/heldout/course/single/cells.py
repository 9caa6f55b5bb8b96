"""The cells of an author's notebook, each with the role that its first line gives it."""

import ast
import re
import symtable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from heldout.course.names import IMPORTS, names_bound
from heldout.errors import UserError

ROLES = ("solution", "tests", "mistakes", "alternatives", "lab", "diagrams", "students", "private")
CHECKED_ROLES = ("answer", "check")  # see `checks`
_ROLE_LINE = re.compile(r"^[ \t]*#+ *heldout *[:：] *(.*?) *$", re.MULTILINE | re.IGNORECASE)
_MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class SourceStatement:
    """A top-level statement in an author's notebook, with its text and its place."""

    node: ast.stmt
    text: str
    cell: int = 0  # from 1; 0 for a statement that we add
    line: int = 0

    @cached_property
    def binds(self) -> frozenset[str]:
        """Return the globals that the statement sets, without comprehensions' variables."""
        symbols = self._table.get_symbols()
        inner = (n.target for n in ast.walk(self.node) if isinstance(n, ast.comprehension))
        own = {name.id for n in inner for name in ast.walk(n) if isinstance(name, ast.Name)}
        return frozenset(s.get_name() for s in symbols if s.is_local()) - own

    @cached_property
    def uses(self) -> frozenset[str]:
        """Return the globals that the statement reads."""
        names: set[str] = set()
        tables = [self._table]
        while tables:
            table = tables.pop()
            symbols = (s for s in table.get_symbols() if s.is_referenced() and s.is_global())
            names.update(symbol.get_name() for symbol in symbols)
            tables += table.get_children()
        return frozenset(names) - (names_bound(self.node) - self.binds)

    @property
    def signature_uses(self) -> set[str]:
        """Return the names in a definition's annotations, defaults and base classes."""
        parts = [*getattr(self.node, "bases", [])]
        for node in (self.node, *getattr(self.node, "body", [])):
            if isinstance(node, ast.FunctionDef):
                parts += filter(None, [node.args, node.returns])
        return {node.id for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)}

    @cached_property
    def _table(self) -> symtable.SymbolTable:
        return symtable.symtable(self.text, "", "exec")

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)

    @property
    def imports_heldout(self) -> bool:
        return self.is_import and bool(re.match(r"(from|import) +heldout\b", self.text))


@dataclass(frozen=True)
class SourceCell:
    """A cell of an author's notebook, with its role and its parsed statements."""

    notebook: Path
    number: int  # from 1
    role: str  # "text", "given" for code that names no role, or one of ROLES
    text: str
    statements: tuple[SourceStatement, ...] = ()

    def error(self, message: str) -> UserError:
        """Return a UserError that puts this cell's place before `message`."""
        return UserError(f"{self.notebook}, cell {self.number}: {message}")


class StoredCell(msgspec.Struct):
    """A cell as Jupyter saves it."""

    cell_type: str
    source: str | list[str]
    metadata: dict[str, object] = {}
    attachments: dict[str, dict[str, str | list[str]]] | None = None

    @property
    def text(self) -> str:
        """Return the source with attached pictures as data URLs, so they go wherever it goes."""
        text = re.sub(r"\r\n?", "\n", "".join(self.source)).strip("\n").rstrip()
        for name, forms in (self.attachments or {}).items():
            for mime, data in list(forms.items())[:1]:
                address = f"data:{mime};base64,{''.join(''.join(data).split())}"
                text = text.replace(f"attachment:{name}", address)
        return text


class _Stored(msgspec.Struct):
    cells: list[StoredCell]


def stored_cells(notebook: Path, data: bytes) -> list[StoredCell]:
    """Decode a notebook's bytes into its cells. Raise UserError if it is not a notebook."""
    try:
        return msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=_Stored).cells
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"{notebook} is not a notebook as Jupyter saves one: {error}") from None


def read_cells(notebook: Path, data: bytes) -> list[SourceCell]:
    """Return the cells of an author's notebook with their roles, except empty and private ones."""
    numbered = enumerate(stored_cells(notebook, data), 1)
    cells = [_parse_cell(notebook, number, cell) for number, cell in numbered if cell.text]
    return [cell for cell in cells if cell.role != "private"]


def _parse_cell(notebook: Path, number: int, stored: StoredCell) -> SourceCell:
    """Read a cell's role and parse its code. Raise UserError if either is wrong."""
    cell = SourceCell(notebook, number, "text", stored.text)
    named = _ROLE_LINE.match(cell.text)
    role = named[1].lower() if named else "given"
    # A line that we passed over would show students what it was meant to hide.
    if _ROLE_LINE.search(cell.text, named.end() if named else 0):
        raise cell.error("'# heldout: ...' must be the first line of its cell, and the only one")
    if (word := role.partition(" ")[0]) in CHECKED_ROLES and stored.cell_type == "code":
        return SourceCell(notebook, number, word, cell.text)
    if named and role not in ROLES + CHECKED_ROLES:
        choices = ", ".join(ROLES + CHECKED_ROLES)
        raise cell.error(f"{named[0].strip()!r} is no role; choose from: {choices}")
    if stored.cell_type == "markdown" and not named:
        return cell
    if role in ("students", "private"):
        return SourceCell(notebook, number, role, cell.text.partition("\n")[2])
    if stored.cell_type != "code":
        raise cell.error(
            "make it a code cell, or begin it with '# heldout: students' or '# heldout: private'"
        )
    try:
        statements = statements_of(cell.text, number)
    except SyntaxError as error:
        if named:
            raise cell.error(f"line {error.lineno}: {error.msg}") from None
        statements = ()  # such as a cell magic: students get it, and nothing here needs it
    return SourceCell(notebook, number, role, cell.text, statements)


def statements_of(code: str, cell: int = 0) -> tuple[SourceStatement, ...]:
    """Parse code into top-level statements. IPython's lines, such as `!pip`, become `pass`."""
    try:
        nodes = ast.parse(code).body
    except SyntaxError:
        code = _MAGIC.sub(r"\1pass", code)
        nodes = ast.parse(code).body
    symtable.symtable(code, "", "exec")  # it finds errors that parsing does not
    lines, statements = code.split("\n"), []
    for node in nodes:
        first = min(n.lineno for n in (node, *getattr(node, "decorator_list", [])))
        text = "\n".join([*lines[first - 1 : node.lineno - 1], _segment(code, node)])
        statements.append(SourceStatement(node, text, cell, first))
    return tuple(statements)


def _segment(code: str, node: ast.stmt) -> str:
    """Return the source text of a statement, without its decorators."""
    return ast.get_source_segment(code, node) or ""
