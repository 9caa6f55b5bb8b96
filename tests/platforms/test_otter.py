import json
import pickle

import dill

from tests.platforms.gradescope_image import Trap, otter_run, otter_scores, scores
from tests.support import notebook, saved, submission, variants


def test_an_export_gets_the_engines_scores_and_none_of_it_runs_in_otter(
    autograder, grade, tmp_path
):
    escaped = tmp_path / "escaped"
    trap = f"open({str(escaped)!r}, 'w')"
    work = notebook(after=[trap], binomial_tail=variants("mistakes")["inclusive_tail"][1])
    work["metadata"]["kernelspec"] = {"name": "conda-env-ml", "display_name": "ML"}
    files = {
        "hw3.ipynb": saved(work),
        ".OTTER_LOG": pickle.dumps(Trap(escaped)),
        "otter.py": trap.encode(),
        "ipykernel_launcher.py": trap.encode(),
    }
    process = otter_run(autograder, files, tmp_path, "--pickle-results")
    assert process.returncode == 0, process.stdout
    assert not escaped.exists()

    result = grade(saved(work))
    expected = {task.name: task.score for task in result.tasks}
    assert scores(json.loads((tmp_path / "out/results.json").read_bytes())) == expected
    assert 0 < result.score < 50 and f"Total Score: {result.score:.3f} / 50.000" in process.stdout
    pickled = dill.loads((tmp_path / "out/results.pkl").read_bytes())
    assert {name: pickled.get_score(name) for name in pickled.test_files} == expected


def test_a_damaged_notebook_in_a_folder_is_not_graded_and_says_why(autograder, tmp_path):
    process = otter_run(autograder, {"work/hw3.ipynb": submission()[:5000]}, tmp_path)
    assert "NOT GRADED: work/hw3.ipynb" in process.stdout and "Total Score" not in process.stdout
    assert scores(json.loads((tmp_path / "out/results.json").read_bytes())) is None


def test_what_otter_refuses_before_any_plugin_leaves_no_score(autograder):
    assert otter_scores(autograder, {"hw3.ipynb": submission()[:5000]}) is None
