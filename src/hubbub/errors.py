"""Errors that users can act on. Each message names the cause and, where there is one, the remedy."""


class HubbubError(Exception):
    """Shown as a message, never as a traceback."""


class UsageError(HubbubError):
    """The request itself is wrong: exit status 2, HTTP 400."""


class NotFoundError(HubbubError):
    """Nothing has that name: HTTP 404."""


class InputError(HubbubError):
    """A file or a reply is unreadable or ambiguous."""


class LimitError(InputError):
    """Input is past a stated limit of size, nesting or rate: HTTP 413."""


class StoreError(HubbubError):
    """The store cannot be reached or written, so nothing was acknowledged: HTTP 503."""
