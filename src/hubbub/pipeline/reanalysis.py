"""Reads stored signals back, so that new rules or a new model can be applied to them."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import pyarrow as pa

from hubbub.pipeline.analysing import Setup
from hubbub.pipeline.loader import Counts, Loader
from hubbub.signal import SIGNAL_SCHEMA
from hubbub.store import Store
from hubbub.text.rules.fields import ADDED_TAGS

_KIND = "reanalysis"
_PAGE = 2_000
_OWN_TAGS = f"mapFilter((name, _) -> name != '{ADDED_TAGS}' AND NOT has(tags['{ADDED_TAGS}'], name), tags)"
_COLUMNS = ", ".join([*SIGNAL_SCHEMA.names, "received_at"])
_TIME = "fromUnixTimestamp64Micro({after_time:Int64})"
_AFTER = f"""type > {{after_type:String}} OR type = {{after_type:String}}
    AND (time > {_TIME} OR time = {_TIME} AND id > {{after_id:String}})"""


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
        _pages(store, pending, parameters),
        again=True,
        on_stored=lambda done: on_progress(done.updated + done.known + done.rejected, total),
    )
    store.state.delete(_KIND, query)
    return counts


def _pages(store: Store, condition: str, parameters: dict[str, Any]) -> Iterator[pa.Table]:
    after: dict[str, Any] = {}
    while True:
        rows = f"""SELECT {_COLUMNS} FROM signal_rows FINAL WHERE {condition} AND ({_AFTER if after else 1})
            ORDER BY type, time, id LIMIT {_PAGE}"""
        sql = f"SELECT * REPLACE ({_OWN_TAGS} AS tags) FROM ({rows}) ORDER BY type, time, id"
        page = store.query(sql, parameters | after)
        if len(page):
            yield page
        if len(page) < _PAGE:
            return
        last = page.slice(_PAGE - 1)
        after = {
            "after_type": last["type"][0].as_py(),
            "after_time": last["time"][0].value,
            "after_id": last["id"][0].as_py(),
        }
