"""The Markdown files that an author's notebook stands for: its text, answers and hints."""

import re
from dataclasses import dataclass, field

from heldout.course.single.cells import CHECKED_ROLES, SourceCell
from heldout.course.single.checks import given_cell
from heldout.course.single.code import bound_by, imports_for, statements_in, used_by
from heldout.course.spec import Question, Written

SHOWN_ONLY = " .noeval"  # after a fence's language, it keeps the block from becoming a code cell

_DIRECTIVE = re.compile(r"^[ \t]*\{\{ *(\w+)\b *(.*?) *\}\} *$", re.MULTILINE)
_FENCED = re.compile(r"^(`{3,})(.*)\n(?s:.*?)^\1`* *$", re.MULTILINE)
_HEADING = re.compile(r"^#+ +(.*)", re.MULTILINE)
_OPTION = re.compile(r"^[-*] +\**\(([a-z])\)", re.MULTILINE)
# Students don't get what follows one of these in its cell. Each has the settings that it takes.
_HIDING = {
    "written": ("points",),
    "question": ("points", "prediction", "void"),
    "selfcheck": (),
    "hints": (),
}
_MISPLACED = re.compile(rf"\{{\{{ *({'|'.join(_HIDING)})\b", re.IGNORECASE)
_PLAIN = ("setup", "hand_in", "fold", "end")


@dataclass
class Prose:
    """The text, answers, hints and items that are collected from an author's notebook."""

    parts: list[str] = field(default_factory=list)  # of notebook.md
    answers: dict[str, str] = field(default_factory=dict)
    hints: dict[str, str] = field(default_factory=dict)
    items: list[Question | Written] = field(default_factory=list)

    @property
    def files(self) -> dict[str, str]:
        """Return the text of notebook.md, solution.md and any hints.md, by file name."""
        files = {"notebook.md": "\n\n".join(self.parts), "solution.md": _sections(self.answers)}
        return files | ({"hints.md": _sections(self.hints)} if self.hints else {})

    @property
    def section(self) -> str:
        """Return the text so far from its last heading on, with each code cell cut to "```"."""
        text = _FENCED.sub(lambda m: "" if SHOWN_ONLY in m[2] else "```", "\n\n".join(self.parts))
        return text[max((heading.start() for heading in _HEADING.finditer(text)), default=0) :]


def _sections(bodies: dict[str, str]) -> str:
    """Return Markdown with a "## name" section for each body."""
    return "".join(f"## {name}\n\n{body}\n\n" for name, body in bodies.items())


def markdown_files(cells: list[SourceCell], tasks: dict[str, int]) -> Prose:
    """Collect the students' text, the answers and the hints from an author's cells."""
    prose = Prose()
    for cell in cells:
        before = len(prose.parts)
        if cell.role == "text":
            _add_text(prose, cell)
        elif cell.role == "solution":
            names = [name for name, number in tasks.items() if number == cell.number]
            prose.parts += _code_blocks(_signature_imports(cell, names, cells))
            prose.parts += [f"{{{{task {name}}}}}" for name in names]
        elif cell.role in ("given", "students"):
            prose.parts += _code_blocks(_given_code(cell, cells, tasks))
        elif cell.role in CHECKED_ROLES:
            prose.parts += _code_blocks(given_cell(cell).source)
        last, added = prose.parts[before - 1 : before], prose.parts[before:]
        ends_answer = not added or added[0].startswith(("#", "{{hand_in"))
        if last and last[0].startswith("{{written") and not ends_answer:
            raise cell.error("begin it with a heading, which ends the written answer above it")
    lines = {line.replace(" ", "") for part in prose.parts for line in part.split("\n")}
    if "{{setup}}" not in lines:
        first, second = [*prose.parts, "", ""][:2]
        has_title = not first.startswith(("```", "{{")) and not second.startswith("{{written")
        prose.parts.insert(int(has_title), "{{setup}}")
    if "{{hand_in}}" not in lines:
        prose.parts.append("{{hand_in}}")
    return prose


def _add_text(prose: Prose, cell: SourceCell) -> None:
    """Add a Markdown cell to `prose`: the text that students see, and then its directives."""
    blanked = _FENCED.sub(lambda block: " " * len(block[0]), cell.text)
    hiding = [d for d in _DIRECTIVE.finditer(blanked) if d[1] not in _PLAIN]
    if len(_MISPLACED.findall(blanked)) > len(hiding):
        raise cell.error("a directive such as {{written why points=2}} needs a line of its own")
    shown = cell.text[: hiding[0].start() if hiding else None].strip()
    if shown:
        prose.parts.append(_one_cell(shown))
    for directive, end in zip(hiding, [*(d.start() for d in hiding[1:]), None]):
        if directive[1] not in _HIDING:
            known = ", ".join([*_HIDING, *_PLAIN])
            raise cell.error(f"{directive[0].strip()} is no directive; choose from: {known}")
        _add_item(prose, cell, directive[1], directive[2], cell.text[directive.end() : end].strip())


def _one_cell(text: str) -> str:
    """Return Markdown that stays one cell when it is put in notebook.md.

    There, a fence of Python would start a new cell, and so would two blank lines.
    """
    pieces, at = [], 0
    for block in _FENCED.finditer(text):
        opening = block[1] + block[2]
        shown_only = opening.rstrip() + SHOWN_ONLY * bool(block[2].strip())
        pieces += [_spaced(text[at : block.start()])]
        pieces += [shown_only, block[0][len(opening) :]]
        at = block.end()
    return "".join([*pieces, _spaced(text[at:])])


def _spaced(text: str) -> str:
    """Return `text` with exactly one blank line between paragraphs and before each heading."""
    return re.sub(r"\n\s*\n|\n(?=#+ )", "\n\n", text)


def _add_item(prose: Prose, cell: SourceCell, role: str, words: str, body: str) -> None:
    """Add one directive, such as `{{written why points=2}}`, to `prose`.

    `role` is its first word, `words` the rest, and `body` the answer or hints below it.
    """
    name, *rest = re.sub(r" *= *", "=", words).replace(",", " ").split() or [""]
    settings = {key: value for key, _, value in (word.partition("=") for word in rest)}
    bodies = prose.answers if role in ("written", "question") else prose.hints
    if not name.isidentifier() or name in bodies:
        raise cell.error(f"{{{{{role} ...}}}} needs a name of its own, such as {role}_1")
    for key, value in settings.items():
        pattern = r"\d+(\.\d+)?" if key == "points" else ""
        if key not in _HIDING[role] or not re.fullmatch(pattern, value):
            known = ", ".join(_HIDING[role]).replace("points", "points=2") or "nothing"
            raise cell.error(f"after its name, {{{{{role} {name}}}}} takes {known}")
    if not body:
        raise cell.error(f"put the answer or hints below {{{{{role} {name}}}}}, in the same cell")
    bodies[name] = body
    points = float(settings.get("points", 1))
    if role == "written":
        prose.items.append(Written(name, _title(prose, cell), points))
    elif role == "question":
        letters = "".join(_OPTION.findall(re.split(r"(?m)^\{\{(?:que|self)", prose.section)[-1]))
        if len(letters) < 2:
            raise cell.error(f"list the options of {name} above it, each as '- **(a)** text'")
        void, prediction = "void" in settings, "prediction" in settings
        prose.items.append(Question(name, points, letters, void, prediction))
    if role != "hints":
        prose.parts.append(f"{{{{{role} {name}}}}}")


def _title(prose: Prose, cell: SourceCell) -> str:
    """Return the title for a new written item: the last heading, up to any colon."""
    heading = _HEADING.match(prose.section)
    title = re.split("[:：]", heading[1])[0].strip("# ") if heading else ""
    taken = [item.title for item in prose.items if isinstance(item, Written)]
    if not title or title in taken or re.search(r"(?m)^(```$|\{\{)", prose.section):
        raise cell.error("a written answer needs a heading of its own, with only text below it")
    return title


def _code_blocks(code: str) -> list[str]:
    """Return a list of one fenced Python block, or [] if `code` is blank."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return [f"{fence}python\n{code.strip()}\n{fence}"] if code.strip() else []


def _given_code(cell: SourceCell, cells: list[SourceCell], tasks: dict[str, int]) -> str:
    """Return a cell's code as students get it, with the imports that it needs added.

    Imports of heldout are removed, since students don't have it. They import what the author's lab
    cells define.
    """
    given = [s for s in statements_in(cells, "given") if not s.imports_heldout]
    wanted = used_by(cell.statements) - bound_by(given) - tasks.keys()
    from_lab = wanted & bound_by(s for s in statements_in(cells, "lab") if not s.is_import)
    imports = [s for s in imports_for(wanted, cells) if not s.imports_heldout]
    hidden = bound_by(s for other in cells for s in other.statements)
    for name in sorted(wanted & hidden - from_lab - bound_by(imports)):
        raise cell.error(
            f"students get this cell, but not {name}, which it uses. Does it lack a first line "
            "such as '# heldout: tests' or '# heldout: private'?"
        )
    code = cell.text
    for statement in cell.statements:
        if statement.imports_heldout:
            code = code.replace(f"{statement.text}\n", "").replace(statement.text, "")
    head = [*(s.text for s in imports), *(f"from lab import {n}" for n in sorted(from_lab))]
    return "\n".join([*head, code])


def _signature_imports(cell: SourceCell, names: list[str], cells: list[SourceCell]) -> str:
    """Return the imports that the stubs' signatures need, and that no given cell makes."""
    stubs = [s for s in cell.statements if s.binds & set(names)]
    wanted = {name for statement in stubs for name in statement.signature_uses}
    wanted -= {"np", "math", *bound_by(statements_in(cells, "given"))}
    return "\n".join(statement.text for statement in imports_for(wanted, cells))
