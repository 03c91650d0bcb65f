"""Writes signals, deletions and rejects.

Rows and tombstones go first and the ledger last, so that a crash repeats work and never skips it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.signal import SIGNAL_SCHEMA, Deletion, Reject
from hubbub.store import Store
from hubbub.store.ledger import deleted_among, entries, fresh, reject_mark

_TIME = SIGNAL_SCHEMA.field("time").type
_DELETED_VERSION = 2**63 - 1
_LEDGER_COLUMNS = ["id", "type", "time", "version", "digest", "written_at"]
_PREFIXES_AT_ONCE = 200
_NOT_IN_LEDGER = """
SELECT id, toString(type) AS type, time, version, digest, written_at FROM signal_rows FINAL
WHERE written_at > (SELECT max(written_at) FROM ledger)
"""


def _stamped(table: pa.Table, **constants: pa.Scalar) -> pa.Table:
    for name, value in constants.items():
        table = table.append_column(name, pa.repeat(value, len(table)))
    return table


def _now(store: Store) -> pa.Scalar:
    """By the store's clock, which all machines share."""
    return pa.scalar(store.value("SELECT now64(6, 'UTC')"), _TIME)


@contextmanager
def writing(store: Store) -> Iterator[None]:
    """Takes the turn to write, and first finishes a write that was cut short."""
    with store.lock("write") as interrupted:
        if interrupted:
            rows = store.query(_NOT_IN_LEDGER)
            old = entries(store, rows["id"])
            old = old.take(pc.index_in(rows["id"], old["id"]))
            _settle(store, rows.append_column("old_type", old["old_type"]).append_column("old_time", old["old_time"]))
        yield


def _settle(store: Store, rows: pa.Table) -> None:
    # The table's key holds the type and the time, so a row that changes either leaves a twin behind.
    moved = pc.or_(pc.not_equal(rows["old_time"], rows["time"]), pc.not_equal(rows["old_type"], rows["type"]))
    _bury(store, rows.select([*_LEDGER_COLUMNS, "old_type", "old_time"]).filter(moved))
    store.insert("ledger", rows.select(_LEDGER_COLUMNS))


def write_signals(
    store: Store, signals: pa.Table, before: Callable[[pa.Table], None], *, again: bool = False
) -> tuple[int, int]:
    """Returns how many were new, and how many replaced an older version. `before` sees those rows first."""
    with writing(store):
        rows = fresh(store, signals, again=again)
        if not len(rows):
            return 0, 0
        before(rows)
        now = _now(store)
        time, version = pc.coalesce(rows["time"], rows["old_time"], now), rows["rising_version"]
        rows = rows.drop_columns(["time", "version", "rising_version"])
        rows = _stamped(rows.append_column("time", time).append_column("version", version), written_at=now)
        if "received_at" not in rows.column_names:
            rows = _stamped(rows, received_at=now)
        followers = rows["id"].take(pc.list_parent_indices(rows["erased_with"]))
        store.insert("erasure_links", pa.table({"id": pc.list_flatten(rows["erased_with"]), "follower": followers}))
        store.insert("signal_rows", rows.drop_columns(["old_type", "old_time"]))
        _settle(store, rows)
        new = rows["old_time"].null_count
        return new, len(rows) - new


def _bury(store: Store, rows: pa.Table) -> None:
    tombstones = rows.select(["id", "old_type", "old_time", "version", "digest", "written_at"])
    store.insert("signal_rows", _stamped(tombstones.rename_columns(_LEDGER_COLUMNS), deleted=pa.scalar(1)))


def erase(store: Store, deletions: Sequence[Deletion]) -> int:
    """Erases ids for good, with the signals that embed them. Returns how many of those named were not yet deleted."""
    with writing(store):
        named = {deletion.id for deletion in deletions if not deletion.prefix}
        named |= _ids_starting(store, [deletion.id for deletion in deletions if deletion.prefix])
        ids = _with_followers(store, named)
        known = entries(store, pa.array(ids, pa.string()))
        already = set(deleted_among(known).to_pylist())
        marks = {"version": pa.scalar(_DELETED_VERSION), "digest": pa.scalar(0), "written_at": _now(store)}
        stored = known.filter(pc.equal(known["deleted"], 0))
        if len(stored):
            store.state.put("store", "purge_due", True)
        _bury(store, _stamped(stored, **marks))
        unmarked = pa.table({"id": pa.array(ids - already, pa.string())})
        store.insert("ledger", _stamped(unmarked, deleted=pa.scalar(1), **marks))
        return len(named - already)


def _ids_starting(store: Store, prefixes: list[str]) -> set[str]:
    found: set[str] = set()
    for start in range(0, len(prefixes), _PREFIXES_AT_ONCE):
        values = {f"p{n}": prefix for n, prefix in enumerate(prefixes[start : start + _PREFIXES_AT_ONCE])}
        # Spelt out one by one, because only then is the key used.
        condition = " OR ".join(f"startsWith(id, {{{name}:String}})" for name in values)
        sql = f"SELECT id FROM ledger WHERE {condition} UNION ALL SELECT id FROM erasure_links WHERE {condition}"
        found.update(store.query(sql, values)["id"].to_pylist())
    return found


def _with_followers(store: Store, ids: set[str]) -> set[str]:
    found, latest = set(ids), ids
    while latest:
        wanted = {"wanted": pa.table({"id": list(latest)})}
        followers = store.query("SELECT follower FROM erasure_links WHERE id IN wanted", tables=wanted)
        latest = set(followers["follower"].to_pylist()) - found
        found |= latest
    return found


def write_rejects(store: Store, rejects: Sequence[Reject]) -> None:
    marks = pa.array([reject_mark(reject.raw) for reject in rejects])
    forgotten = pc.is_in(marks, deleted_among(entries(store, marks)))
    rows = [
        {name: value.encode(errors="backslashreplace") for name, value in msgspec.structs.asdict(reject).items()}
        for reject in rejects
    ]
    store.insert(
        "reject_rows", _stamped(pa.Table.from_pylist(rows).filter(pc.invert(forgotten)), received_at=_now(store))
    )
