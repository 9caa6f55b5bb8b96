"""Compiling a notebook's tests, and working out who owns each name that they use.

In Jupyter, tests and answers share one namespace. Here a name is the student's if the solved
notebook last set it in a cell that students run. It is the instructor's if it was last set by a
test, by an import that the starter has, by a function that the starter gives whole, or by any other
statement of the starter's whose result only tests use.
"""

import ast
import builtins
import marshal
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import CodeType

from heldout.course.cell_tests import CellCase, CellTest, GivenCell, TestedNotebook
from heldout.course.names import DEFINITIONS, IMPORTS, compile_statement, names_bound, names_used
from heldout.grading.cell_tests.failures import Comparison, note_sides
from heldout.notebook.model import Cell
from heldout.notebook.program import parse_program
from heldout.runner.paired.tester import TEST_FILE, Script, ScriptStep

# With one of these, a test may reach a name that it does not spell.
_REFLECTION = {"globals", "locals", "vars", "eval", "exec"}
# IPython's escapes, less those that the parser carries out or that only change the display.
_ESCAPE = re.compile(
    r"(?m)^\s*(?:[\w, ]+=\s*)?(?:!(?!=)|%%?(?!time\b|capture|matplotlib|run\b)[a-z])"
)


@dataclass
class PreparedCase:
    """One case of a test, compiled, with what is needed to describe its failure."""

    test: CellTest
    case: CellCase
    source: str
    script: Script
    comparisons: list[Comparison]
    spans: list[tuple[int, int]]  # the first and last line of each statement
    # What the student's process runs afterwards, since later cells may use what a test defines.
    afterwards: list[CodeType]


@dataclass
class _Definition:
    """A statement that sets one of the instructor's names."""

    node: ast.stmt
    origin: str = ""  # the test that it is in
    binds: frozenset[str] = field(init=False)
    mentions: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.binds, self.mentions = names_bound(self.node), _mentioned([self.node])


def prepare_tests(notebook: TestedNotebook, with_hidden: bool) -> dict[str, list[PreparedCase]]:
    """Return the cases of each test by its name. Without hidden lines, a case may be left out."""
    return dict(_Preparer(notebook, with_hidden).tests())


class _Preparer:
    """A compiler of tests, which goes through the solved notebook and tracks who owns each name."""

    def __init__(self, notebook: TestedNotebook, with_hidden: bool) -> None:
        self.notebook, self.with_hidden = notebook, with_hidden
        code = [cell for cell in notebook.cells if cell.kind == "code" and not cell.test]
        self.solved = {id(cell): _statements(cell.solved_source) for cell in code}
        answers = [n for cell in code if cell.role == "answer" for n in self.solved[id(cell)]]
        self.answered = {name for node in answers for name in names_bound(node)}
        # The globals that the student's functions are meant to use, and those functions.
        nodes = (inner for each in self.solved.values() for n in each for inner in ast.walk(n))
        functions = [node for node in nodes if isinstance(node, DEFINITIONS)]
        self.live = {f.name for f in functions} | _mentioned(functions, with_strings=False)
        self.in_use = self._names_in_use([n for each in self.solved.values() for n in each])
        self.student_names, self.instructor_names = set[str](), set[str]()
        self.definitions: list[_Definition] = []
        self.imports: dict[str, bytes] = {}  # of modules that only the solutions import

    def _is_helper(self, node: ast.stmt) -> bool:
        """Return whether a statement defines a function that no answer cell defines."""
        return isinstance(node, ast.FunctionDef) and node.name not in self.answered

    def _names_in_use(self, nodes: list[ast.stmt]) -> set[str]:
        """Return the names that the student's cells read, or that more than one statement sets."""
        counts = Counter(name for node in nodes for name in names_bound(node))
        used = self.answered | {name for name, count in counts.items() if count > 1}
        reads = {node: _mentioned([node], False) - names_bound(node) for node in nodes}
        while True:
            reached = (n for n in nodes if not self._is_helper(n) or names_bound(n) & used)
            if not (more := {name for node in reached for name in reads[node]} - used):
                return used
            used |= more

    def _is_for_tests(self, node: ast.stmt) -> bool:
        """Return whether a statement, such as `case = TestCase()`, has no tie to the student."""
        is_plain = isinstance(node, ast.ClassDef) or (
            isinstance(node, ast.Assign) and all(isinstance(t, ast.Name) for t in node.targets)
        )
        if not is_plain or names_bound(node) & self.in_use:
            return False
        own = _mentioned([node], with_strings=False) - names_bound(node)
        is_known = own <= self.instructor_names | vars(builtins).keys()
        # The two processes' generators are not in step.
        return (
            is_known
            and not self._with_dependencies(own)[0] & self.student_names
            and "rand" not in ast.dump(node)
        )

    def tests(self) -> Iterator[tuple[str, list[PreparedCase]]]:
        """Yield each test's name and its compiled cases, in the notebook's order."""
        for cell in self.notebook.cells:
            if test := cell.test:
                sources = [c.source if self.with_hidden else c.public_source for c in test.cases]
                pairs = [pair for pair in zip(test.cases, sources) if pair[1].strip()]
                yield test.name, [self._prepare_case(test, *pair) for pair in pairs]
            elif cell.kind == "code":
                self._record_owners(cell)

    def _record_owners(self, cell: GivenCell) -> None:
        """Record whether the student or the instructor owns each name that a solved cell sets."""
        released = {ast.dump(node) for node in _statements(cell.source)}
        for node in self.solved[id(cell)]:
            names = names_bound(node)
            is_apart = self._is_helper(node) or _only_imports(node) or self._is_for_tests(node)
            if is_apart and ast.dump(node) in released:
                self._give_instructor(names)
                self.definitions.append(_Definition(node))
                continue
            if cell.role == "answer":  # it may change in place what a test has made
                defined = {name for each in self.definitions for name in each.binds}
                names |= (_mentioned([node], with_strings=False) & self.instructor_names) - defined
            self.student_names |= names
            self.instructor_names -= names
            for name in names:
                self.imports.pop(name, None)
                self.imports |= {name: _marshalled(node)} if isinstance(node, ast.Import) else {}

    def _give_instructor(self, names: Iterable[str]) -> None:
        """Mark `names` as the instructor's, and no longer the student's."""
        self.instructor_names |= set(names)
        self.student_names -= self.instructor_names

    def _prepare_case(self, test: CellTest, case: CellCase, source: str) -> PreparedCase:
        """Compile one case into a script, and record the names that it defines for later tests."""
        is_cell = test.style == "cell"
        parts = list(_parts(test.style, source))
        nodes = [node for node, _, _ in parts]
        assigned = {name for node in nodes for name in names_bound(node)}
        mentioned, needed = self._with_dependencies(_mentioned(nodes) | assigned)
        fetched = self.student_names if mentioned & _REFLECTION else self.student_names & mentioned
        spans = [(node.lineno, node.end_lineno or node.lineno) for node in nodes]
        hidden = set(case.hidden_lines) if self.with_hidden else set()
        public = [
            n for n, (a, b) in zip(nodes, spans) if is_cell and hidden.isdisjoint(range(a, b + 1))
        ]
        defining = [node for node in public if _is_definition(node)]
        afterwards = [
            compile_statement(n, TEST_FILE)
            for n in defining
            if not names_bound(n) & self.student_names
        ]
        steps, comparisons = [], list[Comparison]()
        for node, printed, flags in parts:
            shared = names_bound(node) if node in public and node not in defining else frozenset()
            is_last = is_cell and node is nodes[-1] and not source.rstrip().endswith(";")
            is_score = is_last and isinstance(node, ast.Expr)
            mode = "single" if printed is not None else "eval" if is_score else "exec"
            code = _marshalled(note_sides(node, comparisons), mode)
            steps.append(ScriptStep(code, node.lineno, shared, printed, flags, is_score))
        script = Script(
            name=test.name,
            steps=steps,
            is_isolated=not is_cell,
            definitions=[(n, each.origin, _marshalled(each.node)) for n, each in needed.items()],
            modules=imported_modules([*nodes, *(each.node for each in needed.values())]),
            fetched=set(fetched),
            unknown=mentioned - self.instructor_names - assigned - vars(builtins).keys(),
            assigned=assigned,
            imports={name: code for name, code in self.imports.items() if name in fetched},
            live=self.live & mentioned,
            allowed=case.uses,
            seed=None if self.notebook.seed_variable else self.notebook.seed,
        )
        if is_cell:
            self._give_instructor(assigned - self.student_names)
            self._give_instructor(
                name for node in nodes if _only_imports(node) for name in names_bound(node)
            )
            self.definitions += [
                _Definition(node, test.name) for node in nodes if _is_definition(node)
            ]
        return PreparedCase(test, case, source, script, comparisons, spans, afterwards)

    def _with_dependencies(self, names: set[str]) -> tuple[set[str], dict[int, _Definition]]:
        """Return `names` plus all that their definitions mention, and those definitions."""
        while True:
            ours = names - self.student_names
            needed = {
                number: each
                for number, each in enumerate(self.definitions)
                if each.binds & ours or each.binds <= {"*"} or names & {"dir", *_REFLECTION}
            }
            more = {name for each in needed.values() for name in each.mentions} - names
            if not more:
                return names, needed
            names = names | more


def _statements(source: str) -> list[ast.stmt]:
    return [statement.node for statement in parse_program([Cell("code", source)]).statements]


def _parts(style: str, source: str) -> Iterator[tuple[ast.stmt, str | None, int]]:
    """Yield each statement of a test, with the output that a doctest expects and its option flags.

    A test that does not parse becomes one statement that raises SyntaxError.
    """
    try:
        yield from list(
            _doctest_parts(source) if style == "doctest" else _cell_parts(style, source)
        )
    except (SyntaxError, ValueError) as error:  # so that it fails, and is never passed unread
        yield ast.parse(f"raise SyntaxError({str(error)!r})").body[0], None, 0


def _cell_parts(style: str, source: str) -> Iterator[tuple[ast.stmt, None, int]]:
    """Return the statements of a test that is not a doctest, in the form that `_parts` yields.

    A test that is a function is followed by a call to it.
    """
    try:
        nodes = ast.parse(source).body
        compile(ast.Module(nodes, []), TEST_FILE, "exec", dont_inherit=True)
    except SyntaxError:
        parsed = parse_program([Cell("code", source)])
        if escape := _ESCAPE.search(source):
            raise SyntaxError(f"a test can't use IPython's {escape[0].strip()}...") from None
        if parsed.problems:
            raise
        nodes = [statement.node for statement in parsed.statements]
    if style == "function" and isinstance(function := nodes[0], ast.FunctionDef):
        names = [argument.arg for argument in (*function.args.args, *function.args.kwonlyargs)]
        given = (
            f"{n}=globals()" if n == "env" else f"{n}={n} if {n!r} in dir() else None"
            for n in names
        )
        nodes += ast.parse(f"{function.name}({', '.join(given)})").body
    return ((node, None, 0) for node in nodes)


def _doctest_parts(source: str) -> Iterator[tuple[ast.stmt, str, int]]:
    """Yield each statement of a doctest, with its expected output and its option flags."""
    import doctest  # slow, and only Otter's tests need it

    for example in doctest.DocTestParser().get_examples(source):
        flags = sum(flag for flag, is_on in example.options.items() if is_on)
        compile(example.source, TEST_FILE, "exec", dont_inherit=True)
        nodes = ast.increment_lineno(ast.parse(example.source), example.lineno).body
        yield from ((node, example.want if node is nodes[-1] else "", flags) for node in nodes)


def _marshalled(node: ast.stmt, mode: str = "exec") -> bytes:
    """Compile a statement in `mode`, and marshal it for sending to the tests' process."""
    tree: ast.Module | ast.Interactive | ast.Expression
    if mode == "eval" and isinstance(node, ast.Expr):
        tree = ast.Expression(node.value)
    else:
        tree = ast.Interactive([node]) if mode == "single" else ast.Module([node], [])
    return marshal.dumps(compile(tree, TEST_FILE, mode, dont_inherit=True))


def _mentioned(nodes: Iterable[ast.stmt], with_strings: bool = True) -> set[str]:
    """Return the globals that statements use, and names in strings such as "__main__.f"."""
    names = set[str]()
    for node in nodes:
        try:
            names |= names_used(node, compile_statement(node, TEST_FILE))
        except SyntaxError:  # an inner function that says `nonlocal`; its outer one covers it
            continue
        for inner in ast.walk(node) if with_strings else ():
            text = inner.value if isinstance(inner, ast.Constant) else None
            if isinstance(text, str) and (name := text.removeprefix("__main__.")).isidentifier():
                names.add(name)
    return names


def _only_imports(node: ast.stmt) -> bool:
    """Return whether a statement is an import, a `try` around some, or a change of their path."""
    if isinstance(node, ast.Try):
        return all(map(_only_imports, node.body))
    return isinstance(node, IMPORTS) or (
        isinstance(node, ast.Expr) and ast.unparse(node).startswith("sys.path.")
    )


def _is_definition(node: ast.stmt) -> bool:
    """Return whether a statement defines a function, a class or a named lambda, or only imports."""
    is_lambda = isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)
    return is_lambda or isinstance(node, DEFINITIONS) or _only_imports(node)


def imported_modules(nodes: Iterable[ast.stmt]) -> set[str]:
    """Return the modules that statements import, anywhere in them."""
    modules = set[str]()
    for inner in (inner for node in nodes for inner in ast.walk(node)):
        if isinstance(inner, ast.Import):
            modules |= {alias.name for alias in inner.names}
        elif isinstance(inner, ast.ImportFrom) and inner.module and not inner.level:
            is_pyplot = any(alias.name == "pyplot" for alias in inner.names)
            modules.add(inner.module + ".pyplot" * is_pyplot)
    return modules
