"""The Otter plugin, which `gradescope/bundle.py` names in the autograder zip.

Otter would run the notebook in a kernel that can read the tests and write the score. The plugin
has the zip's own engine grade it instead, as on Gradescope, and leaves Otter an empty notebook.
"""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from otter.plugins import AbstractOtterPlugin
from otter.test_files import GradingResults, OKTestFile, TestCase
from otter.test_files.abstract_test import TestCaseResult

from heldout import environment
from heldout.errors import UserError
from heldout.platforms.gradescope import run
from heldout.platforms.gradescope.layout import ENGINE, UNFINISHED, ZIP_FORMAT, Layout
from heldout.platforms.gradescope.results import Json, otter_heading
from heldout.values.text import aligned, printable
from heldout.views.wording import points

_EMPTY_NOTEBOOK = '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}'


class Heldout(AbstractOtterPlugin):  # type: ignore[misc]  # Otter ships no types
    """The Otter plugin that has heldout grade the submission, and gives Otter the results."""

    def before_grading(self, config: Any) -> None:
        """Grade the submission, and then replace it with an empty one for Otter to run."""
        if self.plugin_config["format"] != ZIP_FORMAT:
            raise UserError("another version of heldout built this zip; run: heldout gradescope")
        layout = Layout(Path(config.autograder_dir))
        self.graded = _grade(layout)
        # Next, Otter would unpickle an uploaded .OTTER_LOG and import an uploaded otter.py.
        for path in layout.submission.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        chosen = Path(self.submission_path)
        chosen.write_text(_EMPTY_NOTEBOOK if chosen.suffix == ".ipynb" else "")

    def after_grading(self, results: GradingResults) -> None:
        """Replace Otter's results with heldout's."""
        reason = self.graded["extra_data"].get("reason")
        if reason:
            ours = GradingResults.without_results(UserError(reason))
        else:
            ours = GradingResults([_test_file(test) for test in self._scored_tests()])
        # Otter's own results.json has no HTML and nothing for staff alone, and no hook changes it.
        vars(results).update(vars(ours), to_gradescope_dict=partial(_prepared_results, self.graded))

    def generate_report(self) -> str:
        """Return the text that Otter prints: a heading, and each task's points."""
        extra = self.graded["extra_data"]
        rows = [
            [test["name"], points(test["score"], test["max_score"])]
            for test in self._scored_tests()
        ]
        return printable("\n".join([extra.get("heading") or otter_heading(extra), *aligned(rows)]))

    def _scored_tests(self) -> list[Json]:
        """Return the tests of results.json that carry points."""
        return [test for test in self.graded["tests"] if "score" in test]


def _grade(layout: Layout) -> Json:
    """Run the zip's engine on the submission in a subprocess, and return its results.json."""
    marker = layout.submission / "__init__.py"
    if not marker.stat().st_size:  # Otter added it, so the student must not be blamed
        marker.unlink()
    shutil.copy(layout.source / UNFINISHED, layout.results)
    engine = layout.source / ENGINE
    python = environment.other_python(layout.folder)
    variables = environment.subprocess_variables() if python else dict(os.environ)
    # The zip's engine comes first on the path, even where Python leaves out the current folder.
    path = os.pathsep.join(filter(None, [str(engine), variables.get("PYTHONPATH")]))
    command = [python or sys.executable, "-m", run.__name__, str(layout.root)]
    subprocess.run(command, cwd=engine, env=variables | {"PYTHONPATH": path}, check=False)
    graded: Json = json.loads(layout.results.read_bytes())
    return graded


def _test_file(test: Json) -> OKTestFile:
    """Return a task's score in the form that Otter's Python interface and results.pkl use."""
    case = TestCase(test["name"], "", True, test["max_score"], None, None)
    file = OKTestFile(test["name"], "", [case])
    file.test_case_results = [TestCaseResult(case, test["output"], test["status"] == "passed")]
    file.update_score(test["score"])
    return file


def _prepared_results(graded: Json, config: object) -> Json:
    """Return `graded` as it is. This stands in for Otter's `to_gradescope_dict`."""
    return graded
