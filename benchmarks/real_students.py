"""Grade the Refactory data, and compare with the labels that its course's own tests gave.

    python -m benchmarks.real_students DATA [--sample 100] [--question 4]

DATA is the unpacked `data` folder of github.com/githubhuyang/refactory. All of its code runs in
the sandbox, so the tables are made from its recorded answers and not by running its reference.
"""

import argparse
import ast
import random
import tempfile
from pathlib import Path

from heldout.course.folder import AssignmentFolder, Course
from heldout.course.suite import SUITE_FORMAT, FrozenTask, Group, Suite, encode_suite
from heldout.files import write_atomically
from heldout.gradebook.grade import Grade
from heldout.gradebook.one_submission import grade_paths
from heldout.grading.assignment import FrozenAssignment
from heldout.runner.client import Sandbox
from heldout.runner.process import Process, Program
from heldout.runner.session import Runner, open_runner
from heldout.supported.needs import Limits, Needs
from heldout.values.call import Call
from heldout.values.case import Case
from heldout.values.compare import Tolerance

# The two exercises in sorting. Everywhere, the course let a function change its argument.
FORBIDDEN = dict.fromkeys(["sort_age", "top_k"], ["sort", "sorted"])
# Right answers take microseconds, and many wrong ones never end.
LIMITS = Limits(task_seconds=0.25, statement_seconds=0.25)


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""


def recorded_case(runner: Runner, given: str, path: Path) -> Case:
    """From a file that holds a call, whose arguments may name what the code `given` defines."""
    match ast.parse(text_of(path).strip(), mode="eval").body:
        case ast.Call(ast.Name(name), arguments, []):
            listed = ast.unparse(ast.List(arguments, ast.Load()))
        case _:
            raise SystemExit(f"{path} is not a plain call")
    with Process(runner, Program([given, f"arguments = {listed}"])) as process:
        values = process.load(["arguments"])["arguments"]
    if values is None:
        raise SystemExit(f"the arguments in {path} could not be worked out")
    answer = text_of(path.with_name(path.name.replace("input", "output"))).strip()
    forbid = {name: FORBIDDEN[name]} if name in FORBIDDEN else {}
    named = {f"argument_{place}": value for place, value in enumerate(values, 1)}
    call = Call(name, named, in_place="allowed", forbid=forbid)
    return Case(call, ast.literal_eval(answer), Tolerance())


def as_assignment(runner: Runner, question: Path, root: Path) -> FrozenAssignment:
    """A task for each function that the question's tests call, with all those tests as a group."""
    given = text_of(question / "code/global.py")
    cases = [recorded_case(runner, given, p) for p in sorted(question.glob("ans/input_*"))]
    reference = "\n".join([given, *map(text_of, sorted(question.glob("code/reference/*.py")))])
    tasks = []
    for name in dict.fromkeys(case.call.name for case in cases):
        own = [case for case in cases if case.call.name == name]
        tasks.append(FrozenTask(name, 1, False, own[:1], [Group("its tests", 1, own)], []))
    folder = AssignmentFolder(Course(root), question.name)
    text = "".join(f"{{{{task {task.name}}}}}\n\n" for task in tasks)
    files = {folder.reference: reference, folder.answers: "", folder.path / "tasks.py": ""}
    for path, source in (files | {folder.path / "notebook.md": text}).items():
        write_atomically(path, source.encode())
    digest, needs = folder.sources_digest(), Needs(limits=LIMITS)
    suite = Suite(SUITE_FORMAT, folder.name, "", digest, tasks, [], [], needs)
    write_atomically(folder.tables, encode_suite(suite))
    return FrozenAssignment(folder)


def essence(code: str) -> str:
    """Equal for files that differ only in layout and comments."""
    try:
        return ast.dump(ast.parse(code))
    except (SyntaxError, ValueError):
        return code


def verdict(grade: Grade) -> tuple[str, str]:
    """The label that the grade amounts to, and why."""
    if grade.status == "error":
        raise SystemExit(grade.reason)
    if grade.status == "graded" and grade.score == grade.max_score:
        return "correct", "passes every test"
    failed = [task for task in grade.tasks if not task.passed]
    diffs = [group.diff.message for task in failed for group in task.groups if group.diff]
    return "wrong", "; ".join(diffs or [task.reason for task in failed]) or str(grade.reason)


def compare_labels(runner: Runner, question: Path, sample: int | None) -> tuple[int, int]:
    """Prints each disagreement. Returns how many files agree, and how many there are."""
    paths = sorted([*question.glob("code/correct/*.py"), *question.glob("code/wrong/*.py")])
    if sample:
        paths = sorted(random.Random(0).sample(paths, min(sample, len(paths))))
    before, after = (text_of(question / f"code/{name}.py") for name in ("global", "global_append"))
    agreed = 0
    verdicts: dict[str, tuple[str, str]] = {}
    with tempfile.TemporaryDirectory() as temporary:
        frozen = as_assignment(runner, question, Path(temporary))
        work = Path(temporary, "work.py")
        for path in paths:
            code = "\n".join([before, text_of(path), after])
            if (key := essence(code)) not in verdicts:
                work.write_text(code, encoding="utf-8")
                verdicts[key] = verdict(grade_paths(frozen, runner, [work]))
            label, why = verdicts[key]
            agreed += label == path.parent.name
            if label != path.parent.name:
                print(f"  {path.name} is graded {label}: {why[:200]!a}")
    print(f"{question.name}: {agreed} of {len(paths)} agree; {len(verdicts)} were run", flush=True)
    return agreed, len(paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sample", type=int, help="this many files of each question")
    parser.add_argument("--question", default="*", help="its number; otherwise all")
    options = parser.parse_args()
    questions = sorted(filter(Path.is_dir, options.data.glob(f"question_{options.question}")))
    if not questions:
        parser.error(f"{options.data} has no folder question_{options.question}")
    with Sandbox() as sandbox, open_runner(sandbox) as runner:
        counts = [compare_labels(runner, question, options.sample) for question in questions]
    agreed, total = map(sum, zip(*counts))
    print(f"In all: {agreed} of {total} agree ({agreed / total:.2%})")


if __name__ == "__main__":
    main()
