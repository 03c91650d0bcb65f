"""How long to wait before asking again."""

import random
import time
from collections.abc import Mapping

from hubbub.sources.times import optional_time

_RATE_HEADERS = ("x-rate-limit-", "x-ratelimit-", "ratelimit-")
_DAY = 86_400
# Larger numbers are Unix times, and smaller ones are seconds from now.
_UNIX_TIMES_FROM = 1e9


def back_off(failures: int, first: float, longest: float) -> float:
    """Doubles with each failure. Jitter keeps sources that failed together from returning together."""
    return min(longest, first * 2.0 ** min(failures - 1, 30) * random.uniform(1, 1.5))


def asked_wait(status: int, headers: Mapping[str, str]) -> float | None:
    """Seconds that the server wants left free, by Retry-After or by a rate limit that is used up."""
    if status >= 300 and (wait := _seconds_until(headers.get("retry-after"), headers)) is not None:
        return wait
    for prefix in _RATE_HEADERS:
        remaining = _number(headers.get(prefix + "remaining"))
        used_up = status == 429 if remaining is None else remaining < 1
        if used_up and (wait := _seconds_until(headers.get(prefix + "reset"), headers)) is not None:
            return wait
    return None


def _seconds_until(value: str | None, headers: Mapping[str, str]) -> float | None:
    if not value:
        return None
    number = _number(value)
    if number is not None and number < _UNIX_TIMES_FROM:
        return min(max(number, 0), _DAY)
    if (moment := optional_time(value)) is None:
        return None
    # By the server's own clock, which may differ from ours.
    sent = optional_time(headers["date"]) if "date" in headers else None
    return min(max(moment.timestamp() - (sent.timestamp() if sent else time.time()), 0), _DAY)


def _number(value: str | None) -> float | None:
    try:
        return float(value or "")
    except ValueError:
        return None
