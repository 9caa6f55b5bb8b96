"""The rules of scoring, which are frozen with an assignment.

heldout 0.3.0 froze `stored/tables_0.3.0.json` from the assignment below, and gave the scores that
`WORK` lists first. Never regenerate either.
"""

from pathlib import Path

import numpy as np
import pytest

from heldout.course.suite import FIRST_RULES, LATEST_RULES
from heldout.gradebook.one_submission import grade_paths
from heldout.grading.assignment import FrozenAssignment
from heldout.values.call import Call, Outcome
from heldout.values.case import Case
from heldout.values.compare import Tolerance
from heldout.values.parts import share_by_parts
from tests.authoring.notebooks import run
from tests.grading.homework import authored
from tests.support import edit

REFERENCE = '''
def double(x):
    """Twice x."""
    return 2 * x

def spread(x):
    """Twice x, and its square."""
    return double(x), x * x
'''

TASKS = '''
double = Task("double", 4)
double.example(1)
@double.cases(weight=3)
def positive(rng):
    """doubles"""
    yield from [(2,), (3,)]
@double.cases()
def negative(rng):
    """keeps the sign"""
    yield from [(-2,), (-3,)]

spread = Task("spread", 6)
spread.example(1)
@spread.cases()
def large(rng):
    """gives both"""
    yield from [(10,), (11,)]

ASSIGNMENT = Assignment([double, spread])
'''

# What is replaced in the reference, and the two tasks' scores under the first and latest rules.
WORK = {
    "right": ("", "", [4, 6], [4, 6]),
    "wrong everywhere": ("2 * x", "5 * x", [0, 6], [0, 6]),
    "wrong on a public case alone": ("2 * x", "2 * x + (x == 1)", [4, 6], [3, 6]),
    "in a wrong form on a public case": ("2 * x", "[2] if x == 1 else 2 * x", [4, 6], [3.5, 6]),
    "wrong only for its caller": ("2 * x", "2 * x + (x > 9)", [4, 0], [4, 6]),
    "one result of two": ("x * x", "x**3", [4, 0], [4, 3]),
    "one result, in a wrong form": ("double(x), x * x", "[double(x)], 0", [4, 0], [4, 1.5]),
    "swapped results": ("double(x), x * x", "x * x, double(x)", [4, 0], [4, 0]),
}


def released(root, number=3):
    """Return the assignment's folder with the tables of 0.3.0, labelled with that format."""
    folder = authored(root, REFERENCE, TASKS).folder
    folder.tables.write_bytes((Path(__file__).parent / "stored/tables_0.3.0.json").read_bytes())
    edit(folder.tables, '"format":3', f'"format":{number}')
    return folder


def scores(assignment, runner, path, old, new):
    path.write_text(REFERENCE.replace(old, new))
    return [task.score for task in grade_paths(assignment, runner, [path]).tasks]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_released_tables_score_as_they_did(number, runner, tmp_path):
    assignment = FrozenAssignment(released(tmp_path / "course", number))
    for name, (old, new, then, _) in WORK.items():
        assert scores(assignment, runner, tmp_path / "work.py", old, new) == then, name


def test_new_tables_score_by_the_latest_rules(runner, tmp_path):
    assignment = authored(tmp_path / "course", REFERENCE, TASKS)
    for name, (old, new, _, now) in WORK.items():
        assert scores(assignment, runner, tmp_path / "work.py", old, new) == now, name


def test_the_rules_change_only_with_the_cases(tmp_path):
    folder = released(tmp_path / "course")
    before = FrozenAssignment(folder).points

    def frozen_again(*options):
        assert run(folder.course.root, "tables", *options).exit_code == 0
        return FrozenAssignment(folder)

    assert frozen_again().points == before
    edit(folder.path / "tasks.py", '"double", 4', '"double", 5, void=True')
    voided = frozen_again()
    assert (voided.suite.rules, voided.points.cases) == (FIRST_RULES, before.cases)
    # This assignment draws nothing, so only its rules can keep old runs from being reused.
    reseeded = frozen_again("--seed", "spring")
    assert reseeded.suite.rules == LATEST_RULES and reseeded.points.cases != before.cases


@pytest.mark.parametrize(
    ("right", "got", "share"),
    [
        (lambda x: (x + 1, x + 2, x + 3), lambda x: [x + 1, 0, x + 3], 2 / 3),
        (lambda x: (x + 1, x + 2), lambda x: np.array([x + 1, 0]), 1 / 2),
        (lambda x: (x + 1, x + 2), lambda x: (x + 1, 0) if x == 1 else (0, x + 2), 0),
        (lambda x: (x + 1, x + 2), lambda x: (x + 1, x + 2, 0), 0),
        (lambda x: (x + 1, x + 2), lambda x: x + 1, 0),
        (lambda x: (7, x + 2), lambda x: (7, 0), 0),
        (lambda x: (x, x + 2), lambda x: (x, 0), 0),
        (lambda x: (x + 1,) * (x + 1), lambda x: (x + 1,) * x + (0,), 0),
    ],
)
def test_a_result_earns_its_share_if_it_is_always_right_and_takes_work(right, got, share):
    cases = {x: Case(Call("f", {"x": x}), right(x), Tolerance()) for x in (1, 2)}
    verdicts = [case.judge(Outcome("returned", got(x))) for x, case in cases.items()]
    assert share_by_parts(verdicts) == share
