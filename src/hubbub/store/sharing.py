"""Lets other commands use an embedded store through the process that owns it.

The owner listens on loopback and writes its port and a fresh key to a file that only its user can read.
"""

import json
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from multiprocessing import AuthenticationError
from multiprocessing import connection as wire
from pathlib import Path
from typing import Any

import pyarrow as pa

from hubbub.errors import HubbubError
from hubbub.store.connection import AwayError, Connection, Parameters, Tables

_ADDRESS_FILE = "owner.json"


class Host:
    def __init__(self, folder: Path, connect: Callable[[], Connection]) -> None:
        self._connect = connect
        self._address_file = folder / _ADDRESS_FILE
        self._key = secrets.token_bytes(32)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._closing = threading.Event()
        self._guests: list[threading.Thread] = []
        self._address_file.unlink(missing_ok=True)
        with os.fdopen(os.open(self._address_file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            json.dump({"port": self._listener.getsockname()[1], "key": self._key.hex(), "pid": os.getpid()}, file)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                peer, _ = self._listener.accept()
                peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._serve, args=(peer,), daemon=True).start()

    def _serve(self, peer: socket.socket) -> None:
        with suppress(EOFError, OSError, AuthenticationError), wire.Connection(peer.detach()) as guest:
            wire.deliver_challenge(guest, self._key)
            wire.answer_challenge(guest, self._key)
            self._guests = [*filter(threading.Thread.is_alive, self._guests), threading.current_thread()]
            if self._closing.is_set():
                return
            with closing(self._connect()) as connection:
                while not self._closing.is_set():
                    if guest.poll(0.1):
                        _answer(guest, connection)

    def close(self) -> None:
        """Finishes the calls under way. Guests then find a new owner, or become it."""
        self._closing.set()
        self._address_file.unlink(missing_ok=True)
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for guest in self._guests:
            guest.join()


def _answer(guest: Any, connection: Connection) -> None:
    method, arguments = guest.recv()
    try:
        result = getattr(connection, method)(*arguments)
        if method == "stream":
            with closing(result):
                for piece in result:
                    guest.send(piece)
            result = None
    except HubbubError as error:
        result = error
    guest.send(result)


class GuestConnection:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            address = json.loads((folder / _ADDRESS_FILE).read_text())
            peer = socket.create_connection(("127.0.0.1", address["port"]))
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._owner = wire.Connection(peer.detach())
            wire.answer_challenge(self._owner, bytes.fromhex(address["key"]))
            wire.deliver_challenge(self._owner, bytes.fromhex(address["key"]))
        except (OSError, EOFError, ValueError, AuthenticationError) as error:
            raise AwayError from error

    def _call(self, *request: Any) -> Any:
        try:
            if request:
                self._owner.send((request[0], request[1:]))
            result = self._owner.recv()
        except (OSError, EOFError) as error:
            raise AwayError from error
        if isinstance(result, HubbubError):
            raise result
        return result

    def query(self, sql: str, parameters: Parameters = None, tables: Tables = None) -> pa.Table:
        return self._call("query", sql, parameters, tables)

    def command(self, sql: str, parameters: Parameters = None) -> None:
        self._call("command", sql, parameters)

    def insert(self, table: str, rows: pa.Table) -> None:
        self._call("insert", table, rows)

    def sandboxed(self, sql: str, parameters: Parameters = None) -> pa.Table:
        return self._call("sandboxed", sql, parameters)

    def stream(self, sql: str, parameters: Parameters = None, sandboxed: bool = False) -> Iterator[pa.Table]:
        with closing(GuestConnection(self._folder)) as own:
            piece = own._call("stream", sql, parameters, sandboxed)
            while piece is not None:
                yield piece
                piece = own._call()

    def close(self) -> None:
        self._owner.close()
