"""Runs the enabled enrichers over a stream of records."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import HubbubError
from hubbub.signal import Record, Signal, signal_table, table_signals
from hubbub.sources import plugins
from hubbub.sources.context import Context
from hubbub.sources.enricher import Enricher
from hubbub.sources.secrets import masked

_AT_ONCE = 500
log = logging.getLogger("hubbub")


class Enrichers:
    def __init__(self, settings: Mapping[str, Mapping[str, Any]], context: Context) -> None:
        self._enabled: dict[str, Enricher[Any]] = {}
        for name in dict.fromkeys([*plugins.enricher_names(), *settings]):
            if settings.get(name, {}).get("enabled") is False:
                continue
            try:
                kind = plugins.enricher_class(name)
            except HubbubError as error:
                if name in settings:
                    raise
                log.warning("%s", error)  # a broken package that nobody asked for stops nothing
                continue
            own = plugins.checked(kind.Settings, settings.get(name, {}), f"sources.enrichers.{name}")
            if own.enabled:
                self._enabled[name] = kind(own, context)
        self._warned: set[str] = set()

    def __call__(self, records: Iterable[Record]) -> Iterator[Record]:
        if not self._enabled:
            yield from records
            return
        waiting: list[Signal] = []
        for record in records:
            if isinstance(record, Signal) and self._wanted(record.type, record.metrics.keys()):
                waiting.append(record)
                if len(waiting) == _AT_ONCE:
                    yield from self._enriched(waiting)
                    waiting = []
                continue
            if waiting:
                yield from self._enriched(waiting)
                waiting = []
            yield from self._tables(record) if isinstance(record, pa.Table) else [record]
        yield from self._enriched(waiting)

    def wants(self, record: Record) -> bool:
        if isinstance(record, Signal):
            return self._wanted(record.type, record.metrics.keys())
        return isinstance(record, pa.Table)

    def _wanted(self, kind: str, metrics: Set[str]) -> bool:
        for enricher in self._enabled.values():  # noqa: SIM110 - a generator would treble the cost
            if _takes(enricher, kind, metrics):
                return True
        return False

    def _tables(self, table: pa.Table) -> Iterator[pa.Table]:
        chunks = table["metrics"].chunks if "metrics" in table.column_names else []
        metrics = {name for chunk in chunks for name in pc.unique(chunk.keys).to_pylist()}
        if not any(self._wanted(kind, metrics) for kind in pc.unique(table["type"]).to_pylist()):
            yield table
            return
        for start in range(0, len(table), _AT_ONCE):
            part = table.slice(start, _AT_ONCE)
            enriched = signal_table(self._enriched(table_signals(part))).drop_columns("digest")
            # The reader's digest stays, so that enriching a row does not count as an edit of it.
            for name in set(part.column_names) - set(enriched.column_names):
                enriched = enriched.append_column(name, part[name])
            yield enriched

    def _enriched(self, signals: list[Signal]) -> list[Signal]:
        for name, enricher in self._enabled.items():
            if chosen := [signal for signal in signals if _takes(enricher, signal.type, signal.metrics.keys())]:
                self._run(name, chosen)
        return signals

    def _run(self, name: str, signals: list[Signal]) -> None:
        try:
            self._enabled[name].enrich(signals)
        except Exception as error:
            if name not in self._warned:
                self._warned.add(name)
                log.warning("The enricher %s failed: %s", name, masked(repr(error)))
            if len(signals) > 1:
                for signal in signals:
                    self._run(name, [signal])
            else:
                tags = signals[0].tags
                signals[0].tags = tags | {"enricher_failed": [*tags.get("enricher_failed", ()), name]}


def _takes(enricher: Enricher[Any], kind: str, metrics: Set[str]) -> bool:
    if enricher.types and kind not in enricher.types:
        return False
    return not enricher.metrics or not metrics.isdisjoint(enricher.metrics)
