"""Follows what was written and erased since a cursor."""

from collections.abc import Callable, Iterator

import pyarrow as pa

from hubbub.store import Store
from hubbub.store.writer import writing

_CURSORS = "following"
# Writes are grouped up to this many rows. One write is never split, so the cursor is just a time.
_ROWS = 5_000
_SPAN = (
    "written_at > fromUnixTimestamp64Micro({after:Int64}, 'UTC') "
    "AND written_at <= fromUnixTimestamp64Micro({until:Int64}, 'UTC')"
)
_WRITES = f"""
SELECT toUnixTimestamp64Micro(written_at) AS moment, count() AS rows FROM (
    SELECT written_at FROM signal_rows WHERE {_SPAN} AND NOT deleted
    UNION ALL SELECT written_at FROM ledger WHERE {_SPAN} AND deleted)
GROUP BY moment ORDER BY moment
"""
_ERASED = f"SELECT DISTINCT id FROM ledger WHERE {_SPAN} AND deleted ORDER BY id"


def follow(store: Store, name: str, columns: str, deliver: Callable[[pa.Table, list[str]], None]) -> int:
    """Hands the rows, as they are now, and the erased ids to `deliver`, in the order written. Returns their number.

    The cursor called `name` moves after each call, so a failure or a crash repeats one at most.
    """
    total, after = 0, store.state.get(_CURSORS, name, int) or 0
    for until in _steps(store, after):
        span = {"after": after, "until": until}
        rows = store.query(f"SELECT {columns} FROM signal_rows FINAL WHERE {_SPAN} ORDER BY written_at, id", span)
        erased = store.query(_ERASED, span)["id"].to_pylist()
        deliver(rows, erased)
        store.state.put(_CURSORS, name, after := until)
        total += len(rows) + len(erased)
    return total


def _steps(store: Store, after: int) -> Iterator[int]:
    # Between two writes, everything stamped so far is complete.
    with writing(store):
        now = store.value("SELECT toUnixTimestamp64Micro(now64(6))")
    writes = store.query(_WRITES, {"after": after, "until": now}).to_pylist()
    gathered = 0
    for write in writes:
        gathered += write["rows"]
        if gathered >= _ROWS or write is writes[-1]:
            yield write["moment"]
            gathered = 0
