"""Telling a class from one submission, by file names alone."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from heldout.uploads.submission import STARTER_FILES
from heldout.uploads.zips import is_clutter

# A folder's children by name. A file or link is None.
Tree = dict[str, "Tree | None"]

CANVAS = re.compile(
    r"(?P<name>.*?)(?P<late>_(?:LATE|late))?_(?P<id>[1-9]\d*)_"
    r"(?:(?P<upload>[1-9]\d*)_(?P<file>.+)|(?:text|link)\.html)"
)
MOODLE = re.compile(r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_.*")
GRADESCOPE = "submission_metadata.yml"

_WORK = (".ipynb", ".py", ".zip")
_DEPTH = 5
_NBGRADER_COURSE = (
    *("source", "release", "submitted", "autograded", "feedback", "solution", "exchange"),
    *("replaced", "nbgrader_config.py"),
)
# What people call their own files and folders, as opposed to what they call each other.
_COMMON_WORDS = re.compile(
    r"untitled\d*|copy\d*|of|v\d+|(?:version|draft|attempt|try)\d*|final|old|new|backup|first"
    r"|second|my|(?:my)?work|original|starter|solutions?|solved|answers?|homework|assignment"
    r"|notebooks?|submission|scratch|src|code|main|helpers?|utils?|tests?|副本|作业"
)


def tree_of_folder(folder: Path | str, skip: Collection[str], depth: int = _DEPTH) -> Tree:
    """The top levels of a folder, given by its resolved path, without the paths in `skip`."""
    tree: Tree = {}
    with os.scandir(folder) as children:
        for child in children:
            if is_clutter(child.name) or child.path in skip:
                continue
            tree[child.name] = None
            if child.is_dir(follow_symlinks=False):
                try:
                    tree[child.name] = tree_of_folder(child.path, skip, depth - 1) if depth else {}
                except OSError:  # reading the submission will say why
                    tree[child.name] = {}
                # A folder made only to hold the output is no student.
                if not tree[child.name] and any(p.startswith(child.path + os.sep) for p in skip):
                    del tree[child.name]
    return tree


def tree_of_names(paths: Iterable[tuple[tuple[str, ...], bool]]) -> Tree:
    """The same for an archive, from each member's path and whether it is a folder."""
    tree: Tree = {}
    for parts, is_folder in paths:
        level = tree
        for part in (parts if is_folder else parts[:-1])[:_DEPTH]:
            below = level.get(part) or {}
            level[part] = below
            level = below
        if not is_folder:
            level.setdefault(parts[-1], None)
    return tree


def owner_of(name: str, is_file: bool) -> str:
    """The student that a file or folder of a plain class is named after."""
    if not is_file:
        return name
    stem = os.path.splitext(name)[0]
    return re.sub(r"(?i)(?<=.)\.(ipynb|py|tar)$", "", stem)


def short_name(assignment: str) -> str:
    return assignment.partition("_")[0].lower()


def canvas_files(tree: Tree, assignment: str) -> dict[str, re.Match[str]]:
    """The names that Canvas made; none if they only resemble its pattern, as dates do."""
    found = {
        name: match for name in tree if tree[name] is None and (match := CANVAS.fullmatch(name))
    }
    people = {(match["id"], match["name"]) for match in found.values()}
    uploads = {(match["id"], match["upload"] or name) for name, match in found.items()}
    files = {
        re.split(r"[-. (]", match["file"] or "")[0]
        for name, match in found.items()
        if holds_work(name, None)
    }
    plausible = (
        2 * len(found) >= len(tree)
        and len({id_ for id_, _ in people}) == len(people)
        and len(uploads) == len(found)
        and len({(match["id"], match["file"] or n) for n, match in found.items()}) == len(found)
        and (len(people) > 1 or len(files) <= 1)
        and not any(name.lower() in (assignment, short_name(assignment)) for _, name in people)
    )
    return found if plausible else {}


def is_nbgrader(tree: Tree) -> bool:
    """Not by a folder's name: any student may keep the starter's."""
    return any(
        "timestamp.txt" in (below or ()) for s in tree.values() for below in (s or {}).values()
    )


def beside_submitted(tree: Tree) -> list[str]:
    """Work that lies next to nbgrader's folder of submissions, and is not nbgrader's own."""
    return [name for name in tree if name not in _NBGRADER_COURSE and holds_work(name, tree[name])]


def _is_download(tree: Tree, assignment: str) -> bool:
    return (
        GRADESCOPE in tree
        or any(map(MOODLE.fullmatch, tree))
        or bool(canvas_files(tree, assignment))
        or (is_nbgrader(tree) and "submitted" not in tree)
    )


def holds_work(name: str, below: Tree | None) -> bool:
    if below is None:
        return name.lower().endswith(_WORK) and name not in STARTER_FILES
    return any(holds_work(*child) for child in below.items())


def _is_personal(name: str, assignment: str) -> bool:
    """Whether a name says more than which assignment and which draft."""
    name = re.sub(r"\(\d+\)|-\d$|_\d{4}_\d\d_\d\dt[\d_]+$", " ", name.lower())
    return bool(personal_words(re.findall(r"[^\W_]+", name), assignment))


def personal_words(words: Iterable[str], assignment: str) -> list[str]:
    own = assignment.lower().split("_")
    return [word for word in words if word not in own and not _COMMON_WORDS.fullmatch(word)]


def _students(tree: Tree, assignment: str) -> tuple[int, bool]:
    """How many children with work bear a personal name, and whether one bears the assignment's."""
    owners = {owner_of(n, below is None) for n, below in tree.items() if holds_work(n, below)}
    common = {owner for owner in owners if not _is_personal(owner, assignment)}
    return len(owners - common), any(short_name(assignment) in name.lower() for name in common)


def class_root(tree: Tree, assignment: str, zipped: bool) -> tuple[tuple[str, ...], Tree] | None:
    """The folder with a child for each student, and the way to it; None for one submission."""
    way: tuple[str, ...] = ()
    level = tree
    while not (way[-1:] == ("submitted",) or _is_download(level, assignment)):
        folders = [name for name, below in level.items() if below]
        if "submitted" in folders and any((level["submitted"] or {}).values()):
            folders = ["submitted"]
        elif len(folders) != 1 or any(holds_work(n, None) for n in level if n not in folders):
            break
        way, level = (*way, folders[0]), level[folders[0]] or {}
    else:
        return way, level
    students, has_notebook = _students(level, assignment)
    is_starter = "kit.py" in level and students <= 1 + has_notebook
    # Below a lone subfolder, two notebooks are more likely one student's drafts than a class.
    if not is_starter and students >= (3 if way and not zipped else 2):
        return way, level
    if zipped:
        return None
    if way:
        return ((), tree) if _is_personal(way[0], assignment) else None
    return None if is_starter or (has_notebook and not students) else ((), tree)
