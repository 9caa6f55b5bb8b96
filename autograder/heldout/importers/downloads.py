"""Whose files are whose, in a plain class folder and in each platform's download."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Literal

from heldout.errors import Unreadable
from heldout.importers import layouts
from heldout.importers.layouts import Tree
from heldout.importers.model import Entry
from heldout.text import listed, readings, shown
from heldout.uploads import zips
from heldout.uploads.submission import STARTER_FILES, read_file
from heldout.uploads.wanted import Wanted

_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)[.\d]* *(Z|UTC|[+-]\d\d:?\d\d)?")
# A field of a Gradescope submission with its nested lines. The test results beside it are huge.
_FIELD = re.compile(r"(?m)^  :(?:submitters|created_at):.*\n(?:(?:  - |   ).*\n)*")


@dataclass(frozen=True)
class Handin:
    """An entry, with what a roster needs to place it."""

    entry: Entry
    # Whose numbering `entry.student` follows; "file" for a name that someone typed.
    scheme: Literal["file", "canvas", "moodle", "gradescope"] = "file"
    email: str = ""


def handins(root: Path, tree: Tree, wanted: Wanted) -> list[Handin]:
    """Every child of `root` ends up in some entry, but for the course's own files."""
    rest = {
        name: below
        for name, below in sorted(tree.items())
        if name not in STARTER_FILES and not name.lower().startswith("readme.")
    }
    # Each platform's reader takes its own names out of `rest`.
    found = [*_gradescope(root, rest), *_moodle(root, rest), *_canvas(root, rest, wanted)]
    nbgrader = root.name == "submitted" or layouts.is_nbgrader(rest)
    for student, names in _by_owner(rest).items():
        entry = Entry(shown(student), tuple(root / name for name in names))
        below = rest[names[0]]
        if nbgrader and len(names) == 1 and below is not None:
            entry = _nbgrader(entry, below, wanted)
        found.append(Handin(entry))
    return [_without_links(handin) for handin in found]


def _by_owner(tree: Tree) -> dict[str, list[str]]:
    owners = defaultdict(list)
    for name, below in tree.items():
        owners[layouts.owner_of(name, below is None)].append(name)
    return owners


def _without_links(handin: Handin) -> Handin:
    """A link in a class could lead to a classmate's work or to the solutions."""
    entry = handin.entry
    links = [path for path in entry.paths if os.path.islink(path)]
    if not links:
        return handin
    reason = str(zips.is_a_link(shown(links[0].name)))
    if paths := tuple(path for path in entry.paths if path not in links):
        return replace(handin, entry=replace(entry, paths=paths, notes=(*entry.notes, reason)))
    return replace(handin, entry=replace(entry, paths=(), status="unreadable", reason=reason))


def _canvas(root: Path, rest: Tree, wanted: Wanted) -> Iterator[Handin]:
    students = defaultdict(list)
    for name, match in layouts.canvas_files(rest, wanted.assignment).items():
        students[match["id"]].append(match)
        del rest[name]
    for student, uploads in students.items():
        uploads.sort(key=lambda upload: int(upload["upload"] or 0))
        last = uploads[-1]
        # Files of one attempt share its late flag, and a resubmitted name gains -1, -2...
        latest = {
            re.sub(r"(?:-\d+| ?\(\d+\))+(?=\.\w+$)", "", (upload["file"] or "").lower()): upload[0]
            for upload in uploads
            if upload["late"] == last["late"]
        }
        earlier = [shown(upload[0]) for upload in uploads if upload[0] not in latest.values()]
        notes = (f"Took the latest upload, not {listed(earlier)}",) if earlier else ()
        paths = tuple(root / name for name in latest.values())
        entry = Entry(student, paths, shown(last["name"]), bool(last["late"]), notes=notes)
        yield Handin(entry, "canvas")


def _moodle(root: Path, rest: Tree) -> Iterator[Handin]:
    students = defaultdict(list)
    for match in filter(None, map(layouts.MOODLE.fullmatch, list(rest))):
        students[match["id"]].append(match)
        del rest[match[0]]
    for student, matches in students.items():
        paths = tuple(root / match[0] for match in matches)
        yield Handin(Entry(student, paths, shown(matches[0]["name"])), "moodle")


def _nbgrader(entry: Entry, folders: Tree, wanted: Wanted) -> Entry:
    ours = (wanted.assignment.lower(), layouts.short_name(wanted.assignment))
    others = {n for name in wanted.functions for n in (name.lower(), layouts.short_name(name))}
    names = [name for name in folders if name.lower() in ours and folders[name] is not None]
    if not names and all(name.lower() in others and folders[name] for name in folders):
        return replace(entry, paths=(), status="missing", reason=f"no {wanted.assignment} folder")
    if not names and len(folders) == 1:
        names = [name for name in folders if folders[name]]
    # Files beside the folder, or a course's own names for assignments: content decides.
    if len(names) != 1 or None in folders.values():
        return entry
    folder = entry.paths[0] / names[0]
    stamped = "timestamp.txt" in (folders[names[0]] or ())
    stamp = _timestamp(_text(folder / "timestamp.txt")) if stamped else None
    return replace(entry, paths=(folder,), submitted_at=stamp)


def _text(path: Path) -> str:
    """A platform's own file, or nothing if it can't be read."""
    try:
        return "".join(readings(read_file(path, path.name, limit=2**30))[:1])
    except Unreadable:
        return ""


def _timestamp(text: str) -> str | None:
    match = _TIMESTAMP.search(text)
    if not match:
        return None
    zone = re.sub(r"(\d\d)(\d\d)", r"\1:\2", re.sub("Z|UTC", "+00:00", match[3] or ""))
    try:
        return datetime.fromisoformat(f"{match[1]}T{match[2]}{zone}").isoformat()
    except ValueError:
        return None


def _gradescope(root: Path, rest: Tree) -> Iterator[Handin]:
    if layouts.GRADESCOPE not in rest:
        return
    del rest[layouts.GRADESCOPE]
    owners = _by_owner(rest)
    attempts = defaultdict(list)
    for key, people, stamp in _gradescope_records(_text(root / layouts.GRADESCOPE)):
        names = owners.get(key, [])
        for name in names:
            rest.pop(name, None)
        paths = tuple(root / name for name in names)
        group = listed(name or sid or email for name, sid, email in people)
        notes: tuple[str, ...] = (f"Group submission of {group}",) if len(people) > 1 else ()
        for name, sid, email in people:
            entry = Entry(sid or email or name or key, paths, name, False, stamp, notes=notes)
            if not paths:
                entry = replace(entry, status="unreadable", reason=f"the download lacks {key}")
            person = (sid, email.lower()) if sid or email else (key, name)
            attempts[person].append(
                (_moment(stamp), len(key), key, Handin(entry, "gradescope", email))
            )
    for tries in attempts.values():
        *_, key, last = max(tries, key=lambda attempt: attempt[:3])
        if len(tries) > 1:
            notes = (*last.entry.notes, f"Took the latest of {len(tries)} submissions, {key}")
            last = replace(last, entry=replace(last.entry, notes=notes))
        yield last


def _moment(stamp: str | None) -> datetime:
    moment = datetime.fromisoformat(stamp or "1970-01-01")
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def _gradescope_records(text: str) -> Iterator[tuple[str, list[tuple[str, ...]], str | None]]:
    """Each submission's folder, submitters and time. One damaged record spoils no other."""
    import yaml

    # The base loader keeps every value a string, so an id keeps its leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    text = text.replace("\r\n", "\n").replace("\n...\n", "\n") + "\n"
    pieces = re.split(r"(?m)^['\"]?(submission_\d+)[.\w]*['\"]?:.*\n", text)
    for key, body in zip(pieces[1::2], pieces[2::2]):
        try:
            record = yaml.load("".join(_FIELD.findall(body))[:10_000], loader)
            people = [
                tuple(_scalar(person.get(field)) for field in (":name", ":sid", ":email"))
                for person in record[":submitters"]
            ]
        except (yaml.YAMLError, RecursionError, TypeError, KeyError, AttributeError):
            continue  # its folder stays in the class, under its own name
        if people:
            yield key, people, _timestamp(_scalar(record.get(":created_at")))


def _scalar(value: Any) -> str:
    return shown(value.strip()) if isinstance(value, str) and value not in ("~", "null") else ""
