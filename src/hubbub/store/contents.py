"""All that a store holds, table by table, for backups and moves. Old versions and deleted text are left out."""

import re
from collections.abc import Generator, Iterable

import msgspec
import pyarrow as pa

from hubbub.errors import StoreError
from hubbub.store import Store

_TABLES = """
SELECT name, create_table_query AS definition, match(engine, 'Replacing|Distributed') AS versioned FROM system.tables
WHERE database = currentDatabase() AND match(engine, 'MergeTree$|^Distributed$') AND NOT endsWith(name, '_local')
ORDER BY name != 'state', name = 'ledger', name
"""


class Contents(msgspec.Struct):
    table: str
    # For a table that no migration makes, such as the result of custom analytics.
    definition: str
    versioned: bool
    rows: int = 0
    checksum: int | None = None

    @property
    def _select(self) -> str:
        own_rows = " WHERE kind NOT IN ('store', 'server')" if self.table == "state" else ""
        return f"SELECT * FROM {self.table}{' FINAL' if self.versioned else ''}{own_rows}"

    def read(self, store: Store) -> Generator[pa.Table, None, None]:
        return store.stream(self._select)

    def measured(self, store: Store) -> "Contents":
        sql = f"SELECT count() AS rows, sum(cityHash64(toString(tuple(*)))) AS checksum FROM ({self._select})"
        return msgspec.structs.replace(self, **store.query(sql).to_pylist()[0])

    def write(self, store: Store, pieces: Iterable[pa.Table]) -> None:
        """Replaces the table's rows, and checks them against `rows`, and `checksum` where there is one."""
        store.define(self.definition)
        if self.table != "state":
            store.define(f"TRUNCATE TABLE {self.table}")
        for piece in pieces:
            store.insert(self.table, piece)
        copy = self.measured(store)
        if copy.rows != self.rows or self.checksum not in (None, copy.checksum):
            raise StoreError(
                f"The copy of the table {self.table} differs from its original, so it was not taken into use."
            )


def list_contents(store: Store) -> list[Contents]:
    return [
        Contents(
            row["name"],
            re.sub(r"^CREATE TABLE \w+\.", "CREATE TABLE IF NOT EXISTS ", row["definition"]),
            bool(row["versioned"]),
        )
        for row in store.query(_TABLES).to_pylist()
    ]
