"""Sends signals to a hubbub server, for people who write their own readers."""

import json
import os
import random
import re
import threading
import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, Self

import httpx

from hubbub.errors import HubbubError, UsageError

_BATCH_BYTES = 900_000
_LONGEST_WAIT = 30
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


class ServerError(HubbubError):
    """The server refused, or could not be reached. `status` is None if it never answered."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Totals:
    new: int = 0
    updated: int = 0
    known: int = 0
    deleted: int = 0
    rejected: int = 0
    # Each record that the server could not read, with the cause.
    rejects: list[tuple[Any, str]] = field(default_factory=list)


class Client:
    """Gathers signals into batches, and retries without duplicating. Threads may share one.

    A batch goes when it is full, `flush_after` seconds after its first signal, and on closing.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8470",
        key: str | None = None,
        *,
        source: str = "",
        batch_size: int = 5000,
        flush_after: float | None = 1.0,
        retry_for: float = 120,
    ) -> None:
        if not (key := (key or os.environ.get("HUBBUB_KEY", "")).strip()):
            raise UsageError("Give a key, or set HUBBUB_KEY. `hubbub key create NAME --scope write` makes one.")
        self.totals = Totals()
        self._http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120)
        self._source, self._batch_size = source, batch_size
        self._flush_after, self._retry_for = flush_after, retry_for
        self._lines: list[str] = []
        self._bytes = 0
        # Set while a batch has been tried but not acknowledged: it goes again exactly as it was.
        self._retry_key = ""
        self._timer: threading.Timer | None = None
        self._lock = threading.RLock()

    def send(self, signal: Mapping[str, Any] | None = None, /, **fields: Any) -> None:
        """Takes the fields of POST /api/signals. If it raises, this signal was not taken; earlier ones are kept."""
        line = json.dumps({**(signal or {}), **fields}, default=_plain, separators=(",", ":"))
        with self._lock:
            if self._retry_key or len(self._lines) >= self._batch_size or self._bytes + len(line) > _BATCH_BYTES:
                self.flush()
            self._lines.append(line)
            self._bytes += len(line) + 1
            if self._flush_after is not None and self._timer is None:
                self._timer = threading.Timer(self._flush_after, self._flush_in_background)
                self._timer.start()

    def send_all(self, signals: Iterable[Mapping[str, Any]]) -> Totals:
        for signal in signals:
            self.send(signal)
        return self.flush()

    def delete(self, id: str | int) -> None:
        self.send(id=id, deleted=True)

    def flush(self) -> Totals:
        """Returns once all that was sent is on the server's disk."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
                self._timer = None
            if self._lines:
                self._retry_key = self._retry_key or uuid.uuid4().hex
                self._count(self._post_batch())
                self._lines, self._bytes, self._retry_key = [], 0, ""
            return self.totals

    def get(self, path: str, **parameters: Any) -> Any:
        """Asks any GET route, as in `client.get("/api/search", q="late")`."""
        return _answer(self._request("GET", path, params=parameters))

    def close(self) -> None:
        self.flush()
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _flush_in_background(self) -> None:
        # The batch is kept, so the next send or flush tries again and raises in the caller's thread.
        with suppress(ServerError):
            self.flush()

    def _post_batch(self) -> dict[str, Any]:
        reply = self._request(
            "POST",
            "/api/signals",
            content="\n".join(self._lines),
            params={"source": self._source} if self._source else None,
            headers={"Content-Type": "application/x-ndjson", "Idempotency-Key": self._retry_key},
        )
        if reply.status_code == 413 and len(self._lines) == 1:
            return {"rejected": 1, "rejects": [{"position": "record 1", "cause": "It is too large."}]}
        all_rejected = reply.status_code == 400 and '"rejects"' in reply.text
        return dict(reply.json() if all_rejected else _answer(reply))

    def _count(self, receipt: dict[str, Any]) -> None:
        for name in ("new", "updated", "known", "deleted", "rejected"):
            setattr(self.totals, name, getattr(self.totals, name) + receipt.get(name, 0))
        for reject in receipt["rejects"]:
            number = re.match(r"record (\d+)", reject["position"])
            record = json.loads(self._lines[int(number[1]) - 1]) if number else reject["position"]
            self.totals.rejects.append((record, reject["cause"]))

    def _request(self, method: str, path: str, **details: Any) -> httpx.Response:
        deadline, pause = time.monotonic() + self._retry_for, 0.25
        while True:
            try:
                reply = self._http.request(method, path, **details)
            except httpx.UnsupportedProtocol:
                raise UsageError("The server's address must start with http:// or https://.") from None
            except httpx.TransportError as error:
                if time.monotonic() + pause > deadline:
                    raise ServerError(f"Cannot reach {self._http.base_url.host}: {error}") from error
            else:
                if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, int(asked))
                if reply.status_code not in _WORTH_RETRYING or time.monotonic() + pause > deadline:
                    return reply
            time.sleep(pause * random.uniform(1, 1.25))
            pause = min(2 * pause, _LONGEST_WAIT)


def _answer(reply: httpx.Response) -> Any:
    is_json = reply.headers.get("Content-Type", "").endswith(("/json", "+json"))
    if not reply.is_success:
        message = reply.json().get("error") if is_json else None
        raise ServerError(f"{reply.status_code}: {message or reply.reason_phrase}", reply.status_code)
    return reply.json() if is_json else reply.text


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal | uuid.UUID):
        return str(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    raise UsageError(f"A signal cannot hold a {type(value).__name__}.")
