"""An assignment under audit, with one draw of its hidden cases."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from heldout.authoring.samples import variant_code
from heldout.course.freeze import try_function
from heldout.course.modules import AuthorModules
from heldout.course.source import PRELUDE, standalone_source
from heldout.course.spec import Variant
from heldout.course.suite import FrozenTask, Suite
from heldout.grading.diagnosis import judge_group
from heldout.runner.limits import TASK_SECONDS
from heldout.values.case import Case, Verdict
from heldout.values.table import Function


@dataclass(frozen=True)
class Audited:
    """An assignment's code and one draw of its cases, with ways to try other solutions on them."""

    modules: AuthorModules
    suite: Suite

    @property
    def names(self) -> list[str]:
        """The names of all the tasks, in order."""
        return [task.name for task in self.suite.tasks]

    @property
    def graded(self) -> list[FrozenTask]:
        """Return the tasks worth points. The rest come from other assignments, audited there."""
        return [task for task in self.suite.tasks if task.points]

    @property
    def seconds(self) -> float:
        """Return the time limit on one task."""
        return self.suite.needs.limits.task_seconds or TASK_SECONDS

    def variants(self, module: str, task: FrozenTask) -> list[Variant]:
        """Return a task's variants from `module`, which is "mistakes" or "alternatives"."""
        return [variant for variant in self.modules.variants(module) if variant.task == task.name]

    def reference_code(self, task: FrozenTask) -> str:
        """Return a task's reference solution as a notebook cell, with the helpers that it needs."""
        folder = self.modules.folder
        return standalone_source(folder.course, folder.reference, [task.name], self.names)

    def variant_code(self, variant: Variant) -> str:
        """Return a mistake or alternative as the cell that a student would have written."""
        return variant_code(self.modules.folder, self.suite, variant)

    def define(self, task: FrozenTask, code: str) -> Function:
        """Run `code` as a cell below the reference's earlier tasks, and return its function.

        If the cell raises an error, the function that is returned raises that error.
        """
        earlier = self.names[: self.names.index(task.name)]
        namespace: dict[str, Any] = {name: self.modules.reference[name] for name in earlier}
        try:
            with warnings.catch_warnings(), self.modules.at_home():
                warnings.simplefilter("ignore")
                exec("\n".join([*PRELUDE, code]), namespace)
            function: Function = namespace[task.name]
        except Exception as error:
            return _raising(error)
        return function

    def attempt(
        self, task: FrozenTask, function: Function, cases: Sequence[Case]
    ) -> Iterator[Verdict]:
        """Yield the verdict of each case on `function`, run in this process."""
        return try_function(self.modules, task.name, function, cases)

    def shares(self, task: FrozenTask, function: Function) -> list[float]:
        """Return the share that `function` earns of each group of hidden cases."""
        groups = ([*self.attempt(task, function, group.cases)] for group in task.groups)
        return [judge_group(verdicts, self.suite.rules).share for verdicts in groups]

    def passes(self, task: FrozenTask, function: Function, cases: Sequence[Case]) -> bool:
        """Return whether `function` passes every case, stopping at the first failure."""
        return all(verdict.passed for verdict in self.attempt(task, function, cases))


def _raising(error: Exception) -> Function:
    """Return a function that raises `error` whenever it is called."""

    def fail(*_: Any) -> None:
        raise error

    return fail
