"""The embedded engine, inside the one process that owns the workspace's data."""

import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from xml.sax.saxutils import escape

import chdb
import clickhouse_connect
import pyarrow as pa
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.binding import bind_query

from hubbub.settings.store import StoreSettings
from hubbub.store.connection import DATABASE, SESSION_SETTINGS, explained

_STREAMED_ROWS = 20_000

_CONFIG = """<clickhouse>
  <users_config>{folder}/users.xml</users_config>
  <backups><allowed_path>{folder}/backups</allowed_path></backups>
  <max_server_memory_usage>{memory}</max_server_memory_usage>
  <mark_cache_size>100000000</mark_cache_size>
  <merge_tree>
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
    <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
    <old_parts_lifetime>5</old_parts_lifetime>
    <cleanup_delay_period>5</cleanup_delay_period>
    <max_cleanup_delay_period>10</max_cleanup_delay_period>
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
            # The engine runs for as long as any client is open.
            self._keeper = self.client(database=None)
            self._keeper.command(f"CREATE DATABASE IF NOT EXISTS {DATABASE}")

    def client(self, *, sandboxed: bool = False, database: str | None = DATABASE) -> Client:
        options = self._options[sandboxed]
        return clickhouse_connect.get_client(interface="chdb", path=self._path, chdb_options=options, database=database)

    def stream(self, sql: str, parameters: dict[str, Any], *, sandboxed: bool) -> Iterator[pa.RecordBatch]:
        # The driver would hold a whole Arrow result in memory; the engine's own session can stream it.
        bound, values = bind_query(sql, parameters)
        values = {name.removeprefix("param_"): value for name, value in values.items()}
        with chdb.connect(f"{self._path}?{urlencode(self._options[sandboxed])}") as session:
            session.query(f"USE {DATABASE}")
            with session.send_query(bound, "Arrow", params=values) as result:
                yield from result.record_batch(_STREAMED_ROWS)

    def close(self) -> None:
        self._keeper.close()
