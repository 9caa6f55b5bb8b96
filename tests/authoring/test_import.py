"""`heldout import` keeps the points and the cases, says what it lost, and gives nothing away."""

import importlib.util
import re
from pathlib import Path

import pytest

from heldout.course.folder import Course
from heldout.course.suite import read_suite
from heldout.errors import UserError
from tests.authoring.notebooks import cell, code, run, save, text

NBGRADER = Path(importlib.util.find_spec("nbgrader").origin).parent


def block(name, *cells, settings=""):
    return [cell("raw", f"# BEGIN {name}\n{settings}"), *cells, cell("raw", f"# END {name}")]


def imported(tmp_path, path):
    """What the command said, the frozen tests, and all that students get."""
    root = tmp_path / "course"
    said = run(root, "import", path, "demo").output
    assert run(root, "tables").exit_code == run(root, "build").exit_code == 0
    folder = Course(root).assignment("demo")
    starter = (folder.starter / "demo.ipynb").read_text(encoding="utf-8")
    return said, read_suite(folder), starter


def arguments(cases):
    return [tuple(case.call.arguments.values()) for case in cases]


def test_nbgraders_own_example(tmp_path):
    path = NBGRADER / "docs/source/user_guide/source/ps1/problem1.ipynb"
    said, suite, starter = imported(tmp_path, path)
    assert [(t.name, t.points) for t in suite.tasks] == [("squares", 2), ("sum_of_squares", 1)]
    assert [item.points for item in suite.written] == [1, 2, 4]
    assert arguments(suite.tasks[0].hidden) == [(1,), (2,), (10,), (11,), (0,), (-4,)]
    assert "cell 13: this test gives no case" in said and "jupyter.png is copied" in said
    assert not re.search(r"SOLUTION|\*\* 2|pyramidal|sum_\{i=1", starter)


def test_an_otter_notebook(tmp_path):
    hidden = '""" # BEGIN TEST CONFIG\npoints: 2\nhidden: true\n""" # END TEST CONFIG\n'
    cells = [
        cell("raw", "# ASSIGNMENT CONFIG\ngenerate: true"),
        code("import numpy as np\n%matplotlib inline"),
        code("# IGNORE\nSECRET = 1"),
        *block(
            "QUESTION",
            text("**Question 1.** Raise x to a power."),
            *block("SOLUTION", code("def power(x, k=2):\n    return x**k  # SOLUTION")),
            *block(
                "TESTS",
                code("def test_a(power):\n    assert power(3) == 9\n\ntest_a(power)  # IGNORE"),
                code(f"{hidden}for n in (4, 5):\n    assert np.isclose(power(k=3, x=n), n**3)"),
                code("# HIDDEN\nresult = power(1.5)\nresult > 2"),
                code("assert all(power(n) >= 0 for n in range(3))"),
            ),
            settings="name: q1\npoints: 5",
        ),
        *block(
            "QUESTION",
            text("Set `total`."),
            *block("SOLUTION", code("total = 'SECRET'  # SOLUTION")),
            *block("TESTS", code("len(total) == 6")),
            settings="name: q2",
        ),
        *block(
            "QUESTION",
            text("Why?"),
            *block("PROMPT", text("Begin with 'because'.")),
            *block("SOLUTION", text("SECRET")),
            settings="name: q3\nmanual: true\npoints: 3",
        ),
    ]
    said, suite, starter = imported(tmp_path, save(tmp_path / "otter.ipynb", cells))
    (power,) = suite.tasks
    assert (power.points, arguments(power.examples)) == (5, [(3, 2)])
    assert arguments(power.hidden) == [(3, 2), (4, 3), (5, 3), (1.5, 2)]
    assert [(item.name, item.points) for item in suite.written] == [("q2", 1), ("q3", 3)]
    for note in ("left out: generate", "match yours: result > 2", "cell 13: this test gives no"):
        assert note in said
    assert not re.search(r"SECRET|SOLUTION|\*\*k|isclose", starter)


def test_hidden_tests_and_mark_schemes_stay_hidden(tmp_path):
    test = "assert f(1) == 2\n### BEGIN HIDDEN TESTS\nassert f(777) == 778\n### END HIDDEN TESTS"
    task = "Prove it.\n=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ==="
    cells = [
        code("def f(x): return x + 1", nbgrader={"solution": True}),
        code(test, nbgrader={"grade": True, "points": 2}),
        text(task, nbgrader={"task": True, "points": 1, "grade_id": "1 b"}),
        code("### BEGIN SOLUTION\nSECRET = 1\n### END SOLUTION"),
    ]
    _, suite, starter = imported(tmp_path, save(tmp_path / "source.ipynb", cells))
    assert arguments(suite.tasks[0].hidden) == [(1,), (777,)]
    assert "Prove it." in starter and not re.search(r"SECRET|777|x \+ 1", starter)


@pytest.mark.parametrize("data", [b"", b"[1]", b'{"cells": []}', b'{"cells": [3]}', b"\xff\xfe{"])
def test_what_is_no_source_notebook_is_refused(tmp_path, data):
    (tmp_path / "x.ipynb").write_bytes(data)
    with pytest.raises(UserError, match=r"x\.ipynb"):
        run(tmp_path / "course", "import", tmp_path / "x.ipynb", "demo")
    assert not (tmp_path / "course").exists()
