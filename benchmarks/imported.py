"""Imported assignments beside the tools that they were written for.

    python -m benchmarks.imported agree SOURCE...    each test's verdict, from both graders
    python -m benchmarks.imported speed SOURCE...    a class of 100, against `nbgrader autograde`

A SOURCE is what `heldout import` takes for one assignment. The original tools run it unconfined,
so read it first. Use a Python that has heldout, nbgrader, Otter and the sources' own packages.
"""

import ast
import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

from heldout.course.current import read_suite
from heldout.course.folder import Course
from heldout.course.imported import files_in
from heldout.files import write_atomically

NAME, WRONG, CLASS, PEER_CLASS = "work", 4, 100, 10
BIN = Path(sys.executable).parent
# Model-written slips. A wrong notebook has one of them in about every third answer.
_SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.Lt: ast.LtE,
    ast.Gt: ast.Lt,
    ast.Eq: ast.NotEq,
    ast.GtE: ast.Gt,
}
_OTTER = """
import glob, json, os, sys
from otter.execute import grade_notebook
start = ["__import__('ipywidgets').interact = lambda *_, **__: None"]  # Otter can hang in it
if not any("np.True_" in open(test).read() for test in glob.glob("tests/*.py")):
    # Its outputs were saved under numpy 1, so Otter would fail the solution under numpy 2.
    start.append("__import__('numpy').set_printoptions(legacy='1.25')")
open("start.py", "w").write(";".join(start))
os.environ["PYTHONSTARTUP"] = os.path.abspath("start.py")
tests, seed = os.path.abspath("tests"), json.loads(sys.argv[2])
found = grade_notebook(sys.argv[1], tests_glob=glob.glob(tests + "/*.py"), test_dir=tests,
                       cwd=os.getcwd(), seed=seed[0], seed_variable=seed[1] or None)
print(json.dumps({n: [t.score, t.passed_all] for n, t in found.results.items()}))
"""


def command(program, *arguments, cwd=None, timeout=3000):
    variables = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "OPENBLAS_NUM_THREADS": "1"}
    line = [BIN / program, *map(str, arguments)]
    done = subprocess.run(
        line, cwd=cwd, env=variables, capture_output=True, text=True, timeout=timeout
    )
    if done.returncode:
        raise RuntimeError(f"{program} {arguments[0]}: {done.stderr.strip()[-400:]}")
    return done.stdout


def with_a_slip(code, draw):
    try:
        tree = ast.parse(code)
    except SyntaxError:
        return code
    kinds = (ast.BinOp, ast.Compare, ast.Constant, ast.Return, ast.Call)
    loops = (inner for n in ast.walk(tree) if isinstance(n, ast.While) for inner in ast.walk(n))
    spared = {*loops, *(n.value for n in ast.walk(tree) if isinstance(n, ast.Expr))}  # no hangs
    nodes = [n for n in ast.walk(tree) if isinstance(n, kinds) and n not in spared]
    match node := draw.choice(nodes or [None]):
        case ast.BinOp(op=op):
            node.op = _SWAPS.get(type(op), ast.Add)()
        case ast.Compare(ops=[op, *_]):
            node.ops[0] = _SWAPS.get(type(op), ast.Eq)()
        case ast.Constant(bool(value)):
            node.value = not value
        case ast.Constant(int(value) | float(value)):
            node.value = value + 1
        case ast.Constant(str(value)):
            node.value = value.swapcase()
        case ast.Return(value) if value:
            node.value = ast.Call(ast.Name("print"), [value], [])
        case ast.Call(args=arguments):
            node.args = arguments[::-1] if arguments[1:] else []
    return ast.unparse(tree)


def write_student(folder, suite, student, target):
    """Write the starter with the answers of "solved", of "blank", or of any wrong student."""
    files, draw = files_in(folder.starter), random.Random(student)
    for notebook in suite.notebooks:
        stored = json.loads(files[notebook.file])
        for cell, given in zip(stored["cells"], (c for c in notebook.cells if c.kind), strict=True):
            if given.solved is not None and student != "blank":
                slips = student != "solved" and draw.random() < 1 / 3
                code = with_a_slip(given.solved, draw) if slips else given.solved
                cell["source"] = f"{code}\n# {student}"  # so that no run is reused
        files[notebook.file] = json.dumps(stored).encode()
    for name, data in files.items():
        write_atomically(target / name, data)


def prepare(source, root, students):
    print(
        command("heldout", "import", source, NAME, "--course", root / "course").partition("\n")[2],
        end="",
    )
    folder = Course(root / "course").assignment(NAME)
    suite = read_suite(folder)
    for student in students:
        write_student(folder, suite, student, root / "submitted" / student / NAME)
    return folder, suite


def heldout_verdicts(root):
    options = ["--course", root / "course", "--out", root / "grades" / NAME, "--json"]
    lines = command("heldout", "grade", NAME, root / "submitted", *options).splitlines()
    return {
        result["student"]: {t["name"]: [t["score"], not t.get("group")] for t in result["tasks"]}
        for result in map(json.loads, lines)
    }


def release_with_nbgrader(source, folder, root):
    shutil.copytree(folder.starter, root / "source" / NAME)
    for path in (root / "source" / NAME).glob("*.ipynb"):
        stored = json.loads(
            ((source if source.is_dir() else source.parent) / path.name).read_bytes()
        )
        stored["metadata"]["kernelspec"] = {
            "name": "python3",
            "display_name": "",
            "language": "python",
        }
        path.write_text(json.dumps(stored))
    for name, data in files_in(folder.path / "private").items():
        write_atomically(root / "source" / NAME / name, data)
    (root / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "course"')
    command("nbgrader", "update", "source", cwd=root)
    command("nbgrader", "generate_assignment", NAME, cwd=root)


def nbgrader_verdicts(root, suite):
    from nbformat import read
    from nbgrader.utils import determine_grade

    verdicts = {}
    for notebook in suite.notebooks:
        names = {cell.label: cell.test.name for cell in notebook.cells if cell.test}
        for path in root.glob(f"autograded/*/{NAME}/{notebook.file}"):
            for cell in read(path, 4).cells:
                if name := names.get(cell.metadata.get("nbgrader", {}).get("grade_id")):
                    score, most = determine_grade(cell)
                    cell.metadata.nbgrader.points = most or 1e9  # so that passing shows
                    passed = score == most and (most or determine_grade(cell)[0] > 0)
                    verdicts.setdefault(path.parts[-3], {})[name] = [score, bool(passed)]
    return verdicts


def otter_verdicts(source, folder, root, suite):
    """A source in the old format, which Otter no longer reads, needs its dist/ beside it."""
    tests = source.parent / "dist" / "autograder" / "tests"
    if "BEGIN ASSIGNMENT" not in source.read_text(encoding="utf-8"):
        command(
            "otter",
            "assign",
            source,
            root / "dist",
            "--no-pdfs",
            "--no-run-tests",
            cwd=source.parent,
        )
        zipfile.ZipFile(next(root.glob("dist/autograder/*.zip"))).extractall(root / "zip")
        tests = root / "zip" / "tests"
    (notebook,), verdicts = suite.notebooks, {}
    for student in sorted(root.glob("submitted/*")):
        work = shutil.copytree(student / NAME, root / "otter" / student.name)
        shutil.copytree(tests, work / "tests", dirs_exist_ok=True)
        for test in work.glob("tests/*.py"):  # which the old format does not declare
            test.write_text(f"OK_FORMAT = True\n{test.read_text()}")
        for name, data in files_in(folder.path / "private").items():
            write_atomically(work / name, data)
        seed = json.dumps([notebook.seed, notebook.seed_variable])
        printed = command("python", "-c", _OTTER, notebook.file, seed, cwd=work, timeout=600)
        verdicts[student.name] = json.loads(printed.splitlines()[-1])
    return verdicts


def agree(source, root):
    students = ["solved", "blank", *(f"wrong{n}" for n in range(WRONG))]
    folder, suite = prepare(source, root, students)
    tests = [test for notebook in suite.notebooks for test in notebook.tests]
    ours, counts = heldout_verdicts(root), Counter(tests=len(tests))
    if any(test.style != "cell" for test in tests):
        theirs = otter_verdicts(source, folder, root, suite)
    else:
        release_with_nbgrader(source, folder, root)
        command("nbgrader", "autograde", NAME, cwd=root)
        theirs = nbgrader_verdicts(root, suite)
    for test in tests:
        differing = []
        for student in students:
            our, their = ours[student].get(test.name), theirs[student][test.name]
            counts.update(verdicts=1, failing=not their[1])
            if not (our and abs(our[0] - their[0]) < 0.02 and our[1] == their[1]):
                differing.append(f"{student}: {our or 'left to a person'} against {their}")
        is_broken = not theirs["solved"][test.name][1]
        counts.update(
            same_verdicts=len(students) - len(differing), same_tests=not differing, broken=is_broken
        )
        if differing:
            why = " (its own tool fails the solution)" * is_broken
            print(f"  DIFFERS {test.name}{why}: {'; '.join(differing)}")
    return counts


def timed(run):
    start = time.monotonic()
    run()
    return round(time.monotonic() - start, 1)


def speed(source, root):
    """The floor is each student's cells and tests, run once in a fork of a warm interpreter."""
    folder, suite = prepare(source, root, [f"wrong{n}" for n in range(CLASS)])
    release_with_nbgrader(source, folder, root)
    floor = timed(lambda: command("python", "-m", __spec__.name, "floor", root, cwd=Path.cwd()))
    ours = timed(lambda: heldout_verdicts(root))
    # nbgrader gets 1 and then PEER_CLASS, and its time is extended with its start-up counted once.
    one = timed(lambda: command("nbgrader", "autograde", NAME, "--student=wrong0", cwd=root))
    for number in range(PEER_CLASS + 1, CLASS):
        shutil.rmtree(root / "submitted" / f"wrong{number}")
    some = timed(lambda: command("nbgrader", "autograde", NAME, cwd=root))
    theirs = round(one + (some - one) / (PEER_CLASS - 1) * (CLASS - 1))
    print(f"  seconds: floor {floor}, heldout {ours}, nbgrader {theirs}")
    return Counter()


def run_floor(root):
    os.environ["MPLBACKEND"] = "agg"
    suite = read_suite(Course(root / "course").assignment(NAME))
    for module in {"numpy.testing", "scipy.linalg", "matplotlib.pyplot", "pytest"}:
        if module.partition(".")[0] in suite.needs.modules:
            __import__(module)
    for work in root.glob(f"submitted/*/{NAME}"):
        for notebook in suite.notebooks:
            if os.fork() == 0:
                namespace = {}
                for cell, given in zip(
                    json.loads((work / notebook.file).read_bytes())["cells"], notebook.cells
                ):
                    code = given.test.cases[0].source if given.test else "".join(cell["source"])
                    with contextlib.suppress(Exception):
                        exec(code if given.kind == "code" else "", namespace)
                os._exit(0)
            os.wait()


def main(mode, *sources):
    if mode == "floor":
        return run_floor(Path(sources[0]))
    total = Counter()
    for source in (Path(each).resolve() for each in sources):
        print(source, flush=True)
        with tempfile.TemporaryDirectory() as root:
            try:
                counts = {"agree": agree, "speed": speed}[mode](source, Path(root))
            except (RuntimeError, subprocess.TimeoutExpired) as error:
                counts = Counter(not_compared=1)
                print(f"  NOT COMPARED: {error}")
        print(f"  {dict(counts)}", flush=True)
        total += counts
    return print(dict(total))


if __name__ == "__main__":
    main(*sys.argv[1:])
