"""Parsing Python 3.12's f-strings on older Pythons.

Their fields may hold reused quotes, backslashes and line breaks. Each field's expression is swapped
for a name, parsed by itself and put back into the tree.
"""

import ast
import itertools
import re

from heldout.notebook.spans import QUOTED

_PREFIX = re.compile(r"(?<!\w)(?:f|fr|rf)\Z", re.I)
_FIELD_TOKEN = re.compile(r"""[=!<>]=|[()\[\]{}:!"'#]""")


def parse_with_new_fstrings(source: str) -> ast.Module:
    """Parse source that has Python 3.12's f-strings. Raise SyntaxError for any other fault."""
    fields = _Fields()
    tree = ast.parse(fields.with_placeholders(source) + "\n")
    fields.visit(tree)
    return tree


class _Fields(ast.NodeTransformer):
    """A transformer that swaps f-string expressions for names, and puts them back in the tree."""

    def __init__(self) -> None:
        self.expressions: dict[str, str] = {}
        self.numbers = itertools.count()

    def visit_Name(self, node: ast.Name) -> ast.AST:
        """Replace a placeholder name with the parsed expression that it stands for."""
        if node.id not in self.expressions:
            return node
        source = self.with_placeholders(f"({self.expressions.pop(node.id)}\n)")
        expression = ast.parse(source, mode="eval").body
        for child in ast.walk(expression):
            ast.copy_location(child, node)
        restored: ast.AST = self.visit(expression)
        return restored

    def with_placeholders(self, source: str) -> str:
        """Return the source with a placeholder name for each expression in an f-string."""
        pieces, done = [], 0
        while quoted := QUOTED.search(source, done):
            text, end = self._literal(source, quoted)
            lost_lines = source.count("\n", quoted.start(), end) - text.count("\n")
            pieces += [source[done : quoted.start()], text, " \\\n" * lost_lines]
            done = end
        return "".join(pieces) + source[done:]

    def _literal(self, source: str, quoted: re.Match[str]) -> tuple[str, int]:
        """Return a string literal, with placeholders if it is an f-string, and where it ends."""
        quote = quoted["long"] or quoted["short"]
        prefix = _PREFIX.search(source, max(quoted.start() - 2, 0), quoted.start())
        if not quote or not prefix:
            return quoted[0], quoted.end()
        named = "" if "r" in prefix[0].lower() else r"\\N\{[\w -]*\}|"
        tokens = re.compile(named + r"\\[^{}]|[{}]|" + quote)
        pieces, done, open_fields = [quote], quoted.start() + len(quote), 0
        while token := tokens.search(source, done):
            pieces.append(source[done : token.end()])
            done = token.end()
            if token[0] == quote:
                return "".join(pieces), done
            if token[0] == "}":
                open_fields = max(open_fields - 1, 0)
            elif token[0] == "{" and not open_fields and source.startswith("{", done):
                pieces.append("{")
                done += 1
            elif token[0] == "{":
                end = self._field_end(source, done)
                pieces[-1] = pieces[-1][:-1] + self._placeholder(source[done:end], source[end])
                done, open_fields = end, open_fields + 1
        raise SyntaxError("unterminated f-string")

    def _field_end(self, source: str, position: int) -> int:
        """Return where the expression that starts at `position` in an f-string ends."""
        depth = 0
        while token := _FIELD_TOKEN.search(source, position):
            position = token.end()
            if quoted := QUOTED.match(source, token.start()):
                position = _Fields()._literal(source, quoted)[1]
            elif not depth and token[0] in ("}", ":", "!"):
                return token.start()
            depth += (token[0] in "([{") - (token[0] in ")]}")
        raise SyntaxError("unterminated f-string")

    def _placeholder(self, expression: str, follower: str) -> str:
        """Store an expression, and return the start of its new field. This expands `{x=}`."""
        name = f"_field_{next(self.numbers)}_"
        if not expression.strip():
            raise SyntaxError("empty f-string field")
        if not expression.rstrip().endswith("="):
            self.expressions[name] = expression
            return "{" + name
        self.expressions[name] = expression.rstrip()[:-1]
        self.expressions[name + "_text"] = repr(expression)
        return "{" + name + "_text}{" + name + ("!r" if follower == "}" else "")
