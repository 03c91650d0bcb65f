"""What a rule watches, as a value for any window of time. Times are Unix seconds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from hubbub.alerts.origins import Origins
from hubbub.alerts.rules import DAY, Rule
from hubbub.errors import UsageError
from hubbub.query.periods import midnight
from hubbub.query.syntax import all_of, clause
from hubbub.store import Store
from hubbub.table import Row, Table, to_json

Times = NDArray[np.int64]
Values = NDArray[np.float64]
EVERY_SOURCE = ""
MATCHES_REMEMBERED = 1000
_MOST_RANGES = 20
_MOST_MEASURES = 3000
# A file's rows and documents are stamped on arrival if they have no date, but they are no news.
_NOT_UNDATED_HISTORY = """(time != received_at OR has({alert_live:Array(String)}, source)
    OR NOT match(id, '^(row|document|article|mail):'))"""
# Feeds list articles hours after their date, so a collected source may be a day late, except on its first poll.
_TIMELY = """(time >= received_at - toIntervalSecond({alert_window:UInt32})
    OR has({alert_live:Array(String)}, source) AND time >= received_at - INTERVAL 1 DAY
    AND toFloat64(time) >= {alert_firsts:Array(Float64)}[indexOf({alert_live:Array(String)}, source)])"""
_NOT_ANNOUNCED = """id NOT IN (
    SELECT arrayJoin(matched) FROM alert_events
    WHERE alert = {alert_name:String} AND time >= fromUnixTimestamp64Second({alert_oldest:Int64}))"""


class Asker(Protocol):
    """The workspace's query operations."""

    @property
    def store(self) -> Store: ...
    @property
    def condition(self) -> Callable[..., tuple[str, dict[str, Any]]]: ...
    @property
    def saved_query(self) -> Callable[..., Any]: ...
    @property
    def run_query(self) -> Callable[..., Table]: ...
    @property
    def search(self) -> Callable[..., Table]: ...
    @property
    def top(self) -> Callable[..., Table]: ...


@dataclass(frozen=True)
class Matches:
    count: int = 0
    # The newest, each with its time; or for SQL, the hashes of rows.
    ids: dict[str, float] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


@dataclass(frozen=True)
class Search:
    """Counts the signals that match. One account counts once in a window, however often it posts."""

    asker: Asker
    rule: Rule
    q: str
    noise: bool
    origins: Origins
    # Silence goes by arrival, except in a replay.
    clock: str = "time"

    @property
    def unit(self) -> str:
        return "accounts" if self.rule.count == "authors" and self.rule.when != "silence" else "signals"

    def _where(self) -> tuple[str, dict[str, Any]]:
        # Silence is about everything that a source brings, noise and numbers too.
        everything = self.rule.when == "silence"
        sql, parameters = self.asker.condition(self.q, noise=self.noise or everything, numbers=everything)
        sql = f"({sql})" if everything else f"({sql}) AND {_NOT_UNDATED_HISTORY}"
        return sql, parameters | {"alert_live": list(self.origins.live)}

    def values(self, ends: Times) -> Iterator[tuple[str, Values]]:
        """For each source, the count in the window before each end."""
        window, (where, parameters) = self.rule.seconds, self._where()
        ranges = " OR ".join(
            f"{self.clock} > fromUnixTimestamp64Second({start}) AND {self.clock} <= fromUnixTimestamp64Second({end})"
            for start, end in _ranges(ends, window)
        )
        voice = "if(author = '' OR type = 'article', 0, cityHash64(author))" if self.unit == "accounts" else "0"
        rows = self.asker.store.query(
            f"""SELECT toString(source) AS origin, toUInt64({voice}) AS voice,
                toUnixTimestamp64Second({self.clock} + INTERVAL 999999 MICROSECOND) AS second, count() AS signals
            FROM signal_rows FINAL WHERE ({ranges}) AND {where}
            GROUP BY origin, voice, second ORDER BY origin, voice, second""",
            parameters,
        )
        start = 0
        for source in pc.value_counts(rows["origin"]).to_pylist():
            yield source["values"], _counts(rows.slice(start, source["counts"]), ends, window)
            start += source["counts"]

    def seen_since(self, seconds: float) -> bool:
        where, parameters = self._where()
        sql = f"SELECT 1 FROM signal_rows WHERE time >= fromUnixTimestamp64Second({int(seconds)}) AND {where} LIMIT 1"
        return bool(self.asker.store.value(sql, parameters))

    def new_matches(self, after: int, upto: int, now: float) -> Matches:
        """Those that arrived between two marks, in microseconds, and soon enough after their own time."""
        where, parameters = self._where()
        oldest = int(max(after / 1e6, now - DAY) - max(DAY, self.rule.seconds))
        parameters |= {"alert_name": self.rule.name, "alert_oldest": oldest, "alert_window": self.rule.seconds}
        parameters["alert_firsts"] = list(self.origins.live.values())
        found = f"""FROM signal_rows FINAL WHERE time >= fromUnixTimestamp64Second({oldest})
            AND written_at > fromUnixTimestamp64Micro({after}) AND received_at > fromUnixTimestamp64Micro({after})
            AND received_at <= fromUnixTimestamp64Micro({upto}) AND {_TIMELY} AND {where}"""
        if not self.asker.store.value(f"SELECT 1 {found} LIMIT 1", parameters):
            return Matches()
        rows = self.asker.store.query(
            f"""SELECT id, toUnixTimestamp64Micro(time) / 1e6 AS at, count() OVER () AS total
            {found} AND {_NOT_ANNOUNCED} ORDER BY time DESC LIMIT {MATCHES_REMEMBERED}""",
            parameters,
        ).to_pylist()
        return Matches(rows[0]["total"] if rows else 0, {row["id"]: row["at"] for row in rows})


def _ranges(ends: Times, window: int) -> list[tuple[int, int]]:
    ordered = np.unique(ends)
    breaks = np.flatnonzero(np.diff(ordered) > window) + 1
    runs = np.split(ordered, breaks if len(breaks) < _MOST_RANGES else [])
    return [(int(run[0]) - window, int(run[-1])) for run in runs]


def _counts(rows: pa.Table, ends: Times, window: int) -> Values:
    """Each row counts for the ends from its time until a window later, less those that its author already has."""
    voice, second = rows["voice"].to_numpy(), rows["second"].to_numpy()
    weight = np.where(voice == 0, rows["signals"].to_numpy(), 1).astype(np.float64)
    repeats = (voice != 0) & np.append(False, voice[1:] == voice[:-1])
    begins = np.where(repeats, np.maximum(second, np.roll(second, 1) + window), second)
    changes = np.concatenate((begins, second + window))
    order = np.argsort(changes)
    running = np.append(0.0, np.cumsum(np.concatenate((weight, -weight))[order]))
    return running[np.searchsorted(changes[order], ends, "right")]


@dataclass(frozen=True)
class Measure:
    """A saved measure over the window. With steps it is the last one's value, and with groups the extreme."""

    asker: Asker
    rule: Rule
    narrowing: str
    q: str
    unit = ""
    noise = False

    def values(self, ends: Times) -> Iterator[tuple[str, Values]]:
        distinct, places = np.unique(ends, return_inverse=True)
        if len(distinct) > _MOST_MEASURES:
            raise UsageError(f"That would run the measure over {_MOST_MEASURES:,} times. Take a shorter period.")
        yield EVERY_SOURCE, np.array([self._value(int(end)) for end in distinct])[places].reshape(ends.shape)

    def _value(self, end: int) -> float:
        since, until = (moment(at + 1e-6).isoformat() for at in (end - self.rule.seconds, end))
        rows = self.asker.run_query(self.rule.saved, q=self.narrowing, since=since, until=until)
        known = [row for row in rows if row["value"] is not None]
        if known and "time" in rows.columns:
            latest = max(row["time"] for row in known)
            known = [row for row in known if row["time"] == latest]
        return _extreme(self.rule, [row["value"] for row in known])


def _extreme(rule: Rule, values: list[float]) -> float:
    if not values:
        return np.nan
    low = rule.when == "drop" or (rule.below is not None and (rule.above is None or min(values) < rule.below))
    return float(min(values) if low else max(values))


@dataclass(frozen=True)
class Sql:
    """Saved SQL: its number if it gives just one, else its rows. A `time` column places them in windows."""

    asker: Asker
    rule: Rule
    unit = ""

    def rows(self) -> Table:
        return self.asker.run_query(self.rule.saved)

    def values(self, ends: Times) -> Iterator[tuple[str, Values]]:
        rows = self.rows()
        if "time" not in rows.columns:
            if self.rule.when != "threshold" or ends.size > 1:
                raise UsageError(f"To be compared over time, the SQL of {self.rule.saved!r} needs a `time` column.")
            cells = list(rows[0].values()) if len(rows) == 1 and len(rows.columns) == 1 else [""]
            yield (
                EVERY_SOURCE,
                np.full(ends.shape, len(rows) if isinstance(cells[0], str | date) else _number(cells[0])),
            )
            return
        timed = sorted(
            (self._seconds(row["time"]), _number(row.get("value"))) for row in rows if row["time"] is not None
        )
        times, numbers = np.array(timed).reshape(-1, 2).T
        first, last = (np.searchsorted(times, at, "right") for at in (ends - self.rule.seconds, ends))
        if "value" in rows.columns and self.rule.when not in ("silence", "match"):
            yield EVERY_SOURCE, np.where(last > first, np.append(np.nan, numbers)[last], np.nan)
        else:
            yield EVERY_SOURCE, (last - first).astype(np.float64)

    def _seconds(self, time: Any) -> float:
        if isinstance(time, date):
            return (time if isinstance(time, datetime) else midnight(time, self.asker.store.zone)).timestamp()
        return _number(time)

    def row_hashes(self) -> dict[str, Row]:
        return {xxh3_64_hexdigest(to_json(row).encode()): row for row in self.rows()}

    def new_matches(self, known: set[str], now: float) -> Matches:
        """Rows that it has not given before, unless their `time` says that they are history."""
        oldest = now - self.rule.seconds
        new = {
            key: row
            for key, row in self.row_hashes().items()
            if key not in known and (row.get("time") is None or self._seconds(row["time"]) >= oldest)
        }
        return Matches(len(new), dict.fromkeys(new, now), list(new.values()))


def _number(value: Any) -> float:
    try:
        return np.nan if value is None else float(value)
    except (TypeError, ValueError):
        raise UsageError(f"The SQL gives {str(value)[:40]!r} where an alert needs a number or a time.") from None


Subject = Search | Measure | Sql


def subject_of(asker: Asker, rule: Rule, origins: Origins, *, replay: bool = False) -> Subject:
    q = narrowing = all_of(rule.query, clause("source", rule.source) if rule.source else "")
    noise = False
    if rule.saved:
        saved = asker.saved_query(rule.saved)
        if saved.kind == "sql":
            if narrowing:
                raise UsageError(f"{rule.saved!r} is SQL, which a search or a source cannot narrow.")
            return Sql(asker, rule)
        given = saved.arguments
        about = clause("entity", given["name"]) if saved.kind == "facts" and given.get("name") else ""
        kinds = " OR ".join(clause("fact", kind.strip()) for kind in (given.get("kind") or "").split(",") if kind)
        facts = (kinds or "fact:*") if saved.kind == "facts" else ""
        q, noise = all_of(given.get("q") or "", about, facts, narrowing), bool(given.get("noise"))
        if saved.kind == "measure" and rule.when not in ("match", "silence"):
            return Measure(asker, rule, narrowing, q)
    by_arrival = rule.when == "silence" and not replay
    return Search(asker, rule, q, noise, origins, "received_at" if by_arrival else "time")
