"""Copies one store into another, and checks the copy."""

import re
from collections.abc import Callable

from hubbub.errors import StoreError
from hubbub.store import Store
from hubbub.store.writer import writing

_TABLES = """
SELECT name, create_table_query AS definition, engine LIKE '%Replacing%' AS replacing FROM system.tables
WHERE database = currentDatabase() AND engine LIKE '%MergeTree' ORDER BY name = 'ledger', name
"""
_ORIGIN = ("store", "moved_from")


def _rows(table: str, replacing: bool) -> str:
    rows = f"SELECT * FROM {table}{' FINAL' if replacing else ''}"
    return rows + (" WHERE kind != 'store'" if table == "state" else "")


def _checksum(store: Store, rows: str) -> list[dict[str, int]]:
    summed = store.query(f"SELECT count() AS n, sum(cityHash64(toString(tuple(*)))) AS hash FROM ({rows})")
    return list(summed.to_pylist())


def move(source: Store, target: Store, switch: Callable[[], None], on_copied: Callable[[int], None]) -> dict[str, int]:
    """Calls `switch` once every table is verified, and before any further write. Gives each table's rows.

    A move that was cut short starts again. A target that holds another workspace is refused.
    """
    origin = str(source.folder)
    if target.state.get(*_ORIGIN, str) != origin and target.value("SELECT count() FROM ledger"):
        raise StoreError("That database already holds signals. Name an empty one.")
    target.state.put(*_ORIGIN, origin)
    counts: dict[str, int] = {}
    with writing(source):
        for table in source.query(_TABLES).to_pylist():
            name, rows = table["name"], _rows(table["name"], table["replacing"])
            target.define(re.sub(r"^CREATE TABLE \w+\.", "CREATE TABLE IF NOT EXISTS ", table["definition"]))
            if name != "state":
                target.define(f"TRUNCATE TABLE {name}")
            counts[name] = 0
            for piece in source.stream(rows):
                target.insert(name, piece)
                counts[name] += len(piece)
                on_copied(sum(counts.values()))
            if _checksum(source, rows) != _checksum(target, rows):
                raise StoreError(
                    f"The copy of {name} differs, so nothing was switched. Stop other commands, and retry."
                )
        switch()
        target.state.delete(*_ORIGIN)
    return counts
