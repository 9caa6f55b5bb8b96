"""Brightspace's download: `USERID-FOLDERID - NAME - TIME/`, or files whose names begin so."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from heldout.importers.listing import Listing
from heldout.importers.model import Claim, Found, Handin
from heldout.text import shown

_NAME = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<time>(?:(?! - ).)*20\d\d(?:(?! - ).)*)(?: - .+)?"
)
# The colon is left out or replaced, since Windows forbids it in a name.
_CLOCK = re.compile(r"(?i)(?P<day>.*) (?P<hour>\d\d?)[:_.]?(?P<minute>\d\d)(?:\s*(?P<half>[ap])m)?")
_DAYS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d")


def recognise(listing: Listing) -> bool:
    return any(map(_NAME.fullmatch, listing.tree))


def is_students_folder(folder: Path, assignment: str) -> bool:
    return bool(_NAME.fullmatch(folder.name))


def take(listing: Listing) -> Iterator[Found]:
    listing.take(["index.html"])
    # Attempts whose times can't be read have no order. They go together, and content decides.
    attempts = defaultdict(list)
    for match in filter(None, map(_NAME.fullmatch, listing.tree)):
        claim = Claim("brightspace", match["id"], shown(match["name"]))
        attempts[claim, _time(match["time"])].append(match[0])
    for (claim, time), names in attempts.items():
        yield Found(Handin((claim,), time, names=tuple(names)), listing.take(names))


def _time(text: str) -> str | None:
    """A time such as `Oct 1, 2026 1130 PM`, as ISO 8601."""
    match = _CLOCK.fullmatch(text.strip())
    if not match:
        return None
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
    words = re.sub(r"[,.]", " ", match["day"]).replace("Sept ", "Sep ").split()
    for form in _DAYS:
        try:
            day = datetime.strptime(" ".join(words), form)
            return day.replace(hour=hour, minute=int(match["minute"])).isoformat()
        except ValueError:
            continue
    return None
