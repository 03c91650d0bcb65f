"""The notices that alerts have given. An alert's latest one is also its state."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import msgspec
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from hubbub.alerts.judging import Verdict
from hubbub.alerts.rules import Rule
from hubbub.alerts.subjects import moment
from hubbub.store import Store

Kind = Literal["fired", "recovered", "trial"]


class Driver(msgspec.Struct, frozen=True):
    """A topic, place or name whose count changed."""

    field: str
    value: str
    count: int
    previous: int
    clause: str


class Event(msgspec.Struct, kw_only=True):
    """Times are Unix seconds."""

    alert: str
    kind: Kind
    time: float
    since: float
    title: str
    value: float | None = None
    expected: float | None = None
    # The search that shows what it is about, if there is one.
    q: str | None = None
    drivers: list[Driver] = []
    # The id and time of each example signal.
    examples: dict[str, float] = {}
    # For SQL: the hashes of the new rows.
    rows: list[str] = []
    # When the alert may fire again; and for matches, the last write that it has seen, in microseconds.
    ready: float = 0.0
    mark: int = 0

    @property
    def id(self) -> str:
        return xxh3_128_hexdigest(f"{self.alert} {self.kind} {self.time!r}".encode())


def next_kind(last: Event | None, verdict: int, now: float) -> Kind | None:
    """An incident gives one notice and one recovery. The cooldown holds back the next incident."""
    if last and last.kind == "fired":
        return "recovered" if verdict == Verdict.CLEAR else None
    return "fired" if verdict == Verdict.TRIGGERED and now >= (last.ready if last else -math.inf) else None


def make_event(
    rule: Rule, kind: Kind, now: float, last: Event | None, value: float, usual: float = math.nan, unit: str = ""
) -> Event:
    ready = last.ready if last else 0.0
    return Event(
        alert=rule.name,
        kind=kind,
        time=now,
        since=now - rule.seconds,
        title=_title(rule, kind, value, usual, unit),
        value=None if math.isnan(value) else float(value),
        expected=None if math.isnan(usual) else float(usual),
        ready=rule.ready_again(now, ready) if kind == "fired" else ready,
    )


def _title(rule: Rule, kind: Kind, value: float, usual: float, unit: str) -> str:
    if rule.when == "match":
        return f"{rule.name}: {_amount(value)} new {'match' if value == 1 else 'matches'}"
    if rule.when == "silence":
        return (
            f"{rule.name}: nothing for {rule.span}" if kind == "fired" else f"{rule.name} recovered: signals are back"
        )
    amount = f"{_amount(value)} {unit.removesuffix('s') if value == 1 else unit}".strip() + f" in {rule.span}"
    if not math.isnan(usual):
        amount += f", against a usual {_amount(round(usual, 1) if unit else usual)}"
    elif kind == "fired":
        high = rule.above is not None and value > rule.above
        amount += f", above {rule.above:g}" if high else f", below {rule.below:g}"
    return f"{rule.name}{' recovered' if kind == 'recovered' else ''}: {amount}"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def record(store: Store, event: Event, destinations: Sequence[str], matched: Iterable[str] = ()) -> None:
    texts = pa.list_(pa.string())
    row = {
        "alert": [event.alert],
        "time": [moment(event.time)],
        "id": [event.id],
        "event": [msgspec.json.encode(event).decode()],
        "destinations": pa.array([destinations], texts),
        "matched": pa.array([list(matched)], texts),
    }
    store.insert("alert_events", pa.table(row))


def decoded(text: str) -> Event:
    return msgspec.json.decode(text, type=Event)


def latest(store: Store) -> dict[str, tuple[Event, float | None]]:
    """Each alert's last event, and when it last fired."""
    rows = store.query(
        """SELECT alert, argMax(event, time) AS last,
            maxOrNullIf(toFloat64(time), position(event, '"kind":"fired"') > 0) AS fired
        FROM alert_events GROUP BY alert"""
    )
    return {row["alert"]: (decoded(row["last"]), row["fired"]) for row in rows.to_pylist()}


def history(store: Store, name: str, limit: int) -> list[dict[str, Any]]:
    """Newest first: each `event`, with its `destinations`."""
    rows = store.query(
        """SELECT event, destinations FROM alert_events FINAL WHERE {name:String} IN ('', alert)
        ORDER BY time DESC LIMIT {limit:UInt32}""",
        {"name": name, "limit": limit},
    )
    return [row | {"event": decoded(row["event"])} for row in rows.to_pylist()]
