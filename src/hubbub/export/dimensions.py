"""Parts frames into tables, and gives each row of a dimension only once."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.export import star
from hubbub.export.layout import Layout
from hubbub.export.selection import Frames

_MONTHS = "January February March April May June July August September October November December".split()
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


class Dimensions:
    def __init__(self, held: Mapping[str, Iterable[int]] | None = None) -> None:
        """`held` has the keys that the destination has already, by table."""
        self._known = {
            layout.name: np.sort(np.fromiter((held or {}).get(layout.name, ()), np.int64))
            for layout in (star.DATES, *star.DIMENSIONS)
        }

    def tables(self, frames: Frames) -> Iterator[tuple[Layout, pa.Table]]:
        """In an order that satisfies the foreign keys."""
        for layout in star.TABLES:
            if layout is star.DATES:
                rows = self._new(layout, self._calendar(frames["signals"]["date_key"]))
            else:
                rows = frames[layout.found_in or layout.name].select(layout.schema.names)
                rows = self._new(layout, rows) if layout.found_in else rows
            if len(rows):
                yield layout, rows

    def _new(self, layout: Layout, rows: pa.Table) -> pa.Table:
        known = self._known[layout.name]
        filled = np.flatnonzero(rows[0].is_valid())
        keys, firsts = np.unique(rows[0].drop_null().to_numpy(), return_index=True)
        places = np.searchsorted(known, keys)
        new = known.take(places, mode="clip") != keys if len(known) else np.ones(len(keys), bool)
        self._known[layout.name] = np.insert(known, places[new], keys[new])
        return rows.take(filled[firsts[new]])

    def _calendar(self, date_keys: pa.ChunkedArray) -> pa.Table:
        """The days that are missing from an unbroken calendar, which BI tools need to compare periods."""
        known = self._known["dates"]
        held = [_day(known[0]), _day(known[-1])] if len(known) else []
        ends = [_day(key.as_py()) for key in pc.min_max(date_keys).values()] + held
        days = set(range(min(ends), max(ends) + 1)) - set(range(held[0], held[1] + 1) if held else ())
        return pa.Table.from_pylist([_date_row(date.fromordinal(day)) for day in days], star.DATES.schema)


def _day(key: int) -> int:
    return date(key // 10_000, key // 100 % 100, key % 100).toordinal()


def _date_row(day: date) -> dict[str, Any]:
    return {
        "date_key": day.year * 10_000 + day.month * 100 + day.day,
        "date": day,
        "year": day.year,
        "quarter": (day.month + 2) // 3,
        "month": day.month,
        "day": day.day,
        "month_name": _MONTHS[day.month - 1],
        "week": day.isocalendar().week,
        "week_start": day - timedelta(day.weekday()),
        "weekday": day.isoweekday(),
        "weekday_name": _WEEKDAYS[day.weekday()],
        "weekend": day.weekday() >= 5,
    }
