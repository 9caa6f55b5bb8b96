"""The files beside the notebook, and the first cell's test that they are all there."""

import ast
import functools
import importlib
import json
import sys
from pathlib import Path
from typing import Any

from heldout.kit.display import shell, stop
from heldout.values.choice import quote_letter, quoted_if_letter

_MAX_UPLOADS = 3


def beside_kit(name: str) -> Path:
    return Path(__file__).parent / name


def _require(*names: str) -> None:
    missing = [name for name in names if not beside_kit(name).is_file()]
    if missing:
        stop(
            f"Missing: {' and '.join(missing)}. Copy from the assignment's folder to "
            f"{Path(__file__).parent}, then run the first code cell again."
        )


@functools.cache
def public_checks() -> dict[str, Any]:
    _require("checks.json")
    try:
        checks: dict[str, Any] = json.loads(beside_kit("checks.json").read_bytes())
        checks["assignment"], checks["tasks"], checks["questions"]
    except (ValueError, LookupError, TypeError):
        stop("checks.json is damaged. Replace it with the assignment's, and run this cell again.")
    return checks


def lab_names() -> dict[str, Any]:
    _require("lab.py")
    try:
        return vars(importlib.import_module("lab"))
    except Exception as error:
        stop(f"lab.py can't be loaded ({error}). Replace it with the assignment's, and try again.")


def start(assignment: str) -> None:
    """Make sure that the files beside the notebook are all there, and belong to it."""
    _ask_for_uploads("lab.py", "checks.json")
    _require("lab.py", "checks.json")
    public_checks.cache_clear()
    importlib.invalidate_caches()
    found = public_checks()["assignment"]
    if found != assignment:
        stop(
            f"These support files belong to {found}, not {assignment}. Keep each assignment in "
            "its own folder, then restart the kernel."
        )
    _require_declared()
    lab_names()
    if shell() and not any(isinstance(t, _BareLetters) for t in shell().ast_transformers):
        shell().ast_transformers.append(_BareLetters())
    print(f"Ready: {assignment}")


def _require_declared() -> None:
    """The assignment's data files and packages. Warns of a release other than the grader's."""
    files, packages = public_checks().get("data", []), public_checks().get("packages", {})
    _ask_for_uploads(*files)
    _require(*files)
    for name, graders in packages.items():
        install = f"Run %pip install {name}=={graders} in a new cell, and restart the kernel."
        try:
            version = importlib.import_module("importlib.metadata").version(name)
        except ImportError:
            stop(f"This assignment needs {name}. {install}")
        if version.split(".")[:2] != graders.split(".")[:2]:
            print(f"You have {name} {version}, and the grader has {graders}. {install}")


def _ask_for_uploads(*names: str) -> None:
    """In Colab, ask until the files have come or the student cancels."""
    for _ in range(_MAX_UPLOADS if "google.colab" in sys.modules else 0):
        for name in (name for name in names if "/" in name):  # uploads all land in one folder
            if beside_kit(Path(name).name).is_file() and not beside_kit(name).exists():
                beside_kit(name).parent.mkdir(parents=True, exist_ok=True)
                beside_kit(Path(name).name).rename(beside_kit(name))
        missing = [name for name in names if not beside_kit(name).is_file()]
        if not missing:
            return
        print(f"Still missing: {' and '.join(missing)}. Choose from the assignment's folder.")
        if not sys.modules["google.colab"].files.upload():
            return


class _BareLetters(ast.NodeTransformer):
    """Has the kernel read a letter without quotes as the letter, as the grader does."""

    def __init__(self) -> None:
        self.questions = public_checks()["questions"]
        self.selfchecks = public_checks().get("selfchecks", {})

    def visit_Module(self, cell: ast.Module) -> ast.Module:
        for statement in cell.body:
            quote_letter(statement, self.questions)
            match statement:
                case ast.Expr(
                    ast.Call(ast.Attribute(attr="selfcheck"), [ast.Constant(name), answer]) as call
                ) if name in self.selfchecks:
                    call.args[1] = quoted_if_letter(answer, self.selfchecks[name]["choices"])
        return cell


def meant_name(given: object, namespace: dict[str, Any]) -> str:
    """The name, where a student passes a function itself in place of its name in quotes."""
    if not callable(given):
        return given.strip() if isinstance(given, str) else ""
    tasks = (name for name in public_checks()["tasks"] if namespace.get(name) is given)
    return next(tasks, str(getattr(given, "__name__", "")))


def choose_from(what: str, given: str, names: list[str]) -> str:
    """What to say when `given` is none of `names`."""
    problem = f"There is no {what} named {given!r}." if given else f"Name the {what}, in quotes."
    quoted = ", ".join(f'"{name}"' for name in names)
    return f"{problem} Choose from: {quoted}." if names else f"{problem} This notebook has none."
