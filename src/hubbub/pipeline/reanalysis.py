"""Applies new rules or a new model to stored signals."""

from collections.abc import Callable
from typing import Any

import msgspec

from hubbub.pipeline.analysing import Setup
from hubbub.pipeline.loader import Counts, Loader
from hubbub.pipeline.stored import stored_pages
from hubbub.store import Store

_KIND = "reanalysis"


class _Run(msgspec.Struct):
    """Rows written after `began` are done, so this is all that a run needs to remember."""

    setup: Setup
    began: int


def reanalyse(
    store: Store,
    loader: Loader,
    setup: Setup,
    query: str,
    condition: tuple[str, dict[str, Any]],
    on_progress: Callable[[int, int], None],
) -> Counts:
    """Goes on from where the same query stopped, unless the rules or settings have changed since."""
    run = store.state.get(_KIND, query, _Run)
    if run is None or run.setup != setup:
        with store.lock("write"):
            run = _Run(setup, store.value("SELECT toUnixTimestamp64Micro(max(written_at)) FROM signal_rows"))
        store.state.put(_KIND, query, run)
    sql, parameters = condition
    pending = f"has_text AND toUnixTimestamp64Micro(written_at) <= {run.began} AND ({sql})"
    total = store.value(f"SELECT count() FROM signal_rows FINAL WHERE {pending}", parameters)
    on_progress(0, total)
    counts = loader.load(
        stored_pages(store, pending, parameters),
        again=True,
        on_stored=lambda done: on_progress(done.updated + done.known + done.rejected, total),
    )
    store.state.delete(_KIND, query)
    return counts
