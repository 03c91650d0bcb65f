"""Where notices go: webhooks, and through Apprise, e-mail and chat."""

import hashlib
import hmac
import ipaddress
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

import httpx

from hubbub.alerts.notices import message
from hubbub.alerts.rules import Rule, key_of
from hubbub.errors import HubbubError, UsageError
from hubbub.settings import Settings
from hubbub.settings.alerts import Channel
from hubbub.settings.section import secret
from hubbub.sources.network import Network, NetworkError, RefusedError
from hubbub.sources.network.guard import Networks, is_public
from hubbub.table import Row, to_json

_WEB = ("http://", "https://")
_TIMEOUT = 10
# The receiver has judged this very notice, so sending it again would only hold up the later ones.
_REFUSES_NOTICE = (400, 410, 413, 422)


class UndeliverableError(HubbubError):
    """Trying again will not help."""


def named_by(rule: Rule, settings: Settings) -> dict[str, str]:
    """The rule's channels and addresses, by their keys."""
    return {key_of(one): one for one in rule.to or settings.alerts.default_channels}


@dataclass(frozen=True)
class Destination:
    channel: Channel
    # The owner gave it, so it may be private.
    trusted: bool

    @classmethod
    def of(cls, name: str, rule: Rule, settings: Settings) -> "Destination":
        if "://" in name:
            return cls(Channel(url=name), rule.trusted)
        if name not in settings.alerts.channels:
            known = ", ".join(settings.alerts.channels) or "none"
            raise UsageError(
                f"There is no channel {name!r} (there are: {known}). Give an address such as https://... or "
                "mailtos://..., or add the channel under [alerts.channels] in hubbub.toml."
            )
        return cls(settings.alerts.channels[name], trusted=True)

    def check(self, settings: Settings) -> None:
        """Sends nothing, and looks up no name."""
        if not (url := self.channel.url):
            return
        if url.lower().startswith(_WEB):
            host = _web_address(url).host
            if not self.trusted and _plainly_private(host, cast(Networks, settings.sources.allow_private)):
                raise UsageError(f"{host} is a private address. Only the owner can send alerts there.")
        elif not self.trusted:
            raise UsageError("Over HTTP, an alert goes to a channel that the owner set up, or to a public webhook.")
        else:
            _apprise(url)

    def send(self, notice: Row, network: Network) -> None:
        url = self.channel.url or secret(self.channel.url_env)
        if url.lower().startswith(_WEB):
            self._post(_web_address(url), notice, network)
        elif not (self.trusted and _apprise(url).notify(message(notice), notice["title"], _tone(notice), "text")):
            raise HubbubError("The service did not take the message. Check its address, and that it can be reached.")

    def _post(self, url: httpx.URL, notice: Row, network: Network) -> None:
        # Slack, Mattermost and Google Chat show `text`.
        body = to_json(notice | {"text": f"{notice['title']}\n{message(notice)}"}).encode()
        headers = {"Content-Type": "application/json", "User-Agent": "hubbub", "Idempotency-Key": notice["id"]}
        if self.channel.secret_env:
            signature = hmac.new(secret(self.channel.secret_env).encode(), body, hashlib.sha256)
            headers["Hubbub-Signature"] = f"sha256={signature.hexdigest()}"
        if url.username:
            headers["Authorization"] = "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()
        request = httpx.Request("POST", url.copy_with(userinfo=b""), headers=headers, content=body)
        # One exchange: a redirect would turn the POST into a GET. Errors name no path, which may be a secret.
        try:
            with network.send(request, self.trusted, _TIMEOUT) as reply:
                status = reply.status_code
        except RefusedError:
            raise UndeliverableError("It is a private address. Only the owner can send alerts there.") from None
        except NetworkError:
            raise HubbubError("The webhook cannot be reached.") from None
        if not 200 <= status < 300:
            raise (UndeliverableError if status in _REFUSES_NOTICE else HubbubError)(f"The webhook answered {status}.")


def _web_address(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        if (address := httpx.URL(url)).host and (address.port or 80) < 65536:
            return address
    raise UsageError("The webhook's address is malformed.")


def _plainly_private(host: str, allowed: Networks) -> bool:
    """An early answer for the user. Names are judged when they are dialled."""
    try:
        return not is_public(str(ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)), allowed)
    except ValueError:
        return False


def _apprise(url: str) -> Any:
    import apprise

    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="hubbub", app_desc="hubbub", async_mode=False))
    if not sender.add(url):
        raise UsageError(f"Apprise does not understand this {url.partition('://')[0]}:// address. See its manual.")
    return sender


def _tone(notice: Row) -> str:
    return "success" if notice["kind"] == "recovered" else "warning"
