"""Freezing test cells: the solved notebook must pass each, and the blank one should not."""

import re
from collections.abc import Iterator

from heldout.course.cell_tests import CellCase, CellTest, TestedNotebook
from heldout.course.folder import AssignmentFolder
from heldout.course.imported import read_imported, working_files
from heldout.course.needs import freeze_needs
from heldout.course.spec import Assignment, Written
from heldout.course.suite import SUITE_FORMAT, Suite
from heldout.errors import Unreadable, UserError, unknown_name_error
from heldout.grading.cell_tests.running import CellTests, NotebookRun
from heldout.notebook.imported_work import features_of
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner
from heldout.text import how_many

_IN_A_LIBRARY = r"(np|numpy|pd|math|scipy|random|functools|itertools|_*builtins_*)\.[\w.]+"
_ASSERTION = re.compile(r"assert|raise")
# What a test may do that is weaker here than it looks, with why.
_CAUTIONS = {
    r"\b(eval|exec|sympify|parse_expr|read_pickle)\(|\b(pickle|joblib|torch)\.load|allow_pickle": (
        "may run what a student gives it as code, beside the tests, where it could forge a pass"
    ),
    r"shares?_memory|\.base\b|\.flags\b|getsizeof|\bid\(": (
        "asks where a value lies in memory, and sees a copy"
    ),
    r"\btime\.|timeit|perf_counter|tracemalloc": (
        "measures time or memory, which differ between two processes"
    ),
    r"""patch(\.object\(|\(["'](?!__main__\.\w+["']|builtins\.(input|open|print)|sys\.stdout))""": (
        "patches something that the student's process may not see patched"
    ),
    rf"\bdel +{_IN_A_LIBRARY}|\b{_IN_A_LIBRARY} *=[^=]": (
        "changes a library, and the student's process keeps its own"
    ),
    r"\b(get_ipython|In\[|Out\[|_i\d*\b|_ih\b)": "reads IPython's history, which the grader lacks",
}


def freeze_imported(folder: AssignmentFolder) -> tuple[Suite, list[str]]:
    """Return the tables of an imported assignment, and what its instructor should know."""
    imported = read_imported(folder)
    needs = freeze_needs(folder, Assignment(packages=imported.packages, limits=imported.limits))
    files, left_out = working_files(folder, imported)
    tests = {test.name: test for notebook in imported.notebooks for test in notebook.tests}
    for name in imported.void:
        if name not in tests:
            raise unknown_name_error(f"test in {folder.imported} to void, named", name, tests)
        tests[name].void = True
    written = [Written(item.name, item.name, item.points) for item in imported.written]
    suite = Suite(SUITE_FORMAT, folder.name, "", folder.sources_digest(), [], [], written, needs)
    suite.notebooks = imported.notebooks
    lines = [f"{name} is too large to lie beside the code when it is graded." for name in left_out]
    failed = validate_tests(suite, files, is_imported=True, lines=lines)
    for notebook in suite.notebooks:
        for test in (
            test for test in notebook.tests if test.name in failed and test.points and not test.void
        ):
            _give_to_a_person(notebook, test)
            suite.written.append(Written(test.name, test.name, test.points))
        answers = (cell.solved_source for cell in notebook.cells if cell.role == "answer")
        features = features_of((cell.source for cell in notebook.cells), answers)
        suite.features += [f"{notebook.file}/{feature}" for feature in sorted(features)]
    most = sum(test.points for test in tests.values())
    earned = most - sum(tests[name].points for name in failed)
    marked = sum(item.points for item in suite.written)
    head = (
        f"{folder.name}: the solved notebook passes {len(tests) - len(failed)} of "
        f"{how_many(len(tests), 'test')}, for {earned:g} of {most:g} points. "
        f"People mark {how_many(len(suite.written), 'item')}, for {marked:g} points."
    )
    for name, why in failed.items():
        fate = ", so a person gives its points" if tests[name].is_manual else ""
        lines.append(f"{name} CAN'T BE RUN{fate}. On the solved notebook, {why}")
    return suite, [head, *(f"  {line}" for line in lines)]


def validate_tests(
    suite: Suite, files: dict[str, bytes], is_imported: bool, lines: list[str]
) -> dict[str, str]:
    """Run the solved and blank notebooks, and return why the solved one fails, by test name.

    Each case's `uses` is set to what the solved notebook needed in it. Whatever else an instructor
    should know is added to `lines`.
    """
    failed: dict[str, str] = {}
    with Sandbox(needs=suite.needs) as sandbox, open_runner(sandbox) as runner:

        def attempt(notebook: TestedNotebook, solved: bool, hidden: bool) -> NotebookRun:
            tests = CellTests([notebook], files, suite.needs.limits, is_imported)
            try:
                return tests.try_cells(runner, notebook, solved, hidden)
            except Unreadable as error:
                raise UserError(f"{notebook.file} can't be run: {error.reason}") from None

        for notebook in suite.notebooks:
            cases = [case for test in notebook.tests for case in test.cases]
            passes = [True, False] if any(case.hidden_lines for case in cases) else [True]
            runs = [attempt(notebook, True, hidden) for hidden in passes]
            for case in cases:
                results = (run.results[id(case)] for run in runs if id(case) in run.results)
                case.uses = sorted({use for result in results for use in result.report.used})
            if failures := dict(_failures(notebook, runs[0])):
                failed |= failures
                lines += [f"{notebook.file}: {text}" for text in runs[0].failures.values()][:5]
            lines += _warnings(notebook, blank=attempt(notebook, False, True))
    return failed


def _warnings(notebook: TestedNotebook, blank: NotebookRun) -> Iterator[str]:
    """Yield warnings of tests that the blank notebook passes, or that may be weak or unreliable."""

    def earns(cases: list[CellCase]) -> bool:
        return all(blank.results[id(case)].share for case in cases if id(case) in blank.results)

    whole = [test.name for test in notebook.tests if earns(test.cases)]
    partly = [
        test.name
        for test in notebook.tests
        if test.name not in whole
        and any(earns(group) and sum(case.points for case in group) for group in test.groups)
    ]
    for verb, names in (("passes", whole), ("earns some of the points of", partly)):
        if names:
            yield f"The blank {notebook.file} {verb} {', '.join(names)}."
    for test in notebook.tests:
        methods = [use for case in test.cases for use in case.uses or () if use[0] == "."]
        own = test.style == "doctest" or any(_ASSERTION.search(c.source) for c in test.cases)
        if any(name.startswith(".assert") for name in methods) or (methods and not own):
            yield (
                f"Check {test.name}: it may leave the judging to an object in the student's "
                "process, which they could replace. Make that object in the test itself."
            )
    for pattern, why in _CAUTIONS.items():
        names = [
            t.name for t in notebook.tests if any(re.search(pattern, c.source) for c in t.cases)
        ]
        if names:
            yield f"Check {', '.join(names)}: such a test {why}."


def _failures(notebook: TestedNotebook, run: NotebookRun) -> Iterator[tuple[str, str]]:
    """Yield the name of each test that fails in `run`, with a one-line reason."""
    for test in notebook.tests:
        diffs = (run.results[id(case)].diff for case in test.cases if id(case) in run.results)
        if diff := next(filter(None, diffs), None):
            sides = (
                f" (expected {diff.expected[:80]}, got {diff.got[:80]})"
                if diff.expected or diff.got
                else ""
            )
            at = f" at `{diff.setup[:100]}`" if diff.setup else ""
            yield test.name, " ".join(f"{diff.message}{sides}{at}".split())


def _give_to_a_person(notebook: TestedNotebook, test: CellTest) -> None:
    """Make a test a written item, whose answer is the last run of answer cells above it."""
    test.is_manual, is_found = True, False
    index = next(n for n, cell in enumerate(notebook.cells) if cell.test is test)
    for cell in notebook.cells[:index][::-1]:
        if is_found and cell.test:
            break
        if cell.role == "answer" and cell.kind == "code":
            cell.items, is_found = [*cell.items, test.name], True
