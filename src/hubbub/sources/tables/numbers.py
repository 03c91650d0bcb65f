"""Numbers as people write them: `1,234.5`, `1 234,5`, `(12.50)`, `$3`, `4 kg`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.sources.tables.batches import may_contain
from hubbub.sources.time_words import MONTHS

# Up to 15 digits before the point, so that a float holds it exactly, and no leading zero.
PLAIN = r"^[+-]?(?:(?:0|[1-9]\d{0,14})(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$"
CODE = re.compile(r"0\d+|\d{16,}|\+\d{9,}")
WRITTEN = re.compile(
    r"(?P<sign>[+-]?)(?P<before>(?:[A-Z]{0,2}[$€£¥₹₩₽]|(?:USD|EUR|GBP|AUD|BRL|CHF|JPY)) ?)?(?P<inner>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?P<exponent>[eE][+-]?\d+)?(?P<trailing>-?)"
    r"(?P<after> ?[%$€£¥°]\w?| ?[^\W\d]{1,8}(?:/\w{1,3}|[23])?)?",
)
SHAPES = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:,\d{3})+|(?:[' ]\d{3})+|(?:,\d\d)+,\d{3}))(?:\.\d+)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[' ]\d{3})+))(?:,\d+)?"),
}
MULTIPLIERS = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9}
ATTACHED_UNITS = set("% $ € £ ¥ ° °C °F kg g mg km m cm mm s ms h min l ml kB MB GB kW kWh x".split())
MISSING = re.compile(
    r"(?i)[-–—.?]*|n\.?/?[ad]\.?|[+-]?(?:nan|inf|infinity|∞)|null|none|nil|missing|unknown|#[\w/]+[!?]?"
)


def _parts(text: str) -> re.Match[str] | None:
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").replace("’", "'")
    if plain.startswith("(") and plain.endswith(")"):
        plain = f"-{plain[1:-1].strip()}"
    return WRITTEN.fullmatch(plain)


def _unit(parts: re.Match[str]) -> str:
    after = "" if parts["after"] in MULTIPLIERS else parts["after"] or ""
    return (parts["before"] or "").strip() + after.strip()


def _marks(parts: re.Match[str]) -> list[str]:
    return [mark for mark, shape in SHAPES.items() if shape.fullmatch(parts["digits"])]


def read_number(text: str, decimal: str, unit: str) -> float | None:
    """`decimal` settles only what could be read both ways, such as `1,234`."""
    parts = _parts(text)
    if parts is None or _unit(parts) not in ("", unit) or not (marks := _marks(parts)):
        return None
    mark = decimal if decimal in marks else marks[0]
    digits = re.sub(rf"[^\d{mark}]", "", parts["digits"]).replace(mark, ".")
    number = float(Decimal(digits) * MULTIPLIERS.get(parts["after"], 1)) if parts["after"] else None
    if number is None:
        number = float(digits + (parts["exponent"] or ""))
    return -number if "-" in (parts["sign"], parts["inner"], parts["trailing"]) else number


def numeric_unit(sample: Sequence[str]) -> str | None:
    """The unit, often empty, that a column of numbers is written in. None for any other column."""
    values = [value for value in sample if not MISSING.fullmatch(value)]
    if not values or any(CODE.fullmatch(value) for value in values):
        return None
    written = [parts for value in values if (parts := _parts(value))]
    # `1.2K` is a count, but `12B` alone is a seat.
    shortened = [parts["digits"] for parts in written if parts["after"] in MULTIPLIERS]
    if shortened and all(digits.isdigit() for digits in shortened):
        return None
    units = Counter(
        _unit(parts)
        for parts in written
        if parts["before"] or parts["after"] in ATTACHED_UNITS or (parts["after"] or "").startswith(" ")
    )
    unit = units.most_common(1)[0][0] if units else ""
    if unit.lower() in MONTHS:
        return None
    others = [value for value in values if read_number(value, ".", unit) is None]
    few = len(others) <= len(values) / 10 or (len(set(others)) == 1 and len(others) <= len(values) / 2)
    return unit if few else None


def decimal_evidence(values: pa.Array) -> dict[str, str]:
    """A value that proves a decimal `.`, one that proves `,` and one that could be `either`, if any."""
    evidence: dict[str, str] = {}
    if not may_contain(values, b".,"):
        return evidence
    marked = values.filter(pc.match_substring_regex(values, r"\d[.,]\d"))
    doubtful = pc.match_substring_regex(marked, r"^\D*[1-9]\d{0,2}[.,]\d{3}(?:$|[^\d.,])")
    for text in [
        *marked.filter(pc.invert(doubtful))[:200].to_pylist(),
        *marked.filter(doubtful)[:5].to_pylist(),
    ]:
        if (parts := _parts(text)) and (marks := _marks(parts)):
            evidence.setdefault(marks[0] if len(marks) == 1 else "either", text)
    return evidence


def plain_numbers(values: pa.Array) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(values, PLAIN), values, None).cast(pa.float64())


def parse_numbers(values: pa.Array, decimal: str, unit: str) -> tuple[pa.Array, pa.Array]:
    """The finite numbers, and the values that are neither a number nor a mark for a missing one."""
    simple = values
    if decimal == ",":
        simple = pc.replace_substring(pc.if_else(pc.match_substring(values, "."), "?", values), ",", ".")
    with suppress(pa.ArrowInvalid):
        simple[:200].cast(pa.float64())
        numbers = simple.cast(pa.float64())
        if pc.all(pc.less(pc.abs(numbers), 1e15)).as_py():
            return numbers, pa.nulls(len(values), pa.string())
    numbers = plain_numbers(simple)
    rest = pc.if_else(numbers.is_null(), values, None).dictionary_encode()
    texts = rest.dictionary.to_pylist()
    read = [None if text.isdigit() and len(text) > 15 else read_number(text, decimal, unit) for text in texts]
    unread = [
        text if number is None and not MISSING.fullmatch(text) else None
        for text, number in zip(texts, read, strict=True)
    ]
    numbers = pc.coalesce(numbers, pa.array(read, pa.float64()).take(rest.indices))
    return pc.if_else(pc.is_finite(numbers), numbers, None), pa.array(unread, pa.string()).take(rest.indices)
