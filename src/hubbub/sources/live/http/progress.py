"""Chooses the value from which the next poll of an API asks."""

import time
from decimal import Decimal, InvalidOperation
from typing import Any

from hubbub.sources.tables.names import field_name, names_a_time
from hubbub.sources.tables.paths import FieldPath
from hubbub.sources.times import DateOrder, optional_time

DAY = 86_400


class Progress:
    """The value is always one that the API wrote itself, so its spelling is one that the API takes.

    For times it is the latest that lies more than `overlap` before the newest. Records that share a time, or
    that appear late, are then fetched whether the API reads it as "after" or as "from".
    """

    def __init__(self, path: str, overlap: float, zone: str, order: DateOrder | None, recent: list[Any]) -> None:
        self.path, self.overlap, self.zone, self.order = FieldPath(path), Decimal(overlap), zone, order
        self.has_time_name = names_a_time(field_name(path))
        # From the chosen value up to the newest.
        self.recent = recent

    def _place(self, value: Any) -> tuple[Decimal | str, bool]:
        """Where a value sorts, and whether it is a time."""
        try:
            number = Decimal(str(value))
        except InvalidOperation:
            number = None
        if (number is None or self.has_time_name) and (moment := optional_time(value, self.zone, self.order)):
            return Decimal(str(moment.timestamp())), True
        return (number if number is not None and number.is_finite() else str(value)), False

    def _key(self, value: Any) -> tuple[bool, Any]:
        place = self._place(value)[0]
        return isinstance(place, str), place

    def values(self, records: list[Any]) -> list[Any]:
        return [value for value in map(self.path.first, records) if isinstance(value, str | int | float)]

    def add(self, values: list[Any]) -> None:
        places = {value: self._place(value) for value in [*self.recent, *values]}
        times = {value: Decimal(place) for value, (place, is_time) in places.items() if is_time}
        if not times:
            self.recent = sorted(places, key=self._key)[-1:]
            return
        # One record dated next century must not hide all that follow it.
        ordered = sorted((value for value in times if times[value] < time.time() + DAY), key=times.__getitem__)
        older = [value for value in ordered if times[value] < times[ordered[-1]] - self.overlap]
        self.recent = [*older[-1:], *ordered[len(older) :][-1:]]

    @property
    def since(self) -> Any:
        """None while no record is old enough."""
        is_settled = len(self.recent) > 1 or (self.recent and not self._place(self.recent[0])[1])
        return self.recent[0] if is_settled else None

    def has_passed(self, values: list[Any], since: Any) -> bool:
        """Whether a page that runs from new to old has reached what earlier polls read."""
        keys = list(map(self._key, values))
        is_falling = len(set(keys)) > 1 and keys == sorted(keys, reverse=True)
        return is_falling and since is not None and keys[-1] < self._key(since)
