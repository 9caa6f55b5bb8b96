"""Unpacking a class's archive, so that one bad file costs only its own student."""

import errno
import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from heldout.errors import Unreadable, UserError
from heldout.importers.model import FoundSubmission
from heldout.messages import say
from heldout.students.names import may_be_work
from heldout.text import listed_reasons, printable_line
from heldout.uploads import archives, limits
from heldout.uploads.archives import Member

# For each file left out and the folders above it: why, and whether it may have been the work.
Losses = dict[Path, list[tuple[str, bool]]]


def too_large(path: Path) -> UserError:
    """Return the error for a class's archive that is over the limits."""
    return UserError(
        f"{path} is over the limit of {limits.CLASS_FILES:,} files or "
        f"{limits.CLASS_BYTES // limits.MB // 1024} GB unpacked; unpack it and name the folder"
    )


def unpack(path: Path, members: list[Member], folder: Path) -> Losses:
    """Unpack the members of the archive at `path` into `folder`, and return what was left out."""
    if len(members) > limits.CLASS_FILES or archives.unpacked_size(members) > limits.CLASS_BYTES:
        raise too_large(path)
    losses: Losses = defaultdict(list)
    for member in members:
        target = folder.joinpath(*member.parts)
        try:
            _extract(member, target)
        except Unreadable as error:
            for lost in (target, *target.parents[: limits.FOLDER_DEPTH]):
                losses[lost].append((error.reason, may_be_work(target.name)))
    return losses


def _extract(member: Member, target: Path) -> None:
    """Write one member of an archive to `target`.

    Raises Unreadable if that member can't be unpacked, and UserError if the disk is full.
    """
    label = printable_line(member.parts[-1])
    if len(member.parts) > limits.FOLDER_DEPTH:
        raise Unreadable(
            say(
                "{label} is nested past the limit of {limit} levels",
                label=label,
                limit=limits.FOLDER_DEPTH,
            )
        )
    # On Windows, a part such as "C:" would start the path afresh.
    if any(Path(part).drive for part in member.parts):
        raise Unreadable(say("{label} can't be unpacked under that name", label=label))
    try:
        os.makedirs(target if member.is_folder else target.parent, exist_ok=True)
        if not member.is_folder:
            data = member.read(label)
            with target.open("xb") as file:
                file.write(data)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise UserError(f"no room to unpack the class into {target.parent}") from None
        raise Unreadable(
            say("{label} can't be unpacked ({strerror})", label=label, strerror=error.strerror)
        ) from None
    except ValueError:
        raise Unreadable(
            say("{label} can't be unpacked in this locale; use a UTF-8 one", label=label)
        ) from None


def with_losses(found: FoundSubmission, losses: Losses) -> FoundSubmission:
    """Return the attempt with a note for any file of it that could not be unpacked.

    If such a file may be the work itself, the attempt is unreadable, so that it gets no grade.
    """
    lost = [loss for path in found.paths for loss in losses.get(path, ())]
    if not lost:
        return found
    reason = listed_reasons(reason for reason, _ in lost)
    paths = tuple(filter(os.path.exists, found.paths))
    if not paths or any(was_work for _, was_work in lost):
        return replace(found, paths=paths, problem=reason)
    return with_note(replace(found, paths=paths), say("Not read: {reason}", reason=reason))


def with_note(found: FoundSubmission, note: str) -> FoundSubmission:
    """Return the attempt with one more note for its student."""
    return replace(found, handin=structs.replace(found.handin, notes=(*found.handin.notes, note)))
