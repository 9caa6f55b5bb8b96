"""nbgrader and Gradescope release either language, and grade work in both."""

import json
import zipfile

import pytest

from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.gradescope.layout import Layout
from tests.platforms.nbgrader_course import NbgraderCourse, start_gradebook
from tests.support import frozen, submission
from tests.term import command, refusal

pytest.importorskip("nbgrader")

CHINESE = frozen().folder.in_language("zh")
NAME, NOTEBOOK = CHINESE.name, f"{CHINESE.name}.ipynb"


def test_nbgrader_remembers_the_language_and_accepts_the_other(tmp_path):
    root = tmp_path / "course"
    assert "choose from: en, zh" in refusal("nbgrader", root, "hw3", "--language", "fr")
    course = NbgraderCourse(tmp_path, NAME, "--language", "zh")
    assert "0 of 4 files written" in course.update()
    start_gradebook(root)
    course.run("generate_assignment", NAME)
    released = course.folder("release")
    for file in ("lab.py", "checks.json"):
        assert (released / file).read_bytes() == (CHINESE.starter / file).read_bytes()
    cells = json.loads((released / NOTEBOOK).read_bytes())["cells"]
    assert any('language="zh"' in "".join(cell["source"]) for cell in cells)

    course.place("blank", {NOTEBOOK: (released / NOTEBOOK).read_bytes()})
    for language in ("en", "zh"):
        course.place(language, {NOTEBOOK: submission(language=language)})
    course.run("autograde", NAME)
    totals = {student: sum(tasks.values()) for student, tasks in course.scores().items()}
    assert totals == {"blank": 0, "en": 50, "zh": 50}

    assert "generate_assignment" in course.update("--language", "en")
    english = (frozen().folder.starter / "lab.py").read_bytes()
    assert (course.folder("source") / "lab.py").read_bytes() == english


def test_gradescopes_zip_has_every_language_and_knows_which_was_released(tmp_path):
    pytest.importorskip("otter")
    out = tmp_path / "autograder.zip"
    assert "choose from: en, zh" in refusal("gradescope", "hw3", "--out", out, "--language", "fr")
    assert str(CHINESE.starter) in command("gradescope", "hw3", "--out", out, "--language", "zh")
    with zipfile.ZipFile(out) as archive:
        archive.extractall(tmp_path / "source")
    inside = FrozenAssignment(Layout(tmp_path).folder)
    assert (inside.language, inside.version) == ("zh", frozen().version)
    assert inside.texts == frozen().texts
