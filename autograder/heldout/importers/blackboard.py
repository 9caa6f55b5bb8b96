"""Blackboard's download: `TITLE_USERNAME_attempt_TIME_FILE`, and a receipt for each attempt."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from heldout.errors import UserError
from heldout.importers.listing import Listing, text_of, timestamp
from heldout.importers.model import Claim, Found, Handin
from heldout.students.names import is_personal
from heldout.text import shown

# The word for "attempt" is in the teacher's language.
_NAME = re.compile(
    r"(?P<attempt>(?P<owner>.+?_.+?)_(?P<word>[^\W\d_]+)_"
    r"(?P<day>\d{4}-\d\d-\d\d)-(?P<time>\d\d-\d\d-\d\d))(?:\.txt|_(?P<file>.+))"
)
# A receipt begins "Name: Student A (username)".
_RECEIPT = re.compile(
    r"[^:：\n]*[:：] *(?P<name>.*?) *\((?P<username>[^()\n]+)\)\s*$", re.MULTILINE
)


def recognise(listing: Listing) -> bool:
    return bool(_attempts(listing))


def take(listing: Listing) -> Iterator[Found]:
    attempts = _attempts(listing)
    claims = _claims({name: files[0]["owner"] for name, files in attempts.items()}, listing)
    for files in attempts.values():
        first = files[0]
        listing.take(file[0] for file in files)
        names = tuple(file[0] for file in files if file["file"])
        if not names and not listing.is_whole and len(attempts) > 1:
            continue  # only its receipt was named
        time = timestamp(f"{first['day']} {first['time'].replace('-', ':')}")
        problem = "" if names else "the attempt holds no file; hand in the .ipynb file"
        handin = Handin((claims[first["owner"]],), time, names=names or (first[0],))
        yield Found(handin, listing.take(names), problem)


def _attempts(listing: Listing) -> dict[str, list[re.Match[str]]]:
    attempts = defaultdict(list)
    for match in filter(None, map(_NAME.fullmatch, listing.tree)):
        receipt = match["attempt"] + ".txt"
        if (
            match["word"] == "attempt"
            or listing.platform == "blackboard"
            or receipt in listing.tree
            or os.path.isfile(listing.root / receipt)
        ):
            attempts[match["attempt"]].append(match)
    return attempts


def _claims(owners: dict[str, str], listing: Listing) -> dict[str, Claim]:
    """Who each `TITLE_USERNAME` is. Both may hold underscores, so receipts are asked first."""
    claims = {}
    for attempt, owner in owners.items():
        said = _RECEIPT.match(text_of(listing.root / f"{attempt}.txt")[:1000])
        if said and owner.endswith("_" + said["username"]):
            claims[owner] = Claim("blackboard", shown(said["username"]), shown(said["name"]))
    titles = {owner.removesuffix(claim.id) for owner, claim in claims.items()}
    if not titles and len(set(owners.values())) > 1:
        shared = os.path.commonprefix(list(owners.values()))
        titles = {shared[: shared.rfind("_") + 1]}
    for owner in set(owners.values()) - claims.keys():
        claims[owner] = Claim("blackboard", shown(_username(owner, titles, listing)))
    return claims


def _username(owner: str, titles: Collection[str], listing: Listing) -> str:
    pieces = owner.split("_")
    endings = ["_".join(pieces[start:]) for start in range(1, len(pieces))]
    for ending in endings:
        if listing.match(Claim("blackboard", ending)).students:
            return ending
    for ending in endings:
        if owner.removesuffix(ending) in titles:
            return ending
    if not any(
        is_personal(piece, listing.assignment) and not piece.isdigit() for piece in pieces[1:-1]
    ):
        return pieces[-1]
    if not listing.may_ask:
        return owner
    raise UserError(
        f"can't tell where the username begins in {shown(owner)}; put Blackboard's .txt receipt "
        "beside the file, or add --roster or --student ID"
    )
