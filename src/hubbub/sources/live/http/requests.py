"""Asks an API for one page, with credentials for its own server alone."""

from typing import Any

import msgspec

from hubbub.sources.context import Context
from hubbub.sources.live.http.settings import HttpSettings
from hubbub.sources.network import Reply, SourceError, StatusError, same_origin


class Api:
    def __init__(self, settings: HttpSettings, context: Context) -> None:
        self.settings, self.context = settings, context
        self._access_token = ""

    def get(self, values: dict[str, Any], link: str = "") -> Reply:
        """`values` are for paging and for `since`. A link holds them already."""
        if link and not same_origin(link, self.settings.target):
            return self.context.http.get(link, link=True, headers={"Accept": "application/json"})
        try:
            return self._send(values, link)
        except StatusError as error:
            if error.status != 401 or not self._access_token:
                raise
        self._access_token = ""
        return self._send(values, link)

    def _send(self, values: dict[str, Any], link: str) -> Reply:
        settings = self.settings
        params = {} if link else settings.param | ({} if settings.body else values)
        parts: dict[str, Any] = {"params": params, "headers": {"Accept": "application/json"} | settings.header}
        if settings.token_env:
            self._sign(parts, self.context.secret(settings.token_env))
        if settings.body and not link:
            return self.context.http.post(settings.target, json=_filled(settings.body, values), **parts)
        return self.context.http.get(link or settings.target, **parts)

    def _sign(self, parts: dict[str, Any], secret: str) -> None:
        auth, name = self.settings.auth, self.settings.auth_name
        if auth == "basic":
            parts["auth"] = (name, secret) if name else (secret.partition(":")[0], secret.partition(":")[2])
        elif auth in ("header", "param"):
            parts[f"{auth}s"][name] = secret
        else:
            token = secret if auth == "bearer" else self._access_token or self._log_in(secret)
            parts["headers"]["Authorization"] = f"Bearer {token}"

    def _log_in(self, secret: str) -> str:
        grant, client = {"grant_type": "client_credentials"}, (self.settings.auth_name, secret)
        reply = self.context.http.post(self.settings.token_url, data=grant, auth=client)
        content = reply.json()
        if not isinstance(content, dict) or not isinstance(content.get("access_token"), str):
            raise SourceError(f"{reply.address} issued no token.", "Check the client's id and secret.")
        self._access_token = self.context.hide(content["access_token"])
        return self._access_token


def _filled(body: str, values: dict[str, Any]) -> dict[str, Any]:
    """A name such as `variables.after` reaches into the body."""
    content: dict[str, Any] = msgspec.json.decode(body)
    for name, value in values.items():
        *parents, last = name.split(".")
        place = content
        for parent in parents:
            place = place.setdefault(parent, {})
        place[last] = value
    return content
