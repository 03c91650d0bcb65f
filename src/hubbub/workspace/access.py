"""API keys and login links."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from hubbub.errors import NotFoundError, UsageError
from hubbub.table import Table
from hubbub.workspace.operation import operation
from hubbub.workspace.saving import Saving

KeyScope = Literal["read", "write", "admin"]
_LINK_LIFETIME = timedelta(hours=12)


class Access(Saving):
    @operation("admin", "POST /api/keys")
    def create_key(self, name: str, scope: KeyScope | Sequence[KeyScope] = "read", query: str = "") -> str:
        """Makes an API key, which is shown this once.

        With `query`, the key opens that saved query and nothing else, and may go in a URL.
        """
        from hubbub.store.credentials import Credential, Credentials

        scopes = tuple(sorted({scope} if isinstance(scope, str) else set(scope)))
        if not re.fullmatch(r"\w[\w .@-]{0,79}", name):
            raise UsageError("A key's name has up to 80 letters, digits, spaces and the signs . @ - _")
        if not scopes or not set(scopes) <= {"read", "write", "admin"}:
            raise UsageError("A key's scope is read, write or admin.")
        if query and scopes != ("read",):
            raise UsageError("A key for one saved query can only read. Leave out the scope.")
        credentials = Credentials(self.create().store)
        if query:
            self.saved_query(query)
        with self.store.lock("keys"):
            if any(key.name == name for key in credentials.keys().values()):
                raise UsageError(f"There is already a key named {name!r}. Revoke it, or choose another name.")
            return credentials.issue(Credential(kind="key", name=name, scopes=() if query else scopes, query=query))

    @operation("admin", "GET /api/keys")
    def api_keys(self) -> Table:
        """Lists the API keys: their names and scopes, never the keys themselves."""
        from hubbub.store.credentials import Credentials

        keys = sorted(Credentials(self.store).keys().values(), key=lambda key: key.name)
        return Table.of(
            {"name": key.name, "scope": " ".join(key.scopes), "query": key.query, "created": key.created}
            for key in keys
        )

    @operation("admin", "DELETE /api/keys/{name}")
    def revoke_key(self, name: str) -> None:
        """Ends a key at once, with the browser sessions that logged in with it."""
        from hubbub.store.credentials import Credentials

        credentials = Credentials(self.store)
        for digest, key in credentials.keys().items():
            if key.name == name:
                return credentials.revoke(digest)
        raise NotFoundError(f"There is no key named {name!r}. `hubbub key list` shows them.")

    @operation("owner")
    def login_link(self, address: str = "", path: str = "/") -> str:
        """An address that logs a browser in as an administrator, and works for 12 hours."""
        from urllib.parse import urlencode

        from hubbub.store.credentials import Credential, Credentials

        link = Credential(kind="link", name="owner", scopes=("admin",))
        token = Credentials(self.create().store).issue(link, _LINK_LIFETIME)
        query = urlencode({"token": token} | ({} if path == "/" else {"next": path}))
        return f"{address or self.address()}/login?{query}"

    def address(self) -> str:
        """Where people reach this workspace's server."""
        server = self.settings.server
        last_served = self.store.state.get("server", "address", str)
        return server.public_url.rstrip("/") or last_served or f"http://127.0.0.1:{server.port}"
