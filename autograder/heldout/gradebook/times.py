"""Times as staff type them, and how many days late one is."""

import math
import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from heldout.errors import UserError

EXAMPLE = "2027-03-01 23:59 Asia/Shanghai"

_TIME = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)[ T]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? *(\S*)", re.A)
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([01]?\d):?([0-5]\d)?", re.A)
_DAY = timedelta(days=1)


class Time(msgspec.Struct, frozen=True):
    """A moment, and the zone whose clocks it was read from."""

    iso: str  # with its offset
    zone: str

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.iso)

    def __str__(self) -> str:
        return f"{self.moment:%Y-%m-%d %H:%M} {self.zone}"


def read_time(text: str) -> Time:
    """Raises UserError unless `text` is one moment and no other."""
    match = _TIME.fullmatch(text.strip())
    if not match or not match[7]:
        raise UserError(f"{text!r} is not a date, a time and a zone, such as {EXAMPLE!r}")
    *numbers, name = match.groups()
    year, month, day, hour, minute, second = (int(number or 0) for number in numbers)
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=zone_of(name))
    except ValueError as error:
        raise UserError(f"{text!r} is no time: {error}") from None
    if not 1970 < year < 3000:
        raise UserError(f"{text!r} is no time: check its year")
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise UserError(
            f"{text!r} comes twice or never, because the clocks change then; "
            f"give an offset such as {moment:%z} in place of the zone"
        )
    return Time(moment.isoformat(), "UTC" if name == "Z" else name)


def zone_of(name: str) -> tzinfo:
    """Abbreviations are refused: CST is the time of both China and Chicago."""
    if name in ("Z", "UTC", "GMT"):
        return timezone.utc
    if offset := _OFFSET.fullmatch(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(size if offset[1] == "+" else -size)
    try:
        if "/" in name:
            return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        pass
    raise UserError(f"{name!r} is not a zone such as Asia/Shanghai, UTC or +08:00")


def days_late(moment: datetime, due: Time, grace: int) -> int:
    """Each day or part of one since `grace` minutes after `due`, whose last minute is on time.

    A day ends at the same time on the clock, and has at least 24 hours, so that nobody loses one
    when the clocks change. A `moment` with no zone is in the deadline's.
    """
    zone = zone_of(due.zone)
    moment = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(timezone.utc)
    moment = moment.replace(second=0, microsecond=0) - timedelta(minutes=grace)
    start = due.moment.replace(second=0)
    if moment <= start:
        return 0
    on_the_clock = moment.astimezone(zone).replace(tzinfo=None) - start.replace(tzinfo=None)
    return max(1, math.ceil(min(moment - start, on_the_clock) / _DAY))
