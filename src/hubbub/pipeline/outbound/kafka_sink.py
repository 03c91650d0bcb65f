"""Publishes analysed signals to a Kafka topic: one JSON message for each, keyed by its id."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.pipeline.outbound.following import follow
from hubbub.settings.sources import KafkaSinkSettings
from hubbub.sources.network.kafka import kafka_error, library, open_client
from hubbub.store import Store
from hubbub.table import Row, Table, to_json

_AT_ONCE = 5_000
_DELIVERY_MILLISECONDS = 30_000
_PARTS = ("entities", "topics", "facts")
_BETWEEN = "time BETWEEN fromUnixTimestamp64Micro({low:Int64}) AND fromUnixTimestamp64Micro({high:Int64})"
_KEPT_IF_TOO_LARGE = ("id", "source", "type", "time", "sentiment", "score")


class KafkaSink:
    def __init__(self, store: Store, settings: KafkaSinkSettings) -> None:
        self._store, self._settings = store, settings
        self._producer: Any = None
        self._faults: list[Any] = []

    def run(self) -> int:
        name = f"kafka {self._settings.topic}"
        return follow(self._store, name, "id, toUnixTimestamp64Micro(time) AS moment, has_text", self._deliver)

    def _deliver(self, rows: pa.Table, erased: list[str]) -> None:
        settings = self._settings
        options = {"compression.type": "zstd", "message.timeout.ms": _DELIVERY_MILLISECONDS} | settings.options
        fixed = {"enable.idempotence": True, "on_delivery": self._note}
        self._producer = self._producer or open_client(
            "Producer", settings.brokers, options, settings.password_env, fixed
        )
        try:
            for start in range(0, len(rows), _AT_ONCE):
                for message in self._messages(rows.slice(start, _AT_ONCE)):
                    self._publish(message)
                self._flush()
            for start in range(0, len(erased), _AT_ONCE):
                for signal_id in erased[start : start + _AT_ONCE]:
                    self._producer.produce(settings.topic, None, signal_id)
                self._flush()
        except library().KafkaException as error:
            raise kafka_error(settings.brokers, error.args[0]) from None

    def _messages(self, keys: pa.Table) -> Iterator[Row]:
        """Read from the views, so that names, tickers and topic groups are resolved."""
        span = {"low": pc.min(keys["moment"]).as_py(), "high": pc.max(keys["moment"]).as_py()}

        def read(columns: str, view: str, key: str) -> Table:
            sql = f"SELECT {columns} FROM {view} WHERE {_BETWEEN} AND {key} IN wanted"
            return Table(self._store.query(sql, span, {"wanted": keys.select(["id"])}))

        messages: dict[str, Row] = {
            row["id"]: row | {part: [] for part in _PARTS} for row in read("* EXCEPT raw", "signals", "id")
        }
        for part in _PARTS if pc.max(keys["has_text"]).as_py() else ():
            for row in read("* EXCEPT time", part, "signal_id"):
                if message := messages.get(row.pop("signal_id")):
                    message[part].append(row)
        return (messages[signal_id] for signal_id in keys["id"].to_pylist() if signal_id in messages)

    def _publish(self, message: Row) -> None:
        kafka = library()
        try:
            self._producer.produce(self._settings.topic, to_json(message), message["id"])
        except kafka.KafkaException as error:
            if error.args[0].code() != kafka.KafkaError.MSG_SIZE_TOO_LARGE or "too_large" in message:
                raise
            self._publish({name: message[name] for name in _KEPT_IF_TOO_LARGE} | {"too_large": True})

    def _note(self, fault: Any, message: Any) -> None:
        if fault:
            self._faults.append(fault)

    def _flush(self) -> None:
        while self._producer.flush(0.5):
            pass
        if self._faults:
            raise kafka_error(self._settings.brokers, self._faults[0])
