"""Where the files of a course and its assignments are."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from heldout.course.single import NOTEBOOK, derived_with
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
    """The text of a file that an author wrote, or that an assignment's one notebook stands for."""
    derived = derived_with(path)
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
    derived = derived_with(path)
    return path.exists() or bool(derived and path in derived.texts)


def place(path: Path, line: int | None = None) -> str:
    """Where an author will find a source file, or one line of it."""
    derived = derived_with(path)
    if not derived or path not in derived.texts:
        return f"{path}, line {line}" if line else str(path)
    cell, line = derived.modules[path].origin(line) if line else (0, 0)
    return f"{derived.notebook}, cell {cell}, line {line}" if cell else str(derived.notebook)


@dataclass(frozen=True)
class Course:
    root: Path

    @property
    def names(self) -> list[str]:
        with suppress(FileNotFoundError):
            os.listdir(self.root / "assignments")  # which raises if it is closed, unlike `glob`
        patterns = (
            "assignments/*/tasks.py",
            f"assignments/*/{NOTEBOOK}",
            f"assignments/*/{IMPORTED}",
        )
        return sorted({path.parent.name for p in patterns for path in self.root.glob(p)})

    def assignment(self, given: str) -> "Folder":
        """By its name, or by the part before the first underscore, such as "hw3"."""
        names, wanted = self.names, Path(given).name
        matches = [wanted] if wanted in names else [n for n in names if n.split("_")[0] == wanted]
        if len(matches) != 1:
            raise unknown_name_error("assignment", given, names)
        return Folder(self, matches[0])

    def assignments(self, given: list[str] | None = None) -> list["Folder"]:
        """Those named, or all."""
        return [self.assignment(name) for name in given or self.names]

    def files(self) -> list[Path]:
        """All that an author wrote, froze or built."""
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
        return self.root.joinpath(*module.split(".")).with_suffix(".py")


def is_course(root: Path) -> bool:
    in_files = (root / "solutions").is_dir() and any(root.glob("assignments/*/tasks.py"))
    return in_files or any(any(root.glob(f"assignments/*/{n}")) for n in (NOTEBOOK, IMPORTED))


def enclosing_course() -> Path | None:
    """The course whose folder we are standing in, unless that is the bundled one."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if is_course(folder)), None)
    return None if root == find_course().root else root


def find_course(root: Path | None = None) -> Course:
    """The course at `root`, or else the one that came with this copy of heldout."""
    if root is None:
        return Course(BUNDLED if BUNDLED.is_dir() else INSTALLATION.parent.parent)
    if not (root / "assignments").is_dir():
        raise UserError(f"{root} is not a course: it has no assignments folder")
    return Course(root.resolve())


@dataclass(frozen=True)
class Folder:
    """One assignment's files, in one language. Only its words differ between languages."""

    course: Course
    name: str
    language: str = ENGLISH

    @property
    def is_translation(self) -> bool:
        return self.language != ENGLISH

    @property
    def english(self) -> "Folder":
        return replace(self, language=ENGLISH)

    @property
    def translations(self) -> list["Folder"]:
        """Each is a folder that is named by a language's code, and has a notebook.md."""
        codes = sorted({path.parent.name for path in self.path.glob("*/notebook.md")} - {ENGLISH})
        return [replace(self, language=code) for code in codes if LANGUAGE.fullmatch(code)]

    @property
    def languages(self) -> list["Folder"]:
        """English, and then the translations."""
        return [self.english, *self.translations]

    def in_language(self, language: str) -> "Folder":
        known = {folder.language: folder for folder in self.languages}
        if language not in known:
            raise UserError(
                f"{self.name} has no language {language!r}; choose from: {', '.join(known)}"
            )
        return known[language]

    @property
    def prose(self) -> Path:
        """The folder of this language's words."""
        return self.path / self.language if self.is_translation else self.path

    def markdown(self, file: str) -> Path:
        """One of MARKDOWN."""
        if file == "answers.md" and not self.is_translation:
            return self.reference.with_suffix(".md")
        return self.prose / file

    @property
    def messages(self) -> Path:
        """A translation's docstrings, comments, behaviours, mistakes' hints and labels."""
        return self.prose / "messages.po"

    @property
    def catalogue(self) -> Catalogue:
        """The engine's messages, the course's and the assignment's own."""
        if not self.is_translation:
            return Catalogue()
        shared = engine_po_files(self.language, self.course.root)
        return read_catalogue(self.language, *shared, self.messages)

    @property
    def path(self) -> Path:
        return self.course.root / "assignments" / self.name

    @property
    def notebook(self) -> Path:
        """If it exists, it stands for the reference, the answers and the other sources."""
        return self.path / NOTEBOOK

    @property
    def cell_checks(self) -> Path:
        """Stands for the notebook's checks, if it has any."""
        return self.path / CHECKS_FILE

    @property
    def imported(self) -> Path:
        """If it exists, the assignment came from nbgrader or Otter, and has no other source."""
        return self.path / IMPORTED

    @property
    def is_imported(self) -> bool:
        return self.imported.exists()

    def refuse_if_imported(self, done: str) -> None:
        if self.is_imported:
            raise UserError(f"{self.name} was imported, so it can't be {done}")

    @property
    def reference(self) -> Path:
        return self.course.root / "solutions" / f"{self.name}.py"

    @property
    def answers(self) -> Path:
        return self.markdown("answers.md")

    @property
    def tables(self) -> Path:
        return self.path / "tables" / "suite.json"

    @property
    def starter(self) -> Path:
        return self.within(self.course.root / "student_starter")

    def within(self, folder: Path) -> Path:
        """Its place among what is given to students."""
        return folder / self.language / self.name if self.is_translation else folder / self.name

    def sources(self) -> dict[Path, str]:
        """All the code that the tables are frozen from."""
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
        return hashlib.sha256("\0".join(self.sources().values()).encode()).hexdigest()[:16]

    def code_digests(self) -> dict[str, str]:
        """Of each source without its words, by its path in the course."""
        return {
            path.relative_to(self.course.root).as_posix(): wordless_digest(text)
            if path.suffix == ".py"
            else hashlib.sha256(text.encode()).hexdigest()[:16]
            for path, text in self.sources().items()
        }
