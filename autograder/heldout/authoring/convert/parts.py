"""An nbgrader or Otter Assign source notebook as a list of parts, which both formats share."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from heldout.course.single.cells import StoredCell
from heldout.errors import UserError

Kind = Literal["text", "given", "private", "solution", "test", "answer"]

_SOLUTION = re.compile(r"(?i)(BEGIN SOLUTION|# ?SOLUTION( NO PROMPT)? *$|BEGIN HIDDEN)", re.M)
_OTTER_BLOCK = re.compile(r"(?i)#\s+(?:(begin|end)\s+(\w+)|assignment\s+config)")
_TEST_CONFIG = re.compile(
    r"(?is)\A[^\n]*BEGIN\s*TEST\s*CONFIG(.*?)\n[^\n]*END\s*TEST\s*CONFIG[^\n]*"
)


@dataclass
class Part:
    kind: Kind  # an "answer" is Markdown that a person marks
    cell: int  # from 1
    text: str
    name: str = ""
    points: float = 0
    hidden: str = ""  # of a test, the code that students don't see; of an answer, the rubric


@dataclass
class Source:
    parts: list[Part] = field(default_factory=list)
    notes: list[tuple[int, str]] = field(default_factory=list)  # a cell, and what was lost of it


def read_parts(cells: list[StoredCell]) -> Source:
    source = Source()
    if any(_otter_block(cell) for cell in cells):
        _Otter(source).read(cells)
    elif any("nbgrader" in cell.metadata for cell in cells):
        for number, cell in enumerate(cells, 1):
            source.parts += _nbgrader(number, cell)
    else:
        raise UserError(
            "it has neither nbgrader's cell metadata nor the '# BEGIN QUESTION' cells of Otter "
            "Assign 4 and later; name the instructor's source notebook"
        )
    source.parts = [
        part for part in source.parts if part.text.strip() or part.points or part.hidden
    ]
    return source


def _plain(number: int, cell: StoredCell) -> Part:
    """A cell with no role. One that marks a solution all the same is kept from students."""
    if cell.cell_type == "raw" or _SOLUTION.search(cell.text):
        return Part("solution" if cell.cell_type == "code" else "private", number, cell.text)
    return Part("given" if cell.cell_type == "code" else "text", number, cell.text)


def _region(text: str, name: str) -> tuple[str, str]:
    """What lies outside and inside the lines BEGIN and END `name`."""
    pattern = re.compile(rf"(?ms)^[^\n]*BEGIN {name}[^\n]*\n?(.*?)(?:^[^\n]*END {name}[^\n]*$|\Z)")
    return pattern.sub("", text).strip("\n"), "\n".join(pattern.findall(text)).strip("\n")


def _points(value: object, cell: int) -> float:
    try:
        return float(str(value or 0))
    except ValueError:
        raise UserError(f"cell {cell} has {value!r} for its points") from None


def _nbgrader(number: int, cell: StoredCell) -> Iterator[Part]:
    declared = cell.metadata.get("nbgrader")
    declared = declared if isinstance(declared, dict) else {}
    name, points = str(declared.get("grade_id", "")), _points(declared.get("points"), number)
    text, scheme = _region(cell.text, "MARK SCHEME")
    if declared.get("task"):
        yield Part("text", number, text)
        yield Part("answer", number, "", name, points, scheme)
    elif declared.get("solution") and cell.cell_type == "markdown":
        prompt, answer = _region(text, "SOLUTION")
        yield Part("text", number, prompt if answer else "")
        yield Part("answer", number, answer or prompt, name, points, scheme)
    elif declared.get("solution"):
        yield Part("solution", number, text, name, points if declared.get("grade") else 0)
    elif declared.get("grade"):
        public, hidden = _region(text, "HIDDEN TESTS")
        yield Part("test", number, public, name, points, hidden)
    else:
        yield _plain(number, StoredCell(cell.cell_type, text))


def _otter_block(cell: StoredCell) -> tuple[str, str, str] | None:
    """Of a cell that opens or closes a block: "begin" or "end", the block, and its settings."""
    fenced = re.fullmatch(r"(?s)```otter\n(.*)```", cell.text)
    head, _, settings = (fenced[1] if fenced else cell.text).partition("\n")
    match = _OTTER_BLOCK.match(head) if fenced or cell.cell_type == "raw" else None
    return ((match[1] or "").lower(), (match[2] or "").lower(), settings) if match else None


def _settings(text: str, cell: int) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError:
        settings = None
    if not isinstance(settings, dict):
        raise UserError(f"the settings in cell {cell} are not YAML of the form 'name: value'")
    return settings


class _Otter:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.question: dict[str, Any] = {}
        self.block = ""
        self.start = 0  # the question's first part
        self.unpriced: list[Part] = []  # its tests that state no points

    def read(self, cells: list[StoredCell]) -> None:
        for number, cell in enumerate(cells, 1):
            match _otter_block(cell):
                case ("begin", "question", settings):
                    self.question = _settings(settings, number)
                    self.start, self.unpriced = len(self.source.parts), []
                case ("end", "question", _):
                    self.share_points(number)
                case ("", _, settings):
                    names = ", ".join(map(str, _settings(settings, number)))
                    self.source.notes.append((number, f"Otter's settings are left out: {names}"))
                case (edge, block, _):
                    self.block = block if edge == "begin" else ""
                case None if self.block == "prompt" and self.continues_text(cell):
                    self.source.parts[-1].text += f"\n\n{cell.text}"
                case None:
                    self.source.parts.append(self.part(number, cell))

    def continues_text(self, cell: StoredCell) -> bool:
        kinds = [part.kind for part in (*self.source.parts[-1:], _plain(0, cell))]
        return kinds == ["text", "text"]

    def part(self, number: int, cell: StoredCell) -> Part:
        name, is_code = str(self.question.get("name", "")), cell.cell_type == "code"
        if re.match(r"(?i)#+\s*ignore\b", cell.text) or (self.block == "tests" and not is_code):
            return Part("private", number, cell.text)
        if self.block == "solution":
            return Part("solution" if is_code else "answer", number, cell.text, name)
        if self.block != "tests":
            return _plain(number, cell)
        config = _TEST_CONFIG.match(cell.text)
        settings = _settings(config[1], number) if config else {}
        code = cell.text[config.end() if config else 0 :]
        code = re.sub(r"(?im)^.*#\s*IGNORE *$", "", code)
        hidden = settings.get("hidden") or re.match(r"(?i)\s*#.*\bhidden\b", cell.text)
        points = _points(settings.get("points"), number)
        part = Part("test", number, "" if hidden else code, name, points, code if hidden else "")
        if settings.get("points") is None:
            self.unpriced.append(part)
        return part

    def share_points(self, cell: int) -> None:
        """As Otter does: tests that state none share the rest, and a question is worth 1."""
        parts = self.source.parts[self.start :]
        tests = [part for part in parts if part.kind == "test"]
        given, stated = self.question.get("points"), sum(test.points for test in tests)
        if isinstance(given, list):
            total = sum(_points(each, cell) for each in given)
        elif isinstance(given, dict):
            total = _points(given.get("each", 1), cell) * len(tests)
        else:
            total = (stated or 1) if given is None else _points(given, cell)
        takers = self.unpriced or [p for p in parts if p.kind in ("solution", "answer")][:1]
        if not takers and self.question.get("manual"):
            takers = [Part("answer", cell, "", str(self.question.get("name", "")))]
            self.source.parts += takers
        for part in takers:
            part.points += max(total - stated, 0) / len(takers)
        self.question = {}
