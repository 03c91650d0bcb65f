"""Forwards signals exactly, with their ids, versions and raw records, to another hubbub that analyses them anew."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import msgspec
import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.pipeline.outbound.following import follow
from hubbub.settings.sources import SourcesSettings
from hubbub.signal import SIGNAL_SCHEMA, Deletion, Record, Reject, Signal, table_signals
from hubbub.sources.context import Context
from hubbub.sources.network import Network, SourceError, StatusError
from hubbub.store import Store, writer

ROUTE = "/api/forwarded"
# A request holds little enough to be analysed well within the timeout.
_REQUEST_BYTES, _REQUEST_IDS = 2_000_000, 5_000
_TIMEOUT = 120
# Places that were inferred are inferred again over there.
_COLUMNS = ", ".join(
    f"if(location_origin IN ('text', 'profile'), NULL, {name}) AS {name}" if name in ("lat", "lon") else name
    for name in SIGNAL_SCHEMA.names
)


class Forwarder:
    def __init__(self, store: Store, settings: SourcesSettings) -> None:
        self._store, self._settings = store, settings.forward
        self._url = settings.forward.url.rstrip("/")
        self._context = Context(network=Network(settings.model_copy(update={"timeout": _TIMEOUT})))

    def run(self) -> int:
        with closing(self._context.network):
            return follow(self._store, f"forward {self._url}", _COLUMNS, self._deliver)

    def _deliver(self, rows: pa.Table, erased: list[str]) -> None:
        for signals in _requests(rows):
            self._send(signals)
        for start in range(0, len(erased), _REQUEST_IDS):
            self._post({"deleted": erased[start : start + _REQUEST_IDS]})

    def _send(self, signals: list[Signal]) -> None:
        try:
            self._post({"signals": signals})
        except StatusError as error:
            if error.status != 413:
                raise
            if len(signals) > 1:
                self._send(signals[: len(signals) // 2])
                self._send(signals[len(signals) // 2 :])
            else:  # it must not hold up all later ones
                cause = f"It is stored here, but too large to forward to {self._url}."
                writer.write_rejects(self._store, [Reject(signals[0].source, signals[0].id, cause)])

    def _post(self, body: dict[str, Any]) -> None:
        key = self._context.secret(self._settings.key_env)
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        reply = self._context.http.post(self._url + ROUTE, content=msgspec.json.encode(body), headers=headers)
        # A proxy's login page also answers 200, and acknowledges nothing.
        if not isinstance(receipt := reply.json(), dict) or "known" not in receipt:
            raise SourceError(f"{self._url} did not answer as a hubbub does.", "Check sources.forward.url.")


def _requests(rows: pa.Table) -> Iterator[list[Signal]]:
    signals: list[Signal] = []
    size = 0
    for start in range(0, len(rows), _REQUEST_IDS):
        for signal in table_signals(rows.slice(start, _REQUEST_IDS)):
            signals.append(signal)
            size += 300 + len(signal.raw) + 8 * len(signal.text)
            if size >= _REQUEST_BYTES:
                yield signals
                signals, size = [], 0
    if signals:
        yield signals


def received(signals: list[dict[str, Any]], deleted: list[str]) -> list[Record]:
    try:
        found = msgspec.convert(signals, list[Signal])
        msgspec.json.encode((found, deleted))
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UsageError(f"These are not forwarded signals: {error}") from None
    for signal in found:
        if not (signal.id and signal.time and signal.time.tzinfo and 0 <= signal.version < 2**63 - 1):
            raise UsageError("A forwarded signal needs an id, a time with its zone, and a version from 0 up.")
    return [*found, *map(Deletion, deleted)]
