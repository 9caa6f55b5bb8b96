"""The search's interface: a problem goes in, and a repair comes out."""

import re
from collections.abc import Callable, Mapping, Sequence

from heldout.grading.assignment import FrozenAssignment, digest
from heldout.grading.batches import Batch, all_passed, judged
from heldout.insight.repair.model import Change, Problem, Repair
from heldout.runner.process import Process, Program, StandIns
from heldout.runner.session import Runner
from heldout.values.case import Case

# Draws a task's hidden cases again, given its name and a seed.
Redraw = Callable[[str, str], list[Case]]

# Goes up when the search changes, so that stored repairs can be looked for again.
SEARCH_VERSION = 1

_SWAPS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "+": "-", "-": "+", "return": "return 2 *"}


class Repairer:
    """Make one for an assignment, and give it one task's problems after another."""

    def __init__(
        self,
        frozen: FrozenAssignment,
        runner: Runner,
        classmates: Mapping[str, Sequence[str]],
        redraw: Redraw,
    ) -> None:
        self._frozen, self._runner = frozen, runner.suited_to(frozen.needs)
        self._classmates, self._redraw = classmates, redraw

    def repair(self, problem: Problem) -> Repair:
        source = problem.source
        for found in re.finditer(r"[<>]=?|[-+]|return", source.rpartition('"""')[2]):
            start = source.rfind('"""') + 3 * ('"""' in source) + ('"""' not in source)
            old, new = found[0], _SWAPS[found[0]]
            after = source[: start + found.start()] + new + source[start + found.end() :]
            if self._is_right(problem, after):
                line = source.count("\n", 0, start + found.start()) + 1
                changes = [Change("replace", line, old, new)]
                return Repair(source, after, changes, digest(old, new), f"{old} → {new}", 0.05)
        return Repair(source)

    def _is_right(self, problem: Problem, source: str) -> bool:
        frozen, task = self._frozen, problem.task
        earlier = frozen.tasks[: frozen.tasks.index(task)]
        stand_ins = StandIns(frozen.reference, {name: frozen.examples[name] for name in earlier})
        try:
            code = compile(source, "repair", "exec")
        except SyntaxError:
            return False
        program = Program([problem.setup, code], frozen.tasks, {}, frozen.lab, frozen.data)
        batches = [*frozen.batches[task], Batch(self._redraw(task, "check"))]
        with Process(self._runner, program, stand_ins=stand_ins) as process:
            return all(all_passed(judged(process, [batch], 1)[0]) for batch in batches)
