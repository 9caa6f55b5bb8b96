"""Reporting a submission's grade through pytest, so that `-k`, `-x` and `--junitxml` work on it.

The submission is graded first. pytest is given only the verdicts, and never learns its path.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from heldout.course.folder import AssignmentFolder
from heldout.course.points import Points
from heldout.gradebook.grade import Grade
from heldout.gradebook.one_submission import grade_paths
from heldout.grading.assignment import FrozenAssignment
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner
from heldout.values.text import printable
from heldout.views.language import reason_in_each, speaking
from heldout.views.terminal import join_blocks, task_block

# The command may be typed in a student's folder, where any of these would run their code:
# a pytest.ini, a conftest.py, or the tests that xdist's workers collect for themselves.
_ISOLATED = ("-c", os.devnull, "--noconftest", "-p", "no:cacheprovider", "-p", "no:xdist")


@dataclass(frozen=True)
class ItemResult:
    """The verdict that one pytest test reports: on a behaviour of a function, or on a question."""

    name: str
    failure: str = ""  # empty if it passed
    void: bool = False


@dataclass(frozen=True, eq=False)
class VerdictPlugin:
    """A plugin that puts the verdicts in place of whatever pytest would have collected."""

    assignment: str
    verdicts: Sequence[ItemResult] = ()
    error: str = ""  # why there are no verdicts

    def run(self, options: Sequence[str]) -> int:
        """Run pytest on the verdicts with these options, and return its exit status."""
        # Some installed plugins read files in the current folder too.
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        return pytest.main([*_ISOLATED, "--rootdir=.", *options], plugins=[self])

    def pytest_configure(self, config: pytest.Config) -> None:
        """Refuse any path among pytest's options, since only one submission can be tested."""
        if others := config.option.file_or_dir:
            raise pytest.UsageError(f"name one submission; {others[0]!r} is not an option")

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        """Give the session one collector of the verdicts, so that it collects no files."""
        if not isinstance(collector, pytest.Session):
            return None
        name = self.assignment
        submission = _Items.from_parent(collector, name=name, nodeid=name, report=self)
        return pytest.CollectReport(collector.nodeid, "passed", None, [submission])


def graded_plugin(folder: AssignmentFolder, file: Path, trust: bool) -> VerdictPlugin:
    """Grade one submission, and return the plugin that reports its verdicts to pytest."""
    frozen = FrozenAssignment(folder)
    with Sandbox(trust) as sandbox, open_runner(sandbox) as runner:
        grade = grade_paths(frozen, runner, [file])
    reasons = reason_in_each(grade.reason or "", grade.language, frozen.texts)
    error = "" if grade.status == "graded" else printable(f"{grade.status}: " + "\n".join(reasons))
    with speaking(frozen.texts, grade.language):
        return VerdictPlugin(grade.assignment, list(item_results(grade, frozen.points)), error)


def item_results(grade: Grade, points: Points) -> Iterator[ItemResult]:
    """Yield a pytest result for each behaviour of each task, and for each question."""
    # Behaviours come from the points, since a function that did not run has none in its grade.
    behaviours = {task.name: [group.behaviour for group in task.groups] for task in points.tasks}
    for task in grade.tasks:
        for number, behaviour in enumerate(behaviours.get(task.name, [""])):
            groups = task.groups[number : number + 1]
            passed = (groups[0] if groups else task).passed
            name = f"{task.name}[{behaviour}]" if behaviour else task.name
            yield ItemResult(
                name, "" if passed else join_blocks([task_block(task, groups)]), task.void
            )


class _Items(pytest.Collector):
    """A pytest collector that yields a test for each verdict, or fails with the report's error."""

    def __init__(self, *, report: VerdictPlugin, **node: Any) -> None:
        super().__init__(**node)
        self.report = report

    def collect(self) -> Iterator[pytest.Item]:
        if self.report.error:
            raise self.CollectError(self.report.error)
        for verdict in self.report.verdicts:
            yield _Item.from_parent(self, name=verdict.name, verdict=verdict)


class _Item(pytest.Item):
    """A pytest test that passes, fails or is skipped according to a verdict already reached."""

    def __init__(self, *, verdict: ItemResult, **node: Any) -> None:
        super().__init__(**node)
        self.verdict = verdict

    def runtest(self) -> None:
        if self.verdict.void:
            pytest.skip("the task is voided")
        if self.verdict.failure:
            pytest.fail(self.verdict.failure, pytrace=False)

    def reportinfo(self) -> tuple[str, int, str]:
        """Return the path, line number and name that pytest shows for this test."""
        return str(self.config.rootpath / self.nodeid.partition("::")[0]), 0, self.name
