"""Listing the names in a folder of submissions for the importers, and reading its files."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from heldout.errors import Unreadable
from heldout.importers.model import Claim
from heldout.students.matching import Match, StudentIndex
from heldout.students.names import may_be_work, stem
from heldout.text import decoded
from heldout.uploads.archives import is_clutter
from heldout.uploads.submission import (
    files_of,
    is_output,
    is_written_by_us,
    read_file,
    read_submission,
)
from heldout.uploads.wanted import WantedWork

# A folder's children by name. A file or link is None.
Tree = dict[str, "Tree | None"]

_DEPTH = 5
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)[.\d]* *(Z|UTC|[+-]\d\d:?\d\d)?")


@dataclass(frozen=True)
class Listing:
    """The contents of a folder. Each importer takes the names that it recognises out of `tree`."""

    root: Path
    tree: Tree
    wanted: WantedWork
    roster: StudentIndex
    platform: str | None = None  # the platform that the user says the files came from
    is_whole: bool = True  # False if `tree` has only the children that the user named
    may_ask: bool = True  # False once the user has said whose the files are

    @property
    def assignment(self) -> str:
        return self.wanted.assignment

    def inside(self, name: str) -> "Listing":
        """Return the listing of the subfolder `name`."""
        return replace(self, root=self.root / name, tree=self.tree[name] or {}, is_whole=True)

    def take(self, names: Iterable[str]) -> tuple[Path, ...]:
        """Remove these children, so that no other importer sees them, and return their paths."""
        paths = tuple(self.root / name for name in names)
        for path in paths:
            self.tree.pop(path.name, None)
        return paths

    def by_owner(self) -> dict[str, list[str]]:
        """Group the children by name without extension, so `s01.ipynb` goes with `s01.pdf`."""
        owners = defaultdict(list)
        for name, below in self.tree.items():
            owners[stem(name) if below is None else name].append(name)
        return owners

    def match(self, claim: Claim) -> Match:
        return self.roster.match(claim.person)

    def on_roster(self, name: str) -> bool:
        """Return whether a typed name points to anyone on the roster."""
        match = self.match(Claim("file", name))
        return bool(match.students or match.candidates)


def tree_of_folder(folder: Path | str, skip: Collection[str], depth: int = _DEPTH) -> Tree:
    """Return the top levels of a folder, given by its resolved path, without those in `skip`."""
    tree: Tree = {}
    with os.scandir(folder) as children:
        for child in sorted(children, key=lambda child: child.name):
            if is_clutter(child.name) or child.path in skip or is_written_by_us(child.path):
                continue
            if not child.is_dir(follow_symlinks=False):
                tree[child.name] = None
            elif not is_output(child.path):
                try:
                    tree[child.name] = tree_of_folder(child.path, skip, depth - 1) if depth else {}
                except OSError:  # reading the submission will say why
                    tree[child.name] = {}
                if not tree[child.name] and _only_holds_output(child.path, skip):
                    del tree[child.name]
    return tree


def _only_holds_output(folder: str, skip: Collection[str]) -> bool:
    """Return whether a folder that seems empty holds a skipped path or heldout's output."""
    return any(path.startswith(folder + os.sep) for path in skip) or (
        os.access(folder, os.R_OK | os.X_OK) and any(map(is_output, Path(folder).iterdir()))
    )


def tree_of_names(paths: Iterable[tuple[tuple[str, ...], bool]]) -> Tree:
    """Return the tree of an archive, given each member's path and whether it is a folder."""
    tree: Tree = {}
    for parts, is_folder in sorted(paths):
        level = tree
        for part in (parts if is_folder else parts[:-1])[:_DEPTH]:
            below = level.get(part) or {}
            level[part] = below
            level = below
        if not is_folder:
            level.setdefault(parts[-1], None)
    return tree


def holds_work(name: str, below: Tree | None) -> bool:
    """Return whether a child is, or holds, a notebook, a script or an archive."""
    if below is None:
        return may_be_work(name)
    return any(holds_work(*child) for child in below.items())


def work_files_at(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of each notebook and script at `path`, with b"" if unreadable."""
    try:
        for label, data in files_of(read_submission([] if path.is_symlink() else [path])):
            if may_be_work(label.rpartition("/")[2]):
                yield label, data if isinstance(data, bytes) else b""
    except Unreadable:
        yield path.name, b""


def text_of(path: Path) -> str:
    """Return the text of a file that a platform wrote, or "" if it can't be read."""
    try:
        return "" if path.is_symlink() else decoded(read_file(path, path.name, limit=2**30))
    except Unreadable:
        return ""


def timestamp(text: str) -> str | None:
    """Return the first time in `text` as ISO 8601, or None if there is no valid one."""
    match = _TIMESTAMP.search(text)
    if not match:
        return None
    zone = re.sub(r"(\d\d)(\d\d)", r"\1:\2", re.sub("Z|UTC", "+00:00", match[3] or ""))
    try:
        return datetime.fromisoformat(f"{match[1]}T{match[2]}{zone}").isoformat()
    except ValueError:
        return None
