"""What a course states about its students' environment, and all that follows the statement."""

import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout.course.folder import Course, find_course
from heldout.environment.statement import (
    THIS_PYTHON,
    StatedVersions,
    environment_of,
    parse_statement,
    read_statement,
    statement_path,
    write_statement,
)
from heldout.errors import UserError
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.gradescope.bundle import autograder_zip
from tests.support import (
    CAPSTONE,
    ROOT,
    contents,
    frozen,
    json_lines,
    other_python,
    small_assignment,
)
from tests.term import command, refusal

COLAB = {"numpy": "2.1.3", "scipy": "1.15.3"}
HUB = {"numpy": "2.4.6", "scipy": "1.17.1"}
CAPTURED = {"capture_output": True, "text": True}


@pytest.fixture
def folder(tmp_path):
    return small_assignment(tmp_path / "own")


def state(course, pythons=(THIS_PYTHON,), **packages):
    write_statement(course, StatedVersions(1, list(pythons), COLAB | packages))


def with_needs(course, name, **changes):
    """An assignment that has only tables, with the capstone's needs."""
    tables = course.root / "assignments" / name / "tables/suite.json"
    tables.parent.mkdir(parents=True)
    tables.parent.with_name("tasks.py").touch()
    needs = vars(replace(frozen(CAPSTONE).needs, limits={}, **changes))
    tables.write_text(json.dumps({"needs": needs}))
    return course.assignment(name)


def test_a_course_with_no_statement_has_these_versions_for_ever(tmp_path):
    assert read_statement(Course(tmp_path)) == StatedVersions(
        1, ["3.10", "3.11", "3.12", "3.13"], COLAB
    )


def test_the_statement_travels_with_the_course_and_a_new_course_gets_one(tmp_path):
    assert statement_path(find_course()) in find_course().files()
    command("new", "hw7_small", "--course", tmp_path / "new")
    made = statement_path(Course(tmp_path / "new"))
    assert made.read_bytes() == statement_path(find_course()).read_bytes()


def test_runs_are_reused_only_while_the_releases_stay(folder):
    before = FrozenAssignment(folder).points.cases
    state(folder.course, read_statement(folder.course).pythons, numpy="2.1.2", sympy="1.14.0")
    assert FrozenAssignment(folder).points.cases == before
    state(folder.course, read_statement(folder.course).pythons, **HUB)
    assert FrozenAssignment(folder).points.cases != before


def test_declared_packages_join_the_environment_with_their_frozen_versions():
    environment = environment_of(frozen(CAPSTONE).folder, frozen().folder)
    assert environment.pythons == ["3.11", "3.12", "3.13"]
    assert {"numpy==2.1.3", "pandas==3.1.2", "joblib==1.6.0"} < set(environment.pins)
    assert environment_of(frozen().folder).pins == ["numpy==2.1.3", "scipy==1.15.3"]


def test_tables_that_disagree_with_the_statement_can_be_frozen_again_but_not_graded(tmp_path):
    command("init", tmp_path)
    course = Course(tmp_path)
    state(course, pandas="2.2.3")
    pins = environment_of(course.assignment(CAPSTONE)).pins
    assert pins == ["numpy==2.1.3", "pandas==2.2.3", "scikit-learn", "scipy==1.15.3"]
    with pytest.raises(UserError, match=f"run: heldout tables {CAPSTONE}"):
        FrozenAssignment(course.assignment(CAPSTONE))


def test_two_releases_of_one_package_are_refused_with_a_remedy(tmp_path):
    course = Course(tmp_path)
    folders = with_needs(course, "a"), with_needs(course, "b", packages={"pandas": "2.2.3"})
    with pytest.raises(UserError, match="heldout environment pandas==2.2.3"):
        environment_of(*folders)


def test_a_new_seed_reaches_the_whole_course_though_a_package_is_missing(tmp_path, monkeypatch):
    """No table is drawn here. The command moves to an environment that has what all need."""
    command("init", tmp_path)
    before, asked = contents(tmp_path), []
    monkeypatch.setattr("importlib.metadata.distributions", lambda **_: [])
    monkeypatch.setattr("atexit.register", lambda *_: None)
    monkeypatch.setattr(
        "heldout.environment.cached_environment", lambda each, _: asked.append(each) or tmp_path
    )
    with pytest.raises(SystemExit):
        command("tables", "--seed", "mine", "--course", tmp_path)
    assert {"pandas", "scikit-learn"} <= asked[0].packages.keys() and contents(tmp_path) == before


def test_a_statement_saved_on_windows_is_read(folder):
    text = statement_path(find_course()).read_text().replace("\n", "\r\n")
    statement_path(folder.course).write_bytes(text.encode("utf-8-sig"))
    assert read_statement(folder.course) == read_statement(find_course())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2, "more": 1}, "a newer heldout"),
        ({"pythons": [3.1]}, "pythons"),
        ({"pythons": ["3.9"]}, "from 3.10 on"),
        ({"pythons": []}, "pythons"),
        ({"python": "3.13"}, "unknown field `python`"),
        ({"packages": {"numpy": "2.1.3"}}, "a version of scipy"),
        ({"packages": COLAB | {"pandas": ">=2"}}, "one version each"),
    ],
)
def test_a_bad_statement_is_refused_with_its_cause(change, cause):
    with pytest.raises(UserError, match=cause):
        parse_statement(
            json.dumps({"format": 1, "pythons": ["3.13"], "packages": COLAB} | change), ""
        )


@given(st.text("a1.-= \n;$", max_size=4), st.text("a1.-= \n;$", max_size=4))
def test_nothing_but_a_name_and_a_version_reaches_pip(name, version):
    text = json.dumps({"format": 1, "pythons": ["3.13"], "packages": COLAB | {name: version}})
    try:
        parse_statement(text, "")
    except UserError:
        return
    assert name[0].isalnum() and version[0].isdigit() and not set("= \n;$") & set(name + version)


def test_a_refused_change_leaves_the_statement(folder):
    course = ("--course", folder.course.root)
    assert "pandas 2.2.3" in command("environment", "Pandas==2.2.3", *course)
    before = statement_path(folder.course).read_bytes()
    assert "PACKAGE==VERSION" in refusal("environment", "sympy", *course)
    assert "one version each" in refusal("environment", "sympy==latest", *course)
    assert "not a Python that runs" in refusal("environment", "--from", folder.path, *course)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder.path / "bare"])
    bare = folder.path / "bare/bin/python"
    assert "has no numpy" in refusal("environment", "--from", bare, *course)
    assert statement_path(folder.course).read_bytes() == before


def test_the_zip_installs_what_is_stated(folder):
    state(folder.course, ["3.14"], **HUB, sympy="1.14.0")
    archive = zipfile.ZipFile(io.BytesIO(autograder_zip(folder)))
    pins = archive.read("requirements.txt").decode().splitlines()
    assert [pin for pin in pins if "==" in pin.partition(";")[0]] == [
        f"{name}=={version}" for name, version in HUB.items()
    ]
    assert archive.read("pythons.txt") == b"3.14\n" and "msgspec>=0.19" in pins
    assert (
        archive.read("course/assignments/environment.json")
        == statement_path(folder.course).read_bytes()
    )


def test_the_check_and_the_grader_follow_a_hubs_newer_numpy(tmp_path):
    """`matvec` came in numpy 2.2, so with Colab's versions both would refuse it."""
    hub = other_python("newest")

    def on_hub(*arguments, cwd=tmp_path):
        variables = os.environ | {"PYTHONPATH": str(ROOT / "autograder")}
        return subprocess.run([hub, *arguments], cwd=cwd, env=variables, **CAPTURED)

    command("init", tmp_path)
    assert "numpy 2.4.6" in command("environment", "--from", hub, "--course", tmp_path)
    assert on_hub("-m", "heldout", "build", "hw3").returncode == 0
    starter = Course(tmp_path).assignment("hw3").starter
    code = (
        "from numpy import exp, matvec\n"
        "def hoeffding_bound(m, gamma):\n"
        "    return 2 * exp(matvec([[-2.0 * m]], [gamma**2])[0])\n"
    )
    start = f"import kit\nkit.start('{starter.name}')\n"
    checked = on_hub("-c", f"{start}{code}kit.check('hoeffding_bound')", cwd=starter)
    assert "PASSED" in checked.stdout and "You have" not in checked.stdout, checked
    (tmp_path / "s01.py").write_text(code)
    graded = json_lines(on_hub("-m", "heldout", "grade", "hw3", "s01.py", "--json"))["s01"]
    assert graded["score"] == 2
    elsewhere = subprocess.run([sys.executable, "-c", start], cwd=starter, **CAPTURED)
    assert "You have numpy 2.1.3, and the grader has 2.4.6" in elsewhere.stdout
