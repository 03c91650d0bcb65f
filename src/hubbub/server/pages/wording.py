"""Numbers, times and names as people read them."""

import math
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from hubbub.server.pages.view import PRESETS, View, simple_term
from hubbub.settings.query import QuerySettings
from hubbub.table import to_json

_TONES = ((-0.45, "very-negative"), (-0.15, "negative"), (0.15, "neutral"), (0.45, "positive"))
_STEP_UNITS = {
    "s": "second",
    "m": "minute",
    "h": "hour",
    "d": "day",
    "w": "week",
    "mo": "month",
    "q": "quarter",
    "y": "year",
}
_LANGUAGES = {
    "ar": "Arabic", "de": "German", "en": "English", "es": "Spanish", "fr": "French", "hi": "Hindi",
    "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean", "nl": "Dutch", "pl": "Polish",
    "pt": "Portuguese", "ru": "Russian", "th": "Thai", "tr": "Turkish", "zh": "Chinese", "und": "Unknown",
}  # fmt: skip
_FIRST_ROLES = ("buyer", "target", "seller", "person", "role", "organization")
_DURATIONS = (("days", 86_400), ("h", 3_600), ("min", 60))


def number(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "–"
    if value == int(value) or abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:,.2f}" if abs(value) >= 0.01 else f"{value:.2g}"


def compact(value: float) -> str:
    if abs(value) >= 999_500:
        return f"{value / 1e6:.1f}M"
    return f"{value / 1e3:.0f}k" if abs(value) >= 10_000 else number(value)


def signed(value: float | None) -> str:
    if value is None:
        return "–"
    size = f"{abs(value):.2f}" if isinstance(value, float) else compact(abs(value))
    return ("" if not size.strip("0.") else "+" if value > 0 else "−") + size


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def tone(net: float | None) -> str:
    """The colour for a net sentiment."""
    return "neutral" if net is None else next((name for top, name in _TONES if net < top), "very-positive")


def words(name: str) -> str:
    text = name.replace("_", " ")
    return text[:1].upper() + text[1:]


def value_label(value: Any, field: str = "") -> str:
    if field == "lang":
        return _LANGUAGES.get(value, str(value))
    if field in ("intent", "sentiment", "fact", "category", "weekday"):
        return words(str(value))
    return str(value)


def filter_label(clause: str, fields: QuerySettings) -> tuple[str, str]:
    term = simple_term(clause)
    if term is None or not term.field:
        return "", clause.removeprefix("-").replace(" AND ", ", ").strip("()")
    return fields.label(term.field), "selected cell" if term.field == "box" else value_label(term.text, term.field)


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def moment(value: datetime | None, zone: str) -> str:
    if value is None:
        return "–"
    local = value.astimezone(ZoneInfo(zone))
    return day(local) if local.time() == time() else f"{day(local)}, {local:%H:%M}"


def ago(value: datetime | None, zone: str) -> str:
    if value is None:
        return "never"
    minutes = (datetime.now(UTC) - value).total_seconds() // 60
    if not 0 <= minutes < 24 * 60:
        return moment(value, zone)
    return "just now" if minutes < 1 else f"{minutes:.0f} min ago" if minutes < 60 else f"{minutes // 60:.0f} h ago"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    unit, size = next((pair for pair in _DURATIONS if seconds >= 2 * pair[1]), ("s", 1))
    return f"{seconds / size:,.0f} {unit}"


def span(start: datetime, end: datetime, zone: str) -> str:
    """`end` is the first instant after the span."""
    first, last = (each.astimezone(ZoneInfo(zone)) for each in (start, end))
    if first.time() == last.time() == time():
        last -= timedelta(days=1)
        if first.date() == last.date():
            return f"{first:%a} {day(first)}"
        opening = str(first.day) if f"{first:%Y%m}" == f"{last:%Y%m}" else day(first)
        return f"{opening.removesuffix(f' {last.year}')} – {day(last)}"
    clock = "%H:%M:%S" if first.second or last.second else "%H:%M"
    closing = "" if last - first < timedelta(days=1) else f"{day(last)}, "
    return f"{first:%a} {day(first)}, {first:{clock}} – {closing}{last:{clock}}"


def period_label(view: View) -> str:
    if not view.get("until") and view.get("since") in PRESETS:
        return PRESETS[view.get("since")]
    period = view.period
    if period is None:
        return "Time range"
    if period.since and period.until:
        return span(period.since, period.until, view.zone)
    return f"Since {moment(period.since, view.zone)}" if period.since else f"Before {moment(period.until, view.zone)}"


def step_label(every: str) -> str:
    unit = every.lstrip("0123456789")
    size, name = every.removesuffix(unit), _STEP_UNITS.get(unit, unit)
    return f"per {name}" if size in ("", "1") else f"per {size} {name}s"


def cell(value: Any, zone: str) -> str:
    """Any value of a result's row."""
    if isinstance(value, datetime):
        return moment(value if value.tzinfo else value.replace(tzinfo=ZoneInfo(zone)), zone)
    if isinstance(value, int | float) and not isinstance(value, bool):
        digits = f"{value:.4g}" if abs(value) < 1 else f"{value:{',' if abs(value) >= 10_000 else ''}.4f}"
        return digits if abs(value) < 1 else digits.rstrip("0").rstrip(".")
    return "" if value is None else to_json(value) if isinstance(value, list | dict) else str(value)


def byline(signal: dict[str, Any]) -> str:
    return str(signal["author"] or next(iter(signal["tags"].get("feed", ())), signal["source"]))


def roles(given: dict[str, str]) -> list[tuple[str, str]]:
    """A fact's roles, in the same order whatever order the sentence had."""
    first = {role: given.get(role, "") for role in _FIRST_ROLES}
    return [(role, value) for role, value in (first | given).items() if value]


def web_address(url: str) -> str:
    """An address from the data becomes a link only if it leads to a web page."""
    return url if url.lower().startswith(("http://", "https://")) else ""
