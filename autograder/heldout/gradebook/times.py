"""Parsing the times and zones that staff type, and counting days late."""

import math
import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import msgspec

from heldout.clock import read_clock
from heldout.errors import UserError

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])([01]?\d):?([0-5]\d)?", re.A)
_WITH_ZONE = re.compile(
    r"(?i)(?P<clock>.*?(?::\d\d(?:\.\d+)?|(?=[ (])))[ (]*"
    r"(?P<zone>Z|UTC|GMT|(?:UTC|GMT)? ?[+-][\d:]+|[a-z.]\S*/[a-z][^\s)]*)\)?"
)
_BEIJING = re.compile(r"[(（]?北京时间[)）]?")
_ENGLISH_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAYS = {name: n % 7 for n, name in enumerate([*_ENGLISH_DAYS, *"一二三四五六日"])}
_WEEKDAY = re.compile(rf"(?:\b(?=[a-z])|星期|周)({'|'.join(_WEEKDAYS)})")
_DAY = timedelta(days=1)


class Time(msgspec.Struct, frozen=True):
    """A date and time, with the name of the time zone in which it was given."""

    iso: str  # with its offset, if it has a zone
    zone: str  # empty for a time from a platform's sheet, which is read as a download's is

    @property
    def moment(self) -> datetime:
        """Return the time as a datetime."""
        return datetime.fromisoformat(self.iso)

    def __str__(self) -> str:
        return f"{self.moment:%Y-%m-%d %H:%M} {self.zone}".strip()


def read_time(text: str, usual_zone: str = "") -> Time:
    """Return the one moment that `text` can mean, in `usual_zone` unless it names another."""
    clock, zone = text.strip(), usual_zone
    if _BEIJING.search(clock):
        clock, zone = _BEIJING.sub(" ", clock), "Asia/Shanghai"
    elif match := _WITH_ZONE.fullmatch(clock[:200]):
        clock, zone = match["clock"], zone_name(match["zone"])
    moment = _parse_clock(clock, text)
    if not zone:
        raise UserError(
            f"{text!r} needs a zone, such as Asia/Shanghai; add it, or give the term's once with "
            "'heldout time-zone'"
        )
    weekdays = {_WEEKDAYS[name] for name in _WEEKDAY.findall(clock.lower())}
    if weekdays - {(moment - _DAY * ("24:00" in clock)).weekday()}:
        raise UserError(f"{text!r} could mean two days, since that date is a {moment:%A}")
    moment = moment.replace(tzinfo=zone_of(zone))
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise UserError(
            f"{text!r} comes twice or never, because the clocks change then; "
            f"give an offset such as {moment:%z} as its zone"
        )
    return Time(moment.isoformat(), zone)


def read_platform_time(text: str) -> Time:
    """Parse a time from a platform's sheet, which names no zone."""
    return Time(_parse_clock(text, text, in_any_language=True).isoformat(), "")


def _parse_clock(clock: str, text: str, in_any_language: bool = False) -> datetime:
    """Parse the date and time in `clock`, or raise a UserError that quotes the whole `text`."""
    try:
        return read_clock(clock, in_any_language)
    except ValueError as error:
        raise UserError(f"{text[:100]!r} {error}") from None


def zone_name(typed: str) -> str:
    """Return the standard spelling of a typed time zone, or raise UserError if it is unknown."""
    name = typed.strip()
    if "/" not in name:
        name = "UTC" if name.upper() == "Z" else name.upper()
    elif not all(part[:1].isupper() for part in name.split("/")):
        name = next((zone for zone in available_timezones() if zone.lower() == name.lower()), name)
    zone_of(name)
    return name


def zone_of(name: str) -> tzinfo:
    """Return the time zone for a name such as Asia/Shanghai, UTC or +08:00, or raise UserError.

    Abbreviations are refused: CST is the time of both China and Chicago.
    """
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


def in_zone(iso: str, zone: str) -> str:
    """Add the offset of `zone` to an ISO time, unless it has an offset or `zone` is empty."""
    moment = datetime.fromisoformat(iso)
    return moment.replace(tzinfo=zone_of(zone)).isoformat() if zone and not moment.tzinfo else iso


def days_late(moment: datetime, due: Time, grace: int) -> int:
    """Return how many days, or parts of one, `moment` is later than `due` plus `grace` minutes.

    The whole of the last minute is on time. A day ends at the same time on the clock, and has at
    least 24 hours, so that nobody loses one when the clocks change. A `moment` with no zone is in
    the deadline's.
    """
    zone = zone_of(due.zone)
    moment = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(timezone.utc)
    moment = moment.replace(second=0, microsecond=0) - timedelta(minutes=grace)
    start = due.moment.replace(second=0)
    if moment <= start:
        return 0
    on_the_clock = moment.astimezone(zone).replace(tzinfo=None) - start.replace(tzinfo=None)
    return max(1, math.ceil(min(moment - start, on_the_clock) / _DAY))
