"""An assignment as one notebook is the same assignment, and shows students nothing hidden."""

import json
import re

import msgspec
import pytest

from heldout.authoring.scaffold import scaffold_notebook
from heldout.authoring.starter import starter_files
from heldout.course.current import read_suite
from heldout.course.folder import AssignmentFolder, Course, is_course
from heldout.course.freeze import freeze
from heldout.course.modules import AuthorModules
from heldout.course.suite import encode_suite
from heldout.course.texts import read_texts
from heldout.errors import UserError
from heldout.runner.client import CannotContain
from tests.authoring.notebooks import cell, code, run, save, sources, text
from tests.support import small_assignment

SOLUTION = '# heldout: solution\ndef double(x):\n    """Twice x."""\n    return x + x'
TESTS = '''# heldout: tests
from heldout.course import Task
task = Task("double", points=2)
task.example(1)
@task.cases()
def numbers(rng):
    """doubles"""
    yield from [(3,), (5,)]'''
PATH = "from pathlib import Path"


def written(root, *cells):
    folder = AssignmentFolder(Course(root), "demo")
    save(folder.notebook, list(cells))
    return folder


def starter(folder):
    return sources(starter_files(folder, freeze(AuthorModules(folder), "0"))["demo.ipynb"])


def test_the_new_notebook_is_short_runs_and_passes_the_audit(tmp_path):
    root = tmp_path / "new course"
    assert "source.ipynb" in run(root, "new", "hw7_x").output
    assert is_course(root)
    data = Course(root).assignment("hw7").notebook.read_bytes()
    assert sum(len(source.splitlines()) for source in sources(data)) < 45
    cells = [c for c in json.loads(data)["cells"] if c["cell_type"] == "code"]
    exec("\n".join("".join(c["source"]) for c in cells), {})
    audit = run(root, "audit", "--seeds", "1")
    assert audit.exit_code == 0 and "5 of 5 in the sandbox" in audit.output


def test_both_forms_give_the_same_assignment(tmp_path):
    files = small_assignment(tmp_path / "files")

    def read(name):
        return (files.path / name).read_text(encoding="utf-8")

    hidden = files.answers.read_text() + read("hints.md").partition("\n")[2]
    _, *sections = re.split(r"(?m)^## (\w+)\n", hidden)
    bodies = dict(zip(sections[::2], sections[1::2]))
    cells = [code(f"# heldout: {role}\n{read(f'{role}.py')}") for role in ("lab", "diagrams")]
    for part in re.split(
        r"(?ms)(^```python.*?^```$|^\{\{(?:task|que|self|wri).*?\}\})", read("notebook.md")
    ):
        role, name = [*re.findall(r"^\{\{(\w+) (\w+)", part), ("", "")][0]
        if role == "task":
            cells += [code(f"# heldout: solution\n{files.reference.read_text()}")]
            cells += [text(f"{{{{hints {name}}}}}\n{bodies[name]}")]
        elif role:
            cells += [
                text(f"{{{{{role} {name}{' points=2' * (role == 'written')}}}}}\n{bodies[name]}")
            ]
        elif part.startswith("```"):
            cells += [cell("raw", f"# heldout: students\n{part.split(chr(10))[1]}")]
        else:
            cells += [text(part)]
    cells += [code(f"# heldout: tests\n{read('tasks.py').partition('ASSIGNMENT')[0]}")]
    cells += [
        code(f"# heldout: {kind}\n{read(f'{kind}.py')}") for kind in ("mistakes", "alternatives")
    ]
    single = written(tmp_path / "single", *cells)

    ours, theirs = freeze(AuthorModules(single), "0"), read_suite(files)
    assert encode_suite(
        msgspec.structs.replace(ours, sources=theirs.sources, code=theirs.code)
    ) == encode_suite(theirs)
    assert read_texts(single, ours).answers == read_texts(files, theirs).answers
    assert read_texts(single, ours).prompts == read_texts(files, theirs).prompts
    assert starter(single) == starter(files)


def test_students_get_the_unmarked_cells_and_no_more(tmp_path):
    cells = starter(
        written(
            tmp_path,
            text("# Title\n\n\n\n```python\n# not a heading\nshown()\n```"),
            code("%matplotlib inline\nfrom heldout.course import Task\nTWO = 2\nprint(1 / 0)"),
            code("# heldout: private\nSECRET = 1"),
            code(
                "#Heldout: Solution\r\nfrom fractions import Fraction\r\n"
                'def double(x: Fraction):\n    """Twice x."""\n    return _secret(x)\n'
                "def _secret(x):\n    return TWO * x\nprint(1 / 0)"
            ),
            code(TESTS),
            text("## Why: a title\nExplain."),
            text("{{written why, points = 1.5}}\nSECRET"),
        )
    )
    assert cells[0] == "# Title\n\n```python\n# not a heading\nshown()\n```"
    assert cells[3:5] == [
        "%matplotlib inline\nTWO = 2\nprint(1 / 0)",
        "from fractions import Fraction",
    ]
    assert cells[8].startswith("**Your answer (Why):**")
    assert not re.search("(?i)secret|heldout|numbers\\(", "".join(cells))


def test_only_code_and_points_make_the_tables_stale(tmp_path):
    scaffold_notebook(Course(tmp_path), "demo")
    folder = Course(tmp_path).assignment("demo")
    cells = json.loads(folder.notebook.read_text())["cells"]
    save(folder.notebook, [text("# More"), code("print(1)"), *cells])
    folder.notebook.write_text(folder.notebook.read_text(), "utf-8-sig")
    read_suite(folder)
    folder.notebook.write_bytes(folder.notebook.read_bytes().replace(b"points=3", b"points=4"))
    with pytest.raises(UserError, match="heldout tables demo"):
        read_suite(folder)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ([code("# heldout: solutoin\nx = 1")], "cell 3: '# heldout: solutoin' is no role"),
        ([code("x = 1\n# heldout: tests")], "must be the first line"),
        ([code("task.example(7)")], "students get this cell, but not task"),
        ([code('other = Task("f", 1)')], "students get this cell, but not Task"),
        ([code("# heldout: solution\ndef f(): ...")], "must define a task"),
        ([code('# heldout: tests\nf = Task("f", 1)'), code("def f(): ...")], "defines f"),
        ([code('# heldout: tests\nt = Task("duble", 1)')], "duble; they define: double"),
        ([code(SOLUTION)], "solved in cell 1 already"),
        ([code("# heldout: tests\n\nx = (")], "cell 3: line 3"),
        ([code("# heldout: tests\nx = 1\n\ntask.exmple(2)")], "cell 3, line 4: AttributeError"),
        ([cell("raw", "notes")], "make it a code cell"),
        ([text(SOLUTION)], "make it a code cell"),
        ([text("## A\n{{written a}}"), text("The answer.")], "in the same cell"),
        ([text("## A\nWhy? {{written a}} Because.")], "a line of its own"),
        ([text("## A\n{{writen a}}\nBecause.")], "is no directive"),
        ([text("## A\n{{written a pts=2}}\nBecause.")], "takes points=2"),
        ([text("{{written a}}\nBecause.")], "a heading of its own"),
        ([text("## A\n{{written a}}\nBecause."), code("1")], "cell 4: begin it with a heading"),
        ([text("{{question q}}\n**Answer: a.**")], "list the options"),
    ],
)
def test_a_slip_is_refused_with_its_cell(tmp_path, extra, message):
    with pytest.raises(UserError, match=re.escape(message)):
        starter(written(tmp_path, code(SOLUTION), code(TESTS), *extra))


def test_a_damaged_notebook_and_a_rival_file_are_refused(tmp_path):
    folder = written(tmp_path, code(SOLUTION), code(TESTS))
    (folder.path / "tasks.py").write_text("")
    with pytest.raises(UserError, match="keep one of the two"):
        starter(folder)
    folder.notebook.write_bytes(folder.notebook.read_bytes()[:-9])
    with pytest.raises(UserError, match="is not a notebook"):
        starter(folder)


@pytest.mark.parametrize(
    ("cells", "remedy"),
    [
        ([f'{SOLUTION} + len(Path("./sales.csv").read_text())', TESTS, PATH], 'data=["sales.csv"]'),
        ([SOLUTION.replace("return", "import yaml\n    return"), TESTS], 'packages=["yaml"]'),
    ],
)
def test_what_students_would_lack_is_refused_with_its_declaration(tmp_path, cells, remedy):
    (written(tmp_path, *map(code, cells)).path / "sales.csv").write_text("1")
    run(tmp_path, "tables")
    with pytest.raises(UserError, match=re.escape(remedy)):
        run(tmp_path, "build")


def test_the_audit_fails_a_reference_that_the_sandbox_cannot_run(tmp_path):
    written(
        tmp_path,
        code(SOLUTION.replace("return", "import yaml\n    yaml.dump(x)\n    return")),
        code(TESTS),
    )
    run(tmp_path, "tables")
    audit = run(tmp_path, "audit", "--quick")
    assert audit.exit_code == 1
    assert re.search(r"FAIL \[solved notebook\] double fails in the sandbox: .*yaml", audit.output)


def test_the_audit_works_where_there_is_no_sandbox(tmp_path, monkeypatch):
    def refuse():
        raise CannotContain("containment needs Linux")

    monkeypatch.setattr("heldout.authoring.audit.solved.Sandbox", refuse)
    scaffold_notebook(Course(tmp_path), "demo")
    audit = run(tmp_path, "audit", "--quick")
    assert audit.exit_code == 0 and "advice: audit again where you will grade" in audit.output
