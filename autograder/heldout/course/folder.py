"""Where the files of a course and its assignments are."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from heldout.course.single import NOTEBOOK, derived_files_for
from heldout.course.single.checks import CHECKS_FILE
from heldout.course.wordless import wordless_digest
from heldout.errors import UserError, unknown_name_error
from heldout.files import make_private
from heldout.locales import ENGLISH, engine_po_files, read_catalogue
from heldout.messages import Catalogue

PACKAGE = Path(__file__).resolve().parent.parent
# A built environment's copy of the package has no course, and is told where the original is.
INSTALLATION_VARIABLE = "HELDOUT_INSTALLATION"
INSTALLATION = Path(os.environ.get(INSTALLATION_VARIABLE) or PACKAGE)
BUNDLED = INSTALLATION / "bundled"  # present in a wheel, not in a checkout

IMPORTED = "imported.json"
PARTS = ("assignments", "solutions", "student_starter")
LANGUAGE = re.compile(r"[a-z]{2,3}(_[A-Z0-9][A-Za-z0-9]+)*")
MARKDOWN = ("notebook.md", "hints.md", "answers.md")  # the files that a translation has whole

_OPTIONAL = ("lab.py", "mistakes.py", "alternatives.py", "hints.md")  # read as empty if absent
_COURSE_IMPORT = re.compile(r"^from ((?:solutions|assignments)[\w.]*) import", re.MULTILINE)


def read_source(path: Path) -> str:
    """Return the text of an author's file, from disk or derived from their source.ipynb.

    An optional file that is absent reads as "". Any other raises UserError.
    """
    derived = derived_files_for(path)
    if derived and path in derived.texts:
        if path.exists():
            raise UserError(f"{derived.notebook} has cells in place of {path}; keep one of the two")
        return derived.texts[path]
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        if path.name in _OPTIONAL and "assignments" in path.parts[-4:-2]:
            return ""
        raise UserError(f"{path} is missing") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8; save it as UTF-8") from None


def has_source(path: Path) -> bool:
    """Return whether the file is on disk, or is derived from the assignment's source.ipynb."""
    derived = derived_files_for(path)
    return path.exists() or bool(derived and path in derived.texts)


def place(path: Path, line: int | None = None) -> str:
    """Return where an author finds a source file or a line of it, as text for a message.

    For a file that is derived from a notebook, that is the notebook and its cell.
    """
    derived = derived_files_for(path)
    if not derived or path not in derived.texts:
        return f"{path}, line {line}" if line else str(path)
    cell, line = derived.modules[path].origin(line) if line else (0, 0)
    return f"{derived.notebook}, cell {cell}, line {line}" if cell else str(derived.notebook)


@dataclass(frozen=True)
class Course:
    """A course's root folder, which holds its assignments, solutions and starters."""

    root: Path

    @property
    def names(self) -> list[str]:
        """Return the names of the course's assignments, sorted."""
        with suppress(FileNotFoundError):
            os.listdir(self.root / "assignments")  # which raises if it is closed, unlike `glob`
        patterns = (
            "assignments/*/tasks.py",
            f"assignments/*/{NOTEBOOK}",
            f"assignments/*/{IMPORTED}",
        )
        return sorted({path.parent.name for p in patterns for path in self.root.glob(p)})

    def assignment(self, given: str) -> "AssignmentFolder":
        """Return the assignment with this name, or this part before the first "_", as "hw3"."""
        names, wanted = self.names, Path(given).name
        matches = [wanted] if wanted in names else [n for n in names if n.split("_")[0] == wanted]
        if len(matches) != 1:
            raise unknown_name_error("assignment", given, names)
        return AssignmentFolder(self, matches[0])

    def assignments(self, given: list[str] | None = None) -> list["AssignmentFolder"]:
        """Return the named assignments, or all of them if none is named."""
        return [self.assignment(name) for name in given or self.names]

    def files(self) -> list[Path]:
        """Return every file that an author wrote, froze or built, except hidden files."""
        found = (p for part in (*PARTS, "locales") for p in (self.root / part).rglob("*"))
        return sorted(
            path
            for path in found
            if path.is_file()
            and not any(
                p.startswith((".", "__pycache__")) for p in path.relative_to(self.root).parts
            )
        )

    def close_answers(self) -> None:
        """Keep other users of the machine out of the folders that hold answers and hidden cases."""
        for part in ("assignments", "solutions") if self != find_course() else ():
            if (self.root / part).exists():
                make_private(self.root / part)

    def module_path(self, module: str) -> Path:
        """Return the file of a dotted module name, such as "solutions.hw3"."""
        return self.root.joinpath(*module.split(".")).with_suffix(".py")


def is_course(root: Path) -> bool:
    """Return whether `root` holds at least one assignment, in any of the three forms."""
    in_files = (root / "solutions").is_dir() and any(root.glob("assignments/*/tasks.py"))
    return in_files or any(any(root.glob(f"assignments/*/{n}")) for n in (NOTEBOOK, IMPORTED))


def enclosing_course() -> Path | None:
    """Return the root of the course around the working directory, unless it is the bundled one."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if is_course(folder)), None)
    return None if root == find_course().root else root


def find_course(root: Path | None = None) -> Course:
    """Return the course at `root`, or else the one that came with this copy of heldout."""
    if root is None:
        return Course(BUNDLED if BUNDLED.is_dir() else INSTALLATION.parent.parent)
    if not (root / "assignments").is_dir():
        raise UserError(f"{root} is not a course: it has no assignments folder")
    return Course(root.resolve())


@dataclass(frozen=True)
class AssignmentFolder:
    """One assignment's files, in one language. Only its words differ between languages."""

    course: Course
    name: str
    language: str = ENGLISH

    @property
    def is_translation(self) -> bool:
        return self.language != ENGLISH

    @property
    def english(self) -> "AssignmentFolder":
        """Return the same assignment in English."""
        return replace(self, language=ENGLISH)

    @property
    def translations(self) -> list["AssignmentFolder"]:
        """Return the assignment in each language that has a subfolder with a notebook.md."""
        codes = sorted({path.parent.name for path in self.path.glob("*/notebook.md")} - {ENGLISH})
        return [replace(self, language=code) for code in codes if LANGUAGE.fullmatch(code)]

    @property
    def languages(self) -> list["AssignmentFolder"]:
        """Return the assignment in English, and then in each translation."""
        return [self.english, *self.translations]

    def in_language(self, language: str) -> "AssignmentFolder":
        """Return the same assignment in `language`. Raise UserError if it has no such version."""
        known = {folder.language: folder for folder in self.languages}
        if language not in known:
            raise UserError(
                f"{self.name} has no language {language!r}; choose from: {', '.join(known)}"
            )
        return known[language]

    @property
    def prose(self) -> Path:
        """Return the folder that holds this language's text."""
        return self.path / self.language if self.is_translation else self.path

    def markdown(self, file: str) -> Path:
        """Return the path of this language's version of `file`, which is one of MARKDOWN."""
        if file == "answers.md" and not self.is_translation:
            return self.reference.with_suffix(".md")
        return self.prose / file

    @property
    def messages(self) -> Path:
        """Return the path of a translation's messages.po.

        It translates docstrings, comments, behaviours, mistakes' hints and labels.
        """
        return self.prose / "messages.po"

    @property
    def catalogue(self) -> Catalogue:
        """Return this language's catalogue of the engine's, course's and assignment's messages."""
        if not self.is_translation:
            return Catalogue()
        shared = engine_po_files(self.language, self.course.root)
        return read_catalogue(self.language, *shared, self.messages)

    @property
    def path(self) -> Path:
        return self.course.root / "assignments" / self.name

    @property
    def notebook(self) -> Path:
        """Return the path of source.ipynb. If it exists, the other sources are derived from it."""
        return self.path / NOTEBOOK

    @property
    def cell_checks(self) -> Path:
        """Return the path under which `read_source` serves the check cells of source.ipynb."""
        return self.path / CHECKS_FILE

    @property
    def imported(self) -> Path:
        """Return the path of imported.json.

        If it exists, the assignment came from nbgrader or Otter, and has no other source.
        """
        return self.path / IMPORTED

    @property
    def is_imported(self) -> bool:
        return self.imported.exists()

    def refuse_if_imported(self, done: str) -> None:
        """Raise UserError if the assignment was imported. `done` is what it can't be."""
        if self.is_imported:
            raise UserError(f"{self.name} was imported, so it can't be {done}")

    @property
    def reference(self) -> Path:
        """Return the path of the reference solution."""
        return self.course.root / "solutions" / f"{self.name}.py"

    @property
    def answers(self) -> Path:
        """Return the path of this language's answer key, model answers and rubrics."""
        return self.markdown("answers.md")

    @property
    def tables(self) -> Path:
        """Return the path of the frozen cases."""
        return self.path / "tables" / "suite.json"

    @property
    def starter(self) -> Path:
        """Return the folder of this language's built starter."""
        return self.within(self.course.root / "student_starter")

    def within(self, folder: Path) -> Path:
        """Return this assignment's subfolder of `folder`, under its language if translated."""
        return folder / self.language / self.name if self.is_translation else folder / self.name

    def sources(self) -> dict[Path, str]:
        """Return the text of every file that the tables are frozen from, by its path."""
        if self.is_imported:
            return {self.imported: read_source(self.imported)}
        pending = [self.reference, *(self.path / f"{m}.py" for m in ("tasks", "lab", "mistakes"))]
        pending += filter(has_source, [self.cell_checks])
        texts: dict[Path, str] = {}
        while pending:
            path = pending.pop()
            if path not in texts:
                texts[path] = read_source(path)
                pending += map(self.course.module_path, _COURSE_IMPORT.findall(texts[path]))
        return texts

    def sources_digest(self) -> str:
        """Return one digest of all the sources, which any edit changes."""
        return hashlib.sha256("\0".join(self.sources().values()).encode()).hexdigest()[:16]

    def code_digests(self) -> dict[str, str]:
        """Return a digest of each source that ignores its wording, by its path in the course."""
        return {
            path.relative_to(self.course.root).as_posix(): wordless_digest(text)
            if path.suffix == ".py"
            else hashlib.sha256(text.encode()).hexdigest()[:16]
            for path, text in self.sources().items()
        }
