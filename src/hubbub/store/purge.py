"""Takes deleted text off the disk. It leaves every answer as soon as it is deleted."""

import time
from collections.abc import Callable

from hubbub.store import Store
from hubbub.store.writer import writing

_MONTHS_WITH_DELETED_TEXT = """
SELECT DISTINCT _partition_id AS month FROM signal_rows
WHERE NOT deleted AND (type, time, id) IN (SELECT type, time, id FROM signal_rows WHERE deleted)
"""
_OLD_PARTS = """
SELECT count() FROM system.parts WHERE database = currentDatabase() AND NOT active
"""
_WAIT_SECONDS = 20


def purge(store: Store, forget: Callable[[], None], *, wait: bool = False) -> None:
    """`forget` clears what other tables derived from the text.

    The engine removes the replaced files within seconds, or when it next starts; `wait` sees that through.
    """
    with store.lock("purge"):
        if store.state.get("store", "purge_due", bool):
            began = store.value("SELECT max(written_at) FROM ledger WHERE deleted")
            # A merge keeps the tombstone, which holds no text, and drops the row under it.
            for month in store.query(_MONTHS_WITH_DELETED_TEXT)["month"].to_pylist():
                store.define(f"OPTIMIZE TABLE signal_rows PARTITION ID '{int(month)}' FINAL")
            forget()
            with writing(store):
                if began == store.value("SELECT max(written_at) FROM ledger WHERE deleted"):
                    store.state.put("store", "purge_due", False)
    deadline = time.monotonic() + _WAIT_SECONDS
    while wait and store.value(_OLD_PARTS) and time.monotonic() < deadline:
        time.sleep(0.2)
