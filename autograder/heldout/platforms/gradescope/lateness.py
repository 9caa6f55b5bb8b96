"""Finding from submission_metadata.json whether a submission was late. That costs no points."""

import sys
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Annotated

import msgspec

from heldout.gradebook.times import Time, days_late
from heldout.importers.listing import text_of, timestamp
from heldout.platforms.gradescope.layout import TIMESTAMP, Layout

_Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class _Dates(msgspec.Struct):
    due_date: _Moment | None = None


class _User(msgspec.Struct):
    assignment: _Dates | None = None  # with their extension or their section's dates


class _Metadata(msgspec.Struct):
    """The fields of Gradescope's submission_metadata.json that lateness depends on."""

    created_at: _Moment | None = None
    assignment: _Dates | None = None
    users: list[_User] = []


@dataclass(frozen=True)
class LateUpload:
    """A submission that reached Gradescope after it was due there."""

    due: Time
    uploaded: Time
    days: int
    collected: Time | None  # what the submission's own timestamp says
    days_when_collected: int


def late_upload(layout: Layout) -> LateUpload | None:
    """Return how late the submission was, or None if it was on time or that is not known.

    A group has until the latest due date of its members.
    """
    try:
        metadata = msgspec.json.decode(text_of(layout.metadata) or "{}", type=_Metadata)
    except msgspec.DecodeError as error:
        print(f"Lateness is not known: {layout.metadata.name}: {error}", file=sys.stderr)
        return None
    dates = [user.assignment or metadata.assignment for user in metadata.users or [_User()]]
    dues = [each.due_date for each in dates if each and each.due_date]
    if not dues or not metadata.created_at:
        return None
    due = _to_time(max(dues))
    if not (days := days_late(metadata.created_at, due, 0)):
        return None
    collected = _collection_time(layout, metadata.created_at)
    days_when_collected = days_late(collected.moment, due, 0) if collected else days
    return LateUpload(due, _to_time(metadata.created_at), days, collected, days_when_collected)


def _collection_time(layout: Layout, uploaded: datetime) -> Time | None:
    """Return the time in the submission's timestamp, if that could be when it was collected."""
    if not (stamp := timestamp(text_of(layout.submission / TIMESTAMP)[:100])):
        return None
    moment = datetime.fromisoformat(stamp)
    moment = moment.replace(tzinfo=moment.tzinfo or timezone.utc)  # as nbgrader reads it
    is_possible = moment.year > 1970 and moment <= uploaded
    return _to_time(moment.astimezone(uploaded.tzinfo)) if is_possible else None


def _to_time(moment: datetime) -> Time:
    """Convert an aware datetime to a Time, whose zone is its UTC offset."""
    return Time(moment.isoformat(), f"{moment:%z}")
