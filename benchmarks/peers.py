"""The same functions and cases, set up for stock nbgrader and stock Otter.

Their notebooks hold the functions and nothing else: no prose, experiments, plots or questions.
"""

import json
import subprocess
from pathlib import Path
from typing import Any

from builders.classes import Answers
from heldout.authoring.starter import starter_files
from heldout.course.source import PRELUDE
from heldout.grading.assignment import FrozenAssignment

_JUDGE = """\
import json
import kit, lab

CASES = json.load(open("cases.json"))

def passes(task, group, namespace):
    cases = [kit.Case.unpack(data) for data in CASES[task][group]]
    return all([case.judge(kit.perform(case.call, namespace, vars(lab))).passed for case in cases])
"""

_OTTER_TEST = """\
from otter.test_files import test_case
OK_FORMAT = False
name = {task!r}
"""
_OTTER_CASE = """
@test_case(points=1)
def test_{group}(env):
    import judge
    assert judge.passes({task!r}, {group}, env)
"""


def _write_support(frozen: FrozenAssignment, folder: Path) -> list[str]:
    starter = starter_files(frozen.folder, frozen.suite)
    cases = {
        task.name: [
            [c.pack() for c in cases] for cases in (task.examples, *(g.cases for g in task.groups))
        ]
        for task in frozen.suite.tasks
    }
    files = {name: starter[name] for name in ("kit.py", "lab.py")}
    files |= {"judge.py": _JUDGE.encode(), "cases.json": json.dumps(cases).encode()}
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return list(files)


def _cell(name: str, source: str, **nbgrader: object) -> dict[str, Any]:
    defaults = {"schema_version": 3, "grade_id": name, "grade": False, "solution": False}
    metadata = {"nbgrader": defaults | {"locked": False} | nbgrader} if nbgrader else {}
    cell = {"cell_type": "code", "execution_count": None, "outputs": []}
    return cell | {"id": name, "metadata": metadata, "source": source}


def _notebook(frozen: FrozenAssignment, answers: Answers, with_tests: bool) -> str:
    cells = [_cell("setup", "\n".join(PRELUDE))]
    for task in frozen.suite.tasks:
        cells.append(_cell(task.name, answers[task.name], solution=True))
        if with_tests:
            # One cell a task is the least work for nbgrader, though it gives no partial credit.
            groups = range(len(task.groups) + 1)
            passes = f"[judge.passes({task.name!r}, g, globals()) for g in {groups}]"
            test = f"import judge\nassert all({passes})"
            cells.append(_cell(f"test_{task.name}", test, grade=True, locked=True, points=1))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 5})


def nbgrader_course(
    frozen: FrozenAssignment, students: dict[str, Answers], root: Path
) -> list[str]:
    """Make a course in `root`, and return the command that grades it there."""
    _write_support(frozen, root / "source" / "hw")
    (root / "source/hw/hw.ipynb").write_text(_notebook(frozen, next(iter(students.values())), True))
    (root / "nbgrader_config.py").write_text("get_config().CourseDirectory.course_id = 'bench'\n")
    subprocess.run(
        ["nbgrader", "generate_assignment", "hw"], cwd=root, check=True, capture_output=True
    )
    for student, answers in students.items():
        (root / "submitted" / student / "hw").mkdir(parents=True)
        (root / "submitted" / student / "hw/hw.ipynb").write_text(_notebook(frozen, answers, True))
    return ["nbgrader", "autograde", "hw"]


def nbgrader_passes(root: Path) -> int:
    """How many tasks passed, over the class: proof that the tests really ran."""
    notebooks = [json.loads(path.read_bytes()) for path in root.glob("autograded/*/hw/hw.ipynb")]
    tests = [
        c for notebook in notebooks for c in notebook["cells"] if "judge" in "".join(c["source"])
    ]
    return sum(all(output["output_type"] != "error" for output in c["outputs"]) for c in tests)


def otter_autograder(frozen: FrozenAssignment, answers: Answers, root: Path) -> list[str]:
    """Make an autograder and a submission in `root`, and return the command that grades it."""
    files = _write_support(frozen, root)
    (root / "tests").mkdir()
    for task in frozen.suite.tasks:
        cases = (_OTTER_CASE.format(task=task.name, group=g) for g in range(len(task.groups) + 1))
        text = _OTTER_TEST.format(task=task.name) + "".join(cases)
        (root / "tests" / f"{task.name}.py").write_text(text)
    subprocess.run(["otter", "generate", *files], cwd=root, check=True, capture_output=True)
    (root / "hw.ipynb").write_text(_notebook(frozen, answers, False))
    return ["otter", "run", "-a", "autograder.zip", "hw.ipynb"]


def otter_passes(root: Path) -> int:
    tests = json.loads((root / "results.json").read_bytes())["tests"]
    return sum(test["score"] == test["max_score"] for test in tests if "score" in test)
