"""Reading zips that may be damaged, oversized or made on any system."""

import re
import stat
import zipfile
import zlib
from dataclasses import dataclass

from heldout.errors import Unreadable
from heldout.text import readings, shown
from heldout.uploads import limits

MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
# All that zipfile raises on damaged input.
ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    OverflowError,
)

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_CLUTTER = {"__macosx", "__pycache__", "node_modules", "site-packages", "venv"}
_CLUTTER |= {"thumbs.db", "desktop.ini"}


def is_clutter(name: str) -> bool:
    """Whether a file or folder is something that tools leave behind, checkpoints included."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


@dataclass(frozen=True)
class Member:
    parts: tuple[str, ...]
    info: zipfile.ZipInfo
    escapes: bool  # its path leads out of the archive

    @property
    def is_folder(self) -> bool:
        return self.info.filename.endswith(("/", "\\"))


def members(archive: zipfile.ZipFile) -> list[Member]:
    """The archive's files and folders, without clutter."""
    found = []
    infos = archive.infolist()
    for info, name in zip(infos, _names(infos)):
        parts = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))
        escapes = ".." in parts or bool(re.match(r"[/\\]|[A-Za-z]:[/\\]", name))
        if parts and (escapes or not any(map(is_clutter, parts))):
            found.append(Member(parts, info, escapes))
    return found


def _names(infos: list[zipfile.ZipInfo]) -> list[str]:
    """Member names as they were typed: Windows and macOS don't record their encoding."""
    names = [info.filename for info in infos]
    unmarked = [i for i, info in enumerate(infos) if not info.flag_bits & _UTF8_NAME]
    # Read together, since one name is too short to tell an encoding by.
    raw = "\n".join(names[i].replace("\n", " ") for i in unmarked).encode("cp437", "replace")
    for text in readings(raw)[:1]:
        for i, name in zip(unmarked, text.split("\n")):
            names[i] = name
    return names


def read_member(archive: zipfile.ZipFile, member: Member, label: str) -> bytes:
    """The member's bytes, never more than the limit on a file."""
    info = member.info
    if stat.S_ISLNK(info.external_attr >> 16):
        raise is_a_link(label)
    if info.file_size > limits.FILE_BYTES:
        raise too_large(label)
    if info.flag_bits & _ENCRYPTED:
        raise Unreadable(f"{label} is locked with a password; zip it again without one")
    # zipfile can't bound the memory that the other methods take.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(f"{label} is packed by an unusual method; hand in an ordinary zip")
    try:
        with archive.open(info) as stream:
            return stream.read(info.file_size + 1)
    except ERRORS:
        raise Unreadable(f"{label} is damaged inside its zip; upload it again") from None


def too_large(label: str) -> Unreadable:
    size = limits.FILE_BYTES // limits.MB
    return Unreadable(f"{label} is over the limit of {size} MB; clear its outputs or remove data")


def is_a_link(label: str) -> Unreadable:
    return Unreadable(f"{label} is a symbolic link, which is not followed; hand in the file itself")


def leaves_archive(label: str, member: Member) -> Unreadable:
    path = shown(member.info.filename)
    return Unreadable(f"{label} holds a path that leaves the archive ({path}); zip the work again")
