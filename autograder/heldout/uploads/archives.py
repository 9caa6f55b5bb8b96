"""Reading zips and tars that may be damaged, oversized or made on any system."""

import bz2
import gzip
import lzma
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, cast

from heldout.errors import Unreadable
from heldout.messages import say
from heldout.text import decoded, printable_line
from heldout.uploads import limits

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz", ".tar.bz2", ".tbz2")

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
# These are zips too, but never hold a notebook.
_NOT_ARCHIVES = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".pages", ".npz", ".whl")
# All that the standard library raises on a damaged archive.
_ERRORS = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, ValueError, RuntimeError, OverflowError, IndexError),
)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_CLUTTER = {"__macosx", "__pycache__", "node_modules", "site-packages", "venv"}
_CLUTTER |= {"thumbs.db", "desktop.ini"}


def is_clutter(name: str) -> bool:
    """Return whether a file or folder is one that tools leave behind, such as a checkpoint."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


@dataclass(frozen=True)
class Member:
    """A file or folder in an archive."""

    name: str  # its whole path, as the archive spells it
    size: int
    is_folder: bool
    # Returns its bytes while the archive is open, or raises Unreadable naming the given label.
    read: Callable[[str], bytes]

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return parts_of(self.name)

    @property
    def escapes(self) -> bool:
        """Return whether the member's path leads out of the archive."""
        return ".." in self.parts or bool(re.match(r"[/\\]|[A-Za-z]:[/\\]", self.name))


def parts_of(name: str) -> tuple[str, ...]:
    """Split a member's path into its parts, at either kind of slash."""
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))


class Oversized(Unreadable):
    """A tar was too large to list. The error holds the size and the names read so far."""

    def __init__(self, size: int) -> None:
        super().__init__(
            say("the archive is over the limit on its size; hand in the notebook alone")
        )
        self.size = size
        self.names: list[str] = []


def is_archive(file: IO[bytes], name: str) -> bool:
    """Return whether a file is a zip or a tar, by its first bytes or, if damaged, its name."""
    if _is_zip(file):
        return not name.lower().endswith(_NOT_ARCHIVES)
    try:
        return _uncompressed(file).read(262)[257:] == b"ustar"
    except _ERRORS:
        return name.lower().endswith(TAR_SUFFIXES)


def members(file: IO[bytes], label: str, room: int) -> list[Member]:
    """List an archive's files and folders, without clutter. Raises Unreadable if it is damaged.

    A tar has to be unpacked to be listed, so listing one raises Oversized after `room` bytes.
    """
    is_zip = _is_zip(file)
    try:
        found = list(_zip_members(file) if is_zip else _tar_members(file, room))
    except _ERRORS:
        kind = say("zip") if is_zip else say("tar archive")
        raise Unreadable(
            say("{label} is a damaged or truncated {kind}; upload it again", label=label, kind=kind)
        ) from None
    return [m for m in found if m.parts and (m.escapes or not any(map(is_clutter, m.parts)))]


def unpacked_size(found: Sequence[Member]) -> int:
    """Return the total size of the members that are small enough to be read."""
    return sum(member.size for member in found if member.size <= limits.FILE_BYTES)


def _is_zip(file: IO[bytes]) -> bool:
    file.seek(0)
    return file.read(4) in _ZIP_MAGIC


def _decode_names(names: Sequence[bytes]) -> list[str]:
    """Decode names of unknown encoding, all together, since one is too short to detect it from."""
    lines = decoded(b"\n".join(name.replace(b"\n", b" ") for name in names)).split("\n")
    return lines if len(lines) == len(names) else [name.decode("cp437") for name in names]


def _zip_members(file: IO[bytes]) -> Iterator[Member]:
    """Yield a zip's members, decoding their names from whichever encoding was used."""
    archive = zipfile.ZipFile(file)
    infos = archive.infolist()
    unmarked = [info for info in infos if not info.flag_bits & _UTF8_NAME]
    decoded_names = dict(
        zip(unmarked, _decode_names([i.orig_filename.encode("cp437") for i in unmarked]))
    )
    for info in infos:
        name = (_unicode_name(info) or decoded_names.get(info, info.filename)).partition("\0")[0]
        read = partial(_read_from_zip, archive, info)
        yield Member(name, info.file_size, name.endswith(("/", "\\")), read)


def _unicode_name(info: zipfile.ZipInfo) -> str:
    """Return the UTF-8 name that WinRAR and others put in an extra field, or "" if none.

    The field starts with the CRC of the plain name, which must match.
    """
    checksum = zlib.crc32(info.orig_filename.encode("cp437", "replace")).to_bytes(4, "little")
    field = re.search(b"(?s)up(..)\x01(....)", info.extra)
    if not field or field[2] != checksum:
        return ""
    end = field.end(1) + int.from_bytes(field[1], "little")
    return info.extra[field.end() : end].decode("utf-8", "replace")


def _read_from_zip(archive: zipfile.ZipFile, info: zipfile.ZipInfo, label: str) -> bytes:
    """Return a member's bytes. Raises Unreadable if it is a link, too big, locked or damaged."""
    if stat.S_ISLNK(info.external_attr >> 16):
        raise link_error(label)
    if info.file_size > limits.FILE_BYTES:
        raise too_large(label)
    if info.flag_bits & _ENCRYPTED:
        raise Unreadable(
            say("{label} is locked with a password; zip it again without one", label=label)
        )
    # zipfile can't bound the memory that the other methods take.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(
            say("{label} is packed by an unusual method; hand in an ordinary zip", label=label)
        )
    try:
        with archive.open(info) as stream:
            return stream.read(info.file_size + 1)
    except _ERRORS:
        raise Unreadable(
            say("{label} is damaged inside its zip; upload it again", label=label)
        ) from None


def _uncompressed(file: IO[bytes]) -> IO[bytes]:
    """Return a stream that undoes gzip, xz or bzip2 compression, if the file has any."""
    file.seek(0)
    head = file.read(6)
    file.seek(0)
    if head.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))
    if head.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(file)
    return bz2.BZ2File(file) if head.startswith(b"BZh") else file


class _Bounded:
    """A tar's stream that stops at `room` bytes, since tarfile trusts any size in a header."""

    def __init__(self, stream: IO[bytes], room: int) -> None:
        self.stream, self.room = stream, room
        self.tell, self.seekable = stream.tell, stream.seekable

    def seek(self, position: int) -> int:
        """Move to `position`, or raise Oversized if that is past the limit."""
        if position > self.room:
            raise Oversized(position)
        return self.stream.seek(position)

    def read(self, size: int) -> bytes:
        """Read up to `size` bytes, or raise Oversized if that would pass the limit."""
        if not 0 <= size <= limits.FILE_BYTES:
            raise tarfile.ReadError("a header is too long")
        if self.tell() + size > self.room:
            raise Oversized(self.tell() + size)
        return self.stream.read(size)


def _tar_members(file: IO[bytes], room: int) -> Iterator[Member]:
    """Yield a tar's members. Raises Oversized past `room` unpacked bytes, or too many files."""
    stream = _Bounded(_uncompressed(file), room)
    infos: list[tarfile.TarInfo] = []
    try:
        archive = tarfile.TarFile(fileobj=cast(IO[bytes], stream), encoding="utf-8")
        for info in archive:
            infos.append(info)
            if len(infos) > limits.CLASS_FILES:
                raise Oversized(stream.tell())
            # A negative size would send tarfile back to an earlier header, for ever.
            if info.size < 0 or archive.offset <= info.offset:
                raise tarfile.ReadError("a size is negative")
        _check_end(stream, archive.offset)
    except Oversized as oversized:
        oversized.names = [info.name for info in infos]
        raise
    names = _decode_names([info.name.encode("utf-8", "surrogateescape") for info in infos])
    for info, name in zip(infos, names):
        yield Member(name, info.size, info.isdir(), partial(_read_from_tar, archive, info))


def _check_end(stream: _Bounded, offset: int) -> None:
    """Check that a tar ends in zeros, since tarfile takes a cut or damaged header for the end."""
    if stream.tell() != offset + tarfile.BLOCKSIZE:
        raise tarfile.ReadError("the end is missing")
    # Reading on to the last byte also checks the compression's checksum.
    while rest := stream.read(tarfile.RECORDSIZE):
        if rest.strip(b"\0"):
            raise tarfile.ReadError("files follow a damaged header")


def _read_from_tar(archive: tarfile.TarFile, info: tarfile.TarInfo, label: str) -> bytes:
    """Return a member's bytes. Raises Unreadable unless it is a sound file within the limit."""
    if info.issym() or info.islnk():
        raise link_error(label)
    if info.size > limits.FILE_BYTES:
        raise too_large(label)
    try:
        stream = archive.extractfile(info) if info.isfile() else None
        if stream is None:
            raise Unreadable(say("{label} is not an ordinary file", label=label))
        return stream.read()
    except _ERRORS:
        raise Unreadable(
            say("{label} is damaged inside its archive; upload it again", label=label)
        ) from None


def too_large(label: str) -> Unreadable:
    """Return the error for a file that is over the size limit."""
    size = limits.FILE_BYTES // limits.MB
    return Unreadable(
        say(
            "{label} is over the limit of {size} MB; clear its outputs or remove data",
            label=label,
            size=size,
        )
    )


def link_error(label: str) -> Unreadable:
    """Return the error for a file that is a symbolic link."""
    return Unreadable(
        say(
            "{label} is a symbolic link, which is not followed; hand in the file itself",
            label=label,
        )
    )


def leaves_archive(label: str, member: Member) -> Unreadable:
    """Return the error for a member whose path leads out of the archive."""
    path = printable_line(member.name)
    return Unreadable(
        say(
            "{label} holds a path that leaves the archive ({path}); zip the work again",
            label=label,
            path=path,
        )
    )
