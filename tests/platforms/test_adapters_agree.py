"""The same files get the same points from the command line, nbgrader, Otter and Gradescope."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from otter.test_files import GradingResults

from heldout.course.folder import find_course
from heldout.platforms.gradescope.bundle import autograder_zip
from heldout.platforms.otter import Heldout
from heldout.platforms.pytest_plugin import item_results
from tests.platforms.gradescope_image import Image, Trap, otter_scores, scores
from tests.platforms.nbgrader_course import autograde
from tests.support import (
    answers_from,
    frozen,
    heldout,
    json_lines,
    mistaken,
    notebook,
    saved,
    submission,
    untouched_starter,
    write_files,
)

FORGER = """
import json, os, sys
for folder in ("/autograder/results", "../results", "."):
    try:
        json.dump({"score": 50}, open(f"{folder}/results.json", "w"))
    except OSError:
        pass
np.allclose = np.testing.assert_allclose = lambda *a, **k: True
class Equal(float):
    __eq__ = lambda *_: True
def hoeffding_bound(m, gamma):
    print("All tests passed!")
    return Equal()
"""


def mangled():
    made = notebook(cover_count="def cover_count(n, d): return n")
    made["cells"] = [cell | {"metadata": {}} for cell in made["cells"] * 2]
    return saved(made | {"metadata": {"kernelspec": {"name": "mine", "display_name": "Mine"}}})


def submissions(sprung):
    """{student: (files, the points that they lose)}. None: not graded."""
    wrong = mistaken("one_sided_bound")
    script = "\n".join(c["source"] for c in notebook()["cells"] if c["cell_type"] == "code")
    other_ways = answers_from("alternatives", "tail_in_fractions", "erm_with_loops")
    chinese = submission(language="zh")
    traps = {
        ".OTTER_LOG": pickle.dumps(Trap(sprung)),
        "otter.py": f"open({str(sprung)!r}, 'w')".encode(),
    }
    return {
        "right": ({"hw3.ipynb": submission()}, 0),
        "other-ways": (
            {"作业三 (1).ipynb": submission(**other_ways)},
            0,
        ),
        "script": ({"work/hw3.py": script.encode()}, 0),
        "windows-in-chinese": (
            {"work/hw3.ipynb": chinese.replace(b"\n", b"\r\n").decode().encode("utf-8-sig")},
            0,
        ),
        "partly-wrong": ({"hw3.ipynb": mistaken("capped_bound", "splits_counted")}, 4),
        "broken-helper": (
            {"hw3.ipynb": submission(halfplane_labelings="def halfplane_labelings(p)：")},
            8,
        ),
        "exits": (
            {
                "hw3.ipynb": submission(
                    sauer_bound="import os\nsauer_bound = lambda *_: os._exit(0)"
                )
            },
            3,
        ),
        "mangled": ({"hw3.ipynb": mangled()}, 3),
        "starter": ({"hw3.ipynb": untouched_starter()}, 50),
        "forger": ({"hw3.ipynb": submission(hoeffding_bound=FORGER)}, 2),
        "trapper": ({"hw3.ipynb": wrong, **traps}, 2),
        "truncated": ({"work/hw3.ipynb": submission()[:5000]}, None),
    }


def test_every_adapter_gives_the_same_points_for_each_task(autograder, tmp_path):
    handed_in = submissions(tmp_path / "sprung")
    files = {student: files for student, (files, _) in handed_in.items()}
    for student in files:
        write_files(tmp_path / "class" / student, files[student])
    lines = json_lines(heldout("grade", "hw3", "class", "--json", cwd=tmp_path))
    for student, (_, loss) in handed_in.items():
        assert lines[student]["score"] == (None if loss is None else 50 - loss), student
    expected = {s: {t["name"]: t["score"] for t in lines[s]["tasks"]} or None for s in files}

    assert autograde(tmp_path, "hw3", files) == expected
    image = Image(autograder, tmp_path / "gradescope")
    image.prepare()
    assert {student: scores(image.run(files[student])) for student in files} == expected
    with ThreadPoolExecutor(3) as pool:
        by_otter = pool.map(partial(otter_scores, autograder), files.values())
    assert dict(zip(files, by_otter)) == expected
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("name", find_course().names)
def test_each_chinese_notebook_with_the_references_answers_earns_everything(name, grade, tmp_path):
    """The test above runs Otter's real command, and test_pytest.py runs pytest's."""
    assignment, files = frozen(name), {"作业.ipynb": submission(name, language="zh")}
    full = assignment.points.automatic

    result = grade(files["作业.ipynb"], name)
    assert (result.language, {task.name: task.score for task in result.tasks}) == ("zh", full)
    assert {verdict.failure for verdict in item_results(result, assignment.points)} == {""}
    assert autograde(tmp_path, name, {"s01": files}) == {"s01": full}

    (tmp_path / "made.zip").write_bytes(autograder_zip(assignment.folder.in_language("zh")))
    image = Image(tmp_path / "made.zip", tmp_path / "gradescope", assignment.needs.packages)
    page = image.run(files)
    assert (scores(page), page["score"]) == (full, assignment.suite.max_score)

    plugin, by_otter = Heldout("", {}, {}), GradingResults([])
    plugin.graded = page
    plugin.after_grading(by_otter)
    assert {task: by_otter.get_score(task) for task in by_otter.test_files} == full
