"""Building a notebook from `notebook.md`, with its answer cells empty or filled."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import jupytext
import nbformat

from heldout.authoring.comments import translated_code
from heldout.authoring.hints import read_hints
from heldout.course.folder import AssignmentFolder, read_source
from heldout.course.single.prose import SHOWN_ONLY
from heldout.course.source import PRELUDE, stub
from heldout.course.suite import Suite
from heldout.course.texts import read_titles
from heldout.course.written import HAND_IN_HEADING, PLACEHOLDER, answer_marker
from heldout.errors import UserError
from heldout.messages import joined, say, sentences
from heldout.values.case import SHARES
from heldout.values.choice import choices_text

# A notebook is the JSON of its file, as nested dicts and lists.
Notebook = dict[str, Any]
NotebookCell = dict[str, Any]

_DIRECTIVE = re.compile(r"^\{\{ *(\w+) *(\w*) *\}\} *$", re.MULTILINE)
_FOLD = re.compile(r"^\{\{ *fold\b *(.*?) *\}\} *\n((?s:.*?))^\{\{ *end *\}\} *$", re.MULTILINE)

_SETUP = """\
{prelude}
import os
import sys

while not (os.path.exists("kit.py") and os.path.exists("checks.json")):
    print({missing})
    if "google.colab" not in sys.modules or not sys.modules["google.colab"].files.upload():
        break

import kit

kit.start({arguments})"""


def make_notebook(
    folder: AssignmentFolder,
    suite: Suite,
    fill: Mapping[str, str] | None = None,
    files_beside: bool = True,
) -> Notebook:
    """Return the starter's notebook, with any answers that `fill` gives.

    `fill` maps a name to a task's code, a letter or a written answer. Without `files_beside`, the
    text does not ask for the support files.

    Each cell's `metadata.heldout` has its `role` (text, code, setup, task, check, question,
    selfcheck, fold or written) and `name`. Grading never reads it.
    """
    maker = _CellMaker(folder, suite, fill or {}, files_beside)
    cells = maker.cells()
    _validate(folder, suite, cells, list(maker.hints.selfchecks), maker.titles)
    for number, cell in enumerate(cells, 1):
        own = cell["metadata"]["heldout"]
        cell["id"] = f"{own['role']}-{own['name'] or number}"[:64]
    return notebook_of(cells)


def notebook_of(cells: list[NotebookCell]) -> Notebook:
    """Return a notebook of these cells, with the metadata of a Python 3 kernel."""
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def notebook_bytes(notebook: Notebook) -> bytes:
    """Return a notebook's file as Jupyter would save it."""
    text: str = nbformat.writes(nbformat.from_dict(notebook))  # type: ignore[no-untyped-call]
    return f"{text}\n".encode()


def make_cell(kind: str, source: str, role: str, name: str = "") -> NotebookCell:
    """Return the JSON of a cell of type `kind`, with `role` and `name` in its metadata."""
    cell = {
        "cell_type": kind,
        "metadata": {"heldout": {"role": role, "name": name}},
        "source": source,
    }
    return {**cell, "execution_count": None, "outputs": []} if kind == "code" else cell


def _source_cells(text: str) -> list[NotebookCell]:
    """Split Markdown into its non-blank cells, with each `{{directive}}` in a cell of its own."""
    # Fenced, a directive becomes a cell of its own.
    text = _DIRECTIVE.sub(r"\n```python\n\g<0>\n```\n", text)
    cells = jupytext.reads(text, {"extension": ".md", "split_at_heading": True}).cells
    return [cell for cell in cells if cell["source"].strip()]


class _CellMaker:
    """A builder of one notebook's cells, which expands the directives in `notebook.md`."""

    def __init__(
        self, folder: AssignmentFolder, suite: Suite, fill: Mapping[str, str], files_beside: bool
    ) -> None:
        self.folder, self.suite, self.fill, self.files_beside = folder, suite, fill, files_beside
        self.text, self.catalogue = read_source(folder.markdown("notebook.md")), folder.catalogue
        self.translate, self.titles = self.catalogue.translate, read_titles(folder, suite)
        self.hints = read_hints(folder, suite)
        # A filled notebook has the author's answers to the cells that checks test, too.
        given = (cell for each in suite.notebooks for cell in each.cells) if fill else ()
        self.answers = [cell for cell in given if cell.role == "answer"]

    def cells(self) -> list[NotebookCell]:
        """Return all of the notebook's cells, in order."""
        pieces, cells = _FOLD.split(self.text), []
        for at in range(0, len(pieces), 3):  # text, and then a fold's label and body
            cells += [cell for source in _source_cells(pieces[at]) for cell in self.expand(source)]
            if pieces[at + 1 :]:
                cells.append(self.fold_cell(*pieces[at + 1 : at + 3]))
        return cells

    def fold_cell(self, label: str, body: str) -> NotebookCell:
        """Return a Markdown cell that hides `body` until the student clicks on `label`."""
        if re.search(r"(?m)^(\{\{|#+ |```python)", body):
            raise UserError(
                f"{self.folder.name}/notebook.md: the fold that begins {body.strip()[:40]!r} holds "
                "a heading, code cell or directive. Is its {{end}} missing?"
            )
        label = label or self.translate(say("Show the answer"))
        summary = f"<summary><b>{html.escape(label, False)}</b></summary>"
        return make_cell(
            "markdown", f"<details>\n{summary}\n\n{body.strip()}\n\n</details>", "fold"
        )

    def expand(self, cell: NotebookCell) -> list[NotebookCell]:
        """Return the notebook's cells for one source cell: itself, or what its directive makes."""
        source = cell["source"].strip().replace(SHOWN_ONLY, "")
        directive = _DIRECTIVE.fullmatch(source)
        if re.search(r"(?m)^\{\{ *(fold|end)\b", source):
            raise UserError(
                f"{self.folder.name}/notebook.md: {{{{fold}}}} and {{{{end}}}} must pair up"
            )
        if completed := next((each for each in self.answers if each.source == source), None):
            self.answers.remove(completed)
            source = completed.solved_source
        if not directive:
            return [make_cell(cell["cell_type"], source, "code" if "outputs" in cell else "text")]
        role, name = directive.groups()
        if role == "setup":
            return self.setup_cells()
        if role == "hand_in":
            return [self.hand_in_cell(), make_cell("code", "kit.summary()", "code")]
        if role == "selfcheck":
            return [self.selfcheck_cell(name)]
        for task in self.suite.tasks:
            if (role, name) == ("task", task.name):
                code = self.fill.get(name) or self.stub(name)
                return [make_cell("code", code, role, name), _check_cell(name)]
        for question in self.suite.questions:
            if (role, name) == ("question", question.name):
                value = f'"{self.fill[name]}"' if name in self.fill else "None"
                code = f"{name} = {value}  # {self.translate(choices_text(question.choices))}"
                return [make_cell("code", code, role, name), _check_cell(name)]
        if role == "written" and name in self.titles:
            label = self.translate(answer_marker(self.titles[name]))
            answer = self.fill.get(name, self.translate(PLACEHOLDER))
            return [make_cell("markdown", f"{label}\n\n{answer}", role, name)]
        raise UserError(f"{self.folder.name}/notebook.md: {source} names nothing in tasks.py")

    def stub(self, name: str) -> str:
        """Return a task's signature and translated docstring, for the student to fill in."""
        code = stub(self.folder.course, self.folder.reference, name)
        return translated_code(code, self.catalogue)

    def selfcheck_cell(self, name: str) -> NotebookCell:
        """Return the cell that calls `kit.selfcheck`, with an answer or a request for one."""
        if name not in self.hints.selfchecks:
            raise UserError(f"{self.folder.name}/hints.md has no self-check '## {name}'")
        choices = self.hints.selfchecks[name].choices
        code = f'kit.selfcheck("{name}", {self.fill.get(name)})'
        if name not in self.fill:
            advice = say("replace None with a number")
            if choices:
                advice = say("replace None with {choices}", choices=choices_text(choices))
            code += f"  # {self.translate(advice)}"
        return make_cell("code", code, "selfcheck", name)

    def setup_cells(self) -> list[NotebookCell]:
        """Return the opening instructions, and the code cell that starts the kit."""
        missing = say(
            "A file is not here yet. This notebook needs {files} and checks.json beside it.",
            files=joined(["kit.py", "lab.py", *self.suite.needs.data]),
        )
        # The grader reads a submission's language from this call.
        language = f', language="{self.folder.language}"' * self.folder.is_translation
        code = _SETUP.format(
            prelude="\n".join(PRELUDE),
            missing=json.dumps(self.translate(missing), ensure_ascii=False),
            arguments=f'"{self.folder.name}"{language}',
        )
        points = say(
            "**Points.** {automatic:g} are graded automatically, and {written:g} more for written "
            "answers are marked by a person.",
            automatic=self.suite.max_score,
            written=sum(item.points for item in self.suite.written),
        )
        how_to = "\n".join(f"- {self.translate(line)}" for line in self.instructions())
        text = "\n\n".join([*map(self.translate, [points, say("**How this works.**")]), how_to])
        if self.files_beside:  # a paragraph of its own, so that the others are the same without it
            beside = say(
                "Keep this notebook beside {files} and `checks.json`. In Colab, the next cell asks "
                "for them.",
                files=joined(f"`{name}`" for name in ("kit.py", "lab.py", *self.suite.needs.data)),
            )
            text += f"\n\n{self.translate(beside)}"
        return [make_cell("markdown", text, "text"), make_cell("code", code, "setup")]

    def instructions(self) -> Iterator[str]:
        """Yield the points under "How this works" that apply to this assignment."""
        needs = self.suite.needs
        yield say(
            "Fill in each function using {libraries} and the standard library, and run the check "
            "under it. Keep its name and arguments. It may call any function above it, and you may "
            "add cells and helpers.",
            libraries=joined(dict.fromkeys(["numpy", *needs.packages])),
        )
        if "kit.experiment(" in self.text:
            yield say("Experiments run *your* functions. Their code is in `lab.py`.")
        if self.hints.tasks:
            yield say(
                'Stuck? Run `kit.hint("name_of_the_function")` in a new cell, and again for the '
                "next hint. Hints cost nothing."
            )
        if self.hints.selfchecks:
            yield say("Self-checks answer at once, and are not graded.")
        if _FOLD.search(self.text):
            yield say("Some answers are folded away. Decide what you think before you open one.")
        if any(question.prediction for question in self.suite.questions):
            yield say(
                "A prediction earns its point whichever letter you choose. Your explanation is "
                "what is marked."
            )

    def hand_in_cell(self) -> NotebookCell:
        """Return the Markdown cell that says how to hand in, and how the work is graded."""
        steps = say(
            "Save, restart the kernel, run all cells, read the list below, and save again. Hand in "
            "this notebook, and any modules of your own that it imports."
        )
        if any(group.uses for task in self.suite.tasks for group in task.groups):
            graded = say(
                "Your functions are graded on hidden cases, which test only what the docstrings "
                "and this text state, and on the experiments rerun with other settings."
            )
        else:
            graded = say(
                "Your functions are graded on hidden cases, which test only what the docstrings "
                "and this text state."
            )
        costs = say(
            "A mistake in one function costs that function's points only, even where later ones "
            "call it. Right numbers in the wrong form, such as a column for a vector, or from a "
            "function that changes its arguments, earn {share:.0%} of their points.",
            share=SHARES["wrong form"],
        )
        paragraphs = map(self.translate, [HAND_IN_HEADING, steps, sentences([graded, costs])])
        return make_cell("markdown", "## " + "\n\n".join(paragraphs), "text")


def _check_cell(name: str) -> NotebookCell:
    """Return the cell that calls `kit.check` on a task or question."""
    return make_cell("code", f'kit.check("{name}")', "check", name)


def _validate(
    folder: AssignmentFolder,
    suite: Suite,
    cells: list[NotebookCell],
    selfchecks: list[str],
    titles: dict[str, str],
) -> None:
    """Raise UserError unless the notebook has each item once, and in its proper place.

    Tasks must be in the order of tasks.py, and each written answer between its title and a heading.
    """
    where = f"{folder.name}/notebook.md"
    roles = [(c["metadata"]["heldout"]["role"], c["metadata"]["heldout"]["name"]) for c in cells]
    needed = [
        ("setup", ""),
        *(("task", task.name) for task in suite.tasks),
        *(("question", question.name) for question in suite.questions),
        *(("written", written.name) for written in suite.written),
        *(("selfcheck", name) for name in selfchecks),
    ]
    for role, name in needed:
        if roles.count((role, name)) != 1:
            raise UserError(f"{where} needs {{{{{f'{role} {name}'.strip()}}}}} exactly once")
    if [name for role, name in roles if role == "task"] != [task.name for task in suite.tasks]:
        raise UserError(f"{where} must have its tasks in the order of tasks.py")
    # The grader finds a written answer between its prompt and the next heading.
    for name, title in titles.items():
        at = roles.index(("written", name))
        prompt = cells[at - 1]["source"].lstrip("# ")
        if not prompt.startswith(title) or not all(
            cell["source"].startswith("#") for cell in (cells[at - 1], *cells[at + 1 : at + 2])
        ):
            raise UserError(
                f"{where}: {{{{written {name}}}}} must follow one cell headed {title!r}, and be "
                "followed by a heading"
            )
        if folder.is_translation and list(titles.values()).count(title) > 1:
            raise UserError(f"{where}: two written answers' headings begin {title!r}; number them")
