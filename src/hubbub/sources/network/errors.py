"""What can go wrong between hubbub and a service."""

from typing import TYPE_CHECKING

from hubbub.errors import HubbubError

if TYPE_CHECKING:
    from hubbub.sources.network.reply import Reply


class SourceError(HubbubError):
    """`hubbub status` shows the message and the remedy. The source runs again unless the error is `final`."""

    def __init__(
        self, message: str, remedy: str = "", *, retry_after: float | None = None, final: bool = False
    ) -> None:
        super().__init__(f"{message} {remedy}".strip())
        self.message, self.remedy, self.retry_after, self.final = message, remedy, retry_after, final


class NetworkError(SourceError):
    """No reply came, or it broke off."""


class RefusedError(SourceError):
    """hubbub itself declined: a private address, robots.txt or a cap. Trying again will not help."""


class StatusError(SourceError):
    """The server answered with an error."""

    def __init__(self, reply: "Reply", retry_after: float | None = None) -> None:
        remedy = _REMEDIES.get(reply.status, _REMEDIES[500] if reply.status >= 500 else "Check the settings.")
        super().__init__(f"{reply.address} answered HTTP {reply.status}.", remedy, retry_after=retry_after)
        self.reply, self.status = reply, reply.status


class Stopped(BaseException):
    """The collector is stopping this source. Like KeyboardInterrupt, it passes `except Exception`."""


_REMEDIES = {
    401: "The token is missing, wrong or expired: export a new one and start the collector again.",
    403: "Check that the account or token may read this.",
    404: "Check the address.",
    410: "It is gone for good: remove the source.",
    429: "This is a rate limit, and hubbub waits for it. If it keeps happening, poll less often.",
    500: "The fault is the server's; hubbub keeps trying.",
}
