"""The same files get the same points from the command line, nbgrader, Otter and Gradescope."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.platforms.gradescope_image import Image, build_zip, otter_scores, scores
from tests.platforms.nbgrader_course import autograde
from tests.support import (
    frozen,
    heldout,
    json_lines,
    notebook,
    saved,
    submission,
    variants,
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


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def using(kind, *names):
    return submission(**{variants(kind)[name][0].task: variants(kind)[name][1] for name in names})


def mangled():
    made = notebook(cover_count="def cover_count(n, d): return n")
    made["cells"] = [cell | {"metadata": {}} for cell in made["cells"] * 2]
    return saved(made | {"metadata": {"kernelspec": {"name": "mine", "display_name": "Mine"}}})


def submissions(sprung):
    """{student: (files, the points that they lose)}. None: not graded."""
    wrong = using("mistakes", "one_sided_bound")
    script = "\n".join(c["source"] for c in notebook()["cells"] if c["cell_type"] == "code")
    chinese = submission(language="zh")
    traps = {
        ".OTTER_LOG": pickle.dumps(Trap(sprung)),
        "otter.py": f"open({str(sprung)!r}, 'w')".encode(),
    }
    return {
        "right": ({"hw3.ipynb": submission()}, 0),
        "other-ways": (
            {"作业三 (1).ipynb": using("alternatives", "tail_in_fractions", "erm_with_loops")},
            0,
        ),
        "script": ({"work/hw3.py": script.encode()}, 0),
        "windows-in-chinese": (
            {"work/hw3.ipynb": chinese.replace(b"\n", b"\r\n").decode().encode("utf-8-sig")},
            0,
        ),
        "partly-wrong": ({"hw3.ipynb": using("mistakes", "capped_bound", "splits_counted")}, 4),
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
        "starter": ({"hw3.ipynb": next(frozen().folder.starter.glob("*.ipynb")).read_bytes()}, 50),
        "forger": ({"hw3.ipynb": submission(hoeffding_bound=FORGER)}, 2),
        "trapper": ({"hw3.ipynb": wrong, **traps}, 2),
        "truncated": ({"work/hw3.ipynb": submission()[:5000]}, None),
    }


def test_every_adapter_gives_the_same_points_for_each_task(tmp_path):
    handed_in = submissions(tmp_path / "sprung")
    files = {student: files for student, (files, _) in handed_in.items()}
    for student in files:
        write_files(tmp_path / "class" / student, files[student])
    lines = json_lines(heldout("grade", "hw3", "class", "--json", cwd=tmp_path))
    for student, (_, loss) in handed_in.items():
        assert lines[student]["score"] == (None if loss is None else 50 - loss), student
    expected = {s: {t["name"]: t["score"] for t in lines[s]["tasks"]} or None for s in files}

    assert autograde(tmp_path, "hw3", files) == expected
    autograder = build_zip("hw3", tmp_path)
    image = Image(autograder, tmp_path / "gradescope")
    image.prepare()
    assert {student: scores(image.run(files[student])) for student in files} == expected
    with ThreadPoolExecutor(3) as pool:
        by_otter = pool.map(partial(otter_scores, autograder), files.values())
    assert dict(zip(files, by_otter)) == expected
    assert not (tmp_path / "sprung").exists()
