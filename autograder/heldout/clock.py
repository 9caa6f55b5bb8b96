"""Reading a date and a time of day as people and platforms write them, without guessing."""

import re
import unicodedata
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

_MAX_LENGTH = 100
_Order = Literal["YMD", "DMY", "MDY"]
_ORDERS: tuple[_Order, ...] = ("YMD", "DMY", "MDY")
_ISO = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)[ T](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?", re.A)
_MINUTES = re.compile(r"(?<=\d:)[0-5]\d(?!\d)", re.A)
_YEAR_FIRST = re.compile(r"(\d{4})\W*?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)", re.A)
_DIGITS = str.maketrans("〇零一二两三四五六七八九", "001223456789")
# A weekday such as 周五 is not part of the number that follows it.
_CHINESE_NUMBER = re.compile(
    r"(?<!周)(?<!星期)[〇零一二两三四五六七八九十]+(?=[年月日号点點时時分秒]|$)"
)
_CHINESE_CLOCK = re.compile(r"(\d\d?) ?[点點时時] ?(?:(\d\d?) ?分?|(半)|整)?(?:(\d\d?) ?秒)?")
# The hours that each part of the day can surely mean. "Twelve in the evening" fits none of them.
_PARTS_OF_DAY = {
    "凌晨": range(7),
    "早上": range(4, 12),
    "上午": range(1, 12),
    "中午": range(11, 15),
    "下午": range(12, 24),
    "晚上": range(17, 25),
    "晚": range(17, 25),
}
_PART_OF_DAY = re.compile(rf"({'|'.join(_PARTS_OF_DAY)}) ?(\d\d?)(?=:)")


def read_clock(text: str, in_any_language: bool = False) -> datetime:
    """Return the date and time that `text` gives, in English or Chinese, with no zone.

    Raises ValueError unless the text has exactly one meaning. The error's message is the rest of a
    sentence whose subject is the text, such as "is no time: check its year".
    """
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"is no time: it is over {_MAX_LENGTH} characters long")
    if re.search(r"(?i)midnight|午夜|半夜", text):
        raise ValueError("could be the start or the end of that day; write 00:00 or 23:59")
    text = _CHINESE_NUMBER.sub(_in_digits, text)
    text = _PART_OF_DAY.sub(_hour_of_24, _CHINESE_CLOCK.sub(_with_colons, text))
    text, extra_days = re.subn(r"(?<![\d:])24(?=:00(?::00)?$)", "00", text)
    if iso := _ISO.fullmatch(text):
        year, month, day, hour, minute, second = (int(number or 0) for number in iso.groups())
        try:
            moment = datetime(year, month, day, hour, minute, second)
        except ValueError as error:
            raise ValueError(f"is no time: {error}") from None
    else:
        # A class's times fall within a few hours, so drop the minutes to reuse cached results.
        minutes = _MINUTES.search(text)
        hour_only = _MINUTES.sub("00", text.replace("号", "日"), count=1)
        moment = _read_with_library(hour_only, in_any_language)
        moment += timedelta(minutes=int(minutes[0]) if minutes else 0)
    if not 1970 < moment.year < 3000:
        raise ValueError("is no time: check its year")
    return moment.replace(microsecond=0) + timedelta(extra_days)


def _in_digits(number: re.Match[str]) -> str:
    """Rewrite a Chinese number, such as 二十三 or 二〇二七, in digits."""
    tens, ten, units = number[0].translate(_DIGITS).partition("十")
    return f"{tens or 1}{units or 0}" if ten else tens


def _with_colons(clock: re.Match[str]) -> str:
    """Rewrite a Chinese time of day, such as 9点半, as 9:30:00."""
    return f"{clock[1]}:{30 if clock[3] else int(clock[2] or 0):02}:{int(clock[4] or 0):02}"


def _hour_of_24(match: re.Match[str]) -> str:
    """Convert an hour that follows a Chinese part of the day to the 24-hour clock."""
    typed = int(match[2])
    hours = [typed, typed + 12] if 0 < typed < 12 else [typed]
    if not (fitting := [hour for hour in hours if hour in _PARTS_OF_DAY[match[1]]]):
        raise ValueError("could mean two hours of the day; write the hour from 0 to 23")
    return f" {fitting[0]:02}"


@lru_cache(maxsize=2000)
def _read_with_library(text: str, in_any_language: bool) -> datetime:
    """Parse `text` with dateparser, and refuse it if the order of day and month is unclear."""
    year_first = _YEAR_FIRST.match(text)
    try:
        parsers = [_parser(order, in_any_language) for order in _ORDERS[: 1 if year_first else 3]]
        found = [parser.get_date_data(text) for parser in parsers]
    except (ValueError, OverflowError):
        found = []
    moments = {each.date_obj for each in found if each.date_obj and each.period == "time"}
    if not moments:
        raise ValueError(
            "is no time: give a year, a day and a time of day, and perhaps a zone, "
            "as in 2027-03-01 23:59 Asia/Shanghai"
        )
    if any(moment.tzinfo for moment in moments):
        raise ValueError("ends in what is not a zone such as Asia/Shanghai, UTC or +08:00")
    first, *others = sorted(moments)
    if others:
        days = f"{first.day} {first:%B %Y} or {others[0].day} {others[0]:%B %Y}"
        raise ValueError(f"could be {days}; put the year first, or name the month")
    # The library makes a date valid by swapping its day and month.
    if year_first and (first.year, first.month, first.day) != tuple(map(int, year_first.groups())):
        raise ValueError("is no time: there is no such day")
    return first


@cache
def _parser(order: _Order, in_any_language: bool) -> "DateDataParser":
    """Return a dateparser parser for complete dates whose numbers come in `order`."""
    from dateparser.date import DateDataParser  # slow to import, and a plain ISO time needs none

    return DateDataParser(
        languages=None if in_any_language else ["en", "zh", "zh-Hant"],
        settings={
            "PARSERS": ["absolute-time"],
            "STRICT_PARSING": True,
            "RETURN_TIME_AS_PERIOD": True,
            "DATE_ORDER": order,
        },
    )
