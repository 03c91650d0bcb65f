"""Times as services, spreadsheets and people write them. Every result is in UTC.

A time that names no zone is in the given one, and a bare date is the start of its day there.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hubbub.errors import InputError, UsageError
from hubbub.sources.time_words import FILLERS, MONTHS, ZONE_HOURS, ZONE_REGIONS

DateOrder = Literal["dmy", "mdy", "ymd"]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
# Two-digit years below this are in the 2000s.
CENTURY_PIVOT = 69

NUMBER = re.compile(r"\d{1,19}(?:[.,]\d{1,12})?(?:[eE]\+?\d\d?)?")
ISO_START = re.compile(r"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:)|\d{8}T\d{4}")
# The spellings of tweets and of feeds come by the million, so they skip the search for each part.
_CLOCK, _OFFSET = r"(?P<clock>\d\d:\d\d:\d\d)", r"(?P<offset>[+-]\d{4})"
TWITTER_TIME = re.compile(rf"\w{{3}} (?P<month>\w{{3}}) (?P<day>\d\d) {_CLOCK} {_OFFSET} (?P<year>[12]\d{{3}})")
MAIL_TIME = re.compile(rf"\w{{3}}, (?P<day>\d\d) (?P<month>\w{{3}}) (?P<year>[12]\d{{3}}) {_CLOCK} (?:{_OFFSET}|GMT)")
CLOCK = re.compile(
    r"""(?<![\d:+])(?P<hour>\d\d?)
    (?:(?:[:h]|(?<=\s\d\d)\.(?=\d\d(?:\.\d\d)?$)|\.(?=\d\d\s*[ap]\.?m))(?P<minute>\d\d)
       (?:[:.](?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)?|(?=\s*[ap]\.?\s?m\b))
    (?:\s*(?P<half>[ap])\.?\s?m\b\.?)?
    (?:\s*(?:GMT|UTC)?\s*(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d/.-])
       (?:\s*\(.*\)|\s[A-Z]{3,4}\b)?)?""",
    re.VERBOSE | re.IGNORECASE,
)
REGION = re.compile(r"\[?([A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+)+)\]?")
TOKEN = re.compile(r"\d+|[^\W\d_]+")
PERIOD = re.compile(r"(\d{4})[- ]?Q([1-4])|Q([1-4])[- ]?(\d{4})")
# Two small numbers and a year: only the rest of the file can tell which of them is the day.
NUMERIC_DATE = r"(?:^|[^\d:./-])(?P<first>\d\d?)[/.-] ?(?P<second>\d\d?)[/.-] ?(?:\d{4}|\d\d)(?:$|[^\d:])"


class AmbiguousDateError(InputError):
    """The day and the month could be either way round."""


@lru_cache(maxsize=64)
def find_zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"Unknown time zone {name!r}. Use a name such as Europe/Lisbon.") from None


def parse_time(value: object, zone: str = "UTC", date_order: DateOrder | None = None) -> datetime:
    """Reads a string, number, date or datetime, or raises InputError.

    A time of day alone, such as `9:30am EDT`, is the last time that the clock showed it.
    """
    local = find_zone(zone)
    try:
        moment = value if isinstance(value, datetime) else _read(str(value).strip(), local, date_order)
        return (moment if moment.tzinfo else moment.replace(tzinfo=local)).astimezone(UTC)
    except (ValueError, ArithmeticError, UsageError):
        raise InputError(f"{str(value)[:80]!r} is not a date or time") from None


def optional_time(value: object, zone: str = "UTC", date_order: DateOrder | None = None) -> datetime | None:
    """As `parse_time`, with None for a missing or unreadable value."""
    try:
        return parse_time(value, zone, date_order)
    except InputError:
        return None


def is_time_of_day(text: str) -> bool:
    clock = CLOCK.match(text)
    return clock is not None and not any(character.isdigit() for character in text[clock.end() :])


def _read(text: str, local: tzinfo, date_order: DateOrder | None) -> datetime:
    if ISO_START.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if (usual := TWITTER_TIME.fullmatch(text) or MAIL_TIME.fullmatch(text)) and usual["month"].lower() in MONTHS:
        year, month, day, clock, offset = usual.group("year", "month", "day", "clock", "offset")
        with suppress(ValueError):
            return datetime.fromisoformat(f"{year}-{MONTHS[month.lower()]:02}-{day}T{clock}{offset or 'Z'}")
    if len(text) > 100:
        raise ValueError(text)
    if NUMBER.fullmatch(text):
        return _from_number(text)
    if wrapped := re.fullmatch(r"/Date\((\d+)(?:[+-]\d{4})?\)/", text):
        return EPOCH + timedelta(milliseconds=int(wrapped[1]))
    if period := PERIOD.fullmatch(text):
        first_day = date(int(period[1] or period[4]), int(period[2] or period[3]) * 3 - 2, 1)
        return datetime.combine(first_day, time())
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return _from_words(text.replace("−", "-"), local, date_order)


def _from_number(text: str) -> datetime:
    if text.isdigit() and len(text) in (4, 6, 8, 12, 14) and "1800" <= text[:4] < "2200":
        digits = text + "0101000000"[len(text) - 4 :]
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}")
    number = Decimal(text.replace(",", "."))
    if 10_000 <= number < 80_000:
        # A spreadsheet's day number. Saved with few decimals, it is only good to the second.
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:
            return EPOCH + timedelta(microseconds=int(number * 10**6 / per_second))
    raise ValueError(text)


def _from_words(text: str, local: tzinfo, date_order: DateOrder | None) -> datetime:
    zone: tzinfo | None = None
    rest = text
    if region := REGION.search(rest):
        zone, rest = find_zone(region[1]), rest.replace(region[0], " ").strip()
    clock = CLOCK.search(rest)
    if clock:
        rest = f"{rest[: clock.start()]} {rest[clock.end() :]}"
    numbers, months = [], []
    for token in TOKEN.findall(rest):
        word = token.lower()
        if token.isdigit():
            numbers.append(token)
        elif word in MONTHS:
            months.append(MONTHS[word])
        elif word not in FILLERS:
            zone = _abbreviated_zone(token.upper(), local)
    if clock and clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    time_of_day = _time_of_day(clock) if clock else timedelta()
    if clock and not numbers and not months:
        now = datetime.now(zone or local)
        moment = datetime.combine(now.date(), time(), now.tzinfo) + time_of_day
        return moment if moment <= now else moment - timedelta(days=1)
    # Of two months, the first is a weekday: `mar` is also Tuesday.
    day = _named_date(numbers, months[-1], date_order) if months else _numeric_date(numbers, date_order, text)
    return datetime.combine(day, time(), zone) + time_of_day


@lru_cache(maxsize=256)
def _abbreviated_zone(name: str, local: tzinfo) -> tzinfo:
    # Letters such as IST and CST mean several zones, so the user's own comes first.
    for month in (1, 7):
        moment = datetime(datetime.now(UTC).year, month, 1, tzinfo=local)
        if moment.tzname() == name:
            return timezone(moment.utcoffset() or timedelta())
    if name in ZONE_REGIONS:
        return find_zone(ZONE_REGIONS[name])
    if name not in ZONE_HOURS:
        raise ValueError(name)
    return timezone(timedelta(hours=ZONE_HOURS[name]))


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] in "pP" else 0)
    if (hour, minute, second) > (24, 0, 0) or minute > 59 or second > 60:
        raise ValueError(clock[0])
    microseconds = int((clock["fraction"] or "")[:6].ljust(6, "0"))
    return timedelta(hours=hour, minutes=minute, seconds=second, microseconds=microseconds)


def _year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) < CENTURY_PIVOT else 1900)
    if len(digits) != 4 or digits < "1000":
        raise ValueError(digits)
    return int(digits)


def _named_date(numbers: list[str], month: int, date_order: DateOrder | None) -> date:
    if len(numbers) == 1 and len(numbers[0]) == 4:
        return date(_year(numbers[0]), month, 1)
    day, year = numbers
    if len(day) == 4 or (date_order == "ymd" and len(year) <= 2):
        day, year = year, day
    return date(_year(year), month, int(day))


def _numeric_date(numbers: list[str], date_order: DateOrder | None, text: str) -> date:
    if len(numbers) == 1 and len(numbers[0]) == 8:
        return date.fromisoformat(numbers[0])
    if len(numbers) == 2:
        month, year = sorted(numbers, key=len)
        if len(year) != 4 or not "1800" <= year < "2200":
            raise ValueError(text)
        return date(int(year), int(month), 1)
    first, second, third = numbers
    if len(first) == 4 or (date_order == "ymd" and len(third) <= 2):
        return date(_year(first), int(second), int(third))
    one, other = int(first), int(second)
    if date_order in ("dmy", "mdy"):
        day_first = date_order == "dmy"
    elif one != other and 0 < one <= 12 and 0 < other <= 12 and _year(third):
        raise AmbiguousDateError(
            f"{text!r} can have the day or the month first. Say which with --date-order dmy or mdy."
        )
    else:
        day_first = one > 12
    return date(_year(third), other, one) if day_first else date(_year(third), one, other)
