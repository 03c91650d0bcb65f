"""The embedded engine, inside the one process that owns the workspace's data."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import chdb
import pyarrow as pa

from hubbub.errors import StoreError
from hubbub.settings.store import StoreSettings
from hubbub.store.connection import DATABASE, SESSION_SETTINGS, explained

_STREAMED_ROWS = 20_000
_ESCAPES = str.maketrans({character: "\\" + character for character in "\\'`\t\n"})
_FAILED_WRITES = "SELECT sum(value) FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'"
_INSERTED_PARTS = """
SELECT name FROM system.parts WHERE database = currentDatabase() AND table = {table:String} AND active
    AND min_block_number = max_block_number AND modification_time >= {since:UInt32} - 1
"""

_CONFIG = """<clickhouse>
  <users_config>{folder}/users.xml</users_config>
  <backups><allowed_path>{folder}/backups</allowed_path></backups>
  <max_server_memory_usage>{memory}</max_server_memory_usage>
  <mark_cache_size>100000000</mark_cache_size>
  <!-- Each thread holds three files open, and these pools would grow to a hundred threads or more. -->
  <max_thread_pool_free_size>16</max_thread_pool_free_size>
  <max_parts_cleaning_thread_pool_size>4</max_parts_cleaning_thread_pool_size>
  <max_prefixes_deserialization_thread_pool_size>4</max_prefixes_deserialization_thread_pool_size>
  <threadpool_local_fs_reader_pool_size>16</threadpool_local_fs_reader_pool_size>
  <merge_tree>
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
    <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
    <old_parts_lifetime>1</old_parts_lifetime>
    <cleanup_delay_period>1</cleanup_delay_period>
    <max_cleanup_delay_period>2</max_cleanup_delay_period>
    <cleanup_delay_period_random_add>1</cleanup_delay_period_random_add>
  </merge_tree>
</clickhouse>"""

# The engine's file functions obey only the `default` user's limits, so that one is the sandbox.
_USERS = """<clickhouse>
  <profiles>
    <default>{session}</default>
    <analyst>
      <readonly>1</readonly><allow_ddl>0</allow_ddl><final>1</final>
      <max_execution_time>{seconds}</max_execution_time>
      <max_memory_usage>{query_memory}</max_memory_usage>
      <max_result_rows>{rows}</max_result_rows><max_result_bytes>1000000000</max_result_bytes>
    </analyst>
  </profiles>
  <users>
    <app><password>{password}</password><profile>default</profile><quota>default</quota>
      <networks><ip>::1</ip><ip>127.0.0.1</ip></networks></app>
    <default><password></password><profile>analyst</profile><quota>default</quota>
      <networks><ip>::1</ip><ip>127.0.0.1</ip></networks>
      <grants>
        <query>GRANT SELECT ON {database}.*</query>
        <query>REVOKE SELECT ON {database}.state</query>
      </grants></default>
  </users>
  <quotas><default/></quotas>
</clickhouse>"""


class Engine:
    def __init__(self, folder: Path, settings: StoreSettings) -> None:
        # As of the last insert.
        self.failed_writes = 0
        self._path = str((folder / "store").resolve())
        password, memory = secrets.token_hex(16), settings.memory_mb * 1_000_000
        config = folder.resolve() / "engine.xml"
        limits: dict[str, object] = {
            "seconds": settings.sql_seconds,
            "rows": settings.sql_rows,
            "query_memory": memory // 2,
        }
        limits["session"] = "".join(f"<{name}>{value}</{name}>" for name, value in SESSION_SETTINGS.items())
        with explained():
            config.write_text(_CONFIG.format(folder=escape(str(config.parent)), memory=memory), "utf-8")
            (folder / "users.xml").write_text(_USERS.format(password=password, database=DATABASE, **limits))
            self._options = {
                False: {"config-file": str(config), "user": "app", "password": password},
                True: {"config-file": str(config), "restrict_local_filesystem_access": "1"},
            }
            # The engine runs for as long as any session is open.
            self._keeper = self._session(sandboxed=False)
            self._keeper.query(f"CREATE DATABASE IF NOT EXISTS {DATABASE}")

    def _session(self, sandboxed: bool) -> Any:
        return chdb.connect(f"{self._path}?{urlencode(self._options[sandboxed])}")

    def client(self, *, sandboxed: bool = False) -> "EngineClient":
        return EngineClient(self._session(sandboxed), self)

    def close(self) -> None:
        self._keeper.close()


class EngineClient:
    """clickhouse-connect can drive the engine too, but it adds a fifth to a small command's time, writes each insert
    to a temporary file, and holds a streamed result whole."""

    def __init__(self, session: Any, engine: Engine) -> None:
        self._session, self._engine = session, engine
        session.query(f"USE {DATABASE}")

    def query_arrow(self, query: str, parameters: dict[str, Any]) -> pa.Table:
        result = self._session.query(f"{query}\nFORMAT Arrow", params=_spelt(parameters))
        return pa.ipc.open_file(result.bytes()).read_all()

    @contextmanager
    def query_arrow_stream(self, query: str, parameters: dict[str, Any]) -> Iterator[pa.RecordBatchReader]:
        with self._session.send_query(query, "Arrow", params=_spelt(parameters)) as result:
            yield result.record_batch(_STREAMED_ROWS)

    def command(self, command: str, parameters: dict[str, Any]) -> None:
        self._session.query(command, params=_spelt(parameters))

    def insert_arrow(self, table: str, rows: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema) as writer:
            writer.write_table(rows)
        columns = ", ".join(f"`{name.translate(_ESCAPES)}`" for name in rows.column_names)
        failed_before, began = self._engine.failed_writes, int(time.time())
        with self._session.send_insert(f"INSERT INTO {table} ({columns})", "ArrowStream") as inserter:
            inserter.append(sink.getvalue().to_pybytes())
            inserter.finish()
        # The engine refuses an insert that it has no room for, but when a write to a file fails it only counts that.
        self._engine.failed_writes = failed = self.query_arrow(_FAILED_WRITES, {})[0][0].as_py()
        if failed > failed_before:
            self._drop_damaged_parts(table, began)
            raise StoreError("The store failed: a file could not be written. Check the disk's space and quota.")

    def _drop_damaged_parts(self, table: str, since: int) -> None:
        for part in self.query_arrow(_INSERTED_PARTS, {"table": table, "since": since})[0].to_pylist():
            check = f"CHECK TABLE {table} PART '{part}' SETTINGS check_query_single_value_result = 1"
            if self._session.query(check).bytes().strip() == b"0":
                self._session.query(f"ALTER TABLE {table} DROP PART '{part}'")

    def close(self) -> None:
        self._session.close()


def _spelt(parameters: dict[str, Any]) -> dict[str, str]:
    """Texts, numbers and lists of them, as the engine reads a parameter: only a list's texts have quotes."""
    return {
        name: value.translate(_ESCAPES) if isinstance(value, str) else _literal(value)
        for name, value in parameters.items()
    }


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_literal, value))}]"
    return f"'{value.translate(_ESCAPES)}'" if isinstance(value, str) else str(value)
