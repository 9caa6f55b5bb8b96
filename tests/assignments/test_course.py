"""What holds for every assignment."""

import ast
import doctest
import importlib
import re
import shutil
from collections import Counter
from contextlib import closing

import nbformat
import psutil
import pytest

from heldout.authoring.publish import execute, solved_notebook
from heldout.authoring.starter import kit_source, starter_files
from heldout.course.modules import AuthorModules
from heldout.course.names import names_bound
from tests.kit.kernel import Kernel, text_of
from tests.support import ASSIGNMENTS, frozen, heldout, lost, submission

each = pytest.mark.parametrize("name", ASSIGNMENTS)

# Has the kit print each title or label that has a word in it and would stay English. What one
# experiment said is forgotten before the next, since a student may run any of them alone.
NOTE_UNMARKED_WORDS = r"""
import re
ALIKE_IN_ANY_LANGUAGE = r"\$.*?\$|R?MSE|LOOCV|tanh|junk|[sλ]_m(in|ax)|\d+e[-+]?\d+"
on_import, plain_wording, plain_find = dict(kit._SAID), kit.lab_wording, kit._find

def noting_wording(text):
    if text not in kit._SAID and re.search("[A-Za-z]{2}", re.sub(ALIKE_IN_ANY_LANGUAGE, "", text)):
        print("Not marked with say:", repr(text))
    return plain_wording(text)

def forgetting_find(*arguments):
    kit._SAID = dict(on_import)
    return plain_find(*arguments)

kit.lab_wording, kit._find = noting_wording, forgetting_find
"""


@pytest.fixture(scope="module")
def kernel():
    with closing(Kernel()) as started:
        yield started


def printed(notebook):
    """The plain text of each code cell that has output."""
    return [text_of(cell.outputs) for cell in notebook.cells if cell.get("outputs")]


def needs_work(cell, name):
    """An experiment may take none of the student's functions, and so run at once."""
    lab = AuthorModules(frozen(name).folder).lab
    experiments = re.findall(r'kit\.experiment\(\s*"(\w+)', cell.source)
    return all(lab[experiment].functions for experiment in experiments)


def test_the_course_is_complete():
    assert len(ASSIGNMENTS) == 7
    assert sum(task.points > 0 for name in ASSIGNMENTS for task in frozen(name).suite.tasks) >= 67
    assert all(2 <= len(frozen(name).suite.questions) <= 4 for name in ASSIGNMENTS)


@pytest.mark.parametrize(
    "command", [("tables", "--check"), ("build", "--check"), ("audit", "--quick")]
)
def test_what_is_committed_is_current_and_passes_the_quick_audit(command):
    process = heldout(*command, *ASSIGNMENTS)
    assert process.returncode == 0, process.stdout + process.stderr
    assert "advice:" not in process.stdout  # such as missing hints, or a guessable key


@each
@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_reference_scores_full_marks_and_the_starter_zero(grade, name, language):
    solved = grade(submission(name, language=language), name)
    assert (lost(solved), solved.score, solved.notes) == ([], solved.max_score, [])
    assert all(task.passed and task.check.passed for task in solved.tasks)
    assert all(item.answer for item in solved.written)
    starter = grade(frozen(name).folder.in_language(language).starter, name)
    assert (starter.status, starter.score, starter.notes) == ("graded", 0, [])
    assert not any(item.answer for item in starter.written)


@each
def test_breaking_one_function_loses_its_points_only(grade, name):
    reference = importlib.import_module(f"solutions.{name}")
    tasks = frozen(name).suite.tasks
    used = {n for task in tasks for group in task.groups for n in group.uses if n != task.name}
    used |= {n for task in tasks for n in getattr(reference, task.name).__code__.co_names}
    for task in (task for task in tasks if task.name in used):
        result = grade(submission(name, **{task.name: f"def {task.name}(*_): return 0.5"}), name)
        assert [t.name for t in result.tasks if not t.passed] == [task.name]
        assert result.score == result.max_score - task.points


@each
def test_the_solved_notebook_runs_in_a_real_kernel(name):
    folder, suite = frozen(name).folder, frozen(name).suite
    before = sum(psutil.Process().cpu_times()[2:4])
    solved = solved_notebook(folder, suite)
    setup = next(cell for cell in solved["cells"] if cell["id"].startswith("setup"))
    setup["source"] += NOTE_UNMARKED_WORDS
    ran = execute(solved, starter_files(folder, suite))
    assert sum(psutil.Process().cpu_times()[2:4]) - before < 30
    assert re.findall("Not marked with say.*", "".join(printed(ran))) == []
    assert not re.search(
        "FAILED|WAITING|BLOCKED|STOPPED|CAUTION|NOT YET|Warning", "".join(printed(ran)[:-1])
    )
    for cell in ran.cells:
        shown = [kind for output in cell.get("outputs", []) for kind in output.get("data", {})]
        runs = len(re.findall(r"kit\.(experiment|diagram)\(", cell.source))
        if runs and cell.cell_type == "code":
            assert shown.count("image/png") == runs


@each
def test_the_untouched_starter_runs_and_says_what_it_waits_for(kernel, name, tmp_path):
    shutil.copytree(frozen(name).folder.starter, tmp_path, dirs_exist_ok=True)
    starter = nbformat.read(tmp_path / f"{name}.ipynb", 4)
    nbformat.validate(starter)
    kernel.restart_in(tmp_path)
    texts = []
    for cell in (cell for cell in starter.cells if cell.cell_type == "code"):
        texts.append(kernel.run(cell.source))
        assert kernel.succeeded, texts[-1]
        if re.search(r"kit\.(check|selfcheck|experiment)", cell.source):
            assert texts[-1].startswith("WAITING") or not needs_work(cell, name)
    assert texts[0].startswith("Ready") and texts[-1].startswith("NOT READY")


@each
def test_every_stub_has_an_example_that_runs(name):
    reference = importlib.import_module(f"solutions.{name}")
    for task in frozen(name).tasks:
        function, scope = getattr(reference, task), dict(vars(reference))
        examples = doctest.DocTestParser().get_examples(function.__doc__)
        assert examples, task
        for example in examples:
            exec(example.source, scope)


def test_the_modules_of_the_kit_share_no_name():
    body = ast.parse(kit_source()).body
    kept = [node for node in body if not ast.unparse(node).startswith("@overload")]
    names = [name for node in kept for name in names_bound(node)]
    assert [name for name, count in Counter(names).items() if count > 1] == []
