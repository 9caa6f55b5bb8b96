"""Moodle's download: `NAME_NUMBER_assignsubmission_file/`, or files whose names begin so.

The number is a participant's or, for a team, the group's. Only the roster can tell which.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from heldout.importers.listing import Listing
from heldout.importers.model import Claim, Found, Handin
from heldout.text import shown

# The default group has no number.
_NAME = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d*))?_assignsubmission_.*")


def recognise(listing: Listing) -> bool:
    return any(map(_NAME.fullmatch, listing.tree))


def is_students_folder(folder: Path, assignment: str) -> bool:
    return bool(_NAME.fullmatch(folder.name))


def take(listing: Listing) -> Iterator[Found]:
    owners = defaultdict(list)
    for match in filter(None, map(_NAME.fullmatch, listing.tree)):
        name = shown(match["name"])
        owners[Claim("moodle", match["id"] or name or shown(match[0]), name)].append(match[0])
    for claim, names in owners.items():
        yield Found(Handin((claim,), names=tuple(names)), listing.take(names))
