"""An imported assignment gets the same points from every adapter."""

import json

from heldout.authoring.notebook import notebook_bytes, notebook_of
from heldout.platforms.gradescope.bundle import autograder_zip
from tests.authoring.notebooks import run, text
from tests.imported.sources import answer, check, graded, imported
from tests.platforms.gradescope_image import Image, otter_scores, scores
from tests.platforms.nbgrader_course import NbgraderCourse, start_gradebook
from tests.support import write_files

MINOR = {"nbformat_minor": 4}  # whose cells have no ids
CELLS = [
    text("Read the size."),
    answer("size", "size = int(open('size.txt').read())"),
    check("size", "assert size > 0", "assert size == 777", points=2),
    answer("half", "half = 0.5"),
    check("half-a", "assert half == 0.5"),
    text("Say why."),
    graded("markdown", "Because.", "why", 2, grade=True, solution=True),
]


def test_every_adapter_gives_the_same_points(tmp_path):
    course = imported(tmp_path, CELLS, {"size.txt": b"777"})
    work = notebook_bytes(notebook_of(course.cells(half="half = 2", why="My reason.")) | MINOR)
    files, expected = {"hw.ipynb": work}, {"size": 2, "half-a": 0}
    write_files(tmp_path / "class/ada", files)

    out = tmp_path / "grades/hw"
    line = run(tmp_path / "course", "grade", "hw", tmp_path / "class", "--out", out, "--json")
    assert {t["name"]: t["score"] for t in json.loads(line.stdout)["tasks"]} == expected
    assert "My reason." in (out / "results/ada.json").read_text()

    nbgrader = NbgraderCourse(tmp_path / "nbgrader", "hw", "--course", tmp_path / "course")
    start_gradebook(nbgrader.root)
    nbgrader.run("generate_assignment", "hw")
    released = json.loads((nbgrader.folder("release") / "hw.ipynb").read_bytes())["cells"]
    blank = course.cells(solved=False)
    assert ["".join(cell["source"]) for cell in released] == [cell["source"] for cell in blank]
    nbgrader.place("ada", files)
    nbgrader.run("autograde", "hw")
    assert nbgrader.scores() == {"ada": expected}
    assert "half = 2" in nbgrader.marking_copy("ada")

    write_files(tmp_path, {"made.zip": autograder_zip(course.frozen.folder)})
    image = Image(tmp_path / "made.zip", tmp_path / "gradescope", packages=True, repairs=True)
    assert scores(image.run(files)) == expected
    tried = image.python("-m", "heldout.platforms.gradescope.selftest", image.root)
    assert "earns all 3 points" in tried.stdout, tried.stderr
    assert otter_scores(tmp_path / "made.zip", files) == expected
