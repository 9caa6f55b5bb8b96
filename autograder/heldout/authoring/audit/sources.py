"""Check that the author's files are complete, and that their code can share one notebook."""

import ast
import re

from heldout.authoring.audit.audited import Audited
from heldout.authoring.audit.findings import Findings
from heldout.authoring.notebook import make_notebook
from heldout.course.answers import read_answer
from heldout.course.folder import has_source, read_source
from heldout.course.names import names_bound
from heldout.course.source import PRELUDE
from heldout.errors import UserError
from heldout.values.table import Diagram, Experiment

CHECK = "sources"


def check_sources(audited: Audited, findings: Findings) -> None:
    """Report missing keys and answers, clashing names, and a notebook's faulty calls of the kit."""
    _check_names(audited, findings)
    _check_experiments(audited, findings)
    _check_no_hint_calls(audited, findings)
    folder, suite = audited.modules.folder, audited.suite
    try:
        for question in suite.questions:
            if read_answer(folder, question.name).letter not in list(question.choices):
                findings.fail(
                    CHECK,
                    f"{question.name}: its answer must open with a key "
                    f"such as **Answer: {question.choices[0]}.**, one of {question.choices!r}",
                )
        for written in suite.written:
            answer = read_answer(folder, written.name)
            if not answer.text:
                findings.fail(CHECK, f"{written.name} needs a model answer")
            elif not answer.rubric:
                findings.advice.append(f"{written.name} has no '### Rubric' below its model answer")
    except UserError as error:
        findings.fail(CHECK, str(error))


def _check_experiments(audited: Audited, findings: Findings) -> None:
    """Report experiments and diagrams that the notebook runs but that are missing or can't run."""
    folder, lab = audited.modules.folder, audited.modules.lab
    if has_source(folder.path / "diagrams.py"):
        lab = lab | audited.modules.diagrams
    text = read_source(folder.path / "notebook.md")
    for what, name in re.findall(r"kit\.(experiment|diagram)\(\s*[\"'](\w+)", text):
        found = lab.get(name)
        if not isinstance(found, Experiment if what == "experiment" else Diagram):
            findings.fail(CHECK, f"the notebook runs {name}, which is no {what} of lab.py")
        elif isinstance(found, Experiment):
            for needed in sorted(set(found.functions) - set(audited.names)):
                findings.fail(CHECK, f"the experiment {name} needs {needed}, which is no task")


def _check_no_hint_calls(audited: Audited, findings: Findings) -> None:
    """Report a starter cell that calls `kit.hint`, since only the student may ask for a hint."""
    for cell in make_notebook(audited.modules.folder, audited.suite)["cells"]:
        if cell["cell_type"] == "code" and re.search(r"^\s*kit\.hint\(", cell["source"], re.M):
            findings.fail(CHECK, "a cell calls kit.hint, so Run All would show the hint: remove it")


def _check_names(audited: Audited, findings: Findings) -> None:
    """Report a name that the reference, the mistakes and the alternatives define differently.

    Sample submissions mix cells from all three files, and the last definition would win.
    """
    cells = {"the notebook's first cell": "\n".join(PRELUDE)}
    for task in audited.suite.tasks:
        cells[f"the reference's {task.name}"] = audited.reference_code(task)
        for module in ("mistakes", "alternatives"):
            for variant in audited.variants(module, task):
                cells[f"{variant.function.__name__} in {module}.py"] = audited.variant_code(variant)
    meanings: dict[str, dict[str, str]] = {}
    for user, code in cells.items():
        tree = ast.parse(code)
        for name in set().union(*map(names_bound, tree.body)) - set(audited.names):
            body = "".join(ast.dump(node) for node in tree.body if name in names_bound(node))
            meanings.setdefault(name, {}).setdefault(body, user)
    for name, users in sorted(meanings.items()):
        if len(users) > 1:
            findings.fail(
                CHECK, f"{name} means different things to {' and '.join(users.values())}: rename it"
            )
