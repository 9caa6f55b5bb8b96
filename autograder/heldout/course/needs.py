"""Checking the packages, data files and limits that an assignment declares, and freezing them."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from heldout.course.folder import AssignmentFolder
from heldout.course.spec import Assignment
from heldout.errors import UserError
from heldout.supported.needs import NO_NEEDS, Limits, Needs
from heldout.supported.rules import missing_part
from heldout.values.case import Case

if TYPE_CHECKING:
    from importlib.metadata import Distribution

MAX_DATA_BYTES = 16 * 2**20  # half of the sandbox's working folder
MAX_DATA_FILES = 200

_RANGES = {"task_seconds": (0.1, 300), "statement_seconds": (0.1, 60), "memory_mb": (100, 16_000)}
# Files of these names hold answers, or would take the place of one of the starter's.
_NOT_DATA = ("*.py", "*.ipynb", "checks.json", "notebook.md", "hints.md", "equivalents.yaml")


def freeze_needs(folder: AssignmentFolder, spec: Assignment) -> Needs:
    """Check the declared packages, data files and limits, and return them as tables store them."""
    for name, given in (("packages", spec.packages), ("data", spec.data)):
        if isinstance(given, str):
            raise UserError(f'{folder.name}: {name} must be a list, as in {name}=["{given}"]')
    _check_limits(spec.limits)
    declared, every = _installed(spec.packages) if spec.packages else ([], {})
    needs = Needs(
        packages={name: every[name].version for name in declared},
        required={name: every[name].version for name in sorted(every) if name not in declared},
        modules=sorted({module for package in every.values() for module in _modules(package)}),
        python=_oldest_python(every.values()) if every else NO_NEEDS.python,
        data={
            name: data_digest(data) for name, data in _read_data_files(folder, spec.data).items()
        },
        limits=spec.limits,
    )
    return NO_NEEDS if needs == NO_NEEDS else needs  # that very object is left out of the tables


def data_files(folder: AssignmentFolder, needs: Needs) -> dict[str, bytes]:
    """Return the data files for the student's folder. Refuse one that changed since freezing."""
    files = _read_data_files(folder, list(needs.data))
    for name, data in files.items():
        if data_digest(data) != needs.data[name]:
            raise UserError(
                f"{folder.path / name} has changed since the tables were frozen; "
                f"run: heldout tables {folder.name}"
            )
    return files


def require_packages(cases: Sequence[Case], needs: Needs) -> None:
    """Raise UserError if a case needs a package that is not declared, so no code could pass."""
    for case in cases:
        packed = case.pack()
        parts = [*packed["arguments"].values(), *map(packed.get, ("expected", "using", "judge"))]
        for module in _modules_in(parts):
            if missing := missing_part(module, needs.modules):
                raise UserError(
                    f"a case of {case.call.name} needs {missing}. Declare its package, as pip "
                    'names it: Assignment(..., packages=["pandas", "scikit-learn"])'
                )


def _modules_in(packed: Any) -> Iterator[str]:
    """Yield the modules that unpacking this part of a stored case would import."""
    match packed:
        case {"frame": _}:
            yield "pandas"
        case {"code": [_, source]}:
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, (ast.Import, ast.ImportFrom)):
                    start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                    yield from (start + alias.name for alias in node.names)
        case dict() | list():
            for part in packed.values() if isinstance(packed, dict) else packed:
                yield from _modules_in(part) if isinstance(part, (dict, list)) else ()


def require_data(folder: AssignmentFolder, needs: Needs, code: str) -> None:
    """Refuse a starter whose `code` names a file of the author's that students would not get."""
    for path in sorted(filter(Path.is_file, folder.path.rglob("*"))):
        name = path.relative_to(folder.path).as_posix()
        quoted = re.search(rf"""["'](\./)?{re.escape(name)}["']""", code)
        if quoted and name not in needs.data and not any(map(path.match, _NOT_DATA)):
            raise UserError(
                f"the notebook of {folder.name} reads {name}, which students would not get. "
                f'Declare it: Assignment(..., data=["{name}"]). If it is secret, read it only '
                "among the tests"
            )


def data_digest(data: bytes) -> str:
    """Return a data file's digest, ignoring line endings, which version control may change."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _read_data_files(folder: AssignmentFolder, names: Sequence[str]) -> dict[str, bytes]:
    """Return the named data files' contents. Raise UserError if any is not allowed."""
    paths = [PurePosixPath(name) for name in names]
    for path in paths:
        if path.is_absolute() or ".." in path.parts or not (folder.path / path).is_file():
            raise UserError(f"the data file {path} is not a file inside {folder.path}")
        if path.parts[0] == "tables" or any(map(path.match, _NOT_DATA)):
            raise UserError(f"{path} can't be a data file: those are given to students as they are")
    size = sum((folder.path / path).stat().st_size for path in paths)
    if size > MAX_DATA_BYTES or len(paths) > MAX_DATA_FILES:
        most = f"{MAX_DATA_FILES} data files of {MAX_DATA_BYTES // 2**20} MB in all"
        raise UserError(f"{folder.name} may have at most {most}")
    return {str(path): (folder.path / path).read_bytes() for path in paths}


def _check_limits(limits: Limits) -> None:
    """Raise UserError unless `limits` is a Limits whose values are all in range."""
    if not isinstance(limits, Limits):
        raise UserError("limits must be given as Limits(...), such as Limits(task_seconds=30)")
    for name, (least, most) in _RANGES.items():
        value = getattr(limits, name)
        kinds = int if name == "memory_mb" else (int, float)
        if value is not None and not (isinstance(value, kinds) and least <= value <= most):
            whole = "whole " * (kinds is int)
            raise UserError(f"Limits: {name} must be a {whole}number from {least} to {most}")


def _installed(names: Sequence[str]) -> tuple[list[str], dict[str, "Distribution"]]:
    """Return the canonical spellings of `names`, and those packages with their dependencies."""
    # These are slow to import, and grading does not need them.
    from importlib import metadata

    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    declared: list[str] = [canonicalize_name(name) for name in names]
    found: dict[str, Distribution] = {}
    pending = list(declared)
    while pending:
        name: str = canonicalize_name(pending.pop())
        if name == "heldout":
            raise UserError("heldout can't be among an assignment's packages: it holds answers")
        if name not in found:
            try:
                found[name] = metadata.distribution(name)
            except (metadata.PackageNotFoundError, ValueError):
                raise UserError(
                    f"the package {name} is not installed. Name it as pip does, with no version "
                    '("scikit-learn", not "sklearn"), and run: heldout environment PACKAGE==VERSION'
                ) from None
            wanted = map(Requirement, found[name].requires or [])
            pending += [w.name for w in wanted if not w.marker or w.marker.evaluate({"extra": ""})]
    return declared, found


def _modules(package: "Distribution") -> set[str]:
    """Return the top-level modules that an installed package provides."""
    code = (file for file in package.files or [] if file.suffix in (".py", ".so", ".pyd"))
    tops = {file.parts[0] if file.parts[1:] else file.name.partition(".")[0] for file in code}
    return {top for top in tops if top.isidentifier()}


def _oldest_python(packages: Iterable["Distribution"]) -> str:
    """Return the oldest version of Python, from 3.10 on, that all the packages support."""
    from packaging.specifiers import SpecifierSet

    headers = [package.metadata.get_all("Requires-Python") or [] for package in packages]
    wanted = SpecifierSet(",".join(line for lines in headers for line in lines))
    versions = [f"3.{minor}" for minor in range(10, sys.version_info.minor + 1)]
    return next((version for version in versions if f"{version}.99" in wanted), versions[-1])
