"""Measure the search for repairs: how much it mends, how rightly, and at what cost.

    python -m benchmarks.repairs real DATA [--sample 50] [--question 4] [--half even]
    python -m benchmarks.repairs slips DIR
    python -m benchmarks.repairs known

DATA is the unpacked `data` folder of github.com/githubhuyang/refactory. DIR/ASSIGNMENT/NAME.py is
one wrong version of one task, with any helpers, and is graded among otherwise right work. End each
of its faulty lines with `# faulty`, so that marks on innocent lines can be counted. `known` takes
the course's own mistakes. Add `--diffs FILE` to write out every repair, to read.
"""

import argparse
import ast
import difflib
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import psutil
from apted import APTED
from apted.helpers import Tree

from benchmarks.real_students import as_assignment, text_of
from heldout.authoring.samples import reference_fill, variant_code
from heldout.course.folder import find_course
from heldout.course.freeze import redraw
from heldout.course.modules import AuthorModules
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.run import Run
from heldout.grading.submission import run_work
from heldout.insight.repair.extraction import TaskExtractor
from heldout.insight.repair.model import Problem, Repair
from heldout.insight.repair.repairer import Repairer
from heldout.notebook.model import Cell, Work
from heldout.runner.client import Sandbox
from heldout.runner.process import Calls, Process, Program
from heldout.runner.session import Runner, open_runner
from heldout.values.case import Case

FAULTY = "# faulty"
FURTHER_DRAWS = 10  # of the author's generators
FURTHER_INPUTS = 500  # of those below


def _numbers(rng: random.Random) -> list[int]:
    top = rng.choice([3, 10, 100])
    return [rng.randint(-top, top) for _ in range(rng.randint(0, 9))]


def _search(rng: random.Random) -> tuple[Any, ...]:
    ordered = sorted(_numbers(rng))
    return rng.choice([*ordered, 0]) + rng.randint(-2, 2), rng.choice([list, tuple])(ordered)


def _people(rng: random.Random) -> tuple[Any, ...]:
    return ([(rng.choice("MF"), age) for age in rng.sample(range(1, 90), rng.randint(0, 9))],)


def _top(rng: random.Random) -> tuple[Any, ...]:
    numbers = [abs(number) for number in _numbers(rng)] or [1]
    return numbers, rng.randint(0, len(numbers))


def _birthdays(field: int, rng: random.Random) -> tuple[Any, ...]:
    dates = [(month, str(day)) for month in ("May", "June", "July") for day in range(14, 19)]
    return rng.choice(dates)[field], tuple(rng.sample(dates, rng.randint(1, 8)))


# Inputs as each question's description allows them. The search never sees these.
GENERATORS: dict[str, Callable[[random.Random], tuple[Any, ...]]] = {
    "search": _search,
    "unique_day": partial(_birthdays, 1),
    "unique_month": partial(_birthdays, 0),
    "contains_unique_day": partial(_birthdays, 0),
    "remove_extras": lambda rng: (_numbers(rng),),
    "sort_age": _people,
    "top_k": _top,
}


@dataclass
class Searched:
    repair: Repair
    seconds: float
    fails_further: bool


@dataclass
class Row:
    """One wrong file."""

    name: str
    passed: bool
    named: bool = False
    searches: list[Searched | None] = field(default_factory=list)  # None: nothing there to search

    @property
    def mended(self) -> bool:
        return bool(self.searches) and all(s and s.repair.after for s in self.searches)


def cpu_seconds() -> float:
    """Of this process and the sandbox's, including those that have ended."""
    times = [child.cpu_times() for child in psutil.Process().children(recursive=True)]
    return time.process_time() + sum(sum(spent[:4]) for spent in times)


class Searcher:
    """Searches each distinct problem once, and tries its repair on `further(task)`."""

    def __init__(self, repairer: Repairer, further: Callable[[str], list[Case]]) -> None:
        self._repairer, self._further = repairer, cache(further)
        self._done: dict[str, Searched] = {}

    def search(self, problem: Problem | None) -> Searched | None:
        if problem and problem.key not in self._done:
            start = cpu_seconds()
            repair = self._repairer.repair(problem)
            seconds = cpu_seconds() - start
            holds = not repair.after or self._repairer.passes(
                problem, repair.after, self._further(problem.task)
            )
            self._done[problem.key] = Searched(repair, seconds, not holds)
        return self._done[problem.key] if problem else None


def graded(frozen: FrozenAssignment, runner: Runner, cells: list[str]) -> tuple[Run, TaskExtractor]:
    work = Work("work.py", "", tuple(Cell("code", cell) for cell in cells))
    run = run_work(frozen, runner, work)
    if run.status == "error":
        raise SystemExit(run.reason)
    return run, TaskExtractor(frozen, work, run)


def generated_cases(frozen: FrozenAssignment, runner: Runner, task: str) -> list[Case]:
    if task not in GENERATORS:
        raise SystemExit(f"add a generator of inputs for {task} to {__file__}")
    rng, like = random.Random(0), frozen.suite.tasks[frozen.tasks.index(task)].examples[0]
    inputs = [dict(zip(like.call.arguments, GENERATORS[task](rng))) for _ in range(FURTHER_INPUTS)]
    calls = [replace(like.call, arguments=arguments, forbid={}) for arguments in inputs]
    with Process(runner, Program([frozen.reference])) as process:
        (outcomes,) = process.call([Calls(calls)], 10)
    answered = [(call, got) for call, got in zip(calls, outcomes) if got.kind == "returned"]
    return [Case(call, got.value, like.tolerance) for call, got in answered]


def cells_of(question: Path, path: Path) -> list[str]:
    return [text_of(question / "code/global.py"), text_of(path)]


def classmates_code(
    frozen: FrozenAssignment, runner: Runner, question: Path
) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {task: [] for task in frozen.tasks}
    for path in {text_of(p): p for p in question.glob("code/correct/*.py")}.values():
        excerpts = graded(frozen, runner, cells_of(question, path))[1]
        for task in frozen.tasks:
            found[task] += filter(None, [excerpts.right_code(task)])
    return found


def real_rows(runner: Runner, question: Path, options: argparse.Namespace) -> Iterator[Row]:
    paths = sorted(question.glob("code/wrong/*.py"))
    paths = {"even": paths[::2], "odd": paths[1::2], None: paths}[options.half]
    if options.sample:
        paths = sorted(random.Random(0).sample(paths, min(options.sample, len(paths))))
    with tempfile.TemporaryDirectory() as temporary:
        frozen = as_assignment(runner, question, Path(temporary))
        classmates = {} if options.alone else classmates_code(frozen, runner, question)
        repairer = Repairer(frozen, runner, classmates, lambda task, seed: [])
        searcher = Searcher(repairer, partial(generated_cases, frozen, runner))
        for path in paths:
            run, excerpts = graded(frozen, runner, cells_of(question, path))
            failed = [task.name for task in run.tasks if not task.passed]
            searches = [searcher.search(excerpts.problem(task)) for task in failed]
            yield Row(path.name, bool(run.tasks) and not failed, False, searches)


def slip_rows(runner: Runner, assignment: str, slips: dict[str, str]) -> Iterator[Row]:
    """Each of `slips` takes the place of one task in the right answers."""
    folder = find_course().assignment(assignment)
    frozen, draw = FrozenAssignment(folder), partial(redraw, AuthorModules(folder))
    right = reference_fill(folder, frozen.suite)
    searcher = Searcher(
        Repairer(frozen, runner, {}, draw),
        lambda task: [case for n in range(FURTHER_DRAWS) for case in draw(task, f"further {n}")],
    )
    for name, code in slips.items():
        tasks = [t for t in frozen.tasks if re.search(rf"(?m)^(def|class) {t}\b", code)]
        if not tasks:
            raise SystemExit(f"{name} defines no task of {folder.name}")
        # Later tasks can't change how this one is graded.
        earlier = frozen.tasks[: frozen.tasks.index(tasks[-1])]
        cells = [right[task] for task in earlier if task not in tasks] + [code]
        run, excerpts = graded(frozen, runner, cells)
        failed = [task for task in run.tasks if task.name in tasks and not task.passed]
        searches = [searcher.search(excerpts.problem(task.name)) for task in failed]
        named = bool(failed) and all(task.mistake for task in failed)
        yield Row(f"{folder.name}/{name}", bool(run.tasks) and not failed, named, searches)


def known_mistakes(assignment: str) -> dict[str, str]:
    folder = find_course().assignment(assignment)
    suite, variants = FrozenAssignment(folder).suite, AuthorModules(folder).variants("mistakes")
    return {v.function.__name__: variant_code(folder, suite, v) for v in variants}


def tree_of(node: ast.AST) -> Tree:
    """Labelled by name or value, or else by kind. Docstrings and annotations are left out."""
    names = [getattr(node, name) for name in ("id", "name", "arg", "attr") if hasattr(node, name)]
    label = repr(node.value) if isinstance(node, ast.Constant) else type(node).__name__
    children = [
        tree_of(child)
        for child in ast.iter_child_nodes(node)
        if not isinstance(child, ast.expr_context)
        and not (isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant))
        and child not in (getattr(node, "annotation", None), getattr(node, "returns", None))
    ]
    return Tree(str(names[0]) if names else label, *children)


def count_nodes(tree: Tree) -> int:
    return 1 + sum(map(count_nodes, tree.children))


def patch_size(row: Row) -> float | None:
    """Tree edit distance over the size of the original tree. None if that does not parse."""
    repairs = [search.repair for search in row.searches if search]
    try:
        trees = [[tree_of(ast.parse(text or "")) for text in (r.before, r.after)] for r in repairs]
    except SyntaxError:
        return None
    distance = sum(APTED(*pair).compute_edit_distance() for pair in trees)
    return float(distance / sum(count_nodes(before) for before, _ in trees))


def report(title: str, rows: list[Row], sizes: dict[str, float | None]) -> None:
    wrong = [row for row in rows if not row.passed]
    searches = list({id(s): s for row in wrong for s in row.searches if s}.values())
    repairs = [search for search in searches if search.repair.after]
    known = [size for row in wrong if (size := sizes.get(row.name)) is not None]
    marked = [
        s.repair.before.split("\n")[s.repair.astray - 1]
        for s in searches
        if s.repair.astray and FAULTY in s.repair.before
    ]

    def share(count: int, of: int = len(wrong)) -> str:
        return f"{count} of {of} ({count / max(of, 1):.1%})"

    figures = {
        "passed anyway": len(rows) - len(wrong),
        "named": share(sum(row.named for row in wrong)),
        "mended": share(sum(row.mended for row in wrong)),
        "either": share(sum(row.named or row.mended for row in wrong)),
        "mean patch size": f"{statistics.fmean(known or [0]):.3f}",
        "repairs that fail further cases": share(
            sum(s.fails_further for s in repairs), len(repairs)
        ),
        "marked lines that are innocent": share(sum(FAULTY not in m for m in marked), len(marked)),
        "CPU a function": f"{statistics.fmean([s.seconds for s in searches] or [0]):.2f} s",
    }
    print(
        f"{title}: " + "; ".join(f"{name} {value}" for name, value in figures.items()), flush=True
    )


def diffs_of(row: Row, size: float | None) -> Iterator[str]:
    for search in row.searches:
        if search is None:
            yield f"#### {row.name}: not attempted"
            continue
        repair = search.repair
        state = f"size {size or 0:.2f}, from {repair.origin}: {repair.label}"
        state = state if repair.after else f"NO REPAIR, astray at {repair.astray}"
        yield f"#### {row.name}, {search.seconds:.1f} s, {'FAILS ' * search.fails_further}{state}"
        before, after = repair.before.splitlines(), (repair.after or repair.before).splitlines()
        yield from (line for line in difflib.ndiff(before, after) if line[0] != "?")


def parts(runner: Runner, options: argparse.Namespace) -> Iterator[tuple[str, Iterator[Row]]]:
    if options.mode == "real":
        for question in sorted(options.folder.glob(f"question_{options.question}")):
            yield question.name, real_rows(runner, question, options)
    elif options.mode == "slips":
        for folder in sorted(filter(Path.is_dir, options.folder.iterdir())):
            slips = {path.name: text_of(path) for path in sorted(folder.glob("*.py"))}
            yield folder.name, slip_rows(runner, folder.name, slips)
    else:
        for name in (name for name in find_course().names if name.startswith("hw")):
            slips = list(known_mistakes(name).items())
            chosen = random.Random(0).sample(slips, min(options.sample or len(slips), len(slips)))
            yield name, slip_rows(runner, name, dict(chosen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("mode", choices=["real", "slips", "known"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--sample", type=int, help="this many of each question or assignment")
    parser.add_argument("--question", default="*", help="its number; otherwise all")
    parser.add_argument("--half", choices=["even", "odd"], help="every other wrong file")
    parser.add_argument("--alone", action="store_true", help="borrow nothing from classmates")
    parser.add_argument("--diffs", type=Path, help="write the repairs to this file")
    options = parser.parse_args()
    if options.mode != "known" and not (options.folder and options.folder.is_dir()):
        parser.error(f"{options.mode} needs a folder")
    every: list[Row] = []
    sizes: dict[str, float | None] = {}
    with Sandbox() as sandbox, open_runner(sandbox) as runner:
        for title, found in parts(runner, options):
            rows = list(found)
            sizes |= {row.name: patch_size(row) for row in rows if row.mended}
            report(title, rows, sizes)
            every += rows
            if options.diffs:
                lines = (line for row in every for line in diffs_of(row, sizes.get(row.name)))
                options.diffs.write_text("\n".join(lines) + "\n", encoding="utf-8")
    report("In all", every, sizes)


if __name__ == "__main__":
    main()
