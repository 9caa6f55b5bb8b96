"""The files beside the notebook, and the first cell's test that they are all there."""

import functools
import importlib
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from heldout.kit.display import show_text, stop
from heldout.kit.keyboard import watch_typing
from heldout.kit.language import set_language
from heldout.messages import joined, say, sentences
from heldout.supported.baseline import BASELINE_RELEASES
from heldout.supported.releases import (
    GRADER_VERSIONS,
    baseline_covers,
    installed_version,
    release_of,
)

_MAX_UPLOADS = 3


def beside_kit(name: str) -> Path:
    """Return the path of a file in the folder that holds `kit.py`."""
    return Path(__file__).parent / name


def _missing_files(names: Iterable[str]) -> str:
    """Return the names of the files that are not beside the kit, joined by "and"."""
    return joined((name for name in names if not beside_kit(name).is_file()), say("{a} and {b}"))


def _require_files(*names: str) -> None:
    """Stop the cell with advice if any of these files is missing."""
    if missing := _missing_files(names):
        stop(
            say(
                "Missing: {files}. Copy from the assignment's folder to {folder}, then run the "
                "first code cell again.",
                files=missing,
                folder=Path(__file__).parent,
            )
        )


@functools.cache
def public_checks() -> dict[str, Any]:
    """Return the contents of checks.json, and set `GRADER_VERSIONS` from it."""
    _require_files("checks.json")
    try:
        checks: dict[str, Any] = json.loads(beside_kit("checks.json").read_bytes())
        checks["assignment"], checks["tasks"], checks["questions"]
    except (ValueError, LookupError, TypeError):
        stop(
            say(
                "checks.json is damaged. Replace it with the assignment's, and run this cell again."
            )
        )
    GRADER_VERSIONS.update(checks.get("libraries", BASELINE_RELEASES))
    return checks


def lab_names() -> dict[str, Any]:
    """Import the assignment's `lab.py`, and return its globals."""
    _require_files("lab.py")
    try:
        return vars(importlib.import_module("lab"))
    except Exception as error:
        stop(
            say(
                "lab.py can't be loaded ({error}). Replace it with the assignment's, and try "
                "again.",
                error=error,
            )
        )


def start(assignment: str, language: str = "en") -> None:
    """Make sure that the files beside the notebook are all there, and belong to it."""
    public_checks.cache_clear()
    if beside_kit("checks.json").is_file():
        set_language(language, public_checks())  # so as to ask for the rest in that language
    _ask_for_uploads("lab.py", "checks.json")
    _require_files("lab.py", "checks.json")
    set_language(language, public_checks())
    importlib.invalidate_caches()
    found = public_checks()["assignment"]
    if found != assignment:
        stop(
            say(
                "These support files belong to {found}, not {assignment}. Keep each assignment "
                "in its own folder, then restart the kernel.",
                found=found,
                assignment=assignment,
            )
        )
    _require_declared()
    lab_names()
    watch_typing(public_checks())
    show_text(say("Ready: {assignment}", assignment=assignment))
    if (theirs := public_checks().get("language", "en")) != language:
        # In English, which is all that the kit can speak when the two differ.
        show_text(
            f"This notebook's language is {language!r}, and that of checks.json is {theirs!r}. "
            "Checks and your grade are the same. For hints and messages in the notebook's "
            "language, use the checks.json that came with it."
        )


def _require_declared() -> None:
    """Stop if a declared data file or package is missing, and warn of a different release."""
    files, packages = public_checks().get("data", []), public_checks().get("packages", {})
    _ask_for_uploads(*files)
    _require_files(*files)
    # The checks can tell what the grader lacks only for the releases that the baseline lists.
    unlisted = {
        n: v for n, v in GRADER_VERSIONS.items() if not baseline_covers(n) and installed_version(n)
    }
    for name, graders in (unlisted | packages).items():
        install = say(
            "Run %pip install {name}=={version} in a new cell, and restart the kernel.",
            name=name,
            version=graders,
        )
        try:
            version = importlib.import_module("importlib.metadata").version(name)
        except ImportError:
            stop(sentences([say("This assignment needs {name}.", name=name), install]))
        if release_of(version) != release_of(graders):
            differs = say(
                "You have {name} {yours}, and the grader has {graders}.",
                name=name,
                yours=version,
                graders=graders,
            )
            show_text(sentences([differs, install]))


def _ask_for_uploads(*names: str) -> None:
    """In Colab, ask a few times for any of these files that are missing, unless cancelled."""
    for _ in range(_MAX_UPLOADS if "google.colab" in sys.modules else 0):
        for name in (name for name in names if "/" in name):  # uploads all land in one folder
            if beside_kit(Path(name).name).is_file() and not beside_kit(name).exists():
                beside_kit(name).parent.mkdir(parents=True, exist_ok=True)
                beside_kit(Path(name).name).rename(beside_kit(name))
        if not (missing := _missing_files(names)):
            return
        show_text(
            say("Still missing: {files}. Choose from the assignment's folder.", files=missing)
        )
        if not sys.modules["google.colab"].files.upload():
            return


def meant_name(given: object, namespace: dict[str, Any]) -> str:
    """Return the name that a student means by a string, or by passing the function itself."""
    if not callable(given):
        return given.strip() if isinstance(given, str) else ""
    tasks = (name for name in public_checks()["tasks"] if namespace.get(name) is given)
    return next(tasks, str(getattr(given, "__name__", "")))


def unknown_name_message(what: str, given: str, names: list[str]) -> str:
    """Return a message that says `given` is none of `names`, and lists them."""
    if given:
        problem = say("There is no {what} named {given!r}.", what=what, given=given)
    else:
        problem = say("Name the {what}, in quotes.", what=what)
    offer = say("Choose from: {names}.", names=joined(f'"{name}"' for name in names))
    return sentences([problem, offer if names else say("This notebook has none.")])
