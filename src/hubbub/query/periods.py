"""Time ranges as users give them, and the steps that cut them into buckets, in the workspace's zone."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from hubbub.errors import InputError, UsageError

MAX_BUCKETS = 1_000_000
INSTANT = timedelta(microseconds=1)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EARLIEST, LATEST = datetime(1900, 1, 2, tzinfo=UTC), datetime(2299, 1, 1, tzinfo=UTC)

_FIRST_MONDAY = date(1900, 1, 1)
_SECONDS = {"second": 1, "day": 86_400, "month": 2_629_746}
_UNITS = {
    name: (unit, size)
    for names, unit, size in (
        ("s sec second", "second", 1),
        ("m min minute", "second", 60),
        ("h hr hour", "second", 3600),
        ("d day", "day", 1),
        ("w wk week", "day", 7),
        ("mo month", "month", 1),
        ("q quarter", "month", 3),
        ("y yr year", "month", 12),
    )
    for short in names.split()
    for name in (short, short + "s" * (len(short) > 1))
}
_LENGTH = re.compile(r"(\d{0,9})\s*([a-z]+)")
_AUTOMATIC = "1s 5s 15s 1m 5m 15m 30m 1h 3h 6h 12h 1d 1w 1mo 1q 1y".split()
_AUTOMATIC_BUCKETS = 200


def micros(moment: datetime) -> int:
    return (moment - EPOCH) // INSTANT


def from_micros(count: int) -> datetime:
    return EPOCH + count * INSTANT


def time_sql(moment: datetime) -> str:
    return f"fromUnixTimestamp64Micro(toInt64({micros(moment)}), 'UTC')"


def _months_on(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def midnight(day: date, zone: str) -> datetime:
    return datetime.combine(day, time(), ZoneInfo(zone)).astimezone(UTC)


@dataclass(frozen=True)
class Step:
    """Days and months follow the calendar, so a day can have 23 or 25 hours. Weeks start on Monday."""

    name: str
    unit: str
    size: int

    @classmethod
    def read(cls, text: str) -> "Step | None":
        found = _LENGTH.fullmatch("1mo" if text == "1M" else text.strip().lower())
        if not found or found[2] not in _UNITS:
            return None
        unit, size = _UNITS[found[2]]
        size *= int(found[1] or 1)
        return cls(found[0], unit, size)

    @classmethod
    def of(cls, text: str) -> "Step":
        step = cls.read(text)
        if not step or not 1 <= step.seconds <= 366 * 86_400:
            raise UsageError(f"{text!r} is not a step. Use one from 1s to 1y, such as 5m, 1h, 1d, 1w or 1mo.")
        if step.unit == "second" and step.size % 86_400 == 0:
            return cls(step.name, "day", step.size // 86_400)
        return step

    @classmethod
    def fitting(cls, length: timedelta) -> "Step":
        steps = [cls.of(name) for name in _AUTOMATIC]
        return next((s for s in steps if length.total_seconds() <= s.seconds * _AUTOMATIC_BUCKETS), steps[-1])

    @property
    def seconds(self) -> int:
        return _SECONDS[self.unit] * self.size

    def before(self, moment: datetime, zone: str, times: int = 1) -> datetime:
        if self.unit == "second":
            return moment - timedelta(seconds=self.size * times)
        local, size = moment.astimezone(ZoneInfo(zone)), self.size * times
        day = local.date() - timedelta(size) if self.unit == "day" else _months_on(local.date(), -size)
        return datetime.combine(day, local.timetz()).astimezone(UTC)

    def edges(self, first: datetime, last: datetime, zone: str) -> list[int]:
        """In Unix seconds: the start of each bucket that holds `first` to `last`, and the end of the last."""
        if (last - first).total_seconds() / self.seconds > MAX_BUCKETS:
            raise UsageError(
                f"Steps of {self.name} would make more than {MAX_BUCKETS:,} rows. "
                "Take a longer step or a shorter period."
            )
        low, high = micros(first) // 10**6, micros(last) // 10**6
        day = first.astimezone(ZoneInfo(zone)).date()
        if self.unit == "second" and (3600 % self.size == 0 or 86_400 % self.size):
            origin = int(midnight(day, zone).timestamp()) if 3600 % self.size == 0 else 0
            return list(range(low - (low - origin) % self.size, high + self.size + 1, self.size))
        edges: list[int] = []
        local = self._floor(day, zone)
        while not edges or edges[-1] <= high:
            edge = int(local.timestamp())
            if edge <= low:
                edges.clear()
            if not edges or edge > edges[-1]:
                edges.append(edge)
            if self.unit == "month":
                local = datetime.combine(_months_on(local.date(), self.size), local.timetz())
            else:
                local += timedelta(seconds=self.seconds)  # by the clock on the wall
        return edges

    def _floor(self, day: date, zone: str) -> datetime:
        if self.unit == "day":
            day -= timedelta((day - _FIRST_MONDAY).days % self.size)
        elif self.unit == "month":
            day = _months_on(day.replace(day=1), -((day.year * 12 + day.month - 1) % self.size))
        return datetime.combine(day, time(), ZoneInfo(zone))


def read_span(text: str, zone: str, now: datetime) -> tuple[datetime, datetime]:
    """The start and end of what a time names: all of a year, month or day, or else an instant."""
    try:
        start, end = _span(text.strip(), zone, now)
    except (InputError, ValueError, OverflowError) as error:
        raise UsageError(
            f"{text!r} is not a time. Write it as 2026-03-25, 2026-03-25T14:30, today, or 7d for seven days ago."
        ) from error
    return min(max(start, EARLIEST), LATEST), min(max(end, EARLIEST), LATEST)


def _span(text: str, zone: str, now: datetime) -> tuple[datetime, datetime]:
    word = text.lower()
    ago = re.sub(r"^(?:now)?-|^last |\s+ago$", "", text)
    if word in ("today", "yesterday"):
        day = now.astimezone(ZoneInfo(zone)).date() - timedelta(word == "yesterday")
    elif word == "now":
        return now, now
    elif step := Step.read(ago):
        moment = step.before(now, zone)
        return moment, moment
    elif month := re.fullmatch(r"(\d{4})(?:-(\d\d?))?", text):
        day = date(int(month[1]), int(month[2] or 1), 1)
        return midnight(day, zone), midnight(_months_on(day, 1 if month[2] else 12), zone)
    else:
        from hubbub.sources.times import parse_time

        moment = parse_time(text, zone)
        day = moment.astimezone(ZoneInfo(zone)).date()
        if moment != midnight(day, zone) or re.search(r":|\dT\d|[ap]m\b|^\d{9,}", text, re.IGNORECASE):
            return moment, moment
    return midnight(day, zone), midnight(day + timedelta(1), zone)


@dataclass(frozen=True)
class Period:
    """From `since` up to, but not including, `until`. Both are in UTC; None is an open end."""

    since: datetime | None = None
    until: datetime | None = None
    # Given as `7d` or `today`, so an open end means now rather than the last match.
    relative: bool = False

    @classmethod
    def read(cls, since: object, until: object, zone: str, now: datetime) -> "Period":
        start = read_span(str(since), zone, now)[0] if since else None
        end = read_span(str(until), zone, now)[1] if until else None
        if start and end and start > end:
            raise UsageError(f"The period starts ({since}) after it ends ({until}).")
        return cls(start, end, bool(since) and read_span(str(since), zone, now + timedelta(400))[0] != start)

    def condition(self) -> str:
        bounds = [(">=", self.since), ("<", self.until)]
        return " AND ".join(f"time {sign} {time_sql(moment)}" for sign, moment in bounds if moment) or "1"
