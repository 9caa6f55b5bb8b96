"""Which solved functions become tasks, and the tests cell of each."""

import ast
import re
import textwrap
from dataclasses import dataclass, field

from heldout.authoring.convert.cases import Cases, has_case
from heldout.authoring.convert.parts import Part, Source
from heldout.course.single.cells import statements_of


@dataclass
class Draft:
    """A solved function, with the cases that the tests give it."""

    function: ast.FunctionDef
    solution: Part
    points: float = 0
    tests: int = 0
    public: list[ast.stmt] = field(default_factory=list)
    hidden: list[ast.stmt] = field(default_factory=list)
    raises: set[str] = field(default_factory=set)

    @property
    def cell(self) -> str:
        name = self.function.name
        raises = f", raises=[{', '.join(sorted(self.raises))}]" if self.raises else ""
        public, hidden = ("\n".join(map(ast.unparse, s)) for s in (self.public, self.hidden))
        examples = re.sub(r"(?m)^( *)yield \((.*?),?\)$", r"\1task.example(\2)", public)
        lines = [
            "# heldout: tests",
            "from heldout.course import Task\n",
            f'task = Task("{name}", points={round(self.points, 6):g}{raises})',
            examples or "# Add a public case here: task.example(arguments)",
            f'\n\n@task.cases()\ndef {name}_cases(rng):\n    """gives the right results"""',
            textwrap.indent(f"{public}\n{hidden}".strip(), "    "),
        ]
        return "\n".join(lines)


def parse(code: str) -> list[ast.stmt]:
    """Nothing, if it is not Python."""
    try:
        return [statement.node for statement in statements_of(code)]
    except SyntaxError:
        return []


def draft_tasks(source: Source) -> list[Draft]:
    """A test that gives no case becomes private, and its points go to the solution above it."""
    drafts: dict[str, Draft] = {}
    above: Part | None = None
    for part in source.parts:
        if part.kind in ("solution", "answer"):
            above = part
            for node in parse(part.text) if part.kind == "solution" else []:
                if isinstance(node, ast.FunctionDef) and not _is_generator(node):
                    drafts[node.name] = Draft(node, part)
        elif part.kind == "test" and not _take_cases(part, drafts, source):
            fate = f"go to cell {above.cell}" if above else "are left out"
            note = f"this test gives no case, so it is now private; its {part.points:g} point(s)"
            source.notes.append((part.cell, f"{note} {fate}"))
            part.kind, part.text = "private", f"{part.text}\n{part.hidden}".strip()
            if above:
                above.points += part.points
    tasks = [draft for draft in drafts.values() if draft.tests]
    for task in tasks:
        task.points += task.solution.points / sum(t.solution is task.solution for t in tasks)
        source.notes += [(task.solution.cell, note) for note in _advice(task)]
    return tasks


def _is_generator(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))


def _take_cases(test: Part, drafts: dict[str, Draft], source: Source) -> bool:
    takers, notes = [], []
    for name, draft in drafts.items():
        cases = Cases(draft.function, drafts.keys() - {name})
        public, hidden = parse(test.text), parse(test.hidden)
        shown = cases.rewrite(public)
        # The hidden half may use what the public half set after its last case.
        whole = Cases(draft.function, cases.others).rewrite(public + hidden)
        cases.rewrite(hidden)
        if any(map(has_case, whole)):
            takers.append(draft)
            draft.public += shown
            draft.hidden += whole[len(shown) :]
            draft.raises |= cases.raises
            notes += [f"not converted: {line}" for line in cases.lost]
            notes += [f"now the whole result must match yours: {line}" for line in cases.stricter]
    for draft in takers:
        draft.tests += 1
        draft.points += test.points / len(takers)
    if takers and "AUTOTEST" in test.text + test.hidden:
        notes.append("not converted: its AUTOTEST lines")
    source.notes += [(test.cell, note) for note in dict.fromkeys(notes)]
    return bool(takers)


def _advice(task: Draft) -> list[str]:
    name = task.function.name
    notes = {
        f"{name} has no public case; add one with task.example(...)": not task.public,
        f"students can see every case of {name}; add hidden ones": not task.hidden,
        f"the {task.tests} tests of {name} are now one group; split it for partial credit": (
            task.tests > 1
        ),
    }
    return [note for note, applies in notes.items() if applies]
