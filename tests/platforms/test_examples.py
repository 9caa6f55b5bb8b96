"""The example assignments pass the audit, and score the same through every adapter."""

import json
import shutil

import pytest

from heldout.authoring.notebook import make_notebook, notebook_bytes
from heldout.authoring.samples import reference_fill, variant_code
from heldout.course.current import read_suite
from heldout.course.folder import Course
from heldout.course.modules import AuthorModules
from heldout.platforms.gradescope.bundle import autograder_zip
from tests.authoring.notebooks import run
from tests.platforms.gradescope_image import Image, otter_scores, scores
from tests.platforms.nbgrader_course import NbgraderCourse, start_gradebook
from tests.support import ROOT, write_files

MODULES = {
    "words.py": b"from collections import Counter\n"
    b"def count_words(text):\n    return dict(Counter(text.lower().split()))",
    # It leaves ties in the order in which they came.
    "ranks.py": b"import words\n"
    b"def commonest(text, k):\n    counts = words.count_words(text)\n"
    b"    return sorted(counts, key=counts.get, reverse=True)[:k]",
}
EXPECTED = {
    "tables_hires": {"station_totals": 0, "busy_months": 2},
    "class_descent": {"Descent": 4},
    "modules_words": {"count_words": 2, "commonest": 0},
}


def partly_right(folder):
    """A model-written submission, as {file name: bytes}."""
    suite, files = read_suite(folder), {}
    fill = reference_fill(folder, suite)
    fill |= {
        m.task: variant_code(folder, suite, m) for m in AuthorModules(folder).variants("mistakes")
    }
    if folder.name == "modules_words":
        files = MODULES
        fill = {
            "count_words": "from words import count_words",
            "commonest": "from ranks import commonest",
        }
    return {f"{folder.name}.ipynb": notebook_bytes(make_notebook(folder, suite, fill)), **files}


@pytest.mark.parametrize("name", EXPECTED)
def test_an_example_passes_the_audit_and_scores_the_same_everywhere(name, tmp_path):
    root, expected = tmp_path / "own", EXPECTED[name]
    shutil.copytree(ROOT / "examples/assignments" / name, root / "assignments" / name)
    for command in (["tables"], ["build"], ["audit", "--seeds", "0"]):
        done = run(root, *command)
        assert done.exit_code == 0, done.output
    folder = Course(root).assignment(name)
    files = partly_right(folder)

    course = NbgraderCourse(tmp_path / "nbgrader", name, "--course", root)
    start_gradebook(course.root)
    course.place("s01", files)
    course.run("autograde", name)
    assert course.scores() == {"s01": expected}

    write_files(tmp_path / "class/s01", files)
    course.heldout("grade", name, tmp_path / "class", "--course", root, "--out", tmp_path / "out")
    result = json.loads((tmp_path / "out/results/s01.json").read_bytes())
    assert {task["name"]: task["score"] for task in result["tasks"]} == expected

    (tmp_path / "made.zip").write_bytes(autograder_zip(folder))
    image = Image(tmp_path / "made.zip", tmp_path / "gradescope", read_suite(folder).needs.packages)
    assert scores(image.run(files)) == expected
    assert otter_scores(tmp_path / "made.zip", files) == expected
