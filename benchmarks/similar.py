"""How well `heldout similar` finds disguised copies, and how long it takes.

    python -m benchmarks.similar copies DATA      # needs: pip install -e ".[benchmark]"
    python -m benchmarks.similar times

DATA is the unpacked `data` folder of github.com/githubhuyang/refactory (Hu, Ahmed, Mechtaev,
Leong and Roychoudhury, ASE 2019). Its code is run in the sandbox only.
"""

import argparse
import ast
import io
import itertools
import json
import random
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest.mock import patch

from benchmarks.speed import measure, row
from builders.classes import draw_class
from builders.disguises import disguise, renamed
from heldout.authoring.notebook import make_notebook
from heldout.cli import app
from heldout.course.folder import find_course
from heldout.errors import Unreadable
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.submission import run_work
from heldout.insight.pieces import Piece, WorkPart, code_pieces, make_piece
from heldout.insight.similar import Entry, similar_pairs
from heldout.runner.client import Sandbox
from heldout.runner.process import Calls, Process, Program
from heldout.runner.session import Runner, open_runner
from heldout.text import decoded
from heldout.values.call import Call

# What is done to the copies. Each class has one kind. The first shows that both tools are working.
KINDS = RENAMED, DISGUISED, REWRITTEN, PARTLY = (
    "renamed",
    "disguised",
    "disguised and rewritten",
    "disguised, with one question their own",
)
_SECONDS = 0.2  # for all of a file's calls

Scores = dict[tuple[int, int], float]


@dataclass(frozen=True, eq=False)
class Question:
    tasks: tuple[str, ...]
    prelude: str
    reference: str
    cases: list[tuple[str, str]]  # a call, and what it should print
    files: list[str]


def read_questions(data: Path) -> list[Question]:
    def read(folder: Path, pattern: str) -> list[str]:
        return [decoded(p.read_bytes()).replace("\r\n", "\n") for p in sorted(folder.glob(pattern))]

    questions = []
    for folder in sorted(data.glob("question_*")):
        calls, results = ([t.strip() for t in read(folder, f"ans/{n}put_*")] for n in ("in", "out"))
        reference = "\n".join(read(folder, "code/reference/*.py"))
        names = [n.name for n in ast.parse(reference).body if isinstance(n, ast.FunctionDef)]
        tasks = tuple(name for name in names if any(f"{name}(" in call for call in calls))
        files = read(folder, "code/correct/*.py") + read(folder, "code/wrong/*.py")
        prelude = "\n".join(read(folder, "code/global.py"))
        cases = list(zip(calls, results))
        questions.append(Question(tasks, prelude, reference, cases, list(filter(_compiles, files))))
    return questions or sys.exit(f"{data} has no folder question_N")


def _compiles(source: str) -> bool:
    try:
        return bool(compile(source, "file", "exec"))
    except (SyntaxError, ValueError):
        return False


def assemble(
    questions: list[Question], size: int, kind: str, seed: int
) -> tuple[list[list[str]], set[tuple[int, int]]]:
    """Each student's file for each question, and the planted pairs. One student in ten copies.

    No file is drawn twice, and originals are chosen blindly, however common their code is.
    """
    rng, copies = random.Random(f"{seed} {size} {kind}"), max(size // 10, 1)
    students = [list(files) for files in zip(*(rng.sample(q.files, size) for q in questions))]
    planted = {(number, size - 1 - number) for number in range(copies)}
    for original, copier in sorted(planted):
        own = rng.randrange(len(questions)) if kind == PARTLY else None
        for n, question in enumerate(questions):
            source = students[original][n]
            if kind == RENAMED:
                students[copier][n] = renamed(source, question.tasks, rng)
            elif n != own:
                students[copier][n] = disguise(source, question.tasks, rng, kind == REWRITTEN)
    return students, planted


@cache
def wrong_outputs(runner: Runner, question: Question, source: str) -> dict[WorkPart, Piece]:
    """As for a graded task: nothing if it is right, hangs, or never returns a value."""
    cases = [f"def case_{n}(): return str({call})" for n, (call, _) in enumerate(question.cases)]
    calls = Calls([Call(f"case_{n}", {}) for n in range(len(cases))])
    try:
        with Process(runner, Program([question.prelude, source, "\n".join(cases)])) as process:
            [outcomes] = process.call([calls], _SECONDS)
    except Unreadable:
        return {}
    pieces: dict[WorkPart, Piece] = {}
    for task in question.tasks:
        own = [(o, right) for o, (c, right) in zip(outcomes, question.cases) if c.startswith(task)]
        ends = all(outcome.kind in ("returned", "raised") for outcome, _ in own)
        gives = any(outcome.value not in (None, "None") for outcome, _ in own)
        if ends and gives and any(outcome.value != right for outcome, right in own):
            seen = tuple(str(o.value or o.message.partition(":")[0]) for o, _ in own)
            pieces["outputs", task] = make_piece([hash(seen)])
    return pieces


def heldout_scores(runner: Runner, questions: list[Question], students: list[list[str]]) -> Scores:
    tasks, entries = tuple(task for question in questions for task in question.tasks), []
    for number, files in enumerate(students):
        pieces = code_pieces(files, tasks)
        for question, source in zip(questions, files):
            pieces |= wrong_outputs(runner, question, source)
        entries.append(Entry(str(number), [str(number)], pieces, attempt=number))
    reference = code_pieces([question.reference for question in questions], tasks)
    entries.append(Entry("reference", [], reference, "reference", attempt=len(entries)))
    pairs = similar_pairs(entries, len(entries))
    return {(pair.first.attempt, pair.second.attempt): pair.score for pair in pairs}


def copydetect_scores(students: list[list[str]]) -> Scores:
    """With its default thresholds. A pair's score is the mean of its two similarities."""
    from copydetect import CodeFingerprint, compare_files

    prints = [CodeFingerprint("s.py", 25, 1, fp=io.StringIO("\n".join(s))) for s in students]
    pairs = itertools.combinations(range(len(prints)), 2)
    return {(a, b): sum(compare_files(prints[a], prints[b])[1]) / 2 for a, b in pairs}


def above_the_rest(scores: Scores, planted: set[tuple[int, int]]) -> int:
    """How many planted pairs score strictly more than every other pair."""
    best = max((score for pair, score in scores.items() if pair not in planted), default=0)
    return sum(scores.get(pair, 0) > best for pair in planted)


def copies(data: Path, size: int, seeds: list[int], kinds: list[str]) -> None:
    questions = read_questions(data)
    if size > (fewest := min(len(question.files) for question in questions)):
        sys.exit(f"one question has only {fewest} files; choose a smaller --size")
    print(f"{len(questions)} questions, classes of {size}, seeds {seeds}")
    row("Copies above every other pair", "heldout | copydetect")
    with Sandbox() as sandbox, open_runner(sandbox) as runner:
        for kind in kinds:
            found: Counter[str] = Counter()
            for seed in seeds:
                students, planted = assemble(questions, size, kind, seed)
                found["planted"] += len(planted)
                found["ours"] += above_the_rest(
                    heldout_scores(runner, questions, students), planted
                )
                found["theirs"] += above_the_rest(copydetect_scores(students), planted)
            total = found["planted"]
            shares = (f"{found[n]} of {total} ({found[n] / total:.0%})" for n in ("ours", "theirs"))
            row(kind, " | ".join(shares))


def _notebooks(frozen: FrozenAssignment, size: int) -> Iterator[tuple[str, str]]:
    """The slowest case: no two students have the same function, or the same written answer."""
    rng, students = random.Random(0), draw_class(frozen, size)
    notebook = make_notebook(frozen.folder, frozen.suite, students["s0000"])
    words = " ".join(answer.text for answer in frozen.texts.answers.values()).split()
    for number, (student, answers) in enumerate(students.items()):
        for cell in notebook["cells"]:
            role, name = (cell["metadata"]["heldout"][key] for key in ("role", "name"))
            if role == "task":
                own = f"\n    if VERSION != {number}:\n        return None\n    return "
                cell["source"] = answers[name].replace("\n    return ", own)
            elif role == "written":
                label = cell["source"].partition("\n")[0]
                cell["source"] = f"{label}\n\n{' '.join(rng.choices(words, k=80))}"
        yield student, json.dumps(notebook, indent=1)


def _grade(frozen: FrozenAssignment, size: int, folder: Path) -> None:
    """Each worker runs one submission and gives its outcomes to all, which saves minutes."""
    (folder / "in").mkdir(parents=True)
    for student, text in _notebooks(frozen, size):
        (folder / "in" / f"{student}.ipynb").write_text(text)
    runs = []

    def run_once(*arguments):
        runs[:] = runs or [run_work(*arguments)]
        return runs[0]

    command = ["grade", frozen.folder.name, str(folder / "in"), "--out", str(folder / "out")]
    with patch("heldout.gradebook.running.run_work", run_once), patch("sys.stdout", io.StringIO()):
        app(command, standalone_mode=False)


def times(work: Path, assignment: str, sizes: list[int]) -> None:
    frozen, costs = FrozenAssignment(find_course().assignment(assignment)), []
    for size in sizes:
        folder = work / f"{assignment}-{size}"
        if not folder.exists():
            _grade(frozen, size, folder)
        costs.append(cost := measure([sys.executable, "-m", "heldout", "similar", "out"], folder))
        figures = f"{cost.wall:.1f} s ({cost.cpu:.1f} s of CPU), {cost.memory / 2**20:.0f} MB"
        row(f"similar, for {size:,} students", figures)
    first, last = costs[0], costs[-1]
    row(
        "The last over the first",
        f"{last.wall / first.wall:.1f} ({last.cpu / first.cpu:.1f} in CPU)",
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", SyntaxWarning)
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    planting = commands.add_parser("copies")
    planting.add_argument("data", type=Path)
    planting.add_argument("--size", type=int, default=100)
    planting.add_argument("--seeds", type=int, nargs="+", default=list(range(101, 111)))
    planting.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    timing = commands.add_parser("times")
    timing.add_argument("--assignment", default="hw3")
    timing.add_argument("--sizes", type=int, nargs="+", default=[300, 3000])
    timing.add_argument("--keep", type=Path, help="A folder that keeps the classes for next time.")
    options = parser.parse_args()
    if options.command == "copies":
        copies(options.data, options.size, options.seeds, options.kinds)
    else:
        with tempfile.TemporaryDirectory() as temporary:
            times(options.keep or Path(temporary), options.assignment, options.sizes)
