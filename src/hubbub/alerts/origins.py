"""Since when each source has been delivering, which decides whether its past is a fair baseline."""

from dataclasses import dataclass
from itertools import groupby

from hubbub.alerts.rules import DAY
from hubbub.store import Store

_DAYS_OF_EACH_SOURCE = """
SELECT toString(source) AS name, toUnixTimestamp64Second(min(time)) AS first,
    toUnixTimestamp64Micro(min(received_at)) / 1e6 AS received
FROM signal_rows WHERE NOT deleted
GROUP BY source, toDate32(time) ORDER BY name, first
"""


@dataclass(frozen=True)
class Origins:
    """In Unix seconds, by source."""

    # From when its signals can be taken as complete.
    starts: dict[str, float]
    # When it first delivered, for those that the collector runs.
    live: dict[str, float]

    @classmethod
    def read(cls, store: Store, collected: set[str]) -> "Origins":
        starts, live = {}, {}
        for name, group in groupby(store.query(_DAYS_OF_EACH_SOURCE).to_pylist(), lambda row: row["name"]):
            days = list(group)
            firsts, received = [day["first"] for day in days], min(day["received"] for day in days)
            # A first poll brings a few stray old items. History starts with three days' signals in one week.
            steady = (day for day, third in zip(firsts, firsts[2:], strict=False) if third - day < 7 * DAY)
            starts[name] = min(received, next(steady, received))
            if name in collected:
                live[name] = received
        return cls(starts, live)
