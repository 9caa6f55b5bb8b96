"""Finding a submission's written answers, as cells to show a marker and as text to store."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from urllib.parse import unquote

import msgspec

from heldout.course.needs import data_digest
from heldout.errors import Unreadable
from heldout.kit.answers import (
    Passage,
    Starter,
    has_content,
    is_answered,
    normalised_title,
    paragraph_digests,
    passages_under,
    split_cells,
)
from heldout.kit.layout import passages_of
from heldout.messages import say
from heldout.notebook.model import Cell, Media, OtherFile
from heldout.notebook.program import parse_program
from heldout.notebook.scripts import comments_as_prose
from heldout.notebook.work import RECEIPTS

# This limits only the copy that is stored with a grade. Pages show the submission itself.
MAX_STORED_LENGTH = 20_000
# At most this many characters of other notebooks and scripts are searched for answers.
# A file that does not fit is shown whole.
MAX_SPLIT_LENGTH = 1_000_000

ELSEWHERE = say("*Nothing was found under this prompt. This is the student's other text.*")
_ONLY_CODE = say("*Only code was found under this prompt. This is the student's other text.*")
OTHER_FILES = say("*Other files were handed in too. They may hold all or part of this answer.*")
_COMMENT = re.compile(r"^#.*(?:\n#.*)*|^('''|\"\"\")(?s:.*?)(?:\1|\Z)", re.MULTILINE)
_DISPLAYED = ("image/", "text/markdown", "text/latex")
# A learning platform may put ids before a file's name, and it or a browser a number after it.
_SUPPORT_FILE = re.compile(
    r"(?:^|/|\d_|_file_| - )(?:(?:kit|lab)(?:-\d+| ?\(\d+\))?\.py|checks(?:-\d+| ?\(\d+\))?\.json)$"
)
_TEX_COMMAND = re.compile(r"\\(?:\w{3,7}command|def\b|DeclareMathOperator).*")
_CUT = "\n\n[Cut short: see the submission for the rest.]"


class WrittenAnswer(msgspec.Struct):
    """The stored form of a student's answer to one written item."""

    name: str
    text: str  # Markdown, without its pictures; empty if nothing handed in could be it
    digest: str  # differs whenever a marker would see something else


class SplitNotebook:
    """A student's notebook, with their own text told apart from the starter's.

    `files` were handed in beside it. Their answers count as much as its own.
    """

    def __init__(
        self, cells: Sequence[Cell], starter: Starter, files: Sequence[OtherFile] = ()
    ) -> None:
        if len(cells) == 1 and cells[0].kind == "code" and not cells[0].outputs:
            cells = comments_as_prose(cells[0].source)
        self.cells, self._starter = cells, starter
        self.passages = (
            passages_of(cells, starter.landmarks)
            if starter.landmarks
            else split_cells([(cell.kind, cell.source) for cell in cells], starter)
        )
        own = {file.data: file for file in files if _is_students_own(file, starter)}.values()
        self._notebooks = {
            file: SplitNotebook(file.cells, starter) for file in _files_to_split(own)
        }
        self._documents = [file for file in own if file not in self._notebooks]
        # Any of these may define a TeX command that an answer uses.
        self.all_cells = [*(c for other in self._notebooks.values() for c in other.cells), *cells]

    def cell(self, passage: Passage) -> Cell:
        """Return the passage as a cell, with the pictures and outputs of the one it is in."""
        cell = self.cells[passage.cell]
        return cell if cell.source == passage.text else replace(cell, source=passage.text)

    def answer(self, name: str) -> list[Cell]:
        """Return the cells that a marker is shown for the written item `name`.

        The list is empty only if no file could hold the answer.
        """
        versions = list(self.versions(name).values())
        cells = versions[0] if len(versions) == 1 else list(_numbered(versions))
        if not self._is_answered(name) and (other := self._fallback_passages(name)):
            cells += [Cell("markdown", _ONLY_CODE if cells else ELSEWHERE), *map(self.cell, other)]
        return cells + [Cell("markdown", OTHER_FILES)] * bool(self.files_beside(name))

    def versions(self, name: str) -> dict[OtherFile | None, list[Cell]]:
        """Return each different answer under the item's prompt, keyed by the file that has it.

        The key for this notebook itself is None.
        """
        found: dict[object, tuple[OtherFile | None, list[Cell]]] = {}
        for file, notebook in [(None, self), *self._notebooks.items()]:
            if cells := notebook._cells_under(name):
                found.setdefault(_contents(cells), (file, cells))
        return dict(found.values())

    def text_beside(self, name: str) -> list[Cell]:
        """Return this notebook's `other_text` as cells, unless `answer` already includes it."""
        return list(map(self.cell, self.other_text(name))) if self._is_answered(name) else []

    def files_beside(self, name: str = "") -> dict[OtherFile, list[Cell]]:
        """Return the other handed-in files that could hold an answer outside any prompt.

        A notebook or script maps to the cells that could hold it. Any other file maps to [], and is
        meant as a whole.
        """
        beside: dict[OtherFile, list[Cell]] = {file: [] for file in self._documents}
        is_missing = bool(name) and not self._is_answered(name)
        for file, notebook in self._notebooks.items():
            other = notebook._fallback_passages(name) if is_missing else notebook.other_text(name)
            # Only the comments of code count, so fixing a helper does not make a mark outdated.
            cells = (notebook.cell(notebook._without_code(passage)) for passage in other)
            if new := [cell for cell in cells if not _contents([cell]) <= self._own_contents]:
                beside[file] = new
        return beside

    def other_text(self, name: str = "") -> list[Passage]:
        """Return the student's words and pictures that are under no prompt.

        With them comes whatever follows a line that opens with the title of the item `name`, in
        another answer or in a task's comments. If its prompt is gone, all those comments do.
        """
        found, title, cited_in = [], _title_pattern(name, self._starter), None
        has_prompt = not name or bool(passages_under(self.passages, name))
        for passage in filter(has_content, self.passages):
            if name and name in (passage.answer, passage.also):
                continue
            if passage.graded:
                comments = passage._replace(text="\n\n".join(_comments(passage.text)))
                if title.search(comments.text) or (comments.text and not has_prompt):
                    found.append(comments)
            elif passage.answer == cited_in or (
                not passage.answer and self._without_code(passage).text
            ):
                found.append(passage)
            elif mention := title.search(passage.text):
                cited_in = passage.answer or None
                found.append(passage._replace(text=passage.text[mention.start() :]))
        return found

    def _cells_under(self, name: str) -> list[Cell]:
        """Return the student's cells under an item's prompt, or [] if they have no content."""
        under = passages_under(self.passages, name)
        # Code that is copied from the starter is there for its output.
        cells = [self.cell(p) for p in under if p.own or self.cells[p.cell].outputs]
        return cells if any(map(has_content, under)) else []

    def _is_answered(self, name: str) -> bool:
        """Return whether this notebook, or one beside it, has an answer under the prompt."""
        notebooks = [self, *self._notebooks.values()]
        return any(is_answered(passages_under(each.passages, name)) for each in notebooks)

    def _fallback_passages(self, name: str) -> list[Passage]:
        """Return the text of this notebook that is shown in place of a missing answer."""
        other = self.other_text(name)
        if passages_under(self.passages, name):
            return other
        # With its prompt and label gone, it may have run into another answer.
        own = [p for p in self.passages if has_content(p) and not p.graded]
        return own + [p for p in other if p.graded]

    def _without_code(self, passage: Passage) -> Passage:
        """Return the passage, cut down to its comments if it is code that shows nothing else."""
        cell = self.cell(passage)
        if cell.kind != "code" or _shows_more_than_code(cell):
            return passage
        return passage._replace(text="\n\n".join(_comments(passage.text)))

    @cached_property
    def _own_contents(self) -> frozenset[object]:
        """Return this notebook's paragraphs and pictures, so that a copy of it adds nothing."""
        words = [self.cell(self._without_code(p)) for p in self.other_text()]
        return _contents([*map(self.cell, self.passages), *words])


def _is_students_own(file: OtherFile, starter: Starter) -> bool:
    """Return whether the file holds something, and is not the starter's or a platform's."""
    if _SUPPORT_FILE.search(file.name) or file.name.endswith(RECEIPTS):
        return False
    if file.data is None:
        return True
    return bool(file.data.strip()) and data_digest(file.data) not in starter.data_files


def _files_to_split(files: Iterable[OtherFile]) -> Iterator[OtherFile]:
    """Yield the notebooks, and then the scripts, that fit within the limit on their length."""
    room = MAX_SPLIT_LENGTH
    for file in sorted(files, key=lambda file: file.name.lower().endswith(".py")):
        length = sum(len(cell.source) for cell in file.cells)
        if file.cells and length <= room:
            room -= length
            yield file


def _title_pattern(name: str, starter: Starter) -> re.Pattern[str]:
    """Return a pattern for a line that opens with an item's title, however it is punctuated."""
    titles = {title for item, title, *_ in (*starter.titles, *starter.frames) if item == name}
    gap = r"(?:[^\w\n]|_){0,8}"
    spellings = "|".join(gap.join(normalised_title(title)) for title in sorted(titles))
    return re.compile(rf"^{gap}(?:{spellings or '(?!)'})(?![a-z0-9])", re.IGNORECASE | re.MULTILINE)


def _comments(code: str) -> list[str]:
    """Return the comments and strings that start at the left margin."""
    return [comment[0] for comment in _COMMENT.finditer(code)]


def _shows_more_than_code(cell: Cell) -> bool:
    """Return whether a code cell displays a picture or Markdown, or has prose typed into it."""
    displays = any(output.mime.startswith(_DISPLAYED) for output in cell.outputs)
    return (displays and "kit." not in cell.source) or not _is_python(cell.source)


@lru_cache(maxsize=1024)
def _is_python(source: str) -> bool:
    """Return whether `source` parses as a code cell with no syntax error."""
    try:
        return not parse_program([Cell("code", source)]).problems
    except Unreadable:  # it is over a limit on code
        return False


def _media(cell: Cell) -> list[Media]:
    """Return the pictures and outputs that the cell shows."""
    mentions = cell.source + unquote(cell.source) if cell.attachments else ""
    return [*(a for a in cell.attachments[:1000] if a.name in mentions), *cell.outputs]


def _contents(cells: Sequence[Cell]) -> frozenset[object]:
    """Return the paragraphs and pictures of these cells, which an export leaves as they are."""
    media = (media.data for cell in cells for media in _media(cell))
    return frozenset([*paragraph_digests(cell.source for cell in cells), *media])


def _numbered(versions: list[list[Cell]]) -> Iterator[Cell]:
    """Yield the cells of each version of an answer, after a heading that numbers it."""
    for number, cells in enumerate(versions, 1):
        heading = say(
            "#### Version {number} of {total}, as the files differ",
            number=number,
            total=len(versions),
        )
        yield from (Cell("markdown", heading), *cells)


def find_written(
    cells: Sequence[Cell], starter: Starter, files: Sequence[OtherFile] = ()
) -> list[WrittenAnswer]:
    """Return the answer to each of the starter's written items, from a notebook and its files."""
    notebook = SplitNotebook(cells, starter, files)
    prose = "\n".join(cell.source for cell in notebook.all_cells if cell.kind == "markdown")
    commands = "\n".join(_TEX_COMMAND.findall(prose))
    answers = []
    for name, _ in starter.titles:
        answer = _stored_answer(name, notebook.answer(name), commands)
        # Neither the files' names nor their order count, since platforms change both.
        beside = sorted(
            _stored_answer(name, shown, commands).digest if shown else data_digest(file.data or b"")
            for file, shown in notebook.files_beside(name).items()
        )
        if beside:
            answer.digest = hashlib.sha256(repr([answer.digest, *beside]).encode()).hexdigest()[:16]
        answers.append(answer)
    return answers


def _stored_answer(name: str, cells: list[Cell], commands: str) -> WrittenAnswer:
    """Return an answer's cells as Markdown of limited length, with a digest of all they show.

    `commands` are the notebook's TeX definitions. They are in the digest because they change what
    its formulas show.
    """
    text = "\n\n".join(map(_as_markdown, cells))
    digest = hashlib.sha256((text + commands if "\\" in text else text).encode())
    for media in (media for cell in cells for media in _media(cell)):
        digest.update(f"\0{media.mime}\0{media.data}".encode())
    if len(text) > MAX_STORED_LENGTH:
        text = text[:MAX_STORED_LENGTH] + _CUT
    return WrittenAnswer(name, text, digest.hexdigest()[:16])


def _as_markdown(cell: Cell) -> str:
    """Return a cell as Markdown, with any code and its printed output in fenced blocks."""
    if cell.kind == "markdown":
        return cell.source.strip()
    printed = "".join(output.data for output in cell.outputs if output.mime == "text/plain")
    code = _fenced(cell.source, "python" if cell.kind == "code" else "")
    return f"{code}\n\n{_fenced(printed, '')}" if printed.strip() else code


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip()}\n{fence}"
