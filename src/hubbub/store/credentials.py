"""API keys, login links and browser sessions. Only their hashes are kept."""

import hashlib
import secrets
import time
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Literal

import msgspec

if TYPE_CHECKING:
    from hubbub.store import Store

Kind = Literal["key", "link", "session"]
_STATE = "credentials"
# Changes made on this machine count at once; those made on another, after this many seconds.
_CACHE_SECONDS = 5


class Credential(msgspec.Struct, frozen=True, kw_only=True):
    kind: Kind
    name: str
    scopes: tuple[str, ...]
    # The one saved query that it opens, in place of any scope.
    query: str = ""
    created: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))
    expires: datetime | None = None
    # The hash of the key that a session logged in with. The session ends when that key does.
    parent: str = ""

    def may(self, scope: str) -> bool:
        return scope in self.scopes or "admin" in self.scopes

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires < datetime.now(UTC)


def hashed(token: str) -> str:
    # Tokens are 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Credentials:
    def __init__(self, store: "Store") -> None:
        self._store = store
        self._stamp_file = store.folder / "credentials.stamp"
        self._known: dict[str, Credential] = {}
        self._stamp: tuple[int, int] | None = None
        self._read_at = -float("inf")

    @property
    def stale(self) -> bool:
        return self._current_stamp() != self._stamp or time.monotonic() > self._read_at + _CACHE_SECONDS

    def refresh(self) -> dict[str, Credential]:
        stamp = self._current_stamp()
        self._known = self._store.state.all(_STATE, Credential)
        self._stamp, self._read_at = stamp, time.monotonic()
        return self._known

    def find(self, token: str, kind: Kind) -> Credential | None:
        """As of the last `refresh`."""
        found = self._known.get(hashed(token))
        return found if found and found.kind == kind and _in_force(found, self._known) else None

    def keys(self) -> dict[str, Credential]:
        return {digest: one for digest, one in self.refresh().items() if one.kind == "key"}

    def issue(self, credential: Credential, lifetime: timedelta | None = None) -> str:
        """Returns the token, which cannot be had again."""
        token = f"hubbub_{secrets.token_hex(32)}"
        if lifetime:
            credential = msgspec.structs.replace(credential, expires=datetime.now(UTC) + lifetime)
        known = self.refresh()
        lapsed = {digest: None for digest, one in known.items() if not _in_force(one, known)}
        self._write(lapsed | {hashed(token): credential})
        return token

    def revoke(self, digest: str) -> None:
        self._write({digest: None})

    def _write(self, changes: dict[str, Credential | None]) -> None:
        self._store.state.put_many(_STATE, changes)
        draft = self._stamp_file.with_suffix(f".{secrets.token_hex(8)}")
        draft.touch()
        draft.replace(self._stamp_file)

    def _current_stamp(self) -> tuple[int, int] | None:
        try:
            status = self._stamp_file.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns


def _in_force(credential: Credential, known: dict[str, Credential]) -> bool:
    return not credential.expired and (not credential.parent or credential.parent in known)
