"""A submission's written answers, as the cells that a marker is shown and as stored text."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

import msgspec

from heldout.kit.answers import Passage, Starter, is_answered, split_cells
from heldout.messages import say
from heldout.notebook.model import Cell
from heldout.notebook.scripts import comments_as_prose

# Of the copy that is stored with a grade. Pages show the answer from the submission itself.
MAX_STORED_LENGTH = 20_000

ELSEWHERE = say("*Nothing was found under this prompt. This is the student's other text.*")
_COMMENT = re.compile("^(#|'''|\"\"\")", re.MULTILINE)
_TEX_COMMAND = re.compile(r"\\(?:\w{3,7}command|def\b|DeclareMathOperator).*")
_CUT = "\n\n[Cut short: see the submission for the rest.]"


class WrittenAnswer(msgspec.Struct):
    name: str
    text: str  # Markdown, without its pictures; empty if the student wrote nothing
    digest: str  # differs whenever a marker would see something else


class SplitNotebook:
    """A student's notebook, with their own text told apart from the starter's."""

    def __init__(self, cells: Sequence[Cell], starter: Starter) -> None:
        if len(cells) == 1 and cells[0].kind == "code" and not cells[0].outputs:
            cells = comments_as_prose(cells[0].source)
        self.cells = cells
        self.passages = split_cells([(cell.kind, cell.source) for cell in cells], starter)

    def cell(self, passage: Passage) -> Cell:
        """The passage, with the pictures and outputs of the cell that it is in."""
        cell = self.cells[passage.cell]
        return cell if cell.source == passage.text else replace(cell, source=passage.text)

    def other_text(self) -> list[Passage]:
        """The student's prose that is under no prompt, even if it is typed in a code cell."""
        loose = [p for p in self.passages if p.own and not p.answer and not p.graded]
        return [p for p in loose if p.kind != "code" or _COMMENT.search(p.text)]

    def answer(self, name: str) -> list[Cell]:
        """What to show a marker. Empty only if there is nothing of the student's."""
        under = [p for p in self.passages if p.answer == name]
        if is_answered(under, name):
            # Code that is copied from the starter is there for its output.
            return [self.cell(p) for p in under if p.own or self.cells[p.cell].outputs]
        # With its prompt and label gone, it may have run into another answer.
        other = self.other_text() if under else [p for p in self.passages if p.own and not p.graded]
        return [Cell("markdown", ELSEWHERE), *map(self.cell, other)] if other else []


def find_written(cells: Sequence[Cell], starter: Starter) -> list[WrittenAnswer]:
    notebook = SplitNotebook(cells, starter)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.kind == "markdown")
    commands = "\n".join(_TEX_COMMAND.findall(prose))
    return [_stored(name, notebook.answer(name), commands) for name, _ in starter.titles]


def _stored(name: str, cells: list[Cell], commands: str) -> WrittenAnswer:
    """`commands` are defined anywhere in the notebook, and change what its formulas show."""
    text = "\n\n".join(map(_as_markdown, cells))
    digest = hashlib.sha256((text + commands if "\\" in text else text).encode())
    for cell in cells:
        mentions = cell.source + unquote(cell.source) if cell.attachments else ""
        for media in (*(a for a in cell.attachments[:1000] if a.name in mentions), *cell.outputs):
            digest.update(f"\0{media.mime}\0{media.data}".encode())
    if len(text) > MAX_STORED_LENGTH:
        text = text[:MAX_STORED_LENGTH] + _CUT
    return WrittenAnswer(name, text, digest.hexdigest()[:16])


def _as_markdown(cell: Cell) -> str:
    if cell.kind == "markdown":
        return cell.source.strip()
    printed = "".join(output.data for output in cell.outputs if output.mime == "text/plain")
    code = _fenced(cell.source, "python" if cell.kind == "code" else "")
    return f"{code}\n\n{_fenced(printed, '')}" if printed.strip() else code


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip()}\n{fence}"
