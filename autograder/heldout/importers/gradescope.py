"""Importing Gradescope's export: `submission_N/` folders, and a file that says whose each is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heldout.importers.listing import Listing, text_of, timestamp
from heldout.importers.model import AttemptInfo, Claim, FoundSubmission
from heldout.messages import say
from heldout.text import join_first_few, printable_line

_METADATA = "submission_metadata.yml"
_FOLDER = re.compile(r"submission_\d+")
# A field of a submission with its nested lines. The test results beside it are huge.
_FIELD = re.compile(r"(?m)^  :(?:submitters|created_at):.*\n(?:(?:  - |   ).*\n)*")


@dataclass(frozen=True)
class _MetadataRecord:
    """One submission as the export's metadata lists it."""

    folder: str
    people: list[tuple[str, ...]]  # each submitter's name, student id and email
    time: str | None


def recognise(listing: Listing) -> bool:
    """Return whether the listing is Gradescope's export, or has folders that lie in one."""
    return _METADATA in listing.tree or (
        not listing.is_whole
        and any(is_students_folder(listing.root / name, "") for name in listing.tree)
    )


def is_students_folder(folder: Path, assignment: str) -> bool:
    """Return whether `folder` is one submission's folder in an export."""
    return bool(_FOLDER.fullmatch(folder.name)) and (folder.parent / _METADATA).is_file()


def submission_number(handin: AttemptInfo) -> str:
    """Return Gradescope's number for an attempt that came in its export, or else ""."""
    is_exported = any(claim.scheme == "gradescope" for claim in handin.claims)
    folder = _FOLDER.match(handin.names[0]) if is_exported and handin.names else None
    return folder[0].partition("_")[2] if folder else ""


def take(listing: Listing) -> Iterator[FoundSubmission]:
    """Yield an attempt for each submission in the metadata, and take it out of the listing."""
    listing.take([_METADATA])
    owners = listing.by_owner()
    records = list(_records(text_of(listing.root / _METADATA)))
    # Students type their own ids. Where two gave the same one, their emails tell them apart.
    emails = defaultdict(set)
    for _, sid, email in (person for record in records for person in record.people):
        emails[sid].add(email.lower())
    for record in records:
        names = tuple(owners.get(record.folder, ()))
        if not names and not listing.is_whole:
            continue
        claims = []
        for name, sid, email in record.people:
            own_sid = sid if len(emails[sid] - {""}) < 2 else ""
            claims.append(
                Claim("gradescope", own_sid or email or sid or name or record.folder, name, email)
            )
        team = join_first_few(claim.name or claim.id for claim in claims)
        notes = (say("Group submission of {team}", team=team),) if len(claims) > 1 else ()
        number = int(record.folder.partition("_")[2][-18:])
        handin = AttemptInfo(
            tuple(claims), record.time, False, 0 if record.time else number, notes, names
        )
        problem = "" if names else f"the download lacks {record.folder}"
        yield FoundSubmission(handin, listing.take(names), problem)


def _records(text: str) -> Iterator[_MetadataRecord]:
    """Yield the metadata's records, parsing each alone so that a damaged one spoils no other."""
    import yaml

    # The base loader keeps every value a string, so an id keeps its leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    text = text.replace("\r\n", "\n").replace("\n...\n", "\n") + "\n"
    pieces = re.split(r"(?m)^['\"]?(submission_\d+)[.\w]*['\"]?:.*\n", text)
    for folder, body in zip(pieces[1::2], pieces[2::2]):
        try:
            record = yaml.load("".join(_FIELD.findall(body))[:10_000], loader)
            people = [
                tuple(_scalar(person.get(field)) for field in (":name", ":sid", ":email"))
                for person in record[":submitters"]
            ]
        except (yaml.YAMLError, RecursionError, TypeError, KeyError, AttributeError):
            continue  # its folder stays in the class, under its own name
        if people:
            yield _MetadataRecord(folder, people, timestamp(_scalar(record.get(":created_at"))))


def _scalar(value: Any) -> str:
    """Return a YAML value as one printable line, or "" if it is null or not a string."""
    return (
        printable_line(value.strip())
        if isinstance(value, str) and value not in ("~", "null")
        else ""
    )
