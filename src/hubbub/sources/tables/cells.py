"""One column of a batch, read as its kind."""

from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.sources.tables.batches import Batch, may_contain
from hubbub.sources.tables.columns import Column
from hubbub.sources.tables.identity import Hashes, hash_numbers, hash_strings
from hubbub.sources.tables.layout import Layout
from hubbub.sources.tables.numbers import parse_numbers
from hubbub.sources.time_columns import TIME, parse_times

BOOLEANS = pa.array(["True", "TRUE", "False", "FALSE"])
ZONED = r"\d:\d\d.*(?:[+-]\d|[A-LN-Z]\b|[A-Z]{3})|^\d{9}"


class Cells:
    def __init__(self, name: str, values: pa.Array, layout: Layout) -> None:
        self.name, self.values, self.layout = name, values, layout
        self.column = layout.columns.get(name) or Column("string")
        self.kind = self.column.kind
        if self.kind == "number":
            self.numbers, self.unread = parse_numbers(values, layout.decimal(name) or ".", self.column.unit)

    @cached_property
    def times(self) -> pa.Array:
        """As the clock showed them, where they name no zone."""
        return parse_times(self.values, "UTC", self.layout.date_order(self.name))

    @cached_property
    def strings(self) -> pa.Array:
        """In one spelling, whichever program wrote them."""
        values = self.values
        if self.kind == "time":
            written = pc.replace_substring_regex(self.times.cast(pa.timestamp("us")).cast(pa.string()), r"\.0+$", "")
            zoned = pc.match_substring_regex(values, ZONED)
            days = pc.replace_substring(written, " 00:00:00", "")
            return pc.coalesce(pc.if_else(zoned, pc.binary_join_element_wise(written, "Z", ""), days), values)
        if (booleans := pc.is_in(values, BOOLEANS)).true_count:
            values = pc.if_else(booleans, pc.ascii_lower(values), values)
        if may_contain(values, b".") and not self.name.endswith("version"):
            # A column of whole numbers with gaps comes out of pandas as 12.0.
            values = pc.replace_substring_regex(values, r"^(\d+)\.0$", r"\1")
        return values

    @cached_property
    def hashes(self) -> Hashes:
        if self.kind == "number":
            return hash_numbers(self.numbers) + hash_strings(self.unread)
        if self.kind == "time":
            return hash_numbers(self.times) + hash_strings(pc.if_else(self.times.is_null(), self.values, None))
        return hash_strings(self.strings)


def read_time(parts: list[str], batch: Batch, cells: dict[str, Cells], layout: Layout, zone: str) -> pa.Array:
    """From one column, a date and a time of day, or a year, a month and a day."""
    if not parts or parts[0] not in cells:
        return pa.nulls(len(batch), TIME)
    if len(parts) == 1 and zone == "UTC":
        return cells[parts[0]].times
    values, *others = (batch.columns[name] for name in parts if name in batch.columns)
    if len(others) == 1:
        # A spreadsheet gives a date its midnight.
        values = pc.replace_substring_regex(values, r"[T ]00:00:00(?:\.0+)?$", "")
        others = [pc.replace_substring_regex(others[0], r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3")]
    for other in others:
        values = pc.coalesce(pc.binary_join_element_wise(values, other, " "), values)
    return parse_times(values, zone, layout.date_order(parts[0]))
