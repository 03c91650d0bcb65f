"""From which value of a rising column the next poll reads, so that rows that commit late are caught."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

import msgspec

from hubbub.sources.network import SourceError
from hubbub.sources.tables.names import field_name, names_a_time
from hubbub.sources.times import optional_time

# Ids are handed out before their rows commit, so at least this many are read again.
ID_MARGIN = 1_000
ISO_TEXT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")


class Watermark(msgspec.Struct):
    column: str = ""
    kind: Literal["number", "time", "date", "text", ""] = ""
    # The highest time that has been read, in ISO form.
    highest: str = ""
    # For numbers: when each of the recent highest values was first seen, and when the last poll began.
    marks: list[tuple[float, int]] = []
    polled: float = 0

    def bound(self, overlap: float) -> Any:
        """None if all rows are to be read."""
        if self.kind == "number":
            return self._number_bound(overlap)
        if not self.highest:
            return None
        moment = datetime.fromisoformat(self.highest) - timedelta(seconds=overlap)
        if self.kind == "text":
            # A space sorts before a T, so this is low enough for either spelling.
            return moment.isoformat(" ", "minutes")[: len(self.highest)]
        return moment.date() if self.kind == "date" else moment

    def _number_bound(self, overlap: float) -> int:
        (first_seen, oldest), highest = self.marks[0], self.marks[-1][1]
        margin, digits = ID_MARGIN, len(str(highest))
        if digits >= 10 and names_a_time(field_name(self.column)):
            margin = round(overlap * 10 ** (digits - 10))
        # A row that was not yet visible at the last poll took its number less than `overlap` before it.
        is_settled = first_seen <= self.polled - overlap
        return min(oldest if is_settled else oldest - margin, highest - margin)

    def advance(self, values: Iterable[Any], polled: float, overlap: float, zone: str) -> None:
        """`values` are in rising order."""
        self.polled = polled
        for value in reversed([value for value in values if value is not None]):
            if isinstance(value, int | float | Decimal):
                self.kind = "number"
                if not self.marks or int(value) > self.marks[-1][1]:
                    self.marks = [*(mark for mark in self.marks if mark[0] < polled), (polled, int(value))]
                break
            # One row dated next century must not hide all that follow it.
            written = self._written(value)
            if (moment := optional_time(written, zone)) and moment.timestamp() <= polled + 60:
                self.highest = max(self.highest, written)
                break
        while len(self.marks) > 1 and self.marks[1][0] <= polled - overlap:
            del self.marks[0]

    def _written(self, value: Any) -> str:
        if isinstance(value, datetime):
            self.kind = "time"
            return (value.astimezone(UTC) if value.tzinfo else value).isoformat()
        if isinstance(value, date):
            self.kind = "date"
            return value.isoformat()
        if isinstance(value, str) and (not value or value.startswith("0000")):
            return ""
        if isinstance(value, str) and (start := ISO_TEXT.match(value)):
            self.kind = "text"
            return start[0].replace("T", " ")
        raise SourceError(
            f"Column {self.column} holds {str(value)[:40]!r}, which does not sort in the order of writing.",
            "Give --incremental a column of numbers or times.",
        )
