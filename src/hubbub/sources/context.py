"""What hubbub lends to a reader or an enricher."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from hubbub.settings.section import secret
from hubbub.signal import Signal, signal_table
from hubbub.sources import secrets
from hubbub.sources.network import Http, Network

if TYPE_CHECKING:
    from hubbub.analysis import Analysis
    from hubbub.store import Store


def _no_analyser(texts: Sequence[str]) -> "list[Analysis]":
    raise NotImplementedError("This context has no workspace to analyse text with.")


@dataclass
class Context:
    # The source's name: the usual `source` of its signals.
    name: str = "test"
    folder: Path = field(default_factory=Path)
    zone: str = "UTC"
    # A single run, as from cron: a stream returns once it has caught up.
    once: bool = False
    # The local owner added the source, so its own address may be a private one.
    trusted: bool = True
    network: Network = field(default_factory=Network)
    store: "Store | None" = None
    analyse: "Callable[[Sequence[str]], list[Analysis]]" = _no_analyser
    stop: threading.Event = field(default_factory=threading.Event)
    # The latest few, for `hubbub status`.
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def http(self) -> Http:
        return Http(self.network, trusted=self.trusted, stop=self.stop)

    def secret(self, variable: str) -> str:
        """The environment variable's value, which is masked in errors and records from now on."""
        return self.hide(secret(variable).strip())

    def hide(self, value: str) -> str:
        """Masks a secret that came some other way, such as a session's token."""
        return secrets.remember(value)

    def sleep(self, seconds: float) -> None:
        """Ends the reader at once if the collector stops meanwhile."""
        self.http.sleep(seconds)

    def warn(self, message: str) -> None:
        """For trouble that does not fail the run, such as a gap that cannot be filled."""
        self.warnings[:] = [*self.warnings[-4:], secrets.masked(message)]

    def unknown(self, signals: Sequence[Signal]) -> list[Signal]:
        """Those that storing would add or update, so that costly work is spent on them alone."""
        if self.store is None or not signals:
            return list(signals)
        from hubbub.store import ledger

        ids = set(ledger.fresh(self.store, signal_table(signals), again=False)["id"].to_pylist())
        return [signal for signal in signals if signal.id in ids]

    def stored(self, ids: Sequence[str]) -> set[str]:
        """Those ids that the store knows, in any version. With no store to ask, all of them."""
        if self.store is None or not ids:
            return set(ids)
        from hubbub.store import ledger

        return set(ledger.entries(self.store, pa.array(ids, pa.string()))["id"].to_pylist())
