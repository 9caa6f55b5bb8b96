"""Installing from a clone, a wheel and a git URL, and the starters on an old numpy."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import ASSIGNMENTS, ROOT, frozen, json_lines, notebook, other_python, submission

pytestmark = pytest.mark.usefixtures("shared_cache")


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "-t",
        "wheel",
        "-d",
        folder,
        cwd=ROOT,
        check=True,
    )
    return next(folder.glob("*.whl"))


def install(wheel, python, folder):
    """A new venv that holds the wheel and shares its dependencies. Returns its heldout."""
    run(python, "-m", "venv", folder / "venv", "--without-pip", check=True)
    inner = folder / "venv/bin/python"
    (packages,) = folder.glob("venv/lib/*/site-packages")
    shared = run(python, "-c", "import sys; print(*sys.path[1:], sep='\\n')").stdout.splitlines()
    (packages / "shared.pth").write_text("\n".join(p for p in shared if "site-packages" in p))
    run(inner, "-m", "pip", "install", "--ignore-installed", "--no-deps", wheel, check=True)
    return lambda *arguments: run(folder / "venv/bin/heldout", *arguments, cwd=folder)


def test_the_wheel_adds_one_top_level_package(wheel):
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith((".dist-info", ".data"))} == {"heldout"}


THEFTS = {
    "imports": "from heldout.bundled.solutions.hw3_learning_theory import hoeffding_bound",
    "opens": (
        "import heldout\n"
        "exec(open(heldout.__path__[0] + '/bundled/solutions/hw3_learning_theory.py').read())"
    ),
}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files as they are now, whether committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(ROOT, folder, ignore=ignored, dirs_exist_ok=True)
    for step in (["init"], ["add", "."], ["commit", "--message=Copy"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test", *step, cwd=folder, check=True)
    return folder


def test_make_demo_works_in_a_fresh_clone_on_the_newest_python(clone, tmp_path):
    run("git", "clone", clone, tmp_path, check=True)
    process = run("make", "demo", f"PYTHON={other_python('py315')}", cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert "11 graded, 1 unreadable. Median 43 / 50." in process.stdout


def test_a_git_url_installs_and_grades_on_the_oldest_python(clone, tmp_path):
    run(other_python("py310"), "-m", "venv", tmp_path / "venv", check=True)
    run(tmp_path / "venv/bin/pip", "install", "--no-compile", f"git+{clone.as_uri()}", check=True)
    process = run(tmp_path / "venv/bin/heldout", "demo", cwd=tmp_path)
    assert "11 graded, 1 unreadable. Median 43 / 50." in process.stdout, process.stderr


def test_installing_leaves_a_newer_numpy_and_scipy_alone(wheel):
    """pip's plan for an environment that has numpy 2.4 and SciPy 1.17."""
    plan = ["install", "--dry-run", "--upgrade", wheel]
    printed = run(other_python("newest"), "-m", "pip", *plan, check=True).stdout
    for library in (r"numpy.*\(2\.4\.", r"scipy.*\(1\.17\."):
        assert re.search(f"already satisfied: {library}", printed)
    assert not re.search("Would install.*(numpy|scipy)", printed)


def test_an_installed_wheel_grades_on_the_newest_python_and_keeps_its_answers(wheel, tmp_path):
    heldout = install(wheel, other_python("py315"), tmp_path)
    assert heldout("demo").stdout.strip().endswith("index.html")
    (tmp_path / "class").mkdir()
    (tmp_path / "class/honest.ipynb").write_bytes(submission())
    for name, code in THEFTS.items():
        (tmp_path / f"class/{name}.ipynb").write_bytes(submission(hoeffding_bound=code))
    lines = json_lines(heldout("grade", "hw3", "class", "--json"))
    assert [line["score"] for line in lines.values()] == [50, 48, 48]


def test_an_installed_wheel_on_python_3_13_says_what_it_lacks(wheel, tmp_path):
    heldout = install(wheel, other_python("py313"), tmp_path)
    assert heldout("demo").stdout.strip().endswith("index.html")
    for arguments, advice in [
        (("nbgrader", "course"), "[nbgrader]"),
        (("gradescope", "hw3", "--out", "a.zip"), "[otter]"),
        (("pytest", "hw3", "class/honest.ipynb"), "[pytest]"),
        (("tables", "--seed", "mine"), "heldout init"),
        (("messages", "zh", "--engine"), "a clone of heldout"),
    ]:
        refused = heldout(*arguments)
        assert refused.returncode == 2 and advice in refused.stderr


def test_an_installed_wheel_sets_up_both_platforms(wheel, tmp_path):
    heldout = install(wheel, sys.executable, tmp_path)
    for arguments in (("nbgrader", "course"), ("gradescope", "hw3", "--out", "a.zip")):
        process = heldout(*arguments)
        assert process.returncode == 0, process.stderr
    made = sorted(path.name for path in (tmp_path / "course/source").iterdir())
    assert made == [*ASSIGNMENTS, "project_honest_error"]
    assert (
        "guard" in (tmp_path / "venv/etc/jupyter/jupyter_server_config.d/heldout.json").read_text()
    )
    inside = zipfile.ZipFile(tmp_path / "a.zip").namelist()
    assert "run_autograder" in inside and not any("bundled" in name for name in inside)


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_numpy_1_26_passes_the_checks(name):
    python = other_python("py310")
    environment = os.environ | {"PYTHONPATH": str(ROOT / ".venv/numpy126")}
    roles = ("setup", "task", "check")
    code = [c["source"] for c in notebook(name)["cells"] if c["id"].startswith(roles)]
    checks = run(
        python, "-B", "-c", "\n".join(code), cwd=frozen(name).folder.starter, env=environment
    )
    assert checks.stdout.count("PASSED") == len(frozen(name).tasks), checks.stdout + checks.stderr
