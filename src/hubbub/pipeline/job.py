"""Work that the collector does from time to time."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    name: str
    # Seconds from one start to the next.
    every: float
    run: Callable[[], object]
