"""A ClickHouse server, reached over HTTP."""

import logging
from contextlib import closing
from urllib.parse import unquote, urlsplit

import clickhouse_connect
from clickhouse_connect.driver import Client

from hubbub.errors import HubbubError
from hubbub.settings.section import secret
from hubbub.settings.store import StoreSettings
from hubbub.store.cluster import on_cluster
from hubbub.store.connection import DATABASE, SESSION_SETTINGS, Connection, explained
from hubbub.store.driver import DriverConnection

# A write is acknowledged only once every shard and most replicas have it, and is then read back from any.
_ON_A_CLUSTER = {
    "distributed_foreground_insert": 1,
    "insert_quorum": "auto",
    "insert_deduplicate": 0,
    "load_balancing": "in_order",
    "prefer_global_in_and_join": 1,
}


class Server:
    def __init__(self, settings: StoreSettings) -> None:
        self._settings = settings
        self._url = urlsplit(settings.url)
        self._database = self._url.path.strip("/") or DATABASE
        self._prepared = False
        logging.getLogger("clickhouse_connect").setLevel(logging.ERROR)  # hubbub explains failures itself

    def connect(self) -> Connection:
        if not self._prepared:
            with explained(), closing(self.client(database="system")) as client:
                if not client.command(f"EXISTS DATABASE {self._database}"):
                    for statement in on_cluster(
                        f"CREATE DATABASE IF NOT EXISTS {self._database}", self._settings.cluster
                    ):
                        client.command(statement)
            self._prepared = True
        return DriverConnection(self.client)

    def client(self, *, sandboxed: bool = False, database: str = "") -> Client:
        settings = self._settings
        if sandboxed and not settings.sql_user:
            raise HubbubError("On a server, SQL runs as a read-only user. Name one as `sql_user` under [store].")
        variable = settings.sql_password_env if sandboxed else settings.password_env
        return clickhouse_connect.get_client(
            interface=self._url.scheme,
            host=self._url.hostname,
            port=self._url.port or 0,
            username=settings.sql_user if sandboxed else unquote(self._url.username or "default"),
            password=secret(variable) if variable else "",
            database=database or self._database,
            settings={} if sandboxed else SESSION_SETTINGS | (_ON_A_CLUSTER if settings.cluster else {}),
            form_encode_query_params=True,  # long lists of parameters would not fit in an address
            send_receive_timeout=3600,
        )

    def close(self) -> None:
        """Each connection is closed by its holder, and nothing else is open."""
