"""Whole columns of times, read as `parse_time` reads one."""

from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.sources.times import (
    EPOCH,
    ISO_START,
    NUMERIC_DATE,
    DateOrder,
    find_zone,
    is_time_of_day,
    optional_time,
)

TIME = pa.timestamp("us", "UTC")
QUARTER_HOUR = 15 * 60 * 10**6
CLOCK_ENDING = (
    r"^(?P<head>[^:+]*\d:[0-5])(?P<minute>\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r"(?P<tail>$|[^\d:.].*$)"
)


def parse_times(values: pa.Array, zone: str = "UTC", date_order: DateOrder | None = None) -> pa.Array:
    """Strings in, UTC timestamps out. Null where a value is unreadable, ambiguous or has no date."""
    first = next((value for value in values[:100].to_pylist() if value), "")
    with suppress(pa.ArrowInvalid):
        if ISO_START.match(first):
            return _from_iso(values, first, zone)
        if first.replace(".", "", 1).isdigit() and (times := _from_epoch(values, first)) is not None:
            return times
    return _by_ten_minutes(values, zone, date_order)


def date_order_evidence(values: pa.Array) -> dict[str, str]:
    """A value that proves `dmy`, one that proves `mdy` and one that could be `either`, if any."""
    parts = pc.extract_regex(values, NUMERIC_DATE)
    if parts.null_count == len(parts):
        return {}
    first, second = (pc.struct_field(parts, name).cast(pa.int8()) for name in ("first", "second"))
    tests = {
        "dmy": pc.and_(pc.greater(first, 12), pc.less_equal(second, 12)),
        "mdy": pc.and_(pc.greater(second, 12), pc.less_equal(first, 12)),
        "either": pc.and_(pc.less_equal(pc.max_element_wise(first, second), 12), pc.not_equal(first, second)),
    }
    evidence = {}
    for kind, matches in tests.items():
        examples = values.filter(matches)[:20].to_pylist()
        order: DateOrder = "mdy" if kind == "mdy" else "dmy"
        if example := next((value for value in examples if optional_time(value, "UTC", order)), None):
            evidence[kind] = example
    return evidence


def _from_iso(values: pa.Array, first: str, zone: str) -> pa.Array:
    if any(mark in first[10:] for mark in "Z+-"):
        return values.cast(TIME)
    clock_times = values.cast(pa.timestamp("us")).cast(pa.int64())
    if zone == "UTC":
        return clock_times.cast(TIME)
    # Offsets come from zoneinfo, so that skipped and repeated hours are read as for single values.
    quarters, index = np.unique(clock_times.fill_null(0).to_numpy() // QUARTER_HOUR, return_inverse=True)
    local = find_zone(zone)
    starts: list[datetime] = (quarters * QUARTER_HOUR).astype("datetime64[us]").tolist()
    offsets = np.array([(local.utcoffset(start) or timedelta()) // timedelta.resolution for start in starts])
    return pc.subtract(clock_times, pa.array(offsets[index])).cast(TIME)


def _from_epoch(values: pa.Array, first: str) -> pa.Array | None:
    digits = len(first.partition(".")[0])
    if digits not in (10, 13, 16, 19):
        return None
    scale = 10 ** abs(16 - digits)
    if "." in first and digits == 10:
        exact = pc.multiply(values.cast(pa.decimal128(19, 9)), pa.scalar(scale, pa.int32()))
        microseconds = exact.cast(pa.int64(), safe=False)
    else:
        microseconds = (pc.divide if digits == 19 else pc.multiply_checked)(values.cast(pa.int64()), scale)
    bounds = pc.min_max(microseconds).as_py()
    return microseconds.cast(TIME) if bounds["min"] >= 10**14 and bounds["max"] < 10**16 else None


def _by_ten_minutes(values: pa.Array, zone: str, date_order: DateOrder | None) -> pa.Array:
    """Neighbouring rows differ only in their last digits, so the rest is parsed once and those are added."""
    head, minute, second, fraction, tail = pc.extract_regex(values, CLOCK_ENDING).flatten()
    rounded = pc.coalesce(pc.binary_join_element_wise(head, "0", tail, ""), values).dictionary_encode()
    digits = pc.binary_join_element_wise(second, pc.utf8_rpad(fraction, 6, "0"), "")
    rest = pc.add(pc.multiply(minute.cast(pa.int64()), 60 * 10**6), digits.cast(pa.int64()))
    starts = []
    for text in rounded.dictionary.to_pylist():
        moment = None if is_time_of_day(text) else optional_time(text, zone, date_order)
        starts.append(moment and (moment - EPOCH) // timedelta.resolution)
    return pc.add(pa.array(starts, pa.int64()).take(rounded.indices), rest.fill_null(0)).cast(TIME)
