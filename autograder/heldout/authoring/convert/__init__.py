"""Converting an nbgrader or Otter Assign source notebook, without running any of it."""

import ast
import importlib.metadata
import re
import sys
from pathlib import Path

from heldout.authoring.convert.parts import Part, Source, read_parts
from heldout.authoring.convert.tasks import Draft, draft_tasks, parse
from heldout.authoring.notebook import NotebookCell, notebook_bytes, notebook_of
from heldout.authoring.scaffold import check_name
from heldout.course.folder import Folder, read_source
from heldout.course.single.cells import stored_cells
from heldout.environment.statement import state_if_new
from heldout.errors import UserError
from heldout.files import write_atomically

_ALWAYS_THERE = {"numpy", "matplotlib", "otter", "nose", "pytest", "IPython"}
_PROMPT = re.compile(r"(?ms)^[^\n]*# BEGIN PROMPT.*?# END PROMPT[^\n]*\n?")
_MARKER_LINE = re.compile(r"(?m)^[ \t]*#+ *(BEGIN|END) SOLUTION.*\n?")
_MARKER_END = re.compile(r"(?m) *# ?(SOLUTION( NO PROMPT)?|SEED) *$")


def convert(path: Path, folder: Folder) -> list[str]:
    """Write the assignment's notebook, and the files that it names. Returns what was not kept."""
    check_name(folder)
    cells = stored_cells(path, path.read_bytes())
    try:
        source = read_parts(cells)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    tasks = draft_tasks(source)
    files = _named_files(source.parts, path.parent)
    writer = _NotebookWriter(source, tasks)
    for part in source.parts:
        writer.add(part)
    writer.declare(_packages(source.parts), files)
    state_if_new(folder.course)
    for name in files:
        write_atomically(folder.path / name, (path.parent / name).read_bytes())
    write_atomically(folder.notebook, notebook_bytes(notebook_of(writer.cells)))
    folder.course.close_answers()
    notes = [f"cell {cell}: {note}" for cell, note in sorted(source.notes, key=lambda n: n[0])]
    notes += [f"{name} is copied, and students will get it" for name in files]
    try:
        read_source(folder.reference)
    except UserError as error:
        notes.append(f"still to mend: {error}")
    return notes


def _named_files(parts: list[Part], beside: Path) -> list[str]:
    """The data files and pictures that students' cells name, within the notebook's folder."""
    text = "\n".join(part.text for part in parts if part.kind in ("text", "given"))
    names = re.findall(r"""(?<=["'(])(?:\./)?(\w[\w /-]{0,99}\.\w{1,8})(?=["')])""", text)
    return sorted(
        {n for n in names if (beside / n).is_file() and not n.endswith((".ipynb", ".py"))}
    )


def _packages(parts: list[Part]) -> list[str]:
    code = "\n".join(part.text for part in parts if part.kind in ("given", "solution"))
    modules = set(re.findall(r"(?m)^\s*(?:from|import) +(\w+)[\w.]*(?: import| as|,|\s*$)", code))
    modules -= _ALWAYS_THERE | sys.stdlib_module_names
    known = importlib.metadata.packages_distributions() if modules else {}
    return sorted({known.get(module, [module])[0] for module in modules})


class _NotebookWriter:
    def __init__(self, source: Source, tasks: list[Draft]) -> None:
        self.source, self.tasks = source, tasks
        self.cells: list[NotebookCell] = []
        self.names: set[str] = set()  # of the written items
        self.titles: set[str] = set()
        self.after_answer = False

    def add(self, part: Part) -> None:
        tasks = [task for task in self.tasks if task.solution is part]
        code = _MARKER_END.sub("", _MARKER_LINE.sub("", _PROMPT.sub("", part.text))).strip("\n")
        if part.kind == "text":
            self.show("markdown", part.text)
        elif part.kind == "given":
            self.show("code", re.sub(r"(?m)^(import otter|grader = otter\.Notebook).*", "", code))
        elif part.kind == "private":
            self.cell("raw", f"# heldout: private\n{part.text}")
        elif part.kind == "answer":
            self.written(part, part.text)
        elif tasks:
            self.show("code", f"# heldout: solution\n{self.documented(part, code, tasks)}")
            for task in tasks:
                self.cell("code", task.cell)
        elif part.kind == "solution":
            self.note(part, "no test calls a function of this cell, so a person marks it")
            self.written(part, f"```python\n{code}\n```")
            self.cell("code", f"# heldout: private\n{code}")

    def declare(self, packages: list[str], data: list[str]) -> None:
        needs = ", ".join(f"{k}={v}" for k, v in {"packages": packages, "data": data}.items() if v)
        if needs:
            head = "# heldout: tests\nfrom heldout.course import Assignment"
            self.cell("code", f"{head}\n\nASSIGNMENT = Assignment({needs})")

    def cell(self, kind: str, source: str) -> None:
        cell = {"id": f"cell-{len(self.cells) + 1}", "cell_type": kind, "metadata": {}}
        outputs: NotebookCell = {"execution_count": None, "outputs": []} if kind == "code" else {}
        self.cells.append({**cell, "source": source, **outputs})

    def note(self, part: Part, text: str) -> None:
        self.source.notes.append((part.cell, text))

    def show(self, kind: str, source: str) -> None:
        """Add a cell that students get. A heading must end any written answer above it."""
        if self.after_answer and kind == "markdown":
            source = re.sub(r"\A-{3,}\s+", "", source)
        if self.after_answer and not (kind == "markdown" and source.startswith("#")):
            self.cell("markdown", "### Next")
        self.cell(kind, source)
        self.after_answer = False

    def documented(self, part: Part, code: str, tasks: list[Draft]) -> str:
        """A stub is a signature and a docstring, so each task needs one."""
        lines, names = code.split("\n"), [task.function.name for task in tasks]
        for node in reversed(parse(code)):
            if not (isinstance(node, ast.FunctionDef) and node.name in names):
                if not isinstance(node, ast.Expr | ast.Import | ast.ImportFrom):
                    self.note(part, f"students no longer get: {lines[node.lineno - 1][:70]}")
            elif not ast.get_docstring(node):
                first = node.body[0]
                line = lines[first.lineno - 1].encode()
                head, rest = line[: first.col_offset].decode(), line[first.col_offset :].decode()
                indent = "    " if head.strip() else head
                added = [head.rstrip(), f'{indent}"""As described above."""', indent + rest]
                lines[first.lineno - 1 : first.lineno] = filter(None, added)
        if any(_has_given_lines(task.function, part.text) for task in tasks):
            self.note(part, "students get only the signature and docstring, and none of the body")
        return "\n".join(lines)

    def written(self, part: Part, answer: str) -> None:
        name = re.sub(r"\W", "_", part.name) or "answer"
        if not name.isidentifier() or name in self.names:
            name = f"answer_{part.cell}"
        self.names.add(name)
        self.head_prompt(name)
        if not answer.strip():
            self.note(part, f"{name} has no model answer")
        body = re.sub(r"(?m)^## ", "#### ", answer.strip() or "No model answer was given.")
        rubric = f"\n\n### Rubric\n\n{part.hidden}" if part.hidden else ""
        self.cell("markdown", f"{{{{written {name} points={part.points:g}}}}}\n\n{body}{rubric}")
        self.after_answer = True

    def head_prompt(self, name: str) -> None:
        """Give the text above a written answer a heading of its own, if it has none."""
        last = self.cells[-1] if self.cells else {}
        is_prompt = last.get("cell_type") == "markdown" and not self.after_answer
        prompt = re.sub(r"(?s)```.*?```", "", last["source"]) if is_prompt else ""
        titles = [title.strip() for title in re.findall(r"(?m)^#+ +([^:：\n]+)", prompt)]
        if titles and titles[-1] not in self.titles:
            self.titles.add(titles[-1])
        elif is_prompt and not titles:
            if self.cells[-2:-1] and self.cells[-2]["source"] == "### Next":
                self.cells[-2]["source"] = f"### {name}"
            else:
                last["source"] = f"### {name}\n\n{last['source']}"
        else:
            self.cell("markdown", f"### {name}")


def _has_given_lines(function: ast.FunctionDef, code: str) -> bool:
    """Whether the original showed students a part of the function's body."""
    if "# BEGIN PROMPT" in code or not re.search("# ?(BEGIN )?SOLUTION", code):
        return "# BEGIN PROMPT" in code
    hidden = re.compile(r"(?s)# BEGIN SOLUTION.*?# END SOLUTION|[^\n]*# ?SOLUTION[^\n]*")
    lines = hidden.sub(lambda match: "#" + "\n" * match[0].count("\n"), code).split("\n")
    body = function.body[bool(ast.get_docstring(function)) :]
    return any(lines[node.lineno - 1].strip("# \t") for node in body)
