"""Delivers recorded events, in order for each destination, until they are taken or too old."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import pyarrow as pa
from filelock import FileLock, Timeout
from xxhash import xxh3_64_hexdigest

from hubbub.alerts.destinations import Destination, UndeliverableError, named_by
from hubbub.alerts.events import Event, decoded
from hubbub.alerts.notices import notices
from hubbub.alerts.rules import DAY, Rule
from hubbub.alerts.subjects import Asker, Sql, moment
from hubbub.errors import HubbubError, UsageError
from hubbub.settings import Settings
from hubbub.sources.network import Network
from hubbub.store import Store
from hubbub.table import Row

log = logging.getLogger(__name__)
_FIRST_WAIT, _LONGEST_WAIT = 1, 300
_IDLE_SECONDS = 30
# An event that was never tried, because nothing was running, still goes within this time.
_KEPT = 31 * DAY
_PENDING = """
SELECT e.event AS event, e.destination AS destination, d.attempts AS attempts, toFloat64(d.time) AS tried
FROM (
    SELECT id, time, event, arrayJoin(destinations) AS destination FROM alert_events
    WHERE time > fromUnixTimestamp64Second({oldest:Int64})
) AS e
LEFT JOIN (SELECT * FROM alert_deliveries FINAL WHERE time > fromUnixTimestamp64Second({oldest:Int64})) AS d
ON d.event = e.id AND d.destination = e.destination
WHERE d.status IN ('', 'retrying') ORDER BY e.time
"""


class Outbox:
    """Each destination has its own thread, so a dead one delays neither the checks nor the others."""

    def __init__(self, asker: Asker, address: Callable[[], str]) -> None:
        self._asker, self._store, self._address = asker, asker.store, address
        self._senders: dict[str, threading.Thread] = {}
        self._closing = threading.Event()
        self._idle_until = 0.0

    def send_due(self, rules: Mapping[str, Rule], settings: Settings, news: bool) -> None:
        if not news and time.monotonic() < self._idle_until:
            return
        queues = self._pending()
        self._idle_until = 0 if queues else time.monotonic() + _IDLE_SECONDS
        for key, queue in queues.items():
            busy = key in self._senders and self._senders[key].is_alive()
            if not busy and _is_due(queue[0]):
                self._senders[key] = threading.Thread(target=self._drain, args=(key, rules, settings), daemon=True)
                self._senders[key].start()

    def send_trial(self, rule: Rule, settings: Settings) -> list[Row]:
        if not (destinations := named_by(rule, settings)):
            raise UsageError(f"{rule.name} goes nowhere but the history. Add it again with a destination.")
        now = time.time()
        event = Event(alert=rule.name, kind="trial", time=now, since=now, title=f"{rule.name}: a trial message")
        with closing(Network(settings.sources)) as network:
            outcomes = {key: self._attempt(event, key, rule, settings, network) for key in destinations}
        return [
            {"to": key, "delivered": status == "delivered", "error": error} for key, (status, error) in outcomes.items()
        ]

    def wait(self) -> None:
        for sender in list(self._senders.values()):
            sender.join()

    def close(self, patience: float = 15) -> None:
        """Lets deliveries finish and be recorded, so that a restart does not repeat them."""
        deadline = time.monotonic() + patience
        for sender in list(self._senders.values()):
            sender.join(max(0, deadline - time.monotonic()))
        self._closing.set()
        self.wait()

    def _pending(self) -> dict[str, list[Row]]:
        queues: dict[str, list[Row]] = {}
        for row in self._store.query(_PENDING, {"oldest": int(time.time() - _KEPT)}).to_pylist():
            queues.setdefault(row["destination"], []).append(row)
        return queues

    def _drain(self, key: str, rules: Mapping[str, Rule], settings: Settings) -> None:
        lock = FileLock(self._store.folder / f"delivery-{xxh3_64_hexdigest(key.encode())}.lock", timeout=0)
        try:
            with suppress(Timeout), lock, closing(Network(settings.sources)) as network:
                # Read again under the lock, since another process may just have sent some.
                for row in self._pending().get(key, []):
                    if self._closing.is_set() or not _is_due(row):
                        break
                    event = decoded(row["event"])
                    status, error = self._attempt(event, key, rules.get(event.alert), settings, network)
                    self._note(event, key, row["attempts"] + 1, status, error)
                    if status == "retrying":
                        break
        except HubbubError as error:
            log.warning("Alerts for %s must wait: %s", key, error)

    def _attempt(
        self, event: Event, key: str, rule: Rule | None, settings: Settings, network: Network
    ) -> tuple[str, str]:
        if rule is None or rule.off or key not in named_by(rule, settings):
            return "cancelled", ""
        (notice,) = notices(self._store, [event])
        notice["link"] = self._address() + notice["link"]
        if event.rows:
            with suppress(HubbubError):
                rows = Sql(self._asker, rule).row_hashes()
                notice["rows"] = [rows[one] for one in event.rows if one in rows]
        try:
            Destination.of(named_by(rule, settings)[key], rule, settings).send(notice, network)
        except HubbubError as error:
            too_old = time.time() > event.time + settings.alerts.retry_hours * 3600
            return "failed" if too_old or isinstance(error, UndeliverableError) else "retrying", str(error)
        return "delivered", ""

    def _note(self, event: Event, key: str, attempts: int, status: str, error: str) -> None:
        row = {"event": event.id, "destination": key, "attempts": attempts, "status": status, "error": error}
        self._store.insert("alert_deliveries", pa.Table.from_pylist([row | {"time": moment(time.time())}]))


def _is_due(row: Row) -> bool:
    wait = min(_FIRST_WAIT * 2 ** min(row["attempts"] - 1, 20), _LONGEST_WAIT)
    return not row["attempts"] or abs(time.time() - row["tried"]) >= wait


def delivery_states(store: Store, recorded: Sequence[Mapping[str, Any]]) -> list[str]:
    """For each event of the history, how it stands with its destinations."""
    ids = pa.table({"id": pa.array([row["event"].id for row in recorded], pa.string())})
    rows = store.query(
        "SELECT event, destination, toString(status) AS state, error FROM alert_deliveries FINAL WHERE event IN wanted",
        tables={"wanted": ids},
    ).to_pylist()
    states = {(row["event"], row["destination"]): f"{row['state']}. {row['error']}".strip(". ") for row in rows}
    return [
        "; ".join(f"{key}: {states.get((row['event'].id, key), 'waiting')}" for key in row["destinations"])
        for row in recorded
    ]
