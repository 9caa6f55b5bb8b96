"""Otter's formats, whole courses, bad sources, and checks in a notebook of heldout's own form."""

import json
import tarfile
from pathlib import Path

import nbformat
import pytest

from heldout.authoring.notebook import make_notebook
from heldout.authoring.samples import reference_fill
from heldout.authoring.scaffold import TEMPLATE
from heldout.errors import UserError
from tests.authoring.notebooks import cell, code, run, save, text
from tests.imported.sources import (
    Imported,
    answer,
    block,
    check,
    failed,
    graded,
    imported,
    printing,
)
from tests.support import edit, write_files

pytestmark = pytest.mark.usefixtures("warm_import")

HIDDEN = '""" # BEGIN TEST CONFIG\npoints: 3\nhidden: true\n""" # END TEST CONFIG\n'


def question(name, solution, *tests, settings=""):
    inner = [text(f"Do {name}."), *block("SOLUTION", solution), *block("TESTS", *tests)]
    return block("QUESTION", *inner, settings=f"name: {name}\n{settings}")


def scores(grade):
    return [task.score for task in grade.tasks]


def test_otters_doctests(tmp_path, runner):
    cells = [
        cell("raw", "# ASSIGNMENT CONFIG\nautograder_files: [key.txt]\ngenerate: {seed: 4}"),
        code("import numpy as np"),
        *question(
            "q1",
            code("def power(x): return x**2\nlow = 3 # SOLUTION"),
            printing("np.isclose(power(low), 9)", "True"),
            printing(f"{HIDDEN}low == int(open('key.txt').read())", "True"),
            settings="points: 5",
        ),
        *question(
            "q2",
            code("drawn = np.random.randint(1000) # SOLUTION"),
            printing("# HIDDEN\ndrawn", "122"),
            printing("# HIDDEN\nassert drawn > 0"),
            settings="all_or_nothing: true\ncheck_cell: false",
        ),
        text("Later the name is used again."),
        code("drawn = None"),
        *block(
            "QUESTION",
            text("Why?"),
            *block("SOLUTION", text("SECRET")),
            settings="name: q3\nmanual: true\npoints: 3",
        ),
    ]
    course = imported(tmp_path, cells, {"key.txt": b"3"})
    assert "passes 2 of 2 tests, for 6 of 6 points. People mark 1 item, for 3" in course.said
    (starter,) = course.frozen.folder.starter.iterdir()
    assert not [
        word for word in ("SECRET", "key.txt", "122", '"heldout"') if word in starter.read_text()
    ]
    assert course.frozen.texts.answers["q3"].text == "SECRET"
    right = course.grade(runner, course.cells(Type="My reason."))
    assert scores(right) == [5, 1] and right.written[0].answer == "My reason."
    wrong = course.grade(runner, course.cells(low="power = abs\nlow = 9", drawn="drawn = 5"))
    assert scores(wrong) == [2, 0]
    assert (wrong.tasks[1].groups[0].diff.expected, wrong.tasks[1].groups[0].diff.got) == (
        "122",
        "5",
    )
    assert scores(course.grade(runner, course.cells(low="low = int(open('key.txt').read())"))) == [
        0,
        1,
    ]


def test_otters_test_functions(tmp_path, runner):
    test = "def test_it(np, size, env):\n    assert np.isclose(size, 3) and env['size'] == 3"
    cells = [
        cell("raw", "# ASSIGNMENT CONFIG\ntests: {ok_format: false}"),
        code("import numpy as np"),
        *question(
            "q1",
            code("size = 3 # SOLUTION"),
            code(f"{test}\n\ntest_it(np, size, globals()) # IGNORE"),
        ),
    ]
    course = imported(tmp_path, cells)
    assert scores(course.grade(runner, course.cells())) == [1]
    assert scores(course.grade(runner, course.cells(size="size = 4"))) == [0]


def test_otters_old_format(tmp_path, runner):
    cells = [
        text("```\nBEGIN ASSIGNMENT\ngenerate:\n  points: 10\n```"),
        text("Set it.\n\n```\nBEGIN QUESTION\nname: q1\npoints: 2\n```"),
        code("## Ignore ##\nSECRET = 1"),
        code("size = 3 # SOLUTION"),
        printing("## Test ##\nsize > 0", "True"),
        printing("## Hidden Test ##\nsize + 700", "703"),
        text("Why?\n```\nBEGIN QUESTION\nname: q2\nmanual: true\n```"),
        text("**SOLUTION**: SECRET"),
    ]
    course = imported(tmp_path, cells)
    released = "".join(path.read_text() for path in course.frozen.folder.starter.rglob("*.*"))
    assert "size > 0" in released and "SECRET" not in released and "703" not in released
    grade = course.grade(runner, course.cells(size="size = 4"))
    assert scores(grade) == [1] and [item.name for item in grade.written] == ["q2"]


def test_a_whole_course_with_its_settings_and_several_notebooks(tmp_path, runner):
    config = "c.ClearHiddenTests.begin_test_delimeter = 'HIDE'\n"
    config += "c.ClearHiddenTests.end_test_delimeter = 'SHOW'\n"
    config += "c.IncludeHeaderFooter.header = 'source/header.ipynb'"
    write_files(
        tmp_path / "old", {"nbgrader_config.py": config.encode(), "source/ps-1/a.txt": b"a"}
    )
    header = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("Your name:")])
    nbformat.write(header, tmp_path / "old/source/header.ipynb")
    for name, size in (("ps-1/one", 1), ("ps-1/two", 2), ("ps-2/one", 3)):
        test = check("size", f"assert size\n# HIDE\nassert size + 700 == {size + 700}\n# SHOW")
        save(
            tmp_path / f"old/source/{name}.ipynb",
            [text(f"Count to {size}."), answer("size", f"size = {size}"), test],
        )
    save(tmp_path / "old/source/notes/lecture.ipynb", [text("Nothing is graded.")])
    result = run(tmp_path / "course", "import", tmp_path / "old")
    assert result.exit_code == 1 and "notes: NOT IMPORTED" in result.output
    first, second = (Imported(tmp_path, name, "") for name in ("ps-1", "ps-2"))
    released = (first.frozen.folder.starter / "two.ipynb").read_text()
    assert "Your name:" in released and "700" not in released
    assert (first.frozen.folder.starter / "a.txt").exists()
    one, two = first.cells(), first.cells(file=1)
    assert scores(first.grade(runner, {"b.ipynb": one, "a.ipynb": two})) == [1, 1]
    half = first.grade(runner, {"two.ipynb": two})
    assert scores(half) == [0, 1] and half.notes == ["one.ipynb was not handed in."]
    assert "is work for ps-2" in first.grade(runner, second.cells()).reason


def test_a_test_that_cannot_run_is_named_and_left_to_a_person(tmp_path, runner):
    cells = [
        answer("size", "import nowhere_to_be_found\nsize = 3"),
        check("shell", "!test -f out.txt", points=2),
        check("wrong", "assert size == 4"),
        check("evaluates", "assert eval('size') == 3"),
        code("class Judge:\n    def judge(self, x): assert x == 3\njudge = Judge()\nprint(judge)"),
        check("delegates", "judge.judge(size)", points=0),
    ]
    course = imported(tmp_path, cells)
    assert "Check delegates" in course.said
    for words in ("shell CAN'T BE RUN", "(expected 4, got 3)", "Check evaluates", "nowhere_to_be"):
        assert words in course.said
    grade = course.grade(runner, course.cells())
    assert (grade.score, grade.max_total) == (1, 4)
    assert [(item.name, "size = 3" in item.answer) for item in grade.written] == [
        ("shell", True),
        ("wrong", True),
    ]
    edit(course.frozen.folder.imported, '"void": []', '"void": ["wrong"]')
    with pytest.raises(UserError, match="run: heldout tables hw"):
        run(tmp_path / "course", "build")
    again = imported(tmp_path, cells)
    assert again.grade(runner, again.cells()).score == 2
    edit(course.frozen.folder.imported, '"format": 1', '"format": 2')
    with pytest.raises(UserError, match="newer heldout"):
        run(tmp_path / "course", "tables")


BAD_CELLS = [
    [check("a", "1"), check("a", "2")],
    [code("### BEGIN SOLUTION\nx = 1\n### END SOLUTION"), check("a", "1")],
    [graded("code", "1", "a", "many", grade=True)],
    [cell("raw", "# BEGIN QUESTION\nname: [")],
]


@pytest.mark.parametrize(
    "data",
    [b"", b"[1]", b'{"cells": []}', b'{"cells": [3]}', b"\xff\xfe{"]
    + [json.dumps({"cells": cells}).encode() for cells in BAD_CELLS],
)
def test_what_is_no_sound_source_is_refused(tmp_path, data):
    (tmp_path / "x.ipynb").write_bytes(data)
    with pytest.raises(UserError, match=r"x\.ipynb"):
        run(tmp_path / "course", "import", tmp_path / "x.ipynb", "demo")
    assert not (tmp_path / "course").exists()


def filled(course, **changes):
    folder, suite = course.frozen.folder, course.frozen.suite
    return make_notebook(folder, suite, reference_fill(folder, suite) | changes)["cells"]


def test_what_the_translator_of_0_3_0_made_still_builds_and_grades(tmp_path, runner):
    with tarfile.open(Path(__file__).with_name("translated_0.3.0.tar.xz")) as archive:
        files = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
    write_files(tmp_path / "course", files)
    course = Imported(tmp_path, "demo", "")
    assert run(tmp_path / "course", "build").exit_code == 0
    assert scores(course.grade(runner, filled(course))) == [2]
    assert scores(course.grade(runner, filled(course, square="def square(x): return x"))) == [0]


def test_an_author_checks_a_variable_in_a_notebook_of_their_own(tmp_path, runner):
    root, path = tmp_path / "course", tmp_path / "course/assignments/own/source.ipynb"
    cells = json.loads((TEMPLATE / "source.ipynb").read_text().replace("__NAME__", "own"))["cells"]
    hidden = "### BEGIN HIDDEN TESTS\nassert np.isclose(size, 777)\n### END HIDDEN TESTS"
    cells += [
        text("## The size"),
        code("# heldout: answer\n### BEGIN SOLUTION\nsize = 777\n### END SOLUTION"),
        code(f"# heldout: check the_size points=2\nassert size > 0\n{hidden}"),
    ]
    save(path, cells)
    assert run(root, "tables").exit_code == run(root, "build").exit_code == 0
    course = Imported(tmp_path, "own", "")
    assert "777" not in "".join(p.read_text() for p in course.frozen.folder.starter.glob("*.ipynb"))
    right = filled(course)
    assert failed(course.grade(runner, right)) == set()
    wrong = [cell | {"source": cell["source"].replace("777", "7")} for cell in right]
    grade = course.grade(runner, wrong)
    assert failed(grade) == {"the_size"} and grade.score == grade.max_score - 2
    edit(path, "size, 777", "size, 778")
    with pytest.raises(UserError, match="run: heldout tables own"):
        run(root, "build")
    with pytest.raises(UserError, match="the solution fails the check the_size"):
        run(root, "tables")
