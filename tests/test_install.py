"""The wheel, installed outside the checkout, and the starters on an old numpy."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.support import ASSIGNMENTS, ROOT, frozen, json_lines, notebook, other_python, submission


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
    where = ("-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
    run(python, "-m", "venv", "--without-pip", folder / "venv", check=True)
    inner = folder / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", inner, "install", "--no-deps", wheel, check=True)
    with open(f"{run(inner, *where).stdout.strip()}/dependencies.pth", "w") as file:
        file.write(run(python, *where).stdout)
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


def test_an_installed_wheel_grades_on_python_3_13_and_keeps_its_answers(wheel, tmp_path):
    heldout = install(wheel, other_python("py313"), tmp_path)
    assert heldout("demo").stdout.strip().endswith("index.html")
    (tmp_path / "class").mkdir()
    (tmp_path / "class/honest.ipynb").write_bytes(submission())
    for name, code in THEFTS.items():
        (tmp_path / f"class/{name}.ipynb").write_bytes(submission(hoeffding_bound=code))
    lines = json_lines(heldout("grade", "hw3", "class", "--json"))
    assert [line["score"] for line in lines.values()] == [50, 48, 48]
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
