"""A submission's result as pytest items: one for each group of hidden cases and each question."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from heldout.course.folder import Folder, find_course
from heldout.course.suite import read_suite
from heldout.errors import UserError
from heldout.gradebook.grade import TaskGrade
from heldout.gradebook.single import grade_paths
from heldout.grading.assignment import FrozenAssignment
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner
from heldout.values.text import printable
from heldout.views.terminal import task_block, text


class Grading:
    """A plugin that puts the submission in place of whatever pytest would have collected."""

    def __init__(self, config: pytest.Config) -> None:
        course, self.path = config.option.heldout_course, Path(config.option.submission)
        try:
            self.folder = find_course(Path(course) if course else None).assignment(
                config.option.heldout
            )
        except UserError as error:
            raise pytest.UsageError(str(error)) from None
        if not self.path.exists():
            raise pytest.UsageError(printable(f"no file or folder {self.path}"))

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        if not isinstance(collector, pytest.Session):
            return None
        name = self.folder.name
        submission = Submission.from_parent(
            collector, name=name, nodeid=name, folder=self.folder, file=self.path
        )
        return pytest.CollectReport(collector.nodeid, "passed", None, [submission])


class Submission(pytest.Collector):
    def __init__(self, *, folder: Folder, file: Path, **node: Any) -> None:
        super().__init__(**node)
        self.folder, self.file = folder, file

    def collect(self) -> Iterator[pytest.Item]:
        try:
            with (
                Sandbox(self.config.option.heldout_trust) as sandbox,
                open_runner(sandbox) as runner,
            ):
                result = grade_paths(FrozenAssignment(self.folder), runner, [self.file])
        except UserError as error:
            raise self.CollectError(str(error).replace("--trust", "--heldout-trust")) from None
        if result.status != "graded":
            raise self.CollectError(printable(f"{result.status}: {result.reason}"))
        # From the suite, since the result of a function that could not be run has no groups.
        suite = read_suite(self.folder)
        behaviours = {task.name: [g.behaviour for g in task.groups] for task in suite.tasks}
        for task in result.tasks:
            for number, behaviour in enumerate(behaviours.get(task.name, [""])):
                name = f"{task.name}[{behaviour}]" if behaviour else task.name
                yield Behaviour.from_parent(self, name=name, task=task, number=number)


class Behaviour(pytest.Item):
    def __init__(self, *, task: TaskGrade, number: int, **node: Any) -> None:
        super().__init__(**node)
        self.task, self.groups = task, task.groups[number : number + 1]

    def runtest(self) -> None:
        if self.task.void:
            pytest.skip("the task is voided")
        if not (self.groups[0] if self.groups else self.task).passed:
            pytest.fail(text([task_block(self.task, self.groups)]), pytrace=False)

    def reportinfo(self) -> tuple[str, int, str]:
        return str(self.config.rootpath / self.nodeid.partition("::")[0]), 0, self.name
