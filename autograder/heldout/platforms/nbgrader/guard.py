"""Keeping Jupyter from running or overwriting what students handed in.

This is also a Jupyter server extension, which installing heldout turns on. It therefore guards a
course even where JupyterLab was started outside it and never loads `nbgrader_config.py`.
"""

import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any

from heldout.errors import UserError
from heldout.platforms.nbgrader.settings import SETTINGS_FILE, read_nbgrader_settings

_NOT_RUN = "this would run a student's code uncontained; use nbgrader autograde"
_NOT_SAVED = (
    "this is a student's submitted file, which is neither saved over nor validated; to mend it, "
    "edit a copy elsewhere and move that here"
)

# Each course whose configuration is loaded has a function here that returns its folders of work.
_COURSES: dict[Path, Callable[[], list[Path]]] = {}


def guard_course(root: Path, folders: Callable[[], list[Path]]) -> None:
    """Guard the students' work in the course at `root`. `folders` returns where that work is."""
    _COURSES[root] = folders
    _guard_validator()
    serverapp = sys.modules.get("jupyter_server.serverapp")
    if serverapp and serverapp.ServerApp.initialized():
        _guard_server(serverapp.ServerApp.instance())


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    """Tell Jupyter that this module is a server extension."""
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    """Install the guards. Jupyter calls this when its server starts."""
    if importlib.util.find_spec("nbgrader"):
        _guard_validator()
    _guard_server(server)


def _courses_holding(given: str | Path) -> Iterator[tuple[Path, Path]]:
    """Yield each course whose students' work includes `given`, and the path within that work."""
    for path in {Path(os.path.abspath(given)), Path(given).resolve()}:
        courses = {root: folders() for root, folders in _COURSES.items()}
        for root in path.parents:
            if root not in courses and os.path.isfile(root / SETTINGS_FILE):
                courses[root] = [root / name for name in ("submitted", "autograded", "exchange")]
        for root, folders in courses.items():
            for folder in {*folders, *map(Path.resolve, folders)}:
                if path.is_relative_to(folder):
                    yield root, path.relative_to(folder)


def _is_heldout_work(path: Path) -> bool:
    """Return whether a path is students' work on one of heldout's assignments.

    The instructor's own assignments are run uncontained anyway, and are left to nbgrader.
    """
    for root, rest in _courses_holding(path):
        try:
            names = read_nbgrader_settings(root).assignments
        except UserError:
            return True
        # In the exchange, a folder is named STUDENT+ASSIGNMENT+TIME.
        if any(word in names for part in rest.parts for word in part.split("+")):
            return True
    return False


def _guard_validator() -> None:
    """Make nbgrader's Validator refuse to run students' work.

    The class itself is patched, since the command and the button each make their own instance.
    """
    from nbgrader.validator import Validator

    validate = Validator.validate
    if hasattr(validate, "__wrapped__"):
        return

    @wraps(validate)
    def guarded_validate(self: Any, filename: str) -> Any:
        if not any(_courses_holding(filename)):
            return validate(self, filename)
        if hasattr(self.parent, "fail"):  # on the command line
            self.parent.fail(_NOT_RUN)
        raise UserError(_NOT_RUN)

    Validator.validate = guarded_validate


def _guard_server(server: Any) -> None:
    """Make a Jupyter server refuse to start a kernel beside students' work, or to save over it.

    Opening a notebook starts a kernel beside it, and Validate saves it first.
    """
    from jupyter_server.services.contents.handlers import ContentsHandler
    from tornado.web import HTTPError

    kernels = getattr(server, "kernel_manager", None)
    if kernels is None or hasattr(kernels.cwd_for_path, "__wrapped__"):
        return
    root, cwd_for_path = Path(server.root_dir), kernels.cwd_for_path
    save: Any = ContentsHandler._save

    @wraps(cwd_for_path)
    def guarded_cwd(path: str, **options: Any) -> Any:
        if _is_heldout_work(root / path.lstrip("/")):
            raise HTTPError(403, _NOT_RUN)
        return cwd_for_path(path, **options)

    # A pre-save hook would be lost when jupytext replaces the contents manager.
    @wraps(save)
    async def guarded_save(handler: Any, model: dict[str, Any], path: str) -> None:
        # An upload has the type "file", and is how staff put a submission there.
        if model.get("type") == "notebook" and _is_heldout_work(root / path.lstrip("/")):
            raise HTTPError(403, _NOT_SAVED)
        await save(handler, model, path)

    kernels.cwd_for_path = guarded_cwd
    ContentsHandler._save = guarded_save  # type: ignore[method-assign]
