"""Running an author's Python files, without touching `sys.path` or `sys.modules`."""

import builtins
import linecache
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from heldout.course.folder import AssignmentFolder, place, read_source
from heldout.course.spec import Assignment, Variant
from heldout.errors import UserError


class AuthorModules:
    """An assignment's loaded Python modules. Two courses in one process never share a module."""

    def __init__(self, folder: AssignmentFolder) -> None:
        self.folder = folder
        self._loaded: dict[str, ModuleType] = {}

    @cached_property
    def spec(self) -> Assignment:
        """Return the `ASSIGNMENT` that tasks.py declares."""
        spec = self._names_in("tasks").get("ASSIGNMENT")
        if not isinstance(spec, Assignment):
            raise UserError(
                f"{self.folder.path / 'tasks.py'} must set ASSIGNMENT = Assignment(...)"
            )
        return spec

    @property
    def reference(self) -> dict[str, Any]:
        """Return the names that the reference solution defines."""
        return vars(self._load(f"solutions.{self.folder.name}"))

    @property
    def lab(self) -> dict[str, Any]:
        """Return the names that the assignment's lab.py defines."""
        return self._names_in("lab")

    @property
    def diagrams(self) -> dict[str, Any]:
        """Return the names that the assignment's diagrams.py defines."""
        return self._names_in("diagrams")

    def variants(self, module: str) -> list[Variant]:
        """Return the variants declared in `module`, which is "mistakes" or "alternatives"."""
        variants = [
            value for value in self._names_in(module).values() if isinstance(value, Variant)
        ]
        tasks = [task.name for task in self.spec.tasks]
        for variant in variants:
            if variant.task not in tasks:
                raise UserError(f"{module}.py: {variant.name} is for no task: {variant.task!r}")
        return variants

    @contextmanager
    def blaming_author(self) -> Iterator[None]:
        """Turn an error in the author's code into one line that names its place."""
        try:
            yield
        except SyntaxError as error:
            where = place(Path(error.filename or ""), error.lineno)
            raise UserError(f"{where}: {error.msg}") from error
        except UserError:
            raise
        except Exception as error:
            files = {module.__file__ for module in self._loaded.values()}
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in files]
            if not frames:
                raise
            where = place(Path(frames[-1].filename), frames[-1].lineno)
            message = f"{where}: {type(error).__name__}: {error}"
            if isinstance(error, ModuleNotFoundError):
                message += "; to add a package, run: heldout environment PACKAGE==VERSION"
            raise UserError(message) from error

    @contextmanager
    def at_home(self) -> Iterator[None]:
        """Work in the assignment's folder, so that the author's code finds its data files."""
        before = os.getcwd()
        os.chdir(self.folder.path)
        try:
            yield
        finally:
            os.chdir(before)

    def _names_in(self, module: str) -> dict[str, Any]:
        """Return the names that a module in the assignment's folder defines."""
        return vars(self._load(f"assignments.{self.folder.name}.{module}"))

    def _load(self, name: str) -> ModuleType:
        """Run the course's module with this dotted name, the first time only, and return it."""
        if name not in self._loaded:
            path = self.folder.course.module_path(name)
            # Dataclasses look their module up by name, so borrow one that exists.
            module = self._loaded[name] = ModuleType(__name__)
            module.__file__ = str(path)
            vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
            text = read_source(path)
            # `inspect` looks here first, and a notebook's modules are in no file.
            linecache.cache[str(path)] = (len(text), None, text.splitlines(True), str(path))
            with self.blaming_author(), self.at_home():
                exec(compile(text, path, "exec"), vars(module))
        return self._loaded[name]

    def _import(self, name: str, *arguments: Any, **keywords: Any) -> ModuleType:
        """Act as `__import__` for an author's code, loading the course's own modules here."""
        if name.partition(".")[0] in ("solutions", "assignments"):
            return self._load(name)
        return __import__(name, *arguments, **keywords)
